/* How much of a stretch of time the tracer's pauses took. Private to replay/. */
#ifndef MPITRACE_REPLAY_STALLS_H
#define MPITRACE_REPLAY_STALLS_H

#include "analyzer/trace/trace.h"

struct stalls {
    const struct trace *trace;
    bool halves_estimates; /* of pauses whose start the tracer could only estimate */
    size_t *hints;         /* by location: the pause that was looked at last */
    TABLE(struct span) found;
};

struct stalls stalls_open(const struct trace *trace, bool halves_estimates);
void stalls_close(struct stalls *stalls);

/* The location's own pauses. */
ticks stalled_alone(struct stalls *stalls, uint32_t location, ticks from, ticks to);
/* The union of those and the pauses of the call's partners. A partner's pause that outlasts the
 * stretch did not hold it up. */
ticks stalled_with_partners(struct stalls *stalls, uint32_t location, uint32_t call, ticks from,
                            ticks to);

#endif
