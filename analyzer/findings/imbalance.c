/* Uneven work that is not one rank's alone. It shows in collectives, or in the waits for messages.
 */
#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.05
enum { REPEATED = 3 };

static double collective_wait_cost(const struct search *search, uint32_t site)
{
    const struct figures *figures = search->figures;
    const struct site_wait *wait = search->waits[site].longest_collective;
    if (!wait || search->explained[site])
        return 0;
    if (figures->cause_count && figures->causes->rank == wait->late_rank &&
        may_be_hidden_wait(search->result, figures->causes))
        return 0;
    if (search->late_rank != NONE &&
        (wait->late_rank == search->late_rank ||
         figures->ranks[search->late_rank].root_cause_s > 0.9 * search->budget.wait_s))
        return 0;
    /* A rank that comes late out of a slow call does not have more work. */
    const struct cause *cause = &figures->sites[site].main_cause;
    if (cause->total_s > 0 && cause->in_call && cause->site != NONE &&
        search->explained[cause->site])
        return 0;
    return search->waits[site].collective_s;
}

/* The share of the waiting at the routine's sites that is known to be for this rank. */
static double share_for(const struct search *search, const struct spread *spread, uint32_t rank)
{
    const struct site *sites = search->result->sites;
    double sum_s = 0;
    FOR_EACH (wait, search->figures->site_waits, search->figures->site_wait_count)
        if (wait->site != NONE && wait->late_rank == rank &&
            sites[wait->site].routine == sites[spread->site].routine &&
            is_collective_wait(search->result, wait) && spread->cost_at(search, wait->site) > 0)
            sum_s += wait->late_rank_s;
    return ratio(sum_s, spread->cost_s);
}

static bool is_same_imbalance(const struct finding *a, const struct finding *b)
{
    return a->uneven_code && b->uneven_code && a->uneven_code->site == b->uneven_code->site &&
           a->uneven_code->previous_site == b->uneven_code->previous_site &&
           (a->rank == b->rank || a->rank == NONE || b->rank == NONE);
}

/* One stretch of uneven code is one finding, wherever ranks wait for it. False if there is none for
 * it yet. */
static bool add_to_same_imbalance(struct search *search, const struct finding *more,
                                  struct words where)
{
    FOR_EACH (found, search->found.items, search->found.count) {
        if (!is_same_imbalance(found, more))
            continue;
        append_text(&found->text, " ", "It also makes ranks wait %s (%s).", where.text,
                    cost_text(search, more->cost_s).text);
        found->cost_s += more->cost_s;
        offer_wider_balance(search, found);
        if (more->worst.time_s > found->worst.time_s)
            found->worst = more->worst;
        return true;
    }
    return false;
}

static void weigh_collective_waits(struct search *search, const struct spread *spread)
{
    const struct result *result = search->result;
    double cost_s = spread->cost_s - search->knock_on_s;
    if (!matters(search, cost_s, WORTH_A_FINDING))
        return;
    const struct site_wait *wait = search->waits[spread->site].longest_collective;
    double share = share_for(search, spread, wait->late_rank);
    uint32_t rank = share >= fmax(0.6, 1.5 / result->run.ranks) ? wait->late_rank : NONE;
    if (!lateness_matters(search, rank, cost_s, WORTH_A_FINDING))
        return;
    const struct cause *cause = &search->figures->sites[spread->site].main_cause;
    bool with_transfers = matters(search, spread->time_s - spread->wait_s, WORTH_A_FINDING);
    struct words in_all = words_of(" With their transfers, these calls take %s.",
                                   cost_text(search, spread->time_s).text);
    bool names_code = cause->total_s > 0 && !cause->in_call && cause->site != NONE;
    struct culprit culprit = culprit_in_code(search->figures, names_code ? cause : NULL);
    struct finding finding = {"load_imbalance",     .cost_s = spread->cost_s,
                              .site = spread->site, .rank = rank,
                              .worst = wait->worst, .uneven_code = names_code ? cause : NULL};
    if (!add_to_same_imbalance(search, &finding,
                               words_of("in %s", spread_text(result, spread).text))) {
        add_finding(
            search, blaming(culprit, finding),
            "Load imbalance: ranks wait in %s (%s), %s. The uneven work lies %s%s: share it out "
            "better%s.%s",
            spread_text(result, spread).text, cost_text(search, spread->cost_s).text,
            rank != NONE
                ? words_of("%s for rank %u", share > 0.995 ? "always" : "mostly", rank).text
                : "for different ranks at different times",
            culprit_prefix(culprit, "in").text,
            names_code ? cause_text(result, cause).text : "before it",
            rank != NONE || wait->kind == WAIT_AT_FINALIZE ? "" : ", or synchronise less often",
            with_transfers ? in_all.text : "");
        offer_balance(search, names_code ? cause : NULL, spread->site, culprit);
    }
    explain_spread(search, spread);
}

void find_load_imbalance(struct search *search)
{
    weigh_routines(search, collective_wait_cost, weigh_collective_waits);
}

/* How the ranks' time outside MPI lies. */
struct load {
    uint32_t busiest;
    double most_s, mean_s, least_s;
};

static struct load load_of(const struct search *search)
{
    struct load load = {NONE, 0, ratio(search->budget.useful_s, search->budget.ranks), INFINITY};
    for (uint32_t rank = 0; rank < search->result->run.ranks; rank++) {
        double useful_s = search->figures->ranks[rank].share.useful_s;
        if (!search->result->ranks[rank].selected)
            continue;
        load.least_s = fmin(load.least_s, useful_s);
        if (useful_s > load.most_s) {
            load.most_s = useful_s;
            load.busiest = rank;
        }
    }
    return load;
}

/* The largest cause in the code of ranks above the mean, if such causes start most of the waiting.
 */
static const struct cause *overload_of(const struct search *search, double mean_s)
{
    const struct figures *figures = search->figures;
    const struct cause *largest = NULL;
    double all_s = 0, overload_s = 0;
    FOR_EACH (cause, figures->causes, figures->cause_count) {
        all_s += cause->total_s;
        if (cause->in_call || figures->ranks[cause->rank].share.useful_s <= mean_s)
            continue;
        overload_s += cause->total_s;
        largest = largest ? largest : cause;
    }
    return overload_s >= 0.6 * all_s ? largest : NULL;
}

void find_imbalance_in_messages(struct search *search)
{
    const struct result *result = search->result;
    if (!search->figures->has_causes || search->late_rank != NONE)
        return;
    const struct site_wait *longest = NULL;
    double wait_s = 0, count = 0;
    for (uint32_t site = 0; site < result->site_count; site++) {
        const struct site_wait *wait = search->waits[site].longest_message;
        if (!wait || search->explained[site])
            continue;
        wait_s += search->waits[site].message_s;
        count += (double)wait->count;
        longest = longest && longest->time_s >= wait->time_s ? longest : wait;
    }
    struct load load = load_of(search);
    double cost_s = fmin(wait_s, (load.most_s - load.mean_s) * search->budget.ranks);
    const struct cause *cause = overload_of(search, load.mean_s);
    if (!longest || !cause || count < REPEATED || cost_s < 0.5 * wait_s ||
        !lateness_matters(search, load.busiest, cost_s - search->knock_on_s, WORTH_A_FINDING))
        return;
    struct culprit culprit = culprit_in_code(search->figures, cause);
    struct finding finding = {"load_imbalance",     .cost_s = cost_s,        .site = longest->site,
                              .rank = load.busiest, .worst = longest->worst, .uneven_code = cause};
    if (!add_to_same_imbalance(
            search, &finding,
            words_of("for messages, above all in %s", call_text(result, longest->site).text))) {
        add_finding(
            search, blaming(culprit, finding),
            "Load imbalance: rank %u computes for %s, the ranks on average for %s and the "
            "idlest for %s. Those with less work wait for messages (%s), above all in %s. The "
            "uneven work lies %s%s: share it out better.",
            load.busiest, seconds_text(load.most_s).text, seconds_text(load.mean_s).text,
            seconds_text(load.least_s).text, cost_text(search, cost_s).text,
            call_text(result, longest->site).text, culprit_prefix(culprit, "in").text,
            cause_text(result, cause).text);
        offer_balance(search, cause, longest->site, culprit);
        offer_change(search, "balance:", format_text("all"));
    }
    for (uint32_t site = 0; site < result->site_count; site++)
        search->explained[site] |= search->waits[site].longest_message != NULL;
}

/* The ranks that would take on one piece of code may have as much to do in another. */
void find_uneven_ranks(struct search *search)
{
    FOR_EACH (found, search->found.items, search->found.count)
        if (balances_ranks(found->what_if))
            return;
    struct load load = load_of(search);
    double cost_s = (load.most_s - load.mean_s) * search->budget.ranks;
    if (!search->balanced_in_vain ||
        !lateness_matters(search, load.busiest, cost_s, WORTH_A_FINDING))
        return;
    add_finding(search,
                (struct finding){"load_imbalance", .cost_s = cost_s, .site = NONE, .rank = NONE},
                "Load imbalance: rank %u computes for %s, the ranks on average for %s and the "
                "idlest for %s (%s). Evening out one piece of code would only move the waiting: "
                "share out the work as a whole.",
                load.busiest, seconds_text(load.most_s).text, seconds_text(load.mean_s).text,
                seconds_text(load.least_s).text, cost_text(search, cost_s).text);
    offer_change(search, "balance:", format_text("all"));
}
