/* What a transfer takes on a network with another latency or bandwidth. A message crosses it once.
 * A trace does not show how a collective was done, so that is taken to go up or down a tree. */
#include <math.h>
#include <string.h>

#include "analyzer/replay/altered.h"

/* No MPI sends messages of this class eagerly by default. */
enum { NEVER_EAGER_SIZE_CLASS = 19 };
/* Errors of the nodes' clocks make a few transfers look quicker than any can be. */
enum { ONE_HOP_TOO_QUICK_IN = 50 };

unsigned learn_rendezvous_size_class(const struct trace *trace)
{
    int64_t least = NEVER_EAGER_SIZE_CLASS;
    FOR_EACH (dependency, trace->dependencies.at, trace->dependencies.count)
        if (dependency->kind == WAIT_LATE_RECEIVER && dependency->strength == STRENGTH_HARD)
            least = earlier_of(least, dependency->size_class);
    return (unsigned)team_min(least);
}

bool is_between_nodes(const struct trace *trace, uint32_t call, const struct dependency *dependency)
{
    const struct rank_def *ranks = trace->definitions.ranks.at;
    uint32_t source = origin_of(trace, &trace->measured, dependency->source).location;
    uint32_t from = rank_of_location(trace, source), to = series_of(trace, call)->rank;
    return from != NONE && to != NONE && ranks[from].node != ranks[to].node;
}

ticks learn_least_hop(const struct trace *trace, const struct timeline *base)
{
    uint64_t counts[SIZE_CLASSES] = {0}, all = 0, below = 0;
    ticks least[SIZE_CLASSES];
    FOR_EACH (time, least, SIZE_CLASSES)
        *time = MAX_TICKS;
    for (uint32_t call = 0; trace->definitions.nodes.count > 1 && call < trace->call_count; call++)
        FOR_DEPENDENCIES (dependency, trace, call) {
            if (dependency->strength > STRENGTH_HARD || dependency->kind == WAIT_AT_FINALIZE ||
                !is_between_nodes(trace, call, dependency))
                continue;
            ticks time =
                later_of(0, base->spans.at[call].leave - base->spans.at[dependency->source].enter);
            unsigned octave = size_class_of((uint64_t)time);
            least[octave] = earlier_of(least[octave], time);
            counts[octave]++;
        }
    team_sum(counts, SIZE_CLASSES);
    FOR_EACH (count, counts, SIZE_CLASSES)
        all += *count;
    for (int octave = 0; octave < SIZE_CLASSES; octave++)
        if ((below += counts[octave]) > all / ONE_HOP_TOO_QUICK_IN)
            return team_min(least[octave]);
    return 0;
}

static bool is_for_progress(const struct dependency *dependency)
{
    return dependency->kind == DEPENDS_ON_RECEIVER_PROGRESS ||
           dependency->kind == DEPENDS_ON_SENDER_PROGRESS;
}

bool is_rendezvous(const struct trace *trace, const struct network *network, uint32_t call,
                   const struct dependency *dependency)
{
    if (dependency->strength > STRENGTH_HARD)
        return false;
    if (series_of(trace, call)->class != ROUTINE_POINT_TO_POINT)
        return is_for_progress(dependency);
    return dependency->kind == WAIT_LATE_RECEIVER || is_for_progress(dependency) ||
           (dependency->kind == WAIT_LATE_SENDER &&
            dependency->size_class >= network->rendezvous_size_class);
}

bool is_of_collective(const struct dependency *dependency)
{
    return dependency->kind < WAIT_KINDS && wait_kinds[dependency->kind].collective &&
           dependency->kind != WAIT_AT_NEIGHBOURS;
}

/* How often the latency is paid, and how many bytes pass through the rank's link. */
struct crossings {
    double rounds, bytes;
};

/* Whether a collective's data is combined on its way, so that no rank gets all of it. */
static bool combines(const struct trace *trace, uint32_t call)
{
    const char *name = trace->definitions.routines.at[series_of(trace, call)->routine].name;
    return (strcasestr(name, "reduce") && !strstr(name, "scatter")) || strcasestr(name, "scan");
}

/* A trace counts a piece of the data for each rank that a member gives to or takes from. */
static struct crossings crossings_of_collective(const struct trace *trace,
                                                const struct network *network,
                                                enum assumption assumption, uint32_t call,
                                                const struct dependency *dependency)
{
    uint32_t comm = series_of(trace, call)->comm;
    double ranks = comm == NONE ? (double)trace->definitions.ranks.count
                                : comm_size(&trace->definitions, comm);
    double depth = fmax(1, ceil(log2(ranks)));
    bool fans_out = dependency->kind == WAIT_LATE_BROADCAST;
    bool is_rooted = fans_out || dependency->kind == WAIT_EARLY_REDUCE;
    double piece = bytes_of(dependency) / (fans_out ? 1 : is_rooted ? ranks + 1 : 2 * ranks);
    bool stays_small = fans_out || (network->ticks_per_byte > 0 && combines(trace, call));
    double rounds = assumption == ASSUME_FAST_COLLECTIVES                 ? 1
                    : assumption == ASSUME_SLOW_COLLECTIVES && !is_rooted ? 2 * depth
                                                                          : depth;
    /* The call that completes a nonblocking collective does not say which one it is. */
    if (assumption == ASSUME_FAST_COLLECTIVES)
        return (struct crossings){rounds, piece * (stays_small || comm == NONE ? 1 : ranks - 1)};
    if (!stays_small)
        return (struct crossings){rounds, piece * (ranks - 1)};
    return (struct crossings){rounds, piece * (assumption == ASSUME_SLOW_COLLECTIVES ? rounds
                                               : fans_out                            ? 1
                                                          : 2 * (ranks - 1) / ranks)};
}

ticks transfer_on(const struct trace *trace, const struct network *network,
                  enum assumption assumption, uint32_t call, const struct dependency *dependency,
                  ticks transfer)
{
    if (dependency->kind == DEPENDS_ON_THREAD || dependency->kind == WAIT_AT_FINALIZE)
        return transfer;
    struct crossings crossings =
        is_of_collective(dependency)
            ? crossings_of_collective(trace, network, assumption, call, dependency)
            : (struct crossings){1, bytes_of(dependency)};
    double time = fmax((double)transfer, crossings.bytes * network->ticks_per_byte);
    return ticks_within_range(fmax(0, time + crossings.rounds * network->added_latency));
}

bool completes_remote_access(const struct trace *trace, uint32_t call)
{
    const struct series *series = series_of(trace, call);
    if (series->class != ROUTINE_ONE_SIDED)
        return false;
    const char *name = trace->definitions.routines.at[series->routine].name;
    return strstr(name, "_unlock") || (strstr(name, "_flush") && !strstr(name, "_local"));
}
