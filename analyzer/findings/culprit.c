#include "analyzer/findings/culprit.h"

#include <math.h>
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/words/names.h"

#define WORTH_NAMING 0.3 /* of the waiting */
#define NEARLY_ALL 0.75
#define DOMINANT 0.7          /* of the run */
enum { FEWEST_SAMPLES = 25 }; /* whose count then varies by a fifth */

static bool is_among(const struct cause *cause, uint32_t rank, const struct cause *code)
{
    return code ? !cause->in_call && cause->site == code->site &&
                      cause->previous_site == code->previous_site
                : cause->rank == rank;
}

static struct culprit culprit_among(const struct figures *figures, uint32_t rank,
                                    const struct cause *code)
{
    const struct sampled *sampled = figures->sampled;
    if (!sampled || !sampled->function_count)
        return (struct culprit){0};
    const struct cause *cause, *end = figures->causes + figures->cause_count, *largest = NULL;
    double *wait_s = allocate(sampled->function_count, sizeof *wait_s), all_s = 0;
    for (cause = figures->causes; cause < end; cause++) {
        if (!is_among(cause, rank, code))
            continue;
        all_s += cause->total_s - cause->preempted_s;
        if (cause->blamed)
            wait_s[cause->blamed - sampled->functions] += cause->function_s;
    }
    uint32_t worst = LARGEST(wait_s, sampled->function_count);
    double share = ratio(wait_s[worst], all_s);
    free(wait_s);
    for (cause = figures->causes; cause < end; cause++)
        if (cause->blamed == &sampled->functions[worst] && is_among(cause, rank, code) &&
            (!largest || cause->function_s > largest->function_s))
            largest = cause;
    if (!largest || share < WORTH_NAMING)
        return (struct culprit){0};
    return (struct culprit){largest->blamed, largest->file, largest->line, fmin(1, share)};
}

struct culprit culprit_on_rank(const struct figures *figures, uint32_t rank)
{
    return culprit_among(figures, rank, NULL);
}

struct culprit culprit_of_cause(const struct figures *figures, const struct cause *cause)
{
    if (!cause->blamed)
        return (struct culprit){0};
    struct culprit culprit = culprit_on_rank(figures, cause->rank);
    return culprit.function == cause->blamed ? culprit : (struct culprit){0};
}

struct culprit culprit_in_code(const struct figures *figures, const struct cause *cause)
{
    return cause && !cause->in_call ? culprit_among(figures, NONE, cause) : (struct culprit){0};
}

struct culprit culprit_of(const struct function_time *function)
{
    return (struct culprit){function, function->file, function->line, 1};
}

const struct function_time *dominant_function(const struct result *result,
                                              const struct figures *figures, double total_s)
{
    const struct sampled *sampled = figures->sampled;
    if (!sampled || !sampled->function_count)
        return NULL;
    const struct function_time *function =
        &sampled->functions[LARGEST_BY(sampled->functions, sampled->function_count, main_thread_s)];
    return function->main_thread_s >= DOMINANT * total_s &&
                   is_well_sampled(result, sampled, function->main_thread_s)
               ? function
               : NULL;
}

struct words culprit_text(struct culprit culprit)
{
    return code_text(culprit.function->function, culprit.file, culprit.line);
}

struct words culprit_prefix(struct culprit culprit, const char *preposition)
{
    if (!culprit.function)
        return (struct words){""};
    return words_of("%s%s %s, ", culprit.share < NEARLY_ALL ? "above all " : "", preposition,
                    culprit_text(culprit).text);
}

double waiting_for_preempted(const struct figures *figures, uint32_t rank)
{
    double sum_s = 0;
    for (size_t i = 0; i < figures->cause_count; i++)
        sum_s += figures->causes[i].rank == rank ? figures->causes[i].preempted_s : 0;
    return sum_s;
}

double samples_in_functions(const struct sampled *sampled)
{
    double samples = 0;
    for (size_t i = 0; i < sampled->function_count; i++)
        samples += (double)sampled->functions[i].samples;
    return samples;
}

/* A timer may fall short of the rate that was asked for, and other tools need not give one. */
double sample_interval_s(const struct result *result, const struct sampled *sampled)
{
    return fmax(ratio(1, (double)result->sampling.rate_hz),
                ratio(sampled->functions_s, samples_in_functions(sampled)));
}

bool is_well_sampled(const struct result *result, const struct sampled *sampled, double time_s)
{
    double interval_s = sample_interval_s(result, sampled);
    return interval_s > 0 && time_s >= FEWEST_SAMPLES * interval_s;
}

uint32_t function_charged(const struct result *result, const struct stack_time *time)
{
    uint32_t frame = time->stack == NONE ? NONE : result->stacks[time->stack].charged;
    return frame == NONE ? NONE : result->stacks[frame].function;
}

bool is_own_work(const struct stack_time *time)
{
    return time->on_main_thread && time->stack != NONE &&
           (time->activity == ACTIVITY_RUNNING || time->activity == ACTIVITY_BLOCKED);
}

struct function_load load_in(const struct result *result, const struct sampled *sampled,
                             const struct function_time *function, uint32_t rank)
{
    uint32_t ranks = result->run.ranks;
    double *all_s = allocate(2 * (size_t)ranks + 1, sizeof *all_s), *blocked_s = all_s + ranks;
    double sum_s = 0, unplaced_s = 0;
    for (const struct stack_time *time = sampled->stack_times;
         time < sampled->stack_times + sampled->stack_time_count; time++) {
        if (!is_own_work(time) || function_charged(result, time) != function->index)
            continue;
        if (time->rank == NONE) {
            unplaced_s += time->time_s;
            continue;
        }
        sum_s += time->time_s;
        all_s[time->rank] += time->time_s;
        blocked_s[time->rank] += time->activity == ACTIVITY_BLOCKED ? time->time_s : 0;
    }
    rank = rank == NONE ? LARGEST(all_s, ranks) : rank;
    struct function_load load = {
        rank, all_s[rank], blocked_s[rank],
        ratio(fmax(0, sum_s - all_s[rank]), (double)result->run.selected_ranks - 1), unplaced_s};
    free(all_s);
    return load;
}

struct words others_load_text(struct function_load load)
{
    return load.others_s > 0 ? words_of("the others average %s", seconds_text(load.others_s).text)
                             : words_of("the others spend no time there");
}
