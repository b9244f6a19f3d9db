#include "pmpi/openmp/constructs.h"

#include "pmpi/core/data_source.h"
#include "pmpi/record/call.h"
#include "pmpi/sites/sites.h"

#include <stdlib.h>

enum { FORK = CONSTRUCTS };
enum { KEPT_NOTES = 4 };
/* A lock that is had sooner was not waited for, and a hot one would flood the trace. */
enum { SHORTEST_LOCK_WAIT_NS = 250 };

enum { MAX_CONSTRUCT_DEPTH = 64 };

struct open_construct {
    uint8_t kind;             /* enum construct, or a fork */
    bool leads;               /* this thread forked the innermost parallel region, */
    uint32_t frame;           /* which has this source line */
    struct openmp_team *team; /* and this team */
    const void *resumes;      /* of a task: the one that it interrupted */
};

struct openmp_thread {
    uint32_t depth;
    uint32_t unrecorded; /* constructs that are open above the recorded ones */
    uint64_t acquire_ticks;
    struct openmp_team *teams;  /* that it forks */
    struct openmp_team *serves; /* as a worker, for the drainer to see */
    uint64_t served_fork;
    struct open_construct open[MAX_CONSTRUCT_DEPTH];
};

static size_t encode_pending(const struct thread *thread, uint8_t *items);
DATA_SOURCE(constructs_source, .thread_end = openmp_end_service, .progress = encode_pending,
            .thread_bytes = sizeof(struct openmp_thread));

struct module openmp_runtime;
static uint32_t team_count;

ALWAYS_INLINE struct openmp_thread *openmp_of(const struct thread *thread)
{
    return thread_state(thread, &constructs_source);
}

bool openmp_is_inside_region(void)
{
    return this_thread && (openmp_of(this_thread)->depth || openmp_of(this_thread)->unrecorded);
}

/* All that a worker reads when a region begins. Moving a cache line between cores costs as much as
 * all the recording, so notes take turns, and each side fetches the next while it has other work.
 */
struct fork_note {
    _Alignas(128) uint64_t fork; /* processors fetch lines in pairs */
    uint64_t barriers;           /* before this region */
    uint64_t joins;              /* the region before, once that has ended, */
    uint64_t end_ticks;          /* and when it did */
    struct openmp_team *team;
    uint32_t id, frame;
};

/* The regions that one thread forks at one depth with one number of threads: the runtime gives them
 * the same workers. Written by that thread, and never freed, since a worker may outlive it. */
struct openmp_team {
    uint64_t forks, barriers;
    uint32_t id, depth, requested;
    struct openmp_team *next;
    struct fork_note notes[KEPT_NOTES];
};

ALWAYS_INLINE struct fork_note *note_after(struct openmp_team *team, uint64_t fork)
{
    return &team->notes[(fork + 1) % KEPT_NOTES];
}

static struct key address_key(const void *address)
{
    return (struct key){ROUTINE_COUNT + 1, (uintptr_t)address};
}

static COLD uint32_t learn_frame(struct thread *thread, const void *address)
{
    PRESERVE_ERRNO();
    uint64_t start_ticks = now_ticks();
    /* After a tail call the address lies in the runtime, and says nothing. */
    bool known = address && !module_contains(&openmp_runtime, (uintptr_t)address);
    uint32_t frame = known ? sites_frame(sites_locate((uintptr_t)address), 0) : 0;
    struct caller *kept = recorder_insert(&thread->callers.all, address_key(address), sizeof *kept);
    if (kept)
        kept->site = frame;
    stream_pause(&thread->stream, PAUSE_BOOKKEEPING, start_ticks);
    return frame;
}

/* As an id+1. The map is that of the MPI calls, so it is cleared when a library is closed. */
ALWAYS_INLINE uint32_t frame_at(struct thread *thread, const void *address)
{
    const struct caller *known = map_find(&thread->callers.all, address_key(address));
    return known ? known->site : learn_frame(thread, address);
}

ALWAYS_INLINE uint64_t gap_until(struct thread *thread, uint64_t ticks)
{
    if (RARELY(thread->polls.used || thread->depth))
        call_settle(thread, ticks);
    /* An event costs about as much as a usual call, and timing it would double that. */
    thread->cost.owed_ticks += calibrated_cost.usual_ticks;
    return stream_gap(&thread->stream, ticks);
}

ALWAYS_INLINE struct open_construct *innermost(struct thread *thread)
{
    return &openmp_of(thread)->open[openmp_of(thread)->depth - 1];
}

/* The calling thread, if it is inside a recorded region and nothing unrecorded. */
ALWAYS_INLINE struct thread *recording_thread(void)
{
    struct thread *thread = this_thread;
    return thread && openmp_of(thread)->depth && !openmp_of(thread)->unrecorded ? thread : NULL;
}

/* The same, for the end of a construct whose beginning may have been counted as unrecorded. */
ALWAYS_INLINE struct thread *ending_thread(void)
{
    struct thread *thread = recording_thread();
    if (RARELY(!thread) && this_thread && openmp_of(this_thread)->unrecorded)
        openmp_of(this_thread)->unrecorded--;
    return thread;
}

static COLD struct thread *review(void)
{
    PRESERVE_ERRNO();
    struct thread *thread = thread_attach();
    if (thread)
        thread_review(thread);
    return thread;
}

/* The calling thread, if it can begin a region, which takes two levels and leaves one. */
ALWAYS_INLINE struct thread *beginning_thread(uint64_t *ticks, bool forks)
{
    struct thread *thread = this_thread;
    *ticks = now_ticks();
    if (RARELY(!thread || *ticks >= PEEK(thread->review_ticks))) {
        if (!(thread = review()))
            return NULL;
        *ticks = now_ticks();
    }
    struct openmp_thread *openmp = openmp_of(thread);
    if (thread->keep == KEEP_EVENTS && !openmp->unrecorded &&
        !(forks && (thread->hiding || openmp->depth + 3 > MAX_CONSTRUCT_DEPTH)))
        return thread;
    openmp->unrecorded++;
    return NULL;
}

static COLD struct openmp_team *new_team(struct openmp_thread *openmp, unsigned requested)
{
    PRESERVE_ERRNO();
    struct openmp_team *team = aligned_alloc(_Alignof(struct openmp_team), sizeof *team);
    if (!team) {
        recorder_out_of_memory();
        return NULL;
    }
    *team = (struct openmp_team){.id = __atomic_fetch_add(&team_count, 1, __ATOMIC_RELAXED),
                                 .depth = openmp->depth,
                                 .requested = requested,
                                 .next = openmp->teams};
    return openmp->teams = team;
}

struct fork_note *openmp_fork(unsigned requested, const void *address)
{
    uint64_t ticks;
    struct thread *thread = beginning_thread(&ticks, true);
    if (!thread)
        return NULL;
    struct openmp_thread *openmp = openmp_of(thread);
    struct openmp_team *team = openmp->teams;
    while (team && (team->depth != openmp->depth || team->requested != requested))
        team = team->next;
    if (!team && !(team = new_team(openmp, requested))) {
        openmp->unrecorded++;
        return NULL;
    }
    struct fork_note *note = note_after(team, team->forks++);
    note->fork = team->forks;
    note->barriers = team->barriers;
    note->team = team;
    note->id = team->id;
    note->frame = frame_at(thread, address);
    openmp->open[openmp->depth++] = (struct open_construct){FORK, true, note->frame, team, NULL};
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_FORK, requested, gap);
    return note;
}

ALWAYS_INLINE void leave(struct thread *thread, uint64_t ticks)
{
    openmp_of(thread)->depth--;
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_LEAVE, gap);
    stream_publish(&thread->stream);
}

void openmp_join(void)
{
    struct thread *thread = ending_thread();
    if (thread && innermost(thread)->kind == FORK)
        leave(thread, 0); /* with the end of the team, which was a moment ago */
}

/* False if the region goes on. The time is 0 if the team has been through so many others since,
 * without this worker, that it is forgotten. */
static bool has_ended(struct openmp_team *team, uint64_t fork, uint64_t *ticks)
{
    const struct fork_note *note = note_after(team, fork);
    if (ACQUIRE(note->joins) < fork)
        return false;
    *ticks = ACQUIRE(note->end_ticks);
    if (PEEK(note->joins) != fork)
        *ticks = 0;
    return true;
}

ALWAYS_INLINE void put_team_end(struct thread *thread, uint64_t ticks)
{
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_TEAM_END, gap);
    stream_publish(&thread->stream);
}

void openmp_end_service(struct thread *thread)
{
    struct openmp_thread *openmp = openmp_of(thread);
    if (!openmp->serves || openmp->depth)
        return;
    uint64_t ticks = 0; /* with the worker's last event, if the master has not said when */
    has_ended(openmp->serves, openmp->served_fork, &ticks);
    put_team_end(thread, ticks);
    SHARE(openmp->serves, NULL);
}

/* Inside a teams construct, LLVM's runtime gives a GCC region of one thread another's data. */
static COLD const struct fork_note *note_of_own_fork(struct thread *thread)
{
    if (!openmp_of(thread)->depth || innermost(thread)->kind != FORK)
        return NULL;
    struct openmp_team *team = innermost(thread)->team;
    return note_after(team, team->forks - 1);
}

void openmp_team_begin(const struct fork_note *note, unsigned size, unsigned index)
{
    if (index && this_thread)
        openmp_end_service(this_thread);
    uint64_t ticks;
    struct thread *thread = beginning_thread(&ticks, false);
    if (!thread)
        return;
    struct openmp_thread *openmp = openmp_of(thread);
    if (RARELY(!note))
        note = note_of_own_fork(thread);
    if (!note || openmp->depth == MAX_CONSTRUCT_DEPTH) {
        openmp->unrecorded++;
        return;
    }
    if (index) {
        SHARE(openmp->served_fork, note->fork);
        PUBLISH(openmp->serves, note->team);
    } else {
        /* Claims the next note's line. A prefetch for writing needs compiler flags; this does not.
         */
        note_after(note->team, note->fork)->fork = 0;
    }
    openmp->open[openmp->depth++] =
        (struct open_construct){CONSTRUCT_PARALLEL, !index, note->frame, note->team, NULL};
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_TEAM_BEGIN, note->id, size, index, note->barriers,
                note->frame, gap);
    stream_publish(&thread->stream);
}

void openmp_team_end(void)
{
    struct thread *thread = ending_thread();
    if (!thread)
        return;
    struct openmp_thread *openmp = openmp_of(thread);
    struct open_construct open = *innermost(thread);
    while (openmp->depth && openmp->open[--openmp->depth].kind != CONSTRUCT_PARALLEL)
        ;
    if (!open.leads) {
        /* The runtime says this just before the next region, which will write the end. */
        __builtin_prefetch(note_after(open.team, openmp->served_fork));
        return;
    }
    uint64_t ticks = now_ticks();
    struct fork_note *next = note_after(open.team, open.team->forks);
    SHARE(next->joins, 0); /* so that nobody takes the new time for an old region's */
    PUBLISH(next->end_ticks, ticks);
    PUBLISH(next->joins, open.team->forks);
    put_team_end(thread, ticks);
}

/* A worker is not told that its region has ended until the next one begins. These are the items
 * that it will then write. */
static size_t encode_pending(const struct thread *thread, uint8_t *items)
{
    struct openmp_team *team = ACQUIRE(openmp_of(thread)->serves);
    uint64_t ticks;
    if (!team || !has_ended(team, PEEK(openmp_of(thread)->served_fork), &ticks))
        return 0;
    uint8_t *at = journal_put_number(journal_put_number(items, ITEM_SYNC), ticks);
    at = journal_put_number(journal_put_number(at, ITEM_OMP_TEAM_END), 0);
    return (size_t)(at - items);
}

ALWAYS_INLINE void enter(struct thread *thread, enum construct kind, uint32_t frame, uint64_t ticks)
{
    struct open_construct open = *innermost(thread);
    open.kind = (uint8_t)kind;
    openmp_of(thread)->open[openmp_of(thread)->depth++] = open;
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_ENTER, kind, frame, gap);
    stream_publish(&thread->stream);
}

ALWAYS_INLINE bool in_loop(struct thread *thread)
{
    return innermost(thread)->kind == CONSTRUCT_LOOP ||
           innermost(thread)->kind == CONSTRUCT_SECTIONS;
}

ALWAYS_INLINE bool is_barrier(unsigned kind)
{
    return kind == CONSTRUCT_BARRIER || kind == CONSTRUCT_IMPLICIT_BARRIER;
}

ALWAYS_INLINE bool in_wait(struct thread *thread)
{
    return is_barrier(innermost(thread)->kind) || innermost(thread)->kind == CONSTRUCT_TASKWAIT;
}

/* The runtime does not report the end of every loop, so the next loop or barrier also ends one. */
void openmp_loop_begin(enum construct kind, const void *address)
{
    struct thread *thread = recording_thread();
    if (!thread)
        return;
    uint32_t frame = frame_at(thread, address);
    uint64_t ticks = now_ticks();
    if (RARELY(in_loop(thread)))
        leave(thread, ticks);
    if (openmp_of(thread)->depth < MAX_CONSTRUCT_DEPTH)
        enter(thread, kind, frame ? frame : innermost(thread)->frame, ticks);
}

void openmp_loop_end(void)
{
    struct thread *thread = recording_thread();
    if (thread && in_loop(thread))
        leave(thread, now_ticks());
}

void openmp_wait_begin(enum construct kind, const void *address)
{
    struct thread *thread = recording_thread();
    if (RARELY(!thread || openmp_of(thread)->depth == MAX_CONSTRUCT_DEPTH)) {
        if (this_thread)
            openmp_of(this_thread)->unrecorded++;
        return;
    }
    uint32_t frame = address ? frame_at(thread, address) : 0;
    uint64_t ticks = now_ticks();
    if (is_barrier(kind) && in_loop(thread))
        leave(thread, ticks);
    if (is_barrier(kind) && innermost(thread)->leads)
        innermost(thread)->team->barriers++;
    enter(thread, kind, frame, ticks);
}

void openmp_wait_end(bool closes_region)
{
    struct thread *thread = ending_thread();
    /* The end of the team follows, and ends the closing barrier at the right time. */
    if (thread && !closes_region && in_wait(thread))
        leave(thread, now_ticks());
}

void openmp_task_switch(const void *prior, const void *next, bool prior_goes_on)
{
    struct thread *thread = recording_thread();
    if (!thread)
        return;
    if (innermost(thread)->kind == CONSTRUCT_TASK && innermost(thread)->resumes == next) {
        leave(thread, now_ticks());
    } else if (prior_goes_on && in_wait(thread) && openmp_of(thread)->depth < MAX_CONSTRUCT_DEPTH) {
        enter(thread, CONSTRUCT_TASK, 0, now_ticks());
        innermost(thread)->resumes = prior;
    }
}

void openmp_lock_wanted(void)
{
    struct thread *thread = recording_thread();
    if (thread)
        openmp_of(thread)->acquire_ticks = now_ticks();
}

void openmp_lock_acquired(enum construct kind, const void *address)
{
    struct thread *thread = recording_thread();
    if (!thread || openmp_of(thread)->depth == MAX_CONSTRUCT_DEPTH)
        return;
    uint64_t ticks = now_ticks(), wanted_ticks = openmp_of(thread)->acquire_ticks;
    if (ticks < wanted_ticks + clock_ticks_in(SHORTEST_LOCK_WAIT_NS))
        return;
    enter(thread, kind, frame_at(thread, address), wanted_ticks);
    leave(thread, ticks);
}
