/* Who comes last to a collective, and which barriers merely repeat the one before. */
#include "analyzer/measure/view.h"

/* Next to no work: this long on the rank itself, and this long until the last rank is back. */
#define IDLE_GAP_S 10e-6
#define IDLE_SPREAD_S 50e-6

static void check_repeat(struct pass *pass, uint32_t call, ticks all_came)
{
    const struct trace *trace = pass->view->trace;
    const struct timeline *timeline = pass->view->timeline;
    const struct place *place = place_of(trace, call), *previous = place_of(trace, call - 1);
    if (previous->class != ROUTINE_BARRIER || previous->comm != place->comm)
        return;
    struct span span = timeline->spans.at[call];
    ticks released = timeline->spans.at[call - 1].leave;
    /* On a large machine, ranks leave a barrier about as far apart as it takes. */
    ticks spread = ticks_of(trace, IDLE_SPREAD_S) + later_of(0, span.leave - all_came);
    if (span.enter - released > ticks_of(trace, IDLE_GAP_S) || all_came - released > spread)
        return;
    struct row *row =
        TALLY(pass->tally, TOPIC_REPEATED_BARRIER, place->site, previous->site, pass->rank);
    row->sum[0]++;
    row->sum[1] += (uint64_t)time_within(trace, timeline, call, pass->window);
}

void measure_collective(struct pass *pass, uint32_t call)
{
    struct view *view = pass->view;
    const struct trace *trace = view->trace;
    FOR_DEPENDENCIES (dependency, trace, call) {
        if (!(dependency->flags & DEPENDENCY_ON_ALL))
            continue;
        struct place_sums *sums = &view->sums.at[trace->calls.at[call].place];
        sums->collectives++;
        sums->came_last +=
            origin_of(trace, view->timeline, dependency->source).location == pass->location;
        if (dependency->kind == WAIT_AT_BARRIER)
            check_repeat(pass, call, view->timeline->spans.at[dependency->source].enter);
    }
}
