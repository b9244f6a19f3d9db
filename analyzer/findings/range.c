/* The range of a predicted run time, and the reasons for it in words. The replay has weighed those
 * that lie in the trace's events; these add what the result says of the run as a whole. */
#include <math.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/findings/budget.h"
#include "analyzer/findings/findings.h"

/* Allowances, of the run time and of the change in it. */
#define RUN_TO_RUN 0.02
#define SIDE_EFFECTS 0.05
#define WORTH_A_REASON 0.001

static const struct {
    const char *kind, *text;
} reasons[RANGE_CAUSES] = {
    [RANGE_WILDCARDS] = {"wildcards", "Wildcards take whichever message comes first, so the work "
                                      "may go to other ranks, or be done in another order."},
    [RANGE_POLLING] = {"polling", "The code between polls may be work that has to be done, or only "
                                  "pass the time."},
    [RANGE_PROTOCOL] = {"protocol", "Some sends may wait for a receiver that now comes later; the "
                                    "trace does not show their protocol."},
    [RANGE_COLLECTIVES] = {"collectives", "The trace does not show the algorithms of collectives: "
                                          "how many rounds they take, and who waits for whom."},
    [RANGE_SAMPLES] = {"samples", "Few samples tell the target from the code around it. A longer "
                                  "run or a higher MPITRACE_SAMPLE_RATE gives more."},
    [RANGE_TRACING] = {"tracing", "The tracer's pauses and cost could be taken out only roughly."},
    [RANGE_SHARED_CPUS] = {"shared_cpus", "Ranks waited for CPUs that they share, and would do so "
                                          "at other times in the changed run."},
    [RANGE_UNSEEN_PARTNERS] = {"unseen_partners", "The partners of some calls are not in the "
                                                  "trace, so waiting for them stays as it was."},
    [RANGE_ONE_SIDED] = {"one_sided", "The bandwidth is not applied to one-sided transfers."},
    [RANGE_NOISE] = {"noise", "No two runs take the same time, and a change also affects the "
                              "caches and the memory that ranks share."}};

static double one_sided_bytes(const struct result *result)
{
    double bytes = 0;
    FOR_EACH (link, result->links, result->link_count)
        bytes += link->kind >= LINK_PUT ? (double)link->bytes : 0;
    return bytes;
}

static void widen_both_ways(struct what_if *what_if, enum range_cause cause, double time_s)
{
    what_if->below_s[cause] = what_if->above_s[cause] = time_s;
}

static void weigh_whole_run(const struct result *result, struct what_if *what_if)
{
    struct budget budget = budget_of(result, &result->corrected);
    double change_s = fabs(what_if->gain_s);
    widen_both_ways(what_if, RANGE_SHARED_CPUS,
                    cpu_loss_share(result, &result->corrected) * fmax(what_if->wall_s, change_s));
    if (has_unseen_partners(result))
        widen_both_ways(what_if, RANGE_UNSEEN_PARTNERS,
                        ratio(fmax(0, budget.mpi_s - budget.wait_s), budget.ranks));
    if (what_if->bytes_per_s > 0)
        what_if->above_s[RANGE_ONE_SIDED] = one_sided_bytes(result) / what_if->bytes_per_s;
    widen_both_ways(what_if, RANGE_NOISE, RUN_TO_RUN * what_if->wall_s + SIDE_EFFECTS * change_s);
}

static int widest_first(const void *left, const void *right)
{
    const struct range_reason *a = left, *b = right;
    return COMPARE(b->below_s + b->above_s, a->below_s + a->above_s) ?: strcmp(a->kind, b->kind);
}

void complete_range(struct result *result)
{
    struct what_if *what_if = result->what_if;
    weigh_whole_run(result, what_if);
    what_if->reasons = result_alloc(result, RANGE_CAUSES, sizeof *what_if->reasons);
    what_if->low_s = what_if->high_s = what_if->wall_s;
    for (enum range_cause cause = 0; cause < RANGE_CAUSES; cause++) {
        struct range_reason reason = {reasons[cause].kind,
                                      fmin(what_if->below_s[cause], what_if->wall_s),
                                      what_if->above_s[cause], reasons[cause].text};
        if (fmax(reason.below_s, reason.above_s) <= WORTH_A_REASON * what_if->wall_s)
            continue;
        what_if->reasons[what_if->reason_count++] = reason;
        what_if->low_s = fmax(0, what_if->low_s - reason.below_s);
        what_if->high_s += reason.above_s;
    }
    qsort(what_if->reasons, what_if->reason_count, sizeof *what_if->reasons, widest_first);
}
