#include "analyzer/trace/timeline.h"

#include <math.h>

void timeline_free(struct timeline *timeline)
{
    VECTOR_FREE(&timeline->spans);
    VECTOR_FREE(&timeline->origins);
}

int compare_span_entries(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return COMPARE(a->enter, b->enter);
}

uint32_t first_call_until(const struct timeline *timeline, const struct thread *thread, ticks time)
{
    return FIRST_WHERE(call, thread->first_call, thread->end_call,
                       timeline->spans.at[call].leave >= time);
}

static ticks interpolate(ticks time, struct span from, struct span to)
{
    if (from.leave - from.enter == to.leave - to.enter || time == from.enter)
        return to.enter + (time - from.enter);
    double share = (double)(time - from.enter) / (double)(from.leave - from.enter);
    return earlier_of(to.leave, to.enter + (ticks)(share * (double)(to.leave - to.enter)));
}

ticks time_near(const struct timeline *source, const struct timeline *target,
                const struct thread *thread, uint32_t call, ticks time)
{
    const struct span *from = source->spans.at, *to = target->spans.at;
    if (call == thread->end_call)
        return time - from[call - 1].leave + to[call - 1].leave;
    if (time >= from[call].enter)
        return interpolate(time, from[call], to[call]);
    if (call == thread->first_call)
        return time - from[call].enter + to[call].enter;
    return interpolate(time, (struct span){from[call - 1].leave, from[call].enter},
                       (struct span){to[call - 1].leave, to[call].enter});
}

ticks time_on(const struct trace *trace, const struct timeline *timeline,
              const struct thread *thread, ticks measured)
{
    return time_near(&trace->measured, timeline, thread,
                     first_call_until(&trace->measured, thread, measured), measured);
}

size_t first_pause_after(const struct trace *trace, const struct thread *thread, ticks time)
{
    return FIRST_WHERE(i, thread->first_pause, thread->end_pause, trace->pauses.at[i].end > time);
}

static ticks paused_until(const struct trace *trace, const struct thread *thread, ticks time)
{
    size_t next = first_pause_after(trace, thread, time);
    const struct pause *pause = &trace->pauses.at[next < thread->end_pause ? next : next - 1];
    return pause->paused_before + overlap_of(pause->start, pause->end, 0, time);
}

/* Asked once for each message of a call, so it must not go through the call's pauses. */
ticks paused_between(const struct trace *trace, const struct thread *thread, ticks from, ticks to)
{
    size_t first = first_pause_after(trace, thread, from);
    if (first == thread->end_pause || trace->pauses.at[first].start >= to)
        return 0;
    return later_of(0, paused_until(trace, thread, to) - paused_until(trace, thread, from));
}

ticks paused_in(const struct trace *trace, uint32_t node)
{
    if (node >= trace->call_count)
        return trace->outer_nodes.at[node - trace->call_count].paused;
    const struct thread *thread = &trace->threads[series_of(trace, node)->location];
    struct span span = trace->measured.spans.at[node];
    return paused_between(trace, thread, span.enter, span.leave);
}

/* The calls keep their share of the span, once the tracer's cost is out of both. */
ticks time_in_merged(const struct trace *trace, const struct timeline *timeline, uint32_t call)
{
    const struct call_extra *merged = &trace->extras.at[trace->calls.at[call].detail];
    const struct rank_def *rank = &trace->definitions.ranks.at[series_of(trace, call)->rank];
    struct span measured = trace->measured.spans.at[call], span = timeline->spans.at[call];
    double rate = timeline->cost_share * trace->definitions.ticks_per_second;
    double calls = (double)calls_charged(trace, &trace->calls.at[call]);
    double inside = fmax(0, (double)merged->inside - calls * rank->call_cost_inside_s * rate);
    double outside = (double)(measured.leave - measured.enter - merged->inside) -
                     (calls - 1) * (rank->call_cost_s - rank->call_cost_inside_s) * rate -
                     timeline->measured_cost_share * (double)merged->cost_within;
    if (inside == 0)
        return 0;
    return ticks_within_range((double)(span.leave - span.enter) * inside /
                              (inside + fmax(0, outside)));
}

bool wins_tie(const struct trace *trace, const struct timeline *timeline,
              const struct dependency *a, const struct dependency *b)
{
    if (comes_after(trace, timeline, a->source, b->source))
        return true;
    if (comes_after(trace, timeline, b->source, a->source))
        return false;
    return a->kind != b->kind ? a->kind < b->kind : a->size_class > b->size_class;
}
