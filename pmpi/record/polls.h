/* Merges a thread's run of empty polls, and the MPI_Wtime calls among them, into one record per
 * call site. Counts are exact. Of polls in quick succession only some are timed, as pace.h decides,
 * and the others are only counted. The owning thread adds; the drainer may copy. */
#ifndef MPITRACE_RECORD_POLLS_H
#define MPITRACE_RECORD_POLLS_H

#include "pmpi/record/pace.h"
#include "pmpi/record/stream.h"

enum { ALWAYS_TIMED = 1 };

enum { MAX_POLL_SITES = 8, LONGEST_POLL_RUN_NS = 100000000 };

/* The calls of a run from one site. */
struct poll {
    uint64_t key;                  /* a poll_key or ALWAYS_TIMED; 0 if unused */
    uint64_t calls, untimed_until; /* polls go untimed while the first is below the second */
    uint32_t site;
    bool empty; /* a test or probe, not a timer */
    uint64_t first_enter_ticks;
    /* Up to the last timed call. The time is as if all had been timed. */
    uint64_t summed_calls, untimed_calls, inside_ticks;
    uint64_t typical_calls, typical_ticks; /* the timed ones that can stand for others */
    uint64_t cost_ticks; /* the tracer's measured time before these calls, within the run */
};

struct poll_run {
    uint32_t used;
    bool polling;                /* it holds more than timers */
    uint64_t calls, leave_ticks; /* up to the last timed call */
    uint64_t cost_before_ticks;
    struct pace pace;
    struct poll sites[MAX_POLL_SITES + 1]; /* the last is never used, and ends a search */
};

struct timed_poll {
    uint32_t site;
    bool empty;
    uint64_t key; /* if the polls after it may go untimed, else 0 */
    uint64_t enter_ticks, leave_ticks;
};

/* One call instruction may reach several routines, through a pointer. */
static inline uint64_t poll_key(unsigned routine, const void *return_address)
{
    return (uintptr_t)return_address ^ (uint64_t)routine << 48;
}

/* The entry to count the next poll from there in, or null if it must be timed. */
static inline struct poll *polls_untimed(struct poll_run *run, uint64_t key)
{
    struct poll *poll = run->sites;
    while (RARELY(poll->key != key))
        if (!(++poll)->key)
            return NULL;
    return poll->calls < PEEK(poll->untimed_until) ? poll : NULL;
}

/* As the recording starts. */
void polls_start(void);

/* Whether an empty poll at this time would be the first of a run. */
bool polls_begin_anew(const struct poll_run *run, uint64_t enter_ticks);

/* `cost_ticks` is the tracer's measured time since the previous call. */
void polls_add(struct poll_run *run, struct stream *stream, const struct timed_poll *call,
               uint64_t cost_ticks);

/* When an untimed poll began, that has turned out to need a record of its own by `now`. */
uint64_t polls_guess_entry(struct poll_run *run, uint32_t site, uint64_t now);

/* A timed poll has found something after a run of empty ones, and can inform that guess. */
void polls_note_success(struct poll_run *run, uint32_t site, uint64_t enter_ticks,
                        uint64_t leave_ticks);

/* Has the next poll from each site timed. Any thread. */
void polls_time_next(struct poll_run *run);

/* Writes the run, if there is one, and ends it. What follows it began at `next_ticks`. */
void polls_flush(struct poll_run *run, struct stream *stream, uint64_t next_ticks);

/* Another thread's run. A call that ends meanwhile may be in its count but not in its time. */
struct poll_run polls_copy(const struct poll_run *run);

#endif
