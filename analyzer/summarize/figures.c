#include <math.h>

#include "analyzer/base/order.h"
#include "analyzer/summarize/summarize.h"

static void count_repeated_barriers(const struct tally *tally, struct figures *figures)
{
    FOR_ENTRIES (repeated_barrier, entry, tally) {
        struct site_time *site = &figures->sites[entry->site];
        if (entry->calls > site->repeated_barriers)
            site->previous_barrier_site = entry->previous_site;
        site->repeated_barriers += entry->calls;
    }
}

static void sum_needless_barriers(const struct trace *trace, const struct tally *tally,
                                  struct figures *figures)
{
    struct needless_barrier_entry sum = {0};
    double most_s = 0, at_stake_s = 0;
    FOR_ENTRIES (needless_barrier, entry, tally) {
        sum.calls += entry->calls;
        sum.transfer += entry->transfer;
        sum.bound_in_next += entry->bound_in_next;
        sum.bound_in_barrier += entry->bound_in_barrier;
        if (entry + 1 != entry_end && entry[1].site == entry->site &&
            entry[1].next_site == entry->next_site)
            continue;
        struct site_time *site = &figures->sites[entry->site];
        tick_sum bound =
            sum.bound_in_next < sum.bound_in_barrier ? sum.bound_in_next : sum.bound_in_barrier;
        double saved_s = seconds_of(trace, sum.transfer + bound);
        if (!site->needless_barriers)
            at_stake_s = site->time_s;
        if (!site->needless_barriers || saved_s > most_s) {
            most_s = saved_s;
            site->next_collective_site = entry->next_site;
        }
        site->needless_barriers += sum.calls;
        /* In a series of barriers, each one's waiting enters two bounds. */
        at_stake_s += entry->next_site == entry->site ? 0 : figures->sites[entry->next_site].wait_s;
        site->needless_barrier_s = fmin(at_stake_s, site->needless_barrier_s + saved_s);
        sum = (struct needless_barrier_entry){0};
    }
}

static uint32_t node_of_rank(const struct result *result, uint32_t rank)
{
    return result->ranks[rank].node;
}

static struct precedence precedence_of_collective(const void *item)
{
    const struct collective *collective = item;
    return (struct precedence){collective->time_s, pair_of(collective->site, collective->comm), 0};
}

static void find_most_waited_for(const struct trace *trace, const struct tally *tally,
                                 struct figures *figures, struct collective *collective)
{
    FOR_ENTRIES_FROM (collective_wait, wait, tally, .site = collective->site,
                      .comm = collective->comm) {
        if (wait->site != collective->site || wait->comm != collective->comm)
            break;
        double time_s = seconds_of(trace, wait->time);
        figures->ranks[wait->late_rank].last_wait_s += time_s;
        if (time_s > collective->late_rank_s) {
            collective->late_rank_s = time_s;
            collective->late_rank = wait->late_rank;
        }
    }
}

static void list_collectives(const struct trace *trace, const struct tally *tally,
                             struct result *result, struct figures *figures)
{
    VECTOR(struct collective) collectives = {0};
    const struct came_last_entry none = {0}, *next = tally_first_from(tally, KEY_OF(came_last, )),
                                 *end = tally_end(tally, came_last_topic);
    struct collective *collective = NULL;
    FOR_ENTRIES (time, entry, tally) {
        uint32_t site = entry->site, comm = entry->comm, rank = entry->rank;
        enum routine_class class = result->routines[result->sites[site].routine].class;
        if (comm == NONE || entry->calls == 0 ||
            (class != ROUTINE_BARRIER && class != ROUTINE_COLLECTIVE))
            continue;
        if (!collective || collective->site != site || collective->comm != comm) {
            collective = VECTOR_PUSH(&collectives);
            *collective = (struct collective){
                .site = site, .comm = comm, .last_rank = NONE, .late_rank = NONE};
            find_most_waited_for(trace, tally, figures, collective);
        }
        collective->calls += entry->calls;
        collective->time_s += seconds_of(trace, entry->time);
        collective->wait_s += seconds_of(trace, entry->wait);
        collective->transfer_s += seconds_of(trace, entry->time - entry->wait);

        /* Both topics have the same keys. */
        int order = -1;
        while (next != end && (order = COMPARE(next->site, site) ?: COMPARE(next->comm, comm) ?: COMPARE(next->rank, rank)) < 0)
            next++;
        const struct came_last_entry *last = order == 0 ? next : &none;
        figures->ranks[rank].collectives += last->collectives;
        figures->ranks[rank].came_last += last->came_last;
        collective->instances += last->came_last;
        if (last->came_last > collective->last_count) {
            collective->last_count = last->came_last;
            collective->last_rank = rank;
        }
    }
    figures->collective_count = collectives.count;
    figures->collectives = result_take(result, &collectives.raw);
    SORT_LONGEST_FIRST(figures->collectives, figures->collective_count, precedence_of_collective);
}

void summarize_figures(const struct trace *trace, const struct measurement *measurement,
                       struct result *result, struct figures *figures)
{
    const struct tally *tally = &measurement->tally;
    figures->wall_s =
        seconds_of(trace, (uint64_t)(measurement->wall.leave - measurement->wall.enter));
    figures->start_at_s = instant_of(trace, measurement->wall.enter);
    RESULT_ARRAY(result, figures->routines, result->routine_count);
    RESULT_ARRAY(result, figures->sites, result->site_count);
    RESULT_ARRAY(result, figures->ranks, result->run.ranks);
    RESULT_ARRAY(result, figures->nodes, result->node_count);
    RESULT_ARRAY(result, figures->phases, result->phase_count);
    for (size_t i = 0; i < result->routine_count; i++)
        RESULT_ARRAY(result, figures->routines[i].by_rank, result->run.ranks);
    for (size_t i = 0; i < result->site_count; i++)
        figures->sites[i].previous_barrier_site = figures->sites[i].next_collective_site = NONE;

    const struct merging *merging = &(struct merging){trace, tally, result};
    MERGE(merging, figures, figures, NULL);
    MERGE(merging, site_time, figures->sites, NULL);
    MERGE(merging, routine_time, figures->routines, routine_of_site);
    MERGE(merging, rank_time, figures->ranks, NULL);
    MERGE_MEMBER(merging, share, figures->ranks, NULL);
    MERGE(merging, share, figures->nodes, node_of_rank);
    MERGE(merging, phase_time, figures->phases, NULL);
    merge_sets(merging, figures);
    count_repeated_barriers(tally, figures);
    sum_needless_barriers(trace, tally, figures);
    list_collectives(trace, tally, result, figures);
    summarize_waits(trace, measurement, result, figures);
    if (trace->definitions.has_openmp)
        figures->openmp = summarize_openmp(trace, &measurement->tally, result);
    if (measurement->has_causes)
        summarize_causes(trace, tally, result, figures);
    if (result->sampling.method)
        summarize_sampled(trace, tally, result, figures);
    summarize_intervals(trace, tally, result, figures);
}

void summarize_efficiency(const struct trace *trace, struct ideal_walls ideal,
                          const struct result *result, struct figures *figures)
{
    double sum_s = 0, most_s = 0;
    uint32_t ranks = 0;
    FOR_EACH (rank, figures->ranks, result->run.ranks) {
        ranks += rank->share.span_s > 0;
        sum_s += rank->share.useful_s;
        most_s = fmax(most_s, rank->share.useful_s);
    }
    figures->has_efficiency = most_s > 0 && figures->wall_s > 0;
    if (!figures->has_efficiency)
        return;
    /* A window, or mended clocks, can put it a little outside what is possible. */
    double ideal_s = seconds_of(trace, (uint64_t)ideal.with_files);
    ideal_s = fmin(fmax(ideal_s, most_s), figures->wall_s);
    double bare_s = fmin(fmax(seconds_of(trace, (uint64_t)ideal.without_files), most_s), ideal_s);
    figures->efficiency = (struct efficiency){.parallel = sum_s / ranks / figures->wall_s,
                                              .load_balance = fmin(1, sum_s / ranks / most_s),
                                              .serialisation = most_s / bare_s,
                                              .file_io = bare_s / ideal_s,
                                              .transfer = ideal_s / figures->wall_s,
                                              .ideal_wall_s = ideal_s};
}
