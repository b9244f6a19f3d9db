/* Which call waited, how long, and for whom. doc/metrics.md has the definitions. */
#include "analyzer/measure/view.h"

struct found_wait find_wait(const struct trace *trace, const struct timeline *timeline,
                            uint32_t call)
{
    struct found_wait wait = {.first = call, .late = NONE};
    while (trace->calls.at[wait.first - 1].flags & CALL_IN_LOOP)
        wait.first--;
    const struct span *spans = timeline->spans.at;
    const struct dependency *latest = NULL, *latest_receiver = NULL;
    FOR_DEPENDENCIES (dependency, trace, call) {
        ticks came = spans[dependency->source].enter;
        if (dependency->kind >= WAIT_KINDS || came <= spans[wait.first].enter)
            continue;
        bool in_time = came <= spans[call].leave;
        if (dependency->kind == WAIT_LATE_RECEIVER) {
            if (in_time && binds_later(trace, timeline, dependency, latest_receiver))
                latest_receiver = dependency;
        } else if ((in_time || dependency->strength == STRENGTH_NEEDED) &&
                   binds_later(trace, timeline, dependency, latest)) {
            latest = dependency;
        }
    }
    if (!latest && latest_receiver && !(place_of(trace, call)->traits & TRAIT_SENDRECV))
        latest = latest_receiver;
    if (latest) {
        wait.late = latest->source;
        wait.kind = trace->calls.at[call].flags & CALL_POLL ? WAIT_IN_POLLING : latest->kind;
    }
    return wait;
}

/* Each poll of a loop is charged its own time up to the moment that the partner came. */
static ticks charge(struct pass *pass, uint32_t first, uint32_t last, enum wait_kind kind,
                    uint32_t late_node)
{
    struct view *view = pass->view;
    const struct trace *trace = view->trace;
    const struct span *spans = view->timeline->spans.at;
    struct origin late =
        origin_of(trace, view->timeline, view->depth == DEPTH_TOTALS ? last : late_node);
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
    struct found_wait wait = find_wait(trace, view->timeline, call);
    ticks counted = 0;
    if (wait.late != NONE) {
        ticks came = spans[wait.late].enter;
        counted = charge(pass, wait.first, call, wait.kind, wait.late);
        if (view->waits.count)
            view->waits.at[call] = (struct waiting){.time = earlier_of(came, spans[call].leave) -
                                                            spans[wait.first].enter,
                                                    .counted = counted,
                                                    .late = wait.late,
                                                    .kind = wait.kind};
        if (counted && wait.kind == WAIT_LATE_SENDER && pass->oldest_pending < came) {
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
