/* Follows each function and call site through the runs, and sets its time in the largest against
 * what perfect scaling would leave of that in the smallest. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/compare/scaling.h"
#include "analyzer/findings/budget.h"
#include "analyzer/findings/culprit.h"
#include "analyzer/findings/findings.h"

/* One function or site of one run. */
struct sighting {
    struct scaled_code code;
    const char *place; /* with the routine, the function and `line`, what tells it from others */
    uint32_t line;
    size_t run;
    double time_s;
};
typedef VECTOR(struct sighting) sighting_vector;

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int by_identity(const struct sighting *a, const struct sighting *b)
{
    return compare_texts(a->code.routine, b->code.routine)
               ?: compare_texts(a->code.function, b->code.function)
                      ?: compare_texts(a->place, b->place) ?: COMPARE(a->line, b->line);
}

/* The longest of the largest run comes last, and gives the line. */
static int by_identity_and_run(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    return by_identity(a, b) ?: COMPARE(a->run, b->run) ?: COMPARE(a->time_s, b->time_s);
}

static int by_loss(const void *left, const void *right)
{
    const struct scaled_code *a = left, *b = right;
    return COMPARE(b->lost_s, a->lost_s)
               ?: compare_texts(a->routine, b->routine)
                      ?: compare_texts(a->function, b->function) ?: COMPARE(a->line, b->line);
}

static void see_sites(const struct scaled_run *run, size_t number, sighting_vector *seen)
{
    const struct result *result = run->result;
    for (uint32_t i = 0; i < result->site_count; i++) {
        const struct site *site = &result->sites[i];
        const struct site_time *time = &run->figures->sites[i];
        double mean_s = time->time_s / run->ranks;
        if (!starts_or_ends_mpi(&result->routines[site->routine]))
            *VECTOR_PUSH(seen) = (struct sighting){
                {result->routines[site->routine].name, site->function, site->file ?: site->address,
                 site->line, .mean_s = mean_s, .wait_s = time->wait_s / run->ranks, .site = i,
                 .one_off = time->one_off_share >= MOSTLY_ONE_OFF},
                site->file ? basename(site->file) : site->address,
                site->line,
                number,
                mean_s};
    }
}

/* The slowest rank sets the pace: work that one rank does alone would seem to scale on average. A
 * rank's time is that of its main thread, running or blocked, which adds up to the run time. */
static struct sighting sighting_of(const struct scaled_run *run,
                                   const struct function_time *function)
{
    struct scaled_code code = {.function = function->function,
                               .file = function->file,
                               .line = function->line,
                               .site = NONE,
                               .one_off = function->one_off_share >= MOSTLY_ONE_OFF,
                               .mean_s =
                                   (function->main_thread_s + function->blocked_s) / run->ranks};
    double slowest_s = 0;
    /* The exact way goes through all stacks, which is too slow for every function. */
    if (function->blocked_s > 0.002 * run->wall_s) {
        struct function_load load = load_in(run->result, run->figures->sampled, function, NONE);
        code.rank = load.rank;
        slowest_s = load.rank_s;
    } else if (function->by_rank) {
        code.rank = LARGEST(function->by_rank, run->ranks);
        slowest_s = function->main_thread_s * ratio(function->by_rank[code.rank], function->time_s);
    }
    slowest_s = fmax(slowest_s, code.mean_s);
    code.uncertainty_s =
        function->uncertainty_s * sqrt(fmin(1, ratio(slowest_s, function->time_s)));
    return (struct sighting){code, .time_s = slowest_s};
}

static void see_functions(const struct scaled_run *run, size_t number, sighting_vector *seen)
{
    const struct sampled *sampled = run->figures->sampled;
    FOR_EACH (function, sampled->functions, sampled->function_count)
        if (function->main_thread_s + function->blocked_s > 0) {
            *VECTOR_PUSH(seen) = sighting_of(run, function);
            seen->at[seen->count - 1].run = number;
        }
    const struct {
        const char *name;
        double time_s;
    } others[] = {{TIME_PREEMPTED, sampled->preempted.time_s}, {TIME_IN_OPENMP, sampled->openmp_s}};
    FOR_EACH (other, others, COUNT_OF(others))
        if (other->time_s > 0)
            *VECTOR_PUSH(seen) = (struct sighting){{.function = other->name,
                                                    .mean_s = other->time_s / run->ranks,
                                                    .rank = NONE,
                                                    .site = NONE},
                                                   .run = number,
                                                   .time_s = other->time_s / run->ranks};
}

static struct scaled_code follow(struct scaling *scaling, const struct sighting *first,
                                 const struct sighting *end,
                                 bool (*is_known)(const struct scaled_run *))
{
    size_t smallest = (size_t)(scaling->smallest - scaling->runs);
    size_t largest = (size_t)(scaling->largest - scaling->runs);
    struct scaled_code code = {first->code.routine, first->code.function, first->code.file,
                               first->code.line,    .rank = NONE,         .site = NONE};
    code.by_run = result_alloc(scaling->memory, scaling->run_count, sizeof(double));
    for (size_t run = 0; run < scaling->run_count; run++)
        code.by_run[run] = is_known(&scaling->runs[run]) ? 0 : NAN;
    for (const struct sighting *each = first; each < end; each++) {
        code.by_run[each->run] += each->time_s;
        if (each->run == smallest)
            code.uncertainty_s =
                hypot(code.uncertainty_s, each->code.uncertainty_s * ideal_share(scaling));
        if (each->run != largest)
            continue;
        code.uncertainty_s = hypot(code.uncertainty_s, each->code.uncertainty_s);
        code.mean_s += each->code.mean_s;
        code.wait_s += each->code.wait_s;
        code.file = each->code.file;
        code.line = each->code.line;
        code.rank = each->code.rank;
        code.site = each->code.site;
        code.one_off = each->code.one_off;
    }
    code.ideal_s = code.by_run[smallest] * ideal_share(scaling);
    code.lost_s = code.by_run[largest] - code.ideal_s;
    return code;
}

static struct scaled_code *
compare(struct scaling *scaling, size_t *count, bool (*is_known)(const struct scaled_run *),
        void (*see)(const struct scaled_run *, size_t, sighting_vector *))
{
    if (!is_known(scaling->smallest) || !is_known(scaling->largest))
        return NULL;
    sighting_vector seen = {0};
    for (size_t run = 0; run < scaling->run_count; run++)
        if (is_known(&scaling->runs[run]))
            see(&scaling->runs[run], run, &seen);
    VECTOR_QSORT(&seen, by_identity_and_run);
    struct scaled_code *all = result_alloc(scaling->memory, seen.count + 1, sizeof *all);
    for (size_t first = 0, end = 0; first < seen.count; first = end) {
        while (end < seen.count && by_identity(&seen.at[first], &seen.at[end]) == 0)
            end++;
        all[(*count)++] = follow(scaling, seen.at + first, seen.at + end, is_known);
    }
    qsort(all, *count, sizeof *all, by_loss);
    VECTOR_FREE(&seen);
    return all;
}

static bool has_functions(const struct scaled_run *run)
{
    return run->complete && run->ranks && run->figures->sampled;
}

static bool has_sites(const struct scaled_run *run)
{
    return run->complete && run->result->site_count;
}

void compare_code(struct scaling *scaling)
{
    scaling->functions = compare(scaling, &scaling->function_count, has_functions, see_functions);
    scaling->sites = compare(scaling, &scaling->site_count, has_sites, see_sites);
}
