/* Findings that rest on one function's sampled time. They come last, and speak only where the
 * other rules have not. */
#include <math.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.05
#define SMALL 0.1 /* a cost, beside that of the dominant function */
enum { SURE_DEVIATIONS = 4 };

static bool has_finding_on_waiting(const struct search *search)
{
    static const char *const kinds[] = {"load_imbalance", "serial_chain", "long_wait",
                                        "all_to_one",     "one_to_all",   "deadlock"};
    for (size_t i = 0; i < search->found.count; i++)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            if (strcmp(search->found.items[i].kind, kinds[kind]) == 0)
                return true;
    return search->late_rank != NONE;
}

/* What the others lose because one rank has more of a function; 0 if chance may explain that. */
static double uneven_cost(const struct search *search, const struct function_time *function,
                          struct function_load load)
{
    const struct sampled *sampled = search->figures->sampled;
    double others = search->budget.ranks - 1, excess_s = load.rank_s - load.others_s;
    double deviation_s =
        sqrt((load.rank_s + load.others_s / others) * sample_interval_s(search->result, sampled));
    if (!is_well_sampled(search->result, sampled, excess_s) ||
        excess_s < SURE_DEVIATIONS * deviation_s + load.unplaced_s / others)
        return 0;
    return fmin(excess_s * others, search->figures->has_causes
                                       ? function->waiting_caused_s
                                       : waiting_for_rank(search, load.rank));
}

/* A bound on that which needs no walk through all ranks' stacks. */
static double most_cost_of(const struct search *search, const struct function_time *function)
{
    if (search->figures->has_causes)
        return function->waiting_caused_s;
    const double *by_rank = function->by_rank;
    double most_s = by_rank ? by_rank[LARGEST(by_rank, search->result->run.ranks)] : 0;
    return (most_s + function->blocked_s) * search->budget.ranks;
}

static void report_uneven_function(struct search *search, const struct function_time *function,
                                   struct function_load load, double cost_s)
{
    const struct figures *figures = search->figures;
    const struct cause *cause = NULL;
    for (size_t i = 0; !cause && i < figures->cause_count; i++)
        if (figures->causes[i].blamed == function && figures->causes[i].rank == load.rank)
            cause = &figures->causes[i];
    struct culprit culprit = culprit_of(function);
    if (cause)
        culprit = (struct culprit){function, cause->file, cause->line, 1};
    search->late_rank = load.rank;
    add_finding(
        search,
        blaming(culprit, (struct finding){"load_imbalance", .cost_s = cost_s,
                                          .site = cause ? cause->site : NONE, .rank = load.rank}),
        "Load imbalance: rank %u spends %s in %s, while %s. They %s (%s). Share out that work%s%s.",
        load.rank, seconds_text(load.rank_s).text, culprit_text(culprit).text,
        others_load_text(load).text,
        figures->has_causes ? "wait for it" : "are in MPI for longer, probably waiting for it",
        cost_text(search, cost_s).text, cause ? ", which lies " : " better",
        cause ? cause_text(search->result, cause).text : "");
    offer_change(search, "balance:", target_of_function(search->result, function));
}

/* A profile has no waits to go by, and on a crowded node they are mostly for something else. CPU
 * time shows the imbalance in both. */
void find_uneven_function(struct search *search)
{
    const struct sampled *sampled = search->figures->sampled;
    if (!sampled || search->budget.ranks < 2 || has_finding_on_waiting(search))
        return;
    const struct function_time *worst = NULL;
    struct function_load worst_load = {0};
    double cost_s = 0;
    for (const struct function_time *function = sampled->functions;
         function < sampled->functions + sampled->function_count; function++) {
        if (most_cost_of(search, function) <
            fmax(cost_s, WORTH_A_FINDING * (search->budget.total_s - search->lost_s)))
            continue;
        struct function_load load = load_in(search->result, sampled, function, NONE);
        double own_cost_s = uneven_cost(search, function, load);
        if (own_cost_s > cost_s) {
            cost_s = own_cost_s;
            worst = function;
            worst_load = load;
        }
    }
    if (!worst || !cpu_time_matters(search, cost_s, WORTH_A_FINDING))
        return;
    report_uneven_function(search, worst, worst_load, cost_s);
}

/* A program has to compute somewhere, so this is no fault. It is a finding only to keep small ones
 * from passing for the main thing. */
void find_dominant_function(struct search *search)
{
    const struct function_time *function =
        dominant_function(search->result, search->figures, search->budget.total_s);
    if (!function || !search->found.count || search->lost_s > 0 || !search->result->run.complete ||
        function->one_off_share >= MOSTLY_ONE_OFF)
        return;
    for (size_t i = 0; i < search->found.count; i++)
        if (search->found.items[i].cost_s >= SMALL * function->main_thread_s)
            return;
    add_finding(search,
                blaming(culprit_of(function),
                        (struct finding){"hot_function", .cost_s = function->main_thread_s,
                                         .site = NONE, .rank = NONE}),
                "Most of the run is in %s (%s). Making it faster can gain far more than "
                "anything else here.",
                culprit_text(culprit_of(function)).text,
                cost_text(search, function->main_thread_s).text);
    offer_speed_up(search, "", target_of_function(search->result, function), 2);
}
