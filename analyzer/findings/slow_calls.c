/* A call that takes much of the run although nobody is late. */
#include "analyzer/findings/rules.h"

static const char *advice_on(enum routine_class class)
{
    switch (class) {
    case ROUTINE_IO:
        return "Write larger pieces, use collective I/O, or stripe the file over more disks";
    case ROUTINE_OTHER:
    case ROUTINE_BARRIER:
        return "Call it less often, or check that each rank has a core to itself";
    default:
        return "Move less data or overlap it with work, and check that each rank has a core to "
               "itself and that MPI uses the fast network";
    }
}

/* Time in a communicating call that an ideal network would keep is a partner's lateness. */
static bool is_transfer_time(const struct search *search, enum routine_class class, double cost_s)
{
    if (class == ROUTINE_IO || class == ROUTINE_OTHER)
        return true;
    const struct figures *figures = search->figures;
    return !has_unseen_partners(search->result) &&
           (!figures->has_efficiency ||
            cost_s <= 2 * (1 - figures->efficiency.transfer) * search->budget.total_s);
}

void find_slow_calls(struct search *search)
{
    const struct result *result = search->result;
    for (uint32_t site = 0; result->has.messages && site < result->site_count; site++) {
        const struct site_time *time = &search->figures->sites[site];
        double cost_s = time->time_s - time->wait_s;
        if (search->explained[site] || !matters(search, cost_s, 0.25) ||
            !is_transfer_time(search, class_at(result, site), cost_s) ||
            starts_or_ends_mpi(&result->routines[result->sites[site].routine]))
            continue;
        add_finding(search,
                    (struct finding){"slow_call", .cost_s = cost_s, .site = site, .rank = NONE},
                    "%s takes %s a call without waiting for any rank (%s). %s.",
                    call_text(result, site).text,
                    seconds_text(ratio(cost_s, (double)result->sites[site].volume.calls)).text,
                    cost_text(search, cost_s).text, advice_on(class_at(result, site)));
    }
}
