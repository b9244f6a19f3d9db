#include "pmpi/openmp/constructs.h"

#include "pmpi/record/call.h"

#include <errno.h>
#include <stdlib.h>

enum { FORK = CONSTRUCTS };
enum { KEPT_ENDS = 4 };
/* A lock that is had sooner was not waited for, and a hot one would flood the trace. */
enum { SHORTEST_LOCK_WAIT_NS = 250 };

/* The regions that one thread forks at one depth with one number of threads: the runtime gives them
 * the same workers. Written by that thread, and never freed, since a worker may outlive it. */
struct openmp_team {
    _Alignas(64) uint32_t id; /* all that a worker reads is in one cache line */
    uint32_t frame;
    uint64_t forks, joins;
    uint64_t barriers; /* before the current region */
    uint64_t end_ticks[KEPT_ENDS];

    uint64_t barriers_now;
    uint32_t depth, requested;
    struct openmp_team *next;
};

static struct key address_key(const void *address)
{
    return (struct key){ROUTINE_COUNT + 1, (uintptr_t)address};
}

static COLD uint32_t learn_frame(struct thread *thread, const void *address)
{
    int saved_errno = errno;
    uint64_t start_ticks = now_ticks();
    /* After a tail call the address lies in the runtime, and says nothing. */
    bool known = address && !module_contains(&recorder.openmp.runtime, (uintptr_t)address);
    uint32_t frame = known ? sites_frame(sites_place((uintptr_t)address), 0) : 0;
    struct caller *kept = recorder_insert(&thread->callers.all, address_key(address), sizeof *kept);
    if (kept)
        kept->site = frame;
    stream_pause(&thread->stream, PAUSE_BOOKKEEPING, start_ticks);
    errno = saved_errno;
    return frame;
}

/* As an id+1. The table is that of the MPI calls, so it is cleared when a library is closed. */
ALWAYS_INLINE uint32_t frame_at(struct thread *thread, const void *address)
{
    const struct caller *known = table_find(&thread->callers.all, address_key(address));
    return known ? known->site : learn_frame(thread, address);
}

ALWAYS_INLINE uint64_t gap_until(struct thread *thread, uint64_t ticks)
{
    if (RARELY(thread->polls.used || thread->depth))
        call_settle(thread);
    return stream_gap(&thread->stream, ticks);
}

ALWAYS_INLINE struct open_construct *innermost(struct thread *thread)
{
    return &thread->openmp.open[thread->openmp.depth - 1];
}

/* The calling thread, if it is inside a recorded region and nothing unrecorded. */
ALWAYS_INLINE struct thread *recording_thread(void)
{
    struct thread *thread = this_thread;
    return thread && thread->openmp.depth && !thread->openmp.unrecorded ? thread : NULL;
}

/* The same, for the end of a construct whose beginning may have been counted as unrecorded. */
ALWAYS_INLINE struct thread *ending_thread(void)
{
    struct thread *thread = recording_thread();
    if (RARELY(!thread) && this_thread && this_thread->openmp.unrecorded)
        this_thread->openmp.unrecorded--;
    return thread;
}

static COLD struct thread *review(void)
{
    int saved_errno = errno;
    struct thread *thread = thread_attach();
    if (thread)
        thread_review(thread);
    errno = saved_errno;
    return thread;
}

/* The calling thread, if it can begin a region, which takes two places and leaves one. */
ALWAYS_INLINE struct thread *beginning_thread(uint64_t *ticks, bool forks)
{
    struct thread *thread = this_thread;
    *ticks = now_ticks();
    if (RARELY(!thread || *ticks >= PEEK(thread->review_ticks))) {
        if (!(thread = review()))
            return NULL;
        *ticks = now_ticks();
    }
    struct openmp_thread *openmp = &thread->openmp;
    if (thread->keep == KEEP_EVENTS && !openmp->unrecorded &&
        !(forks && (thread->hiding || openmp->depth + 3 > MAX_CONSTRUCT_DEPTH)))
        return thread;
    openmp->unrecorded++;
    return NULL;
}

static COLD struct openmp_team *new_team(struct openmp_thread *openmp, unsigned requested)
{
    int saved_errno = errno;
    struct openmp_team *team = aligned_alloc(_Alignof(struct openmp_team), sizeof *team);
    errno = saved_errno;
    if (!team) {
        recorder_out_of_memory();
        return NULL;
    }
    *team =
        (struct openmp_team){.id = __atomic_fetch_add(&recorder.openmp.teams, 1, __ATOMIC_RELAXED),
                             .depth = openmp->depth,
                             .requested = requested,
                             .next = openmp->teams};
    return openmp->teams = team;
}

struct openmp_team *openmp_fork(unsigned requested, const void *address)
{
    uint64_t ticks;
    struct thread *thread = beginning_thread(&ticks, true);
    if (!thread)
        return NULL;
    struct openmp_thread *openmp = &thread->openmp;
    struct openmp_team *team = openmp->teams;
    while (team && (team->depth != openmp->depth || team->requested != requested))
        team = team->next;
    if (!team && !(team = new_team(openmp, requested))) {
        openmp->unrecorded++;
        return NULL;
    }
    team->frame = frame_at(thread, address);
    team->barriers = team->barriers_now;
    team->forks++;
    openmp->open[openmp->depth++] = (struct open_construct){FORK, team, true, NULL};
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_FORK, requested, gap);
    return team;
}

ALWAYS_INLINE void leave(struct thread *thread, uint64_t ticks)
{
    thread->openmp.depth--;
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

void openmp_team_begin(struct openmp_team *team, unsigned size, unsigned index)
{
    uint64_t ticks;
    struct thread *thread = beginning_thread(&ticks, false);
    if (!thread)
        return;
    struct openmp_thread *openmp = &thread->openmp;
    if (!team || openmp->depth == MAX_CONSTRUCT_DEPTH) {
        openmp->unrecorded++;
        return;
    }
    if (index) {
        SHARE(openmp->served_fork, team->forks);
        PUBLISH(openmp->serves, team);
    }
    openmp->open[openmp->depth++] = (struct open_construct){CONSTRUCT_PARALLEL, team, !index, NULL};
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_TEAM_BEGIN, team->id, size, index, team->barriers,
                team->frame, gap);
    stream_publish(&thread->stream);
}

/* False if the region goes on. The time is 0 if the team has been through so many others since,
 * without this worker, that it is forgotten. */
static bool has_ended(const struct openmp_team *team, uint64_t fork, uint64_t *ticks)
{
    uint64_t joins = ACQUIRE(team->joins);
    if (joins < fork)
        return false;
    *ticks = joins - fork < KEPT_ENDS - 1 ? PEEK(team->end_ticks[fork % KEPT_ENDS]) : 0;
    return true;
}

void openmp_team_end(void)
{
    struct thread *thread = ending_thread();
    if (!thread)
        return;
    struct openmp_thread *openmp = &thread->openmp;
    struct open_construct open = *innermost(thread);
    while (openmp->depth && openmp->open[--openmp->depth].kind != CONSTRUCT_PARALLEL)
        ;
    uint64_t ticks;
    if (open.leads) {
        ticks = now_ticks();
        SHARE(open.team->end_ticks[open.team->forks % KEPT_ENDS], ticks);
        PUBLISH(open.team->joins, open.team->forks);
    } else if (!has_ended(open.team, openmp->served_fork, &ticks)) {
        /* The master may have read its clock already; the worker's last event is surely earlier. */
        ticks = 0;
    }
    uint64_t gap = gap_until(thread, ticks);
    STREAM_ITEM(&thread->stream, ITEM_OMP_TEAM_END, gap);
    stream_publish(&thread->stream);
    if (!open.leads)
        SHARE(openmp->serves, NULL);
}

size_t openmp_encode_pending(const struct thread *thread, uint8_t *items)
{
    const struct openmp_team *team = ACQUIRE(thread->openmp.serves);
    uint64_t ticks;
    if (!team || !has_ended(team, PEEK(thread->openmp.served_fork), &ticks))
        return 0;
    uint8_t *at = journal_put_number(journal_put_number(items, ITEM_SYNC), ticks);
    at = journal_put_number(journal_put_number(at, ITEM_OMP_TEAM_END), 0);
    return (size_t)(at - items);
}

ALWAYS_INLINE void enter(struct thread *thread, enum construct kind, uint32_t frame, uint64_t ticks)
{
    struct open_construct open = *innermost(thread);
    open.kind = (uint8_t)kind;
    thread->openmp.open[thread->openmp.depth++] = open;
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
    if (thread->openmp.depth < MAX_CONSTRUCT_DEPTH)
        enter(thread, kind, frame ? frame : innermost(thread)->team->frame, ticks);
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
    if (RARELY(!thread || thread->openmp.depth == MAX_CONSTRUCT_DEPTH)) {
        if (this_thread)
            this_thread->openmp.unrecorded++;
        return;
    }
    uint32_t frame = address ? frame_at(thread, address) : 0;
    uint64_t ticks = now_ticks();
    if (is_barrier(kind) && in_loop(thread))
        leave(thread, ticks);
    if (is_barrier(kind) && innermost(thread)->leads)
        innermost(thread)->team->barriers_now++;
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
    } else if (prior_goes_on && in_wait(thread) && thread->openmp.depth < MAX_CONSTRUCT_DEPTH) {
        enter(thread, CONSTRUCT_TASK, 0, now_ticks());
        innermost(thread)->resumes = prior;
    }
}

void openmp_lock_wanted(void)
{
    struct thread *thread = recording_thread();
    if (thread)
        thread->openmp.acquire_ticks = now_ticks();
}

void openmp_lock_acquired(enum construct kind, const void *address)
{
    struct thread *thread = recording_thread();
    if (!thread || thread->openmp.depth == MAX_CONSTRUCT_DEPTH)
        return;
    uint64_t ticks = now_ticks(), wanted_ticks = thread->openmp.acquire_ticks;
    if (ticks < wanted_ticks + clock_ticks_in(&recorder.clock, SHORTEST_LOCK_WAIT_NS))
        return;
    enter(thread, kind, frame_at(thread, address), wanted_ticks);
    leave(thread, ticks);
}
