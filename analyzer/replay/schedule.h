/* The order of a replay, apart from its rules. Private to replay/.
 *
 * A location advances until a call needs a node whose new time is not known. When no location can
 * go on, the processes exchange the times of the nodes that have ghosts, and try again.
 */
#ifndef MPITRACE_REPLAY_SCHEDULE_H
#define MPITRACE_REPLAY_SCHEDULE_H

#include "analyzer/trace/timeline.h"

/* One call, or a polling loop and the call that ends it. */
struct step {
    uint32_t location;
    uint32_t first;
    uint32_t last;
};

struct replay {
    const struct trace *trace;
    const struct timeline *base;
    struct timeline out;
    VECTOR(bool) dropped; /* by dependency, once one has closed a cycle */

    const ticks *gap_changes; /* by call, for the cache's sake: what `gap` reads; or NULL */
    const ticks *head_starts; /* by rank: how far its first events move; or NULL */
    enum strength weakest;    /* of the dependencies that the rules look at */
    bool follows_violations;  /* and whether those count that begin after the call has ended */
    uint32_t loop_mask; /* a call whose flags under this mask are CALL_IN_LOOP starts a loop */
    /* The new length of the gap before a call. */
    ticks (*gap)(struct replay *replay, uint32_t location, uint32_t call);
    /* Given the new entry of the step's first call and of the last one's sources, sets the rest. */
    void (*settle)(struct replay *replay, uint32_t location, uint32_t first, uint32_t last);
};

/* Fills in replay->out. */
void replay_run(struct replay *replay);
/* A gap as it is on the base timeline. */
ticks replay_same_gap(struct replay *replay, uint32_t location, uint32_t call);

static inline bool replay_follows(const struct replay *replay, uint32_t call,
                                  const struct dependency *dependency)
{
    const struct span *base = replay->base->spans.at;
    return dependency->strength <= replay->weakest &&
           !(replay->dropped.count &&
             replay->dropped.at[dependency - replay->trace->dependencies.at]) &&
           (replay->follows_violations || base[dependency->source].enter <= base[call].leave);
}

/* A damaged trace must not overflow the clock. */
static inline ticks advanced(ticks time, ticks duration)
{
    return earlier_of(time + later_of(duration, 0), MAX_TICKS);
}

/* stalls.c. How much of a stretch of time the tracer's pauses took. Private to replay/. */

/* Successive pauses of one location that lie wholly in a stretch. */
struct pause_burst {
    size_t first, end;
};

struct stalls {
    const struct trace *trace;
    bool halves_estimates;     /* of pauses whose start the tracer could only estimate */
    struct span *calm;         /* by location: the stretch between pauses that was looked at last */
    uint64_t measurement;      /* counts them */
    uint64_t *listed_in;       /* by location: the last measurement that listed its pauses */
    VECTOR(uint64_t) sums;     /* by pause: what counts of those before it; may wrap around */
    VECTOR(struct span) found; /* in this measurement, */
    struct pause_burst burst;  /* apart from these */
};

struct stalls stalls_open(const struct trace *trace, bool halves_estimates);
void stalls_close(struct stalls *stalls);

static inline bool is_calm(const struct stalls *stalls, uint32_t location, ticks from, ticks to)
{
    return from >= stalls->calm[location].enter && to <= stalls->calm[location].leave;
}

/* The union of the location's pauses and those of its partners. A partner's pause that outlasts the
 * stretch did not hold it up. */
ticks stalls_measure(struct stalls *stalls, uint32_t location, const struct dependency *partners,
                     uint32_t count, ticks from, ticks to);

/* The same, and quick between pauses. */
ALWAYS_INLINE ticks stalled_with_partners(struct stalls *stalls, uint32_t location,
                                          const struct dependency *partners, uint32_t count,
                                          ticks from, ticks to)
{
    const struct trace *trace = stalls->trace;
    bool calm = is_calm(stalls, location, from, to);
    for (uint32_t i = 0; calm && i < count; i++)
        calm = is_calm(stalls, origin_of(trace, &trace->measured, partners[i].source).location,
                       from, to);
    return calm ? 0 : stalls_measure(stalls, location, partners, count, from, to);
}

ALWAYS_INLINE ticks stalled_alone(struct stalls *stalls, uint32_t location, ticks from, ticks to)
{
    return stalled_with_partners(stalls, location, NULL, 0, from, to);
}

#endif
