/* The run over time: its intervals, its time loop, and what lies outside that or grows in it. */
#include <math.h>

#include "analyzer/base/order.h"
#include "analyzer/summarize/summarize.h"

enum { SURE_DEVIATIONS = 4 };

struct summary {
    const struct trace *trace;
    const struct tally *tally;
    const struct result *result;
    struct figures *figures;
    double ranks;       /* those that are counted and have events */
    double steps[ERAS]; /* of the early and the late one */
};

static struct interval interval_of(const struct summary *summary, uint32_t number, double length_s)
{
    const struct interval_entry *entry = TALLY_FIND(summary->tally, interval, .number = number);
    double mean_s = ratio(seconds_of(summary->trace, entry->useful), summary->ranks);
    double most_s = seconds_of(summary->trace, (uint64_t)entry->most_useful.value);
    return (struct interval){.parallel = fmin(1, ratio(mean_s, length_s)),
                             .load_balance = most_s > 0 ? fmin(1, mean_s / most_s) : 1,
                             .communication = fmin(1, ratio(most_s, length_s)),
                             .busiest_rank = most_s > 0 ? (uint32_t)entry->most_useful.at : NONE};
}

static double one_off_share_of(const tick_sum time[ERAS])
{
    double all = 0;
    for (enum era era = 0; era < ERAS; era++)
        all += (double)time[era];
    return ratio((double)time[ERA_ONE_OFF], all);
}

static struct rise growth_of(const struct summary *summary, const tick_sum time[ERAS], double ranks)
{
    return (struct rise){
        NONE,
        NULL,
        NONE,
        seconds_of(summary->trace, time[ERA_EARLY]) / summary->steps[ERA_EARLY] / ranks,
        seconds_of(summary->trace, time[ERA_LATE]) / summary->steps[ERA_LATE] / ranks,
        NONE};
}

static bool grows_more(struct rise a, struct rise b)
{
    return a.late_s > 1.1 * a.early_s && a.late_s - a.early_s > b.late_s - b.early_s;
}

static struct rise follow_sites(const struct summary *summary)
{
    struct rise most = {0};
    FOR_ENTRIES (site_era, entry, summary->tally) {
        summary->figures->sites[entry->site].one_off_share = one_off_share_of(entry->time);
        struct rise growth = growth_of(summary, entry->time, summary->ranks);
        growth.site = entry->site;
        if (grows_more(growth, most))
            most = growth;
    }
    return most;
}

static bool is_beyond_chance(const struct summary *summary, struct rise growth)
{
    double variance =
        (growth.early_s / summary->steps[ERA_EARLY] + growth.late_s / summary->steps[ERA_LATE]) /
        (double)summary->result->sampling.rate_hz;
    return summary->result->sampling.rate_hz &&
           growth.late_s - growth.early_s > SURE_DEVIATIONS * sqrt(variance);
}

static struct rise follow_functions(const struct summary *summary)
{
    struct sampled *sampled = summary->figures->sampled;
    struct rise most = {0};
    tick_sum sums[ERAS] = {0};
    FOR_ENTRIES (function_era, entry, summary->tally) {
        struct rise growth = growth_of(summary, entry->time, 1);
        growth.function = summary->result->functions[entry->function].name;
        growth.index = entry->function;
        growth.rank = entry->rank;
        if (grows_more(growth, most) && is_beyond_chance(summary, growth))
            most = growth;
        bool is_last = entry + 1 == entry_end || entry[1].function != entry->function;
        for (enum era era = 0; era < ERAS; era++)
            sums[era] += entry->time[era];
        uint32_t listed = sampled->function_entries[entry->function];
        if (listed)
            sampled->functions[listed - 1].one_off_share = one_off_share_of(sums);
        for (enum era era = 0; is_last && era < ERAS; era++)
            sums[era] = 0;
    }
    return most;
}

static void describe_loop(struct summary *summary, struct result *result)
{
    const struct loop_outline *outline = &summary->trace->loop;
    struct figures *figures = summary->figures;
    struct time_loop *loop = RESULT_ARRAY(result, figures->time_loop, 1);
    const struct interval *all = figures->intervals, *first = all + (all->part == PART_SETUP);
    loop->site = (uint32_t)outline->site;
    loop->start_s = first->start_s;
    loop->end_s = first[outline->intervals - 1].end_s;
    loop->setup_s = loop->start_s - all->start_s;
    loop->loop_s = loop->end_s - loop->start_s;
    loop->wind_down_s = all[figures->interval_count - 1].end_s - loop->end_s;
    struct interval whole = interval_of(summary, NONE, loop->loop_s);
    loop->parallel = whole.parallel;
    loop->load_balance = whole.load_balance;
    for (uint64_t i = 0; i < outline->intervals; i++)
        loop->steps += outline->steps[i];
    for (uint64_t i = 0; i < outline->intervals / 4; i++) {
        summary->steps[ERA_EARLY] += (double)outline->steps[i];
        summary->steps[ERA_LATE] += (double)outline->steps[outline->intervals - 1 - i];
    }

    struct rise most[] = {follow_sites(summary),
                          figures->sampled ? follow_functions(summary) : (struct rise){0}};
    RESULT_ARRAY(result, loop->growth, COUNT_OF(most));
    FOR_EACH (growth, most, COUNT_OF(most))
        if (growth->late_s - growth->early_s > 0.05 * loop->loop_s / (double)loop->steps)
            loop->growth[loop->growth_count++] = *growth;
}

void summarize_intervals(const struct trace *trace, const struct tally *tally,
                         struct result *result, struct figures *figures)
{
    struct summary summary = {trace, tally, result, .figures = figures};
    FOR_EACH (rank, figures->ranks, result->run.ranks)
        summary.ranks += rank->share.span_s > 0;
    if (!ENTRY_COUNT(tally, interval_span) || !summary.ranks)
        return;
    RESULT_ARRAY(result, figures->intervals, ENTRY_COUNT(tally, interval_span));
    FOR_ENTRIES (interval_span, entry, tally) {
        struct interval *interval = &figures->intervals[figures->interval_count++];
        *interval =
            interval_of(&summary, entry->number, seconds_of(trace, entry->end - entry->start));
        interval->start_s = instant_of(trace, (ticks)entry->start);
        interval->end_s = instant_of(trace, (ticks)entry->end);
        interval->part = entry->part;
        interval->steps = entry->steps;
        interval->step_s = ratio(seconds_of(trace, entry->in_steps), (double)entry->steps);
    }
    if (trace->loop.intervals)
        describe_loop(&summary, result);
}
