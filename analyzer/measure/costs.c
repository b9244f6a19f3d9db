/* The time that the tracer measured of itself, by rank. */
#include "analyzer/measure/meter.h"

static void measure_location_costs(const struct trace *trace, uint32_t location,
                                   struct cost_entry *entry)
{
    const struct thread *thread = &trace->threads[location];
    uint32_t rank = rank_of_location(trace, location);
    /* Of the outermost call so far, over all its pieces. */
    uint64_t nested = 0;
    bool has_partners = false;
    for (uint32_t call = thread->first_call; call < thread->end_call; call++) {
        uint32_t flags = trace->calls.at[call].flags;
        if (!(flags & CALL_CONTINUED) && series_of(trace, call)->outer == NONE) {
            entry->in_calls_with_partners += has_partners ? nested : 0;
            nested = 0;
            has_partners = false;
        }
        has_partners |= dependency_count(trace, call) > 0;
        if (!(flags & CALL_EXTRA) || !is_counted(trace, rank, call))
            continue;
        struct call_extra extra = extra_of(trace, call);
        uint64_t in_call = flags & (CALL_MERGED | CALL_IDLE) ? 0 : (uint64_t)extra.cost_within;
        entry->time += (uint64_t)(extra.cost_before + extra.cost_within);
        entry->in_calls += in_call;
        entry->uncharged_calls +=
            calls_in(trace, &trace->calls.at[call]) - calls_charged(trace, &trace->calls.at[call]);
        nested += in_call;
    }
}

static void measure_rank_costs(void *context, unsigned worker, uint32_t rank)
{
    struct trace *trace = context;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    for (uint32_t location = def->first_location; location < def->end_location; location++)
        measure_location_costs(trace, location, TALLY(&trace->tallies[worker], cost, .rank = rank));
}

void measure_costs(struct trace *trace)
{
    if (trace->extras.count)
        workers_run(trace->workers, trace->first_rank, trace->end_rank, measure_rank_costs, trace);
}
