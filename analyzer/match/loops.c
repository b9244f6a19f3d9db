/* Finds polling loops: empty polls that lead up to one that succeeds. Such a loop lasts as long as
 * the partner takes, so it is one wait. */
#include "analyzer/match/matcher.h"

/* A poll from another site, this long before the next, is no part of the loop. */
#define UNRELATED_GAP_S 50e-6
/* Fewer polls than this with work between them are a look now and then, not a loop. */
enum { SLOW_LOOP_POLLS = 4 };

static bool may_be_in_loop(const struct trace *trace, uint32_t call)
{
    const struct call *entry = &trace->calls.at[call];
    return entry[0].first_dependency == entry[1].first_dependency &&
           ((entry->flags & CALL_EMPTY_POLL) || (series_of(trace, call)->traits & TRAIT_CLOCK));
}

static void mark_loop(struct trace *trace, const struct thread *thread, uint32_t success)
{
    const struct span *spans = trace->measured.spans.at;
    struct call *calls = trace->calls.at;
    uint32_t first = success;
    uint64_t polls = 0, entries = 0;
    ticks outside = 0, loop_outside = 0;
    for (uint32_t call = success - 1; may_be_in_loop(trace, call); call--) {
        ticks gap = spans[call + 1].enter - spans[call].leave;
        if (gap > ticks_of(trace, SPIN_GAP_S))
            gap -= paused_between(trace, thread, spans[call].leave, spans[call + 1].enter);
        if (calls[call].series != calls[success].series &&
            calls[call].series != calls[first].series && gap > ticks_of(trace, UNRELATED_GAP_S))
            break;
        outside +=
            gap + spans[call].leave - spans[call].enter - time_in(trace, &trace->measured, call);
        entries += calls_in(trace, &calls[call]);
        if (calls[call].flags & CALL_EMPTY_POLL) {
            first = call;
            polls = entries;
            loop_outside = outside;
        }
    }
    bool slow = seconds_of(trace, (uint64_t)loop_outside) > SPIN_GAP_S * (double)polls;
    if (slow && polls < SLOW_LOOP_POLLS)
        return;
    for (uint32_t call = first; call < success; call++)
        calls[call].flags |= slow ? CALL_IN_LOOP | CALL_IN_SLOW_LOOP : CALL_IN_LOOP;
}

static void mark_location(void *context, unsigned worker, uint32_t location)
{
    (void)worker;
    struct trace *trace = context;
    const struct thread *thread = &trace->threads[location];
    const struct call *calls = trace->calls.at;
    for (uint32_t call = thread->first_call; call < thread->end_call; call++)
        if ((calls[call].flags & (CALL_POLL | CALL_EMPTY_POLL)) == CALL_POLL &&
            calls[call].first_dependency < calls[call + 1].first_dependency)
            mark_loop(trace, thread, call);
}

void mark_polling_loops(struct trace *trace)
{
    workers_run(trace->workers, trace->first_location, trace->end_location, mark_location, trace);
}
