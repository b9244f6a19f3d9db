/* A time loop whose last quarter is clearly worse than its first. */
#include <math.h>
#include <stdlib.h>

#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.05
#define LONGER_STEPS 1.25
#define LOWER_EFFICIENCY 0.1
enum { MOST_INTERVALS = 64, SURE_DEVIATIONS = 4 };

/* One figure of the loop's intervals. */
struct trend {
    double early, late; /* the medians of the first and the last quarter */
    bool is_sure;       /* they differ by far more than neighbours do */
};

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static struct trend trend_of(const struct interval *first, size_t count, size_t offset)
{
    double values[MOST_INTERVALS], jumps[MOST_INTERVALS], noise = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = *(const double *)((const char *)&first[i] + offset);
        jumps[i] = i ? fabs(values[i] - values[i - 1]) : 0;
    }
    /* The largest jumps may be the change itself, or a checkpoint. */
    qsort(jumps, count, sizeof *jumps, by_value);
    size_t quarter = count / 4, usual = count - (quarter > 3 ? 3 : 1);
    for (size_t i = 1; i < usual; i++)
        noise += jumps[i] / (double)(usual - 1);
    struct trend trend = {.early = median_of(values, quarter),
                          .late = median_of(values + count - quarter, quarter)};
    /* Each quarter is now sorted. Of a few intervals, none may stray to the other side. */
    size_t stray = quarter > 3;
    bool are_apart = values[quarter - 1 - stray] < values[count - quarter + stray] ||
                     values[stray] > values[count - 1 - stray];
    trend.is_sure = are_apart && fabs(trend.late - trend.early) > SURE_DEVIATIONS * noise;
    return trend;
}
#define TREND(first, count, member) trend_of(first, count, offsetof(struct interval, member))

/* The rank that is the busiest in all of the last quarter, or NONE. */
static uint32_t busiest_at_end(const struct interval *first, size_t count)
{
    uint32_t rank = first[count - 1].busiest_rank;
    for (size_t i = count - count / 4; i < count; i++)
        rank = first[i].busiest_rank == rank ? rank : NONE;
    return rank;
}

static const struct rise *growth_in(const struct time_loop *loop, bool of_function)
{
    FOR_EACH (growth, loop->growth, loop->growth_count)
        if ((growth->site == NONE) == of_function)
            return growth;
    return NULL;
}

static struct culprit culprit_of_growth(const struct sampled *sampled, const struct rise *growth)
{
    uint32_t entry = growth && growth->site == NONE ? sampled->function_entries[growth->index] : 0;
    return entry ? culprit_of(&sampled->functions[entry - 1]) : (struct culprit){0};
}

static struct words growth_text(const struct search *search, const struct rise *growth,
                                struct culprit culprit)
{
    if (!growth || (growth->site == NONE && !culprit.function))
        return (struct words){""};
    struct words subject =
        culprit.function ? words_of("On rank %u, %s", growth->rank, culprit_text(culprit).text)
                         : call_text(search->result, growth->site);
    return words_of(" %s goes from %s to %s a step.", subject.text,
                    seconds_text(growth->early_s).text, seconds_text(growth->late_s).text);
}

/* The change that would keep the steps as they began. */
static void offer_remedy(struct search *search, struct finding finding, struct culprit culprit,
                         bool is_uneven)
{
    const struct figures *figures = search->figures;
    const struct cause *cause =
        finding.site == NONE ? NULL : &figures->sites[finding.site].main_cause;
    double kept =
        1 - ratio(finding.cost_s, search->budget.ranks * search->result->time_before_gains_s);
    if (is_uneven)
        offer_balance(search, cause && cause->total_s > 0 ? cause : NULL, finding.site, culprit);
    else
        offer_speed_up(search, "", format_text("whole-run"), 1 / fmax(kept, 0.01));
}

/* The time of a step is the mean useful time, divided by the balance and the communication. */
static void report(struct search *search, const struct interval *first, size_t count,
                   struct words symptom, double cost_s)
{
    const struct time_loop *loop = search->figures->time_loop;
    struct trend step = TREND(first, count, step_s), parallel = TREND(first, count, parallel);
    struct trend balance = TREND(first, count, load_balance);
    struct trend communication = TREND(first, count, communication);
    double more_work = ratio(step.late * parallel.late, step.early * parallel.early);
    double less_balance = ratio(balance.early, balance.late);
    double more_mpi = communication.early / fmax(communication.late, 1e-9);
    struct finding finding = {"degrades", .cost_s = cost_s, .site = NONE, .rank = NONE};
    const struct rise *growth = growth_in(loop, true);
    struct words cause =
        words_of("The ranks compute %s as long in a step.", factor_text(more_work).text);
    const char *advice = "Look for data that pile up or lose their order in memory";
    bool is_uneven =
        less_balance > 1.1 && less_balance * less_balance >= more_work && less_balance >= more_mpi;
    if (is_uneven) {
        finding.rank = busiest_at_end(first, count);
        cause = words_of("Load balance falls from %s to %s%s.", percent_text(balance.early).text,
                         percent_text(balance.late).text,
                         finding.rank == NONE
                             ? ""
                             : words_of(", and rank %u ends up with most work", finding.rank).text);
        growth = growth && growth->rank == finding.rank ? growth : growth_in(loop, false);
        advice = "Share out the work anew as the run goes on";
    } else if (more_mpi >= more_work) {
        cause = words_of("Even the busiest rank is in MPI for %s of the time, up from %s.",
                         percent_text(1 - communication.late).text,
                         percent_text(1 - communication.early).text);
        growth = growth_in(loop, false);
        advice = "Look for messages that grow or pile up";
    }
    struct culprit culprit = culprit_of_growth(search->figures->sampled, growth);
    finding.site = growth ? growth->site : NONE;
    add_finding(search, blaming(culprit, finding),
                "The run degrades: from the first quarter of the time loop to the last, %s (%s). "
                "%s%s %s; --report intervals shows the course.",
                symptom.text, cost_text(search, cost_s).text, cause.text,
                growth_text(search, growth, culprit).text, advice);
    offer_remedy(search, finding, culprit, is_uneven);
}

void find_degradation(struct search *search)
{
    const struct figures *figures = search->figures;
    if (!figures->time_loop || !figures->has_efficiency)
        return;
    const struct interval *first = figures->intervals + (figures->intervals->part == PART_SETUP);
    size_t count = 0;
    while (first + count < figures->intervals + figures->interval_count &&
           first[count].part == PART_LOOP)
        count++;
    if (count < 8)
        return;
    struct trend step = TREND(first, count, step_s), parallel = TREND(first, count, parallel);
    bool is_slower = step.is_sure && step.early > 0 && step.late >= LONGER_STEPS * step.early;
    bool is_idler = parallel.is_sure && parallel.early - parallel.late >= LOWER_EFFICIENCY;
    double lost_s = 0;
    FOR_EACH (interval, first, count)
        lost_s += is_slower ? (double)interval->steps *
                                  fmax(0, fmin(interval->step_s, step.late * 1.25) - step.early)
                            : (interval->end_s - interval->start_s) *
                                  fmax(0, 1 - ratio(interval->parallel, parallel.early));
    /* Another job that comes to share the CPUs looks just the same. */
    bool is_crowded =
        cpu_loss_share(search->result, figures) * figures->time_loop->loop_s > 0.75 * lost_s;
    if (!(is_slower || is_idler) || is_crowded ||
        !matters(search, lost_s * search->budget.ranks, WORTH_A_FINDING))
        return;
    report(search, first, count,
           is_slower
               ? words_of("a step goes from %s to %s", seconds_text(step.early).text,
                          seconds_text(step.late).text)
               : words_of("parallel efficiency falls from %s to %s",
                          percent_text(parallel.early).text, percent_text(parallel.late).text),
           lost_s * search->budget.ranks);
}
