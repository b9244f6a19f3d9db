/* What the tracer did to the run, and how sure the correction is. */
#include <math.h>

#include "analyzer/summarize/summarize.h"
#include "otf2out/format/archive.h"

static void add_pauses(const struct trace *trace, struct pauses *pauses,
                       const struct pauses_entry *entry)
{
    pauses->count += entry->count;
    pauses->time_s += seconds_of(trace, entry->time);
    pauses->longest_s = fmax(pauses->longest_s, seconds_of(trace, (uint64_t)entry->longest.value));
}

void summarize_flush(const struct trace *trace, const struct tally *facts, struct result *result)
{
    struct flush *flush = &result->flush;
    RESULT_ARRAY(result, flush->by_rank, result->run.ranks);
    const struct merging *merging = &(struct merging){trace, facts, result};
    MERGE(merging, flush, flush, NULL);
    MERGE(merging, rank_flush, flush->by_rank, NULL);
    FOR_ENTRIES (pauses, entry, facts) {
        struct rank_flush *rank = &flush->by_rank[entry->rank];
        add_pauses(trace, &flush->all, entry);
        add_pauses(trace, &flush->by_cause[entry->cause], entry);
        add_pauses(trace, &rank->all, entry);
        add_pauses(trace, &rank->by_cause[entry->cause], entry);
        rank->passed_on_s -= seconds_of(trace, entry->in_calls);
    }
    /* Whether a partner waited through the tracer's work in a callback, the trace cannot say. */
    double unplaced_s = 0;
    FOR_ENTRIES (cost, entry, facts) {
        /* The next loop charges every call. */
        const struct rank_def *def = &trace->definitions.ranks.at[entry->rank];
        struct rank_flush *rank = &flush->by_rank[entry->rank];
        double uncharged = (double)entry->uncharged_calls;
        rank->passed_on_s +=
            uncharged * def->call_cost_inside_s - seconds_of(trace, entry->in_calls);
        rank->call_cost_s -= uncharged * def->call_cost_s;
        unplaced_s = fmax(unplaced_s, seconds_of(trace, entry->in_calls_with_partners));
    }
    result->corrected.wall_uncertainty_s += unplaced_s;
    /* What a rank's time in MPI lost, beyond its own pauses and cost there, came from others. */
    for (uint32_t i = 0; i < result->run.ranks; i++) {
        const struct rank_def *def = &trace->definitions.ranks.at[i];
        struct rank_flush *rank = &flush->by_rank[i];
        double calls = (double)result->ranks[i].calls;
        double lost_s =
            result->measured.ranks[i].share.mpi_s - result->corrected.ranks[i].share.mpi_s;
        rank->passed_on_s = fmax(0, rank->passed_on_s + lost_s - calls * def->call_cost_inside_s);
        rank->call_cost_s += calls * def->call_cost_s;
        flush->unknown_cost_s += calls * def->call_cost_error_s;
        flush->passed_on_s += rank->passed_on_s;
        flush->call_cost_s += rank->call_cost_s;
        flush->call_cost_known |= def->call_cost_s > 0;
    }
    flush->estimated_pause_s = flush->by_cause[PAUSE_FLUSHER_CPU].time_s;
}

/* Summed over ranks, so that one rank's gain does not hide another's loss. */
static double distance(const double *a, const double *b, uint32_t ranks)
{
    double sum = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        sum += fabs(a[rank] - b[rank]);
    return sum;
}

/* What a rank passed over as measured, it could not have taken: it had another tag, say. */
static void weigh_wildcards(struct result *result)
{
    for (uint32_t rank = 0; rank < result->run.ranks; rank++) {
        double added_s = result->corrected.ranks[rank].passed_over_s -
                         result->measured.ranks[rank].passed_over_s;
        if (added_s > result->flush.reordered_s) {
            result->flush.reordered_s = added_s;
            result->flush.reordered_rank = rank;
        }
    }
    result->corrected.wall_uncertainty_s += result->flush.reordered_s;
}

void summarize_uncertainty(const struct trace *trace, ticks clock_doubt, struct result *result)
{
    struct figures *corrected = &result->corrected;
    const struct figures *other = &result->cautious;
    /* What mending added to one call may belong anywhere before it. */
    double clock_s = seconds_of(trace, (uint64_t)clock_doubt);
    corrected->wall_uncertainty_s = fabs(other->wall_s - corrected->wall_s) + clock_s;
    weigh_wildcards(result);
    for (size_t i = 0; i < result->routine_count; i++)
        corrected->routines[i].uncertainty_s =
            distance(corrected->routines[i].by_rank, other->routines[i].by_rank,
                     result->run.ranks) +
            fmin(clock_s, corrected->routines[i].time_s);
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        corrected->waits[kind].uncertainty_s =
            distance(corrected->waits[kind].by_rank, other->waits[kind].by_rank,
                     result->run.ranks) +
            fmin(clock_s, corrected->waits[kind].time_s);
}
