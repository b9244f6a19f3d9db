/* Questions about times and pauses. Any thread may ask them. */
#ifndef MPITRACE_TRACE_TIMELINE_H
#define MPITRACE_TRACE_TIMELINE_H

#include "analyzer/trace/trace.h"

void timeline_free(struct timeline *timeline);

/* For qsort. */
int compare_span_entries(const void *left, const void *right);

/* The thread's first call that ends at that time or later; end_call if there is none. */
uint32_t first_call_until(const struct timeline *timeline, const struct thread *thread, ticks time);
/* Where a measured instant of the thread lies on another timeline. */
ticks time_on(const struct trace *trace, const struct timeline *timeline,
              const struct thread *thread, ticks measured);
/* The same between any two timelines, given the first call that ends then or later. */
ticks time_near(const struct timeline *source, const struct timeline *target,
                const struct thread *thread, uint32_t call, ticks time);
/* The index of the thread's first pause that ends after that time; end_pause if there is none. */
size_t first_pause_after(const struct trace *trace, const struct thread *thread, ticks time);
ticks paused_between(const struct trace *trace, const struct thread *thread, ticks from, ticks to);
/* How long the node's thread was paused inside the call, as measured. */
ticks paused_in(const struct trace *trace, uint32_t node);

/* How much of the tracer's cost in a piece of a call lies more than `elapsed` after its entry. The
 * cost follows a nested call's exit or, in the first piece, leads up to its entry. */
static inline ticks nested_cost_after(const struct trace *trace, uint32_t call, ticks cost,
                                      ticks elapsed)
{
    if (cost == 0)
        return 0;
    if (trace->calls.at[call].flags & CALL_CONTINUED)
        return later_of(0, cost - elapsed);
    struct span span = trace->measured.spans.at[call];
    return later_of(0, earlier_of(cost, span.leave - span.enter - elapsed));
}

ticks time_in_merged(const struct trace *trace, const struct timeline *timeline, uint32_t call);

/* With less than this between polls, the application can do little but poll. */
#define SPIN_GAP_S 2e-6

/* The part of a call's span that is inside MPI. */
static inline ticks time_in(const struct trace *trace, const struct timeline *timeline,
                            uint32_t call)
{
    if (trace->calls.at[call].flags & CALL_MERGED)
        return time_in_merged(trace, timeline, call);
    return timeline->spans.at[call].leave - timeline->spans.at[call].enter;
}

/* The call's time inside MPI that lies in the stretch. */
ALWAYS_INLINE ticks time_within(const struct trace *trace, const struct timeline *timeline,
                                uint32_t call, struct span stretch)
{
    struct span span = timeline->spans.at[call];
    ticks part = overlap_of(span.enter, span.leave, stretch.enter, stretch.leave);
    if (!(trace->calls.at[call].flags & CALL_MERGED) || part == 0)
        return part;
    return ticks_within_range((double)time_in_merged(trace, timeline, call) *
                              ((double)part / (double)(span.leave - span.enter)));
}

/* Whether node a comes after node b. Ties go to the lower location, whoever holds it. */
static inline bool comes_after(const struct trace *trace, const struct timeline *timeline,
                               uint32_t a, uint32_t b)
{
    const struct span *spans = timeline->spans.at;
    if (spans[a].enter != spans[b].enter)
        return spans[a].enter > spans[b].enter;
    struct origin first = origin_of(trace, timeline, a), second = origin_of(trace, timeline, b);
    return first.location != second.location ? first.location < second.location
                                             : first.call > second.call;
}

/* The same as an order, on the measured timeline. */
static inline int compare_nodes(const struct trace *trace, uint32_t a, uint32_t b)
{
    return comes_after(trace, &trace->measured, a, b) - comes_after(trace, &trace->measured, b, a);
}

bool wins_tie(const struct trace *trace, const struct timeline *timeline,
              const struct dependency *a, const struct dependency *b);

/* The same for dependencies, so that the order in which they were found decides nothing. */
ALWAYS_INLINE bool binds_later(const struct trace *trace, const struct timeline *timeline,
                               const struct dependency *a, const struct dependency *b)
{
    if (!b)
        return true;
    ticks first = timeline->spans.at[a->source].enter, second = timeline->spans.at[b->source].enter;
    return first != second ? first > second : wins_tie(trace, timeline, a, b);
}

#endif
