/* A routine that takes much of the run although nobody is late. */
#include <math.h>

#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.25
#define QUICK_CALL_S 10e-6

static const char *advice_on(const struct result *result, enum routine_class class, double each_s)
{
    if (class == ROUTINE_OTHER || class == ROUTINE_BARRIER)
        return "Call it less often";
    if (each_s < QUICK_CALL_S)
        return "Each call is quick, so it is their number that costs: combine them into fewer";
    if (result->node_count == 1)
        return "Move less data, or overlap it with work";
    return "Move less data or overlap it with work, and check that MPI uses the fast network";
}

/* Time in a communicating call that an ideal network would keep is a partner's lateness. */
static bool is_transfer_time(const struct search *search, enum routine_class class, double cost_s)
{
    if (class == ROUTINE_OTHER)
        return true;
    const struct figures *figures = search->figures;
    return !has_unseen_partners(search->result) &&
           (!figures->has_efficiency ||
            cost_s <= 2 * (1 - figures->efficiency.transfer) * search->budget.total_s);
}

static double working_cost(const struct search *search, uint32_t site)
{
    const struct result *result = search->result;
    const struct site_time *time = &search->figures->sites[site];
    if ((search->explained[site] && site != search->late_rank_site) ||
        class_at(result, site) == ROUTINE_IO ||
        starts_or_ends_mpi(&result->routines[result->sites[site].routine]))
        return 0;
    return fmax(0, time->time_s - time->wait_s - time->file_s);
}

static void weigh_slow_call(struct search *search, const struct spread *spread)
{
    const struct result *result = search->result;
    enum routine_class class = class_at(result, spread->site);
    /* Long transfers end at different times, so some waiting belongs to them. */
    bool with_waits = spread->wait_s <= spread->cost_s && search->late_rank == NONE;
    double cost_s = spread->cost_s + (with_waits ? spread->wait_s : 0);
    if (!mpi_time_matters(search, cost_s, WORTH_A_FINDING) ||
        !is_transfer_time(search, class, spread->cost_s))
        return;
    double waiting = ratio(spread->wait_s, spread->cost_s + spread->wait_s);
    add_finding(
        search, (struct finding){"slow_call", .cost_s = cost_s, .site = spread->site, .rank = NONE},
        "%s %s %s a call%s (%s). %s%s.", spread_text(result, spread).text,
        spread->site_count > 1 ? "take" : "takes", seconds_text(ratio(cost_s, spread->calls)).text,
        waiting < 0.01 ? " without waiting for any rank"
        : !with_waits
            ? " besides the waiting for other ranks"
            : words_of(", only %s of it waiting for other ranks", percent_text(waiting).text).text,
        cost_text(search, cost_s).text, advice_on(result, class, ratio(cost_s, spread->calls)),
        result->thread_count ? "" : "; see that each rank has a core to itself");
    offer_speed_up(search, "call:", places_of_spread(search, spread), 2);
    if (with_waits)
        explain_spread(search, spread);
}

void find_slow_calls(struct search *search)
{
    if (search->result->has.messages)
        weigh_routines(search, working_cost, weigh_slow_call);
}
