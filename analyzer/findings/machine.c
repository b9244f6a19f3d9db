/* Time that goes to the machine and not to the program: a rank that is slower at the same work,
 * interruptions, and page faults. cpus.c has the threads that queue for a CPU. */
#include <math.h>
#include <string.h>

#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.05
/* Low for any machine, so that the costs are lower bounds. */
#define PAGE_FAULT_S 0.5e-6
#define MAJOR_FAULT_S 100e-6
#define CACHE_MISS_S 20e-9
#define MOST_SLOWDOWN 3 /* a core or its memory is seldom slower than that */

/* One rank's figure, and the mean of the other counted ranks'. */
struct contrast {
    double own, others;
};

static struct contrast contrast_of(const struct search *search, const double *by_rank,
                                   uint32_t rank)
{
    if (!by_rank)
        return (struct contrast){0};
    double sum = 0;
    for (uint32_t other = 0; other < search->result->run.ranks; other++)
        sum += other != rank && search->result->ranks[other].selected ? by_rank[other] : 0;
    return (struct contrast){by_rank[rank], ratio(sum, search->budget.ranks - 1)};
}

/* By rank, or NULL. A count is of the whole run, so it says nothing of a window. */
static const double *counts_of(const struct result *result, const char *name)
{
    for (size_t i = 0; i < result->counter_count && !result->run.windowed; i++)
        if (!result->counters[i].phase && strcmp(result->counters[i].name, name) == 0)
            return result->counters[i].by_rank;
    return NULL;
}

static double unpreempted_s(const struct search *search, uint32_t rank)
{
    const double *preempted = search->figures->sampled->preempted.by_rank;
    return search->figures->ranks[rank].share.useful_s - (preempted ? preempted[rank] : 0);
}

struct slowdown even_slowdown(const struct search *search, uint32_t rank)
{
    const struct sampled *sampled = search->figures->sampled;
    struct contrast all = {0};
    for (size_t i = 0; sampled && i < sampled->function_count; i++) {
        struct contrast time = contrast_of(search, sampled->functions[i].by_rank, rank);
        all = (struct contrast){all.own + time.own, all.others + time.others};
    }
    struct slowdown slowdown = {.factor = ratio(all.own, all.others)};
    if (slowdown.factor < 1.1 || slowdown.factor > MOST_SLOWDOWN)
        return (struct slowdown){0};
    double covered_s = 0;
    for (size_t i = 0; i < sampled->function_count; i++) {
        struct contrast time = contrast_of(search, sampled->functions[i].by_rank, rank);
        if (time.own < 0.1 * all.own && time.others < 0.1 * all.others)
            continue;
        double part = (ratio(time.own, time.others) - 1) / (slowdown.factor - 1);
        if (part < 0.6 || part > 1.6 || !is_well_sampled(search->result, sampled, time.others))
            return (struct slowdown){0};
        slowdown.functions++;
        covered_s += time.own;
    }
    return slowdown.functions >= 2 && covered_s >= 0.7 * all.own ? slowdown : (struct slowdown){0};
}

static struct contrast cpu_seconds(const struct search *search, uint32_t rank)
{
    struct contrast cpu_s = {0};
    for (size_t i = 0; i < search->result->thread_count; i++) {
        const struct thread_usage *usage = &search->result->threads[i];
        *(usage->rank == rank ? &cpu_s.own : &cpu_s.others) += usage->cpu_s;
    }
    return (struct contrast){cpu_s.own, ratio(cpu_s.others, search->budget.ranks - 1)};
}

/* More work would bring more faults too, but only in proportion. */
static bool faults_explain(struct contrast faults, double each_s, struct contrast time_s)
{
    return (faults.own - faults.others) * each_s >= 0.1 * (time_s.own - time_s.others) &&
           faults.own * time_s.others > 3 * faults.others * time_s.own;
}

/* Times alone cannot tell a slower rank from one with more data, so this takes a counter. It cannot
 * be instructions, which the others run up while they spin in MPI. Empty if none shows a reason. */
static struct words reason_for_slowness(const struct search *search, uint32_t rank,
                                        struct contrast time_s)
{
    const struct result *result = search->result;
    struct contrast major = contrast_of(search, counts_of(result, "major-faults"), rank);
    struct contrast faults = contrast_of(search, counts_of(result, "page-faults"), rank);
    if (faults_explain(major, MAJOR_FAULT_S, time_s))
        return words_of("Its memory is the likely cause: it has to fetch %s from disk, and the "
                        "others %s. Check whether its node is short of memory.",
                        counted(major.own, "page").text, count_text(major.others).text);
    if (faults_explain(faults, PAGE_FAULT_S, time_s))
        return words_of("Its memory is the likely cause: it has %s, and the others %s. Keep large "
                        "arrays instead of allocating them anew, and check its node's huge pages.",
                        counted(faults.own, "page fault").text, count_text(faults.others).text);
    double factor = even_slowdown(search, rank).factor;
    if (factor == 0)
        return (struct words){""};
    struct contrast cycles = contrast_of(search, counts_of(result, "cycles"), rank);
    struct contrast cpu_s = cpu_seconds(search, rank);
    struct contrast hz = {ratio(cycles.own, cpu_s.own), ratio(cycles.others, cpu_s.others)};
    if (ratio(hz.others, hz.own) - 1 >= 0.6 * (factor - 1))
        return words_of("Its core is the likely cause: it runs at %.1f GHz, and the others at "
                        "%.1f GHz. Check the node's clock settings and cooling.",
                        hz.own / 1e9, hz.others / 1e9);
    struct contrast misses = contrast_of(search, counts_of(result, "cache-misses"), rank);
    if (misses.others * CACHE_MISS_S >= 0.25 * time_s.others &&
        fabs(ratio(misses.own, misses.others) - 1) <= 0.25 * (factor - 1))
        return words_of("Its memory is the likely cause: it has as many cache misses as the "
                        "others, in more time. Check that the rank is bound, and that its memory "
                        "is on its own socket.");
    return (struct words){""};
}

void find_slow_rank(struct search *search)
{
    const struct result *result = search->result;
    if (!search->figures->sampled || search->budget.ranks < 2 || search->late_rank != NONE)
        return;
    uint32_t rank = NONE;
    double sum_s = 0;
    for (uint32_t i = 0; i < result->run.ranks; i++) {
        if (!result->ranks[i].selected)
            continue;
        sum_s += unpreempted_s(search, i);
        rank = rank == NONE || unpreempted_s(search, i) > unpreempted_s(search, rank) ? i : rank;
    }
    double own_s = unpreempted_s(search, rank), others = search->budget.ranks - 1;
    struct contrast time_s = {own_s, (sum_s - own_s) / others};
    double cost_s = fmin((time_s.own - time_s.others) * others, waiting_for_rank(search, rank));
    if (!cpu_time_matters(search, cost_s, WORTH_A_FINDING) ||
        !is_well_sampled(result, search->figures->sampled, time_s.others))
        return;
    struct words reason = reason_for_slowness(search, rank, time_s);
    if (!*reason.text)
        return;
    struct culprit culprit = even_slowdown(search, rank).functions
                                 ? (struct culprit){0}
                                 : culprit_on_rank(search->figures, rank);
    add_finding(search,
                blaming(culprit, (struct finding){"slow_rank", .cost_s = cost_s, .site = NONE,
                                                  .rank = rank}),
                "Rank %u is slower than the others, %sand they wait for it (%s). It computes for "
                "%s, and they for %s. %s",
                rank, culprit_prefix(culprit, "in").text, cost_text(search, cost_s).text,
                seconds_text(time_s.own).text, seconds_text(time_s.others).text, reason.text);
    offer_change(search, "balance:", format_text("all"));
    explain_waiting(search, rank, cost_s);
}

/* This sees what cpus.c cannot: short interruptions that many ranks then wait for, time that a
 * hypervisor takes, and the preemption in a profile. */
void find_interruptions(struct search *search)
{
    const struct sampled *sampled = search->figures->sampled;
    if (!sampled || search->found.crowded_s > 0 || !sampled->preempted.by_rank)
        return;
    const struct off_cpu *preempted = &sampled->preempted;
    double cost_s = preempted->time_s + preempted->waiting_caused_s;
    if (!matters(search, cost_s, WORTH_A_FINDING) ||
        !is_well_sampled(search->result, sampled, preempted->time_s))
        return;
    uint32_t rank = LARGEST(preempted->by_rank, search->result->run.ranks);
    bool one_rank = search->budget.ranks > 1 && preempted->by_rank[rank] > 0.75 * preempted->time_s;
    struct words passed_on = words_of(", and other ranks wait %s as a result",
                                      seconds_text(preempted->waiting_caused_s).text);
    add_finding(search,
                (struct finding){"os_noise", .cost_s = cost_s, .site = NONE,
                                 .rank = one_rank ? rank : NONE},
                "Time is lost to the operating system (%s): it takes the CPU from %s for %s "
                "outside MPI%s. Look for other work on the node, bind the ranks, or leave one "
                "core of each node free.",
                cost_text(search, cost_s).text,
                one_rank ? words_of("rank %u", rank).text : "the ranks",
                seconds_text(one_rank ? preempted->by_rank[rank] : preempted->time_s).text,
                preempted->waiting_caused_s > 0.05 * cost_s ? passed_on.text : "");
    offer_speed_up(search, "", format_text(TIME_PREEMPTED), INFINITY);
    search->lost_s = cost_s;
    explain_waiting(search, NONE, preempted->waiting_caused_s);
}

void find_page_faults(struct search *search)
{
    const struct result *result = search->result;
    const struct sampled *sampled = search->figures->sampled;
    const double *by_rank = counts_of(result, "page-faults");
    if (!sampled || !by_rank)
        return;
    double faults = 0, main_thread_s = 0;
    for (uint32_t rank = 0; rank < result->run.ranks; rank++)
        faults += result->ranks[rank].selected && rank != search->late_rank ? by_rank[rank] : 0;
    for (size_t i = 0; i < sampled->function_count; i++)
        main_thread_s += sampled->functions[i].main_thread_s;
    /* A rank's threads take their faults side by side. */
    double cost_s = faults * PAGE_FAULT_S * ratio(main_thread_s, sampled->functions_s);
    if (cpu_time_matters(search, cost_s, WORTH_A_FINDING) &&
        is_well_sampled(result, sampled, cost_s)) {
        add_finding(search,
                    (struct finding){"page_faults", .cost_s = cost_s, .site = NONE, .rank = NONE},
                    "Time is lost to the operating system, which handles %s (at least %s). Keep "
                    "large arrays instead of allocating them anew, or use huge pages.",
                    counted(faults, "page fault").text, cost_text(search, cost_s).text);
        offer_speed_up(search, "", format_text("all"),
                       1 / fmax(0, 1 - ratio(cost_s, search->budget.useful_s)));
    }
}
