/* How much of a stretch of time the tracer's pauses took. Private to replay/. */
#ifndef MPITRACE_REPLAY_STALLS_H
#define MPITRACE_REPLAY_STALLS_H

#include "analyzer/trace/trace.h"

struct stalls {
    const struct trace *trace;
    bool halves_estimates; /* of pauses whose start the tracer could only estimate */
    struct span *calm;     /* by location: the stretch between pauses that was looked at last */
    TABLE(struct span) found;
};

struct stalls stalls_open(const struct trace *trace, bool halves_estimates);
void stalls_close(struct stalls *stalls);

/* The slow halves of the two below. Only a pause that ends by `deadline` is found. */
void stalls_find(struct stalls *stalls, uint32_t location, struct span stretch, ticks deadline);
ticks stalls_take_union(struct stalls *stalls);

static inline bool is_calm(const struct stalls *stalls, uint32_t location, ticks from, ticks to)
{
    return from >= stalls->calm[location].enter && to <= stalls->calm[location].leave;
}

/* The location's own pauses. */
static inline ticks stalled_alone(struct stalls *stalls, uint32_t location, ticks from, ticks to)
{
    if (!is_calm(stalls, location, from, to))
        stalls_find(stalls, location, (struct span){from, to}, MAX_TICKS);
    return stalls->found.count ? stalls_take_union(stalls) : 0;
}

/* The union of those and the pauses of the call's partners. A partner's pause that outlasts the
 * stretch did not hold it up. */
static inline ticks stalled_with_partners(struct stalls *stalls, uint32_t location, uint32_t call,
                                          ticks from, ticks to)
{
    const struct trace *trace = stalls->trace;
    FOR_DEPENDENCIES (dependency, trace, call) {
        uint32_t partner = origin_of(trace, &trace->measured, dependency->source).location;
        if (!is_calm(stalls, partner, from, to))
            stalls_find(stalls, partner, (struct span){from, to}, to);
    }
    return stalled_alone(stalls, location, from, to);
}

#endif
