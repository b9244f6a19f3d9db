/* Findings about who keeps others waiting: a chain, one rank, or one late call. */
#include <math.h>

#include "analyzer/findings/rules.h"

static double chain_cost(const struct search *search, uint32_t site)
{
    const struct site_time *time = &search->figures->sites[site];
    double shortest = fmax(3, fmin(8, 0.75 * (search->result->run.ranks - 1)));
    /* A slow rank's delay also travels down a line of neighbours, but that is not serialisation. */
    double serialised_s = (1 - search->figures->efficiency.serialisation) * search->budget.total_s;
    return time->longest_chain >= shortest && time->chained_s >= 0.7 * time->wait_s &&
                   time->chained_s <= 2 * serialised_s
               ? time->wait_s
               : 0;
}

static void weigh_chain(struct search *search, const struct spread *spread)
{
    if (!waiting_matters(search, spread->cost_s, 0.05))
        return;
    /* Those early in the chain wait as long again for its end. */
    search->knock_on_s += spread->cost_s;
    add_finding(search, FINDING_OF("serial_chain", spread),
                "A serial chain: up to %u ranks take turns in %s, each waiting for the one "
                "before (%s). Post sends before receiving (MPI_Isend, MPI_Sendrecv), pass the "
                "data on in smaller pieces, or use MPI_Scan or MPI_Bcast.",
                search->figures->sites[spread->site].longest_chain + 1,
                spread_text(search->result, spread).text, cost_text(search, spread->cost_s).text);
    offer_change(search, "overlap:", places_of_spread(search, spread));
    explain_spread(search, spread);
}

/* The ranks that wait for overloaded ones look serialised when those are left out. */
static bool waits_are_for_unselected(const struct search *search)
{
    double caused_s = 0;
    for (uint32_t rank = 0; rank < search->result->run.ranks; rank++)
        if (!search->result->ranks[rank].selected)
            caused_s += search->figures->ranks[rank].root_cause_s;
    return caused_s > 0.6 * search->budget.wait_s;
}

void find_serial_chains(struct search *search)
{
    if (search->figures->has_causes && search->figures->has_efficiency &&
        !waits_are_for_unselected(search))
        weigh_routines(search, chain_cost, weigh_chain);
}

/* How the other ranks' time outside MPI lies. */
struct others {
    double mean_s;
    double spread_s;
    double most_s;
};

static struct others others_than(const struct search *search, uint32_t rank)
{
    double sum_s = 0, least_s = INFINITY, most_s = 0, count = 0;
    for (uint32_t other = 0; other < search->result->run.ranks; other++) {
        if (other == rank || !search->result->ranks[other].selected)
            continue;
        double useful_s = search->figures->ranks[other].share.useful_s;
        sum_s += useful_s;
        least_s = fmin(least_s, useful_s);
        most_s = fmax(most_s, useful_s);
        count++;
    }
    return (struct others){ratio(sum_s, count), count > 0 ? most_s - least_s : 0, most_s};
}

static bool is_often_waited_for(const struct figures *figures, uint32_t rank)
{
    for (size_t i = 0; i < figures->rank_wait_count; i++)
        if (figures->rank_waits[i].late_rank == rank && figures->rank_waits[i].count >= 3)
            return true;
    return false;
}

static const struct site_wait *longest_wait_for(const struct figures *figures, uint32_t rank)
{
    FOR_EACH (wait, figures->site_waits, figures->site_wait_count)
        if (wait->late_rank == rank && wait->kind != WAIT_AT_FINALIZE)
            return wait;
    return NULL;
}

/* The work of a rank that is not selected is not known. */
static struct words advice_to_select(uint32_t rank)
{
    return words_of("Count rank %u too, to see whether it has more work than the others.", rank);
}

static struct words advice_on_function(const struct search *search, uint32_t rank,
                                       const struct function_time *function)
{
    struct slowdown slowdown = even_slowdown(search, rank);
    if (slowdown.functions)
        return words_of("Each of its %u main functions takes about %.1f times as long as on the "
                        "others. If it has more data, even out this load imbalance. If not, it is "
                        "slower at the same work: check its core and its memory.",
                        slowdown.functions, slowdown.factor);
    struct function_load load = load_in(search->result, search->figures->sampled, function, rank);
    if (load.blocked_s > 0.5 * load.rank_s)
        return words_of("It is blocked there for %s, and not computing: --report off-cpu shows in "
                        "which call.",
                        seconds_text(load.blocked_s).text);
    if (load.rank_s < 1.05 * load.others_s)
        return words_of("Move that code to after the communication, or share it out.");
    return words_of("It spends %s in that function, while %s: even out this load imbalance.",
                    seconds_text(load.rank_s).text, others_load_text(load).text);
}

static struct words advice_on_late_rank(const struct search *search, const struct cause *cause,
                                        struct others others, struct culprit culprit)
{
    double useful_s = search->figures->ranks[cause->rank].share.useful_s;
    if (cause->in_call && cause->site != NONE && search->figures->sites[cause->site].file_s > 0)
        return words_of("Share that file access out among the ranks, or overlap it with work.");
    if (cause->in_call)
        return words_of(
            "Overlap that call with work, or check that the rank has a core to itself.");
    if (!search->result->ranks[cause->rank].selected)
        return advice_to_select(cause->rank);
    if (useful_s < 1.05 * others.mean_s || useful_s == 0)
        return words_of("Move that code to after the communication, or share it out.");
    if (culprit.function)
        return advice_on_function(search, cause->rank, culprit.function);
    return words_of("It computes for %s and the others for %s: even out this load imbalance, or "
                    "check that its core is not shared or slower.",
                    seconds_text(useful_s).text, seconds_text(others.mean_s).text);
}

void find_late_rank(struct search *search)
{
    const struct result *result = search->result;
    const struct figures *figures = search->figures;
    if (!figures->has_causes || !figures->cause_count || search->late_rank != NONE)
        return;
    uint32_t rank = LARGEST_BY(figures->ranks, result->run.ranks, root_cause_s);
    double all_s = 0;
    for (uint32_t i = 0; i < result->run.ranks; i++)
        all_s += figures->ranks[i].root_cause_s;
    double cost_s = figures->ranks[rank].root_cause_s;
    const struct site_wait *wait = longest_wait_for(figures, rank);
    if (cost_s < fmax(0.5, 1.5 / result->run.ranks) * all_s ||
        !lateness_matters(search, rank, cost_s - search->knock_on_s, 0.05) || !wait ||
        !is_often_waited_for(figures, rank))
        return;
    /* The top of a slope is not alone at fault: that is load imbalance. */
    struct others others = others_than(search, rank);
    if (is_collective_wait(result, wait) && others.spread_s > 0.1 * others.mean_s &&
        others.spread_s > 0.75 * (figures->ranks[rank].share.useful_s - others.mean_s))
        return;
    const struct cause *cause = figures->causes;
    while (cause->rank != rank && cause + 1 < figures->causes + figures->cause_count)
        cause++;

    if (may_be_hidden_wait(result, cause) ||
        (cause->in_call && cause->site != NONE && search->explained[cause->site]))
        return;
    /* Above the mean but level with others, as a worker is beside an idle master. */
    double useful_s = figures->ranks[rank].share.useful_s;
    if (!cause->in_call && useful_s >= 1.05 * others.mean_s && useful_s < 1.05 * others.most_s)
        return;
    search->late_rank = rank;
    if (cause->site != NONE && !search->explained[cause->site]) {
        search->explained[cause->site] = true;
        search->late_rank_site = cause->in_call ? NONE : cause->site;
    }
    struct words waiting_call = wait->site != cause->site
                                    ? call_text(result, wait->site)
                                    : short_name(routine_name_at(result, wait->site));
    struct culprit culprit = culprit_of_cause(figures, cause);
    add_finding(
        search,
        blaming(culprit, (struct finding){"late_rank", .cost_s = cost_s, .site = cause->site,
                                          .rank = rank, .worst = wait->worst}),
        "Rank %u is persistently late, held up %s%s; the others wait for it (%s), above "
        "all in %s. %s",
        rank,
        culprit.function ? culprit_prefix(culprit, "by").text
        : cause->in_call ? ""
                         : "by the code ",
        cause_text(result, cause).text, cost_text(search, cost_s).text, waiting_call.text,
        advice_on_late_rank(search, cause, others, culprit).text);
    if (cause->in_call) {
        offer_speed_up(search, "call:", places_of_pair(result, cause->site, NONE), INFINITY);
    } else {
        offer_balance(search, cause, wait->site, culprit);
        offer_change(search, "balance:", format_text("all"));
        if (useful_s < 1.05 * others.mean_s)
            offer_change(search, "overlap:", places_of_pair(result, wait->site, NONE));
    }
}

static const char *advice_on_wait(const struct result *result, const struct site_wait *wait)
{
    if (routine_kind_of(routine_name_at(result, wait->late_site)).traits & TRAIT_READIES_PARTITIONS)
        return "Mark each partition ready as soon as it is, or do other work before waiting";
    switch (wait->kind) {
    case WAIT_LATE_RECEIVER:
        return "Send with MPI_Isend and work meanwhile, or post the receive earlier";
    case WAIT_LATE_POST:
    case WAIT_EARLY_WAIT:
        return "Open the epoch earlier, and close it as soon as its transfers are issued";
    case WAIT_LOCK_CONTENTION:
        return "Hold the lock for less time, or use shared locks with atomic operations";
    default:
        return "Send earlier, or do other work before waiting for the message";
    }
}

/* A rank that is late because it has more work would end the run no sooner by sending earlier. */
static struct words advice_on_long_wait(const struct search *search, const struct spread *spread,
                                        const struct site_wait *wait, struct culprit culprit,
                                        bool *is_uneven)
{
    const struct cause *cause = &search->figures->sites[spread->site].main_cause;
    *is_uneven = cause->total_s > 0 && !cause->in_call && wait->kind != WAIT_LOCK_CONTENTION;
    if (*is_uneven) {
        if (!search->result->ranks[cause->rank].selected)
            return advice_to_select(cause->rank);
        double late_s = search->figures->ranks[cause->rank].share.useful_s;
        double waiter_s = search->figures->ranks[wait->worst.rank].share.useful_s;
        *is_uneven = late_s - waiter_s >= 0.5 * ratio(spread->cost_s, wait->waiting_ranks);
        if (*is_uneven)
            return words_of("Rank %u computes for %s and rank %u for %s: even out this load "
                            "imbalance, which lies %s%s.",
                            cause->rank, seconds_text(late_s).text, wait->worst.rank,
                            seconds_text(waiter_s).text, culprit_prefix(culprit, "in").text,
                            cause_text(search->result, cause).text);
    }
    if (culprit.function)
        return words_of("The delay comes from %s. %s.", culprit_text(culprit).text,
                        advice_on_wait(search->result, wait));
    return words_of("%s.", advice_on_wait(search->result, wait));
}

static double long_wait_cost(const struct search *search, uint32_t site)
{
    const struct cause *cause = &search->figures->sites[site].main_cause;
    const struct site_wait *wait = search->waits[site].longest_message;
    bool follows_late_rank = wait && (wait->late_rank == search->late_rank ||
                                      (cause->total_s > 0 && cause->rank == search->late_rank));
    return search->explained[site] || follows_late_rank ? 0 : search->waits[site].message_s;
}

static void weigh_long_wait(struct search *search, const struct spread *spread)
{
    const struct site_wait *wait = search->waits[spread->site].longest_message;
    if (!waiting_matters(search, spread->cost_s, 0.1) ||
        (wait->late_site != NONE && search->explained[wait->late_site]))
        return;
    bool one_rank = wait->late_ranks == 1, is_uneven;
    const struct cause *cause = &search->figures->sites[spread->site].main_cause;
    struct culprit culprit = culprit_of_cause(search->figures, cause);
    add_finding(
        search,
        blaming(culprit,
                (struct finding){"long_wait", .cost_s = spread->cost_s, .site = wait->site,
                                 .rank = one_rank ? wait->late_rank : NONE, .worst = wait->worst}),
        "%s %s for %s on %s (%s: %s). %s", spread_text(search->result, spread).text,
        spread->site_count > 1 ? "wait, above all" : "waits",
        call_text(search->result, wait->late_site).text,
        one_rank ? words_of("rank %u", wait->late_rank).text
                 : counted(wait->late_ranks, "rank").text,
        wait_kinds[wait->kind].title, cost_text(search, spread->cost_s).text,
        advice_on_long_wait(search, spread, wait, culprit, &is_uneven).text);
    if (is_uneven)
        offer_balance(search, cause, spread->site, culprit);
    else
        offer_change(search, "overlap:", places_of_spread(search, spread));
    explain_spread(search, spread);
}

void find_long_waits(struct search *search)
{
    weigh_routines(search, long_wait_cost, weigh_long_wait);
}
