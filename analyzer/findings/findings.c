#include "analyzer/findings/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"

enum { MOST_OF_A_KIND = 3 };

#define X(rule) rule,
static void (*const rules[])(struct search *) = {RULES(X)};
#undef X

bool matters(const struct search *search, double cost_s, double share)
{
    const struct budget *budget = &search->budget;
    return cost_s > 0 && cost_s >= share * budget->total_s &&
           cost_s >= share / 5 * (budget->startup_s + budget->total_s + budget->shutdown_s);
}

bool mpi_time_matters(const struct search *search, double cost_s, double share)
{
    return matters(
        search, cost_s * fmax(0, 1 - ratio(search->found.crowded_s, search->budget.mpi_s)), share);
}

bool waiting_matters(const struct search *search, double cost_s, double share)
{
    return matters(
        search, cost_s * fmax(0, 1 - ratio(search->found.crowded_s, search->budget.wait_s)), share);
}

bool cpu_time_matters(const struct search *search, double cost_s, double share)
{
    double total_s = search->budget.total_s;
    return matters(search, cost_s * ratio(total_s, total_s - search->lost_s), share);
}

bool lateness_matters(const struct search *search, uint32_t rank, double cost_s, double share)
{
    if (waiting_matters(search, cost_s, share))
        return true;
    if (rank == NONE || !matters(search, cost_s, share))
        return false;
    const struct rank_time *ranks = search->figures->ranks;
    double least_s = ranks[rank].share.useful_s * (1 - search->queued[rank]), excess_s = 0;
    for (uint32_t other = 0; other < search->result->run.ranks; other++) {
        const struct share *time = &ranks[other].share;
        double unqueued_s = (time->useful_s + time->mpi_s) * (1 - search->queued[other]);
        if (other != rank && search->result->ranks[other].selected)
            excess_s += least_s - fmin(time->useful_s, unqueued_s);
    }
    return matters(search, excess_s, share);
}

struct words cost_text(const struct search *search, double cost_s)
{
    struct words time = seconds_text(cost_s),
                 share = percent_text(ratio(cost_s, search->budget.total_s));
    if (search->budget.ranks < 2)
        return words_of("%s, %s of the run", time.text, share.text);
    return words_of("%s summed over ranks, %s of their time", time.text, share.text);
}

double waiting_for_rank(const struct search *search, uint32_t rank)
{
    const struct rank_time *ranks = search->figures->ranks;
    if (search->figures->has_causes)
        return ranks[rank].root_cause_s - waiting_for_preempted(search->figures, rank);
    double own_s = ranks[rank].share.mpi_s;
    for (size_t i = 0; i < search->result->routine_count; i++)
        if (search->result->routines[i].class == ROUTINE_SHUTDOWN)
            own_s += search->figures->routines[i].by_rank[rank];
    return fmax(0, search->budget.mpi_s + search->budget.shutdown_s - own_s * search->budget.ranks);
}

void explain_waiting(struct search *search, uint32_t rank, double wait_s)
{
    if (rank != NONE && search->late_rank == NONE &&
        wait_s >= 0.75 * waiting_for_rank(search, rank))
        search->late_rank = rank;
    else
        search->knock_on_s += wait_s;
}

struct finding blaming(struct culprit culprit, struct finding finding)
{
    if (culprit.function) {
        finding.function = culprit.function->function;
        finding.file = culprit.file;
        finding.line = culprit.line;
    }
    return finding;
}

static struct instance worst_of(const struct figures *figures, const struct finding *finding)
{
    struct instance worst = {0};
    FOR_EACH (wait, figures->site_waits, figures->site_wait_count)
        if ((wait->site == finding->site || wait->late_site == finding->site) &&
            wait->worst.time_s > worst.time_s)
            worst = wait->worst;
    return worst;
}

void add_finding(struct search *search, struct finding finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding.text = format_text_v(format, arguments);
    va_end(arguments);
    if (finding.worst.time_s == 0)
        finding.worst = worst_of(search->figures, &finding);
    struct findings *found = &search->found;
    found->items = reallocate(found->items, found->count + 1, sizeof finding);
    found->items[found->count++] = finding;
}

/* What ended the run comes before what slowed it, and a lack of CPUs before what it distorts. */
static int gravity(const struct finding *finding)
{
    static const char *const gravest_last[] = {"busy_node",      "unbound_threads", "shared_cpus",
                                               "oversubscribed", "crash",           "deadlock"};
    for (int i = 0; i < (int)COUNT_OF(gravest_last); i++)
        if (strcmp(finding->kind, gravest_last[i]) == 0)
            return i + 1;
    return 0;
}

static int by_gain(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return COMPARE(gravity(b), gravity(a)) ?: COMPARE(a->one_off, b->one_off) ?: COMPARE(b->gain_s, a->gain_s) ?: COMPARE(b->cost_s, a->cost_s) ?: strcmp(a->text, b->text);
}

static void keep_best(struct findings *found)
{
    if (found->count)
        qsort(found->items, found->count, sizeof *found->items, by_gain);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < kept; j++)
            alike += strcmp(found->items[j].kind, found->items[i].kind) == 0;
        if (alike < MOST_OF_A_KIND)
            found->items[kept++] = found->items[i];
        else
            free(found->items[i].text);
    }
    found->count = kept;
}

static struct waits_at_site *waits_by_site(const struct result *result,
                                           const struct figures *figures)
{
    struct waits_at_site *sums = allocate(result->site_count, sizeof *sums);
    for (size_t i = figures->site_wait_count; i-- > 0;) {
        const struct site_wait *wait = &figures->site_waits[i];
        if (wait->site == NONE)
            continue;
        struct waits_at_site *sum = &sums[wait->site];
        bool collective = is_collective_wait(result, wait);
        *(collective ? &sum->collective_s : &sum->message_s) += wait->time_s;
        *(collective ? &sum->longest_collective : &sum->longest_message) = wait;
    }
    return sums;
}

/* A rule whose advice gains nothing has explained nothing either, and leaves that to later ones. */
static void apply_rule(struct search *search, void (*rule)(struct search *), bool *explained_before)
{
    struct search before = *search;
    memcpy(explained_before, search->explained, search->result->site_count);
    rule(search);
    struct findings *found = &search->found;
    size_t first = before.found.count, end = found->count;
    found->count = 0;
    for (size_t i = 0; i < end; i++)
        if (is_worth_advising(search, &found->items[i]) || i < first)
            found->items[found->count++] = found->items[i];
        else
            free(found->items[i].text);
    if (found->count > first || end == first)
        return;
    found->crowded_s = before.found.crowded_s;
    before.found = *found;
    before.balanced_in_vain = search->balanced_in_vain;
    *search = before;
    memcpy(search->explained, explained_before, search->result->site_count);
}

struct findings find_problems(const struct result *result, const struct figures *figures)
{
    struct search search = {result,
                            figures,
                            budget_of(result, figures),
                            .explained = allocate(result->site_count, sizeof(bool)),
                            .waits = waits_by_site(result, figures),
                            .queued = queued_shares(result),
                            .late_rank = NONE,
                            .late_rank_site = NONE};
    /* A call that never returned would pass for a slow one. */
    for (size_t i = 0; i < result->last_call_count; i++)
        if (result->last_calls[i].unfinished && result->last_calls[i].site != NONE)
            search.explained[result->last_calls[i].site] = true;
    bool *explained_before = allocate(result->site_count, sizeof(bool));
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply_rule(&search, rules[i], explained_before);
    free(explained_before);
    set_one_offs_apart(&search);
    keep_best(&search.found);
    search.found.waits_are_for_cpus =
        search.found.crowded_s > 0.5 * search.budget.wait_s && search.late_rank == NONE;
    free(search.explained);
    free(search.queued);
    free(search.waits);
    return search.found;
}

char **untried_changes(const struct result *result, const struct figures *figures)
{
    struct findings findings = find_problems(result, figures);
    char **untried = findings.untried;
    findings.untried = NULL;
    findings_free(&findings);
    return untried;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; findings->untried && i < findings->untried_count; i++)
        free(findings->untried[i]);
    free(findings->untried);
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].text);
    free(findings->items);
}
