/* Which call waited, how long, and for whom. doc/metrics.md has the definitions. */
#include "analyzer/measure/view.h"

/* The dependency that a call in progress during `span` is said to have waited for, or NULL. */
static const struct dependency *find_wait(const struct view *view, uint32_t call, struct span span)
{
    const struct trace *trace = view->trace;
    const struct dependency *latest = NULL, *latest_receiver = NULL;
    FOR_DEPENDENCIES (dependency, trace, call) {
        ticks came = view->timeline->spans.at[dependency->source].enter;
        if (dependency->kind >= WAIT_KINDS || came <= span.enter)
            continue;
        if (dependency->kind == WAIT_LATE_RECEIVER) {
            if (came <= span.leave &&
                binds_later(trace, view->timeline, dependency, latest_receiver))
                latest_receiver = dependency;
        } else if ((came <= span.leave || dependency->strength == STRENGTH_NEEDED) &&
                   binds_later(trace, view->timeline, dependency, latest)) {
            latest = dependency;
        }
    }
    if (latest || !latest_receiver || (place_of(trace, call)->traits & TRAIT_SENDRECV))
        return latest;
    return latest_receiver;
}

/* Each poll of a loop is charged its own time up to the moment that the partner came. */
static ticks charge(struct pass *pass, uint32_t first, uint32_t last, enum wait_kind kind,
                    uint32_t late_node)
{
    struct view *view = pass->view;
    const struct trace *trace = view->trace;
    const struct span *spans = view->timeline->spans.at;
    struct origin late = origin_of(trace, view->timeline, late_node);
    struct span stretch = {pass->window.enter,
                           earlier_of(pass->window.leave, spans[late_node].enter)};
    ticks total = 0;
    struct row *row = NULL;
    for (uint32_t call = last + 1; call-- > first;) {
        ticks time = time_within(trace, view->timeline, call, stretch);
        if (time == 0)
            continue;
        total += time;
        view->sums.at[trace->calls.at[call].place].wait += (uint64_t)time;
        row = TALLY(pass->tally, TOPIC_WAIT, kind, place_of(trace, call)->site, late.site,
                    rank_of_location(trace, late.location), pass->rank);
        row->sum[0] += (uint64_t)time;
    }
    if (row) {
        row->sum[1]++;
        row_note_peak(row, total, later_of(spans[first].enter, stretch.enter));
    }
    return total;
}

ticks measure_wait(struct pass *pass, uint32_t call)
{
    struct view *view = pass->view;
    const struct trace *trace = view->trace;
    const struct span *spans = view->timeline->spans.at;
    uint32_t first = call;
    while (trace->calls.at[first - 1].flags & CALL_IN_LOOP)
        first--;
    struct span span = {spans[first].enter, spans[call].leave};
    const struct dependency *cause = find_wait(view, call, span);

    ticks counted = 0;
    if (cause) {
        enum wait_kind kind =
            trace->calls.at[call].flags & CALL_POLL ? WAIT_IN_POLLING : cause->kind;
        ticks came = spans[cause->source].enter;
        counted = charge(pass, first, call, kind, cause->source);
        if (view->waits.count)
            view->waits.at[call] =
                (struct waiting){.time = earlier_of(came, span.leave) - span.enter,
                                 .counted = counted,
                                 .late = cause->source,
                                 .kind = kind};
        if (counted && kind == WAIT_LATE_SENDER && pass->oldest_pending < came) {
            struct row *row = TALLY(pass->tally, TOPIC_WRONG_ORDER, pass->rank);
            row->sum[0] += (uint64_t)counted;
            row->sum[1]++;
        }
    }
    FOR_DEPENDENCIES (dependency, trace, call)
        if (dependency->kind == WAIT_LATE_SENDER)
            pass->oldest_pending =
                earlier_of(pass->oldest_pending, spans[dependency->source].enter);
    return counted;
}
