/* Keeps what happens once apart from what recurs. A short test run is mostly set-up, but the run
 * that the user cares for is mostly time loop. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/findings/rules.h"

#define HIDING_SHARE 0.25 /* of the run, outside the loop */
#define LEAST_SHARE 0.01  /* of the whole job, for a finding of the loop alone */

bool hides_its_loop(const struct result *result)
{
    const struct figures *figures = figures_of(result, false);
    return figures->time_loop && figures->time_loop->loop_s <= (1 - HIDING_SHARE) * figures->wall_s;
}

static bool is_trend(const struct finding *finding)
{
    return strcmp(finding->kind, "degrades") == 0;
}

static bool is_outside(const struct time_loop *loop, struct instance wait)
{
    double inside_s = fmin(wait.at_s + wait.time_s, loop->end_s) - fmax(wait.at_s, loop->start_s);
    return inside_s < (1 - MOSTLY_ONE_OFF) * wait.time_s;
}

static bool is_one_off(const struct search *search, const struct finding *finding)
{
    const struct figures *figures = search->figures;
    const struct time_loop *loop = figures->time_loop;
    if (is_trend(finding) || strcmp(finding->kind, "crash") == 0 ||
        strcmp(finding->kind, "deadlock") == 0 || loop->setup_s + loop->wind_down_s == 0)
        return false;
    for (size_t i = 0; finding->function && i < figures->sampled->function_count; i++)
        if (figures->sampled->functions[i].function == finding->function)
            return figures->sampled->functions[i].one_off_share >= MOSTLY_ONE_OFF;
    if (finding->site == NONE)
        return false;
    /* The longest wait may be most of the cost, at a site that the loop calls too. */
    double others = fmax(1, search->budget.ranks - 1);
    if (finding->worst.time_s * others >= MOSTLY_ONE_OFF * finding->cost_s)
        return is_outside(loop, finding->worst);
    return figures->sites[finding->site].one_off_share >= MOSTLY_ONE_OFF;
}

/* The loop's own result has the same sites, but its own copies of the names. */
static bool is_known(const struct findings *found, size_t count, const struct finding *finding)
{
    FOR_EACH (other, found->items, count) {
        bool same_code =
            finding->function && other->function && strcmp(finding->function, other->function) == 0;
        bool same_site = finding->site == other->site && finding->site != NONE;
        bool same_kind = strcmp(finding->kind, other->kind) == 0 && finding->rank == other->rank;
        if (is_trend(finding) || is_trend(other)
                ? is_trend(finding) && is_trend(other)
                : !other->one_off && (same_code || same_site || same_kind))
            return true;
    }
    return false;
}

static void mark_one_off(struct finding *finding)
{
    finding->one_off = true;
    append_text(&finding->text, " ",
                "This lies outside the time loop, so it counts for less in a longer run.");
}

/* OpenMP's findings have no call site or function to go by. */
static void mark_those_of_threads(struct findings *found, const struct findings *of_loop)
{
    FOR_EACH (finding, found->items, found->count) {
        double in_loop_s = 0;
        FOR_EACH (other, of_loop->items, of_loop->count)
            in_loop_s += strcmp(other->kind, finding->kind) == 0 ? other->cost_s : 0;
        bool is_of_threads = strncmp(finding->kind, "thread", strlen("thread")) == 0 ||
                             strcmp(finding->kind, "serial_code") == 0 ||
                             strcmp(finding->kind, "short_regions") == 0;
        if (is_of_threads && !finding->one_off &&
            in_loop_s < (1 - MOSTLY_ONE_OFF) * finding->cost_s)
            mark_one_off(finding);
    }
}

static void add_those_of_loop(struct search *search)
{
    const struct result *loop = search->result->loop_alone;
    const struct budget *budget = &search->budget;
    struct findings *found = &search->found;
    struct findings of_loop =
        find_problems(loop, figures_of(loop, search->figures == &search->result->measured));
    mark_those_of_threads(found, &of_loop);
    size_t known = found->count;
    FOR_EACH (finding, of_loop.items, of_loop.count) {
        if (is_known(found, known, finding) ||
            (finding->what_if && finding->gain_s < least_gain_s(search->result)) ||
            finding->cost_s <
                LEAST_SHARE * (budget->startup_s + budget->total_s + budget->shutdown_s))
            continue;
        found->items = reallocate(found->items, found->count + 1, sizeof *finding);
        found->items[found->count] = *finding;
        found->items[found->count++].text =
            format_text("In the time loop alone: %s", finding->text);
    }
    findings_free(&of_loop);
}

void set_one_offs_apart(struct search *search)
{
    if (!search->figures->time_loop)
        return;
    FOR_EACH (finding, search->found.items, search->found.count)
        if (is_one_off(search, finding))
            mark_one_off(finding);
    if (search->result->loop_alone)
        add_those_of_loop(search);
}
