/* A replay needs a round of mail whenever a chain of waits crosses from one process to another, and
 * no process can go on meanwhile. So a trace that does this all the time is only read by the team.
 * The leader then takes it over, and does the rest on its threads. */
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/spill.h"
#include "analyzer/read/reader.h"
#include "analyzer/trace/samples.h"

enum {
    FEW_TURNS = 8192,       /* their rounds take about as long as starting MPI */
    CALLS_PER_ROUND = 1024, /* that a process replays in the time of a round over a network */
    BYTES_PER_CALL = 128    /* with its operation, its dependencies and its timelines */
};

static bool may_cross(const struct trace *trace, const struct operation_record *operation)
{
    enum operation_kind kind = operation->kind;
    if (operation->flags & OP_UNMATCHABLE)
        return false;
    if (kind >= OP_COLLECTIVE && kind <= OP_LOCK)
        return comm_size(&trace->definitions, operation->comm) > 1;
    return kind >= OP_SEND && kind <= OP_AWAIT_SIGNAL &&
           (operation->peer < trace->first_rank || operation->peer >= trace->end_rank);
}

/* A rank's turns are its calls that may have to wait for another process. */
static int64_t most_turns(const struct trace *trace)
{
    int64_t most = 0;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct own_rank *own = &trace->ranks[rank];
        int64_t turns = 0;
        uint32_t last = NONE;
        for (size_t i = own->first_operation; i < own->end_operation; i++) {
            const struct operation_record *operation = &trace->operations.at[i];
            if (operation->done != last && operation->done != NONE && may_cross(trace, operation)) {
                last = operation->done;
                turns++;
            }
        }
        most = later_of(most, turns);
    }
    return team_max(most);
}

bool is_better_alone(const struct trace *trace)
{
    if (team_size() == 1)
        return false;
    uint64_t turns = (uint64_t)most_turns(trace);
    uint64_t calls =
        trace->calls.count > trace->operations.count ? trace->calls.count : trace->operations.count;
    team_sum(&calls, 1);
    return team_max(team_self() == LEADER && turns > FEW_TURNS &&
                    turns * CALLS_PER_ROUND > calls / team_size() && calls < INT32_MAX &&
                    calls * BYTES_PER_CALL < vector_budget_bytes(1));
}

/* How many items the processes before this one have. */
static struct offsets own_offsets(const struct trace *trace)
{
    enum { ARRAYS = 5 };
    uint64_t *counts = allocate(team_size(), sizeof(uint64_t[ARRAYS])), before[ARRAYS] = {0};
    memcpy(counts + (size_t)team_self() * ARRAYS,
           (uint64_t[ARRAYS]){trace->calls.count, trace->extras.count, trace->series.count,
                              trace->pauses.count, trace->operations.count},
           sizeof before);
    team_sum(counts, (size_t)team_size() * ARRAYS);
    for (size_t i = 0; i < (size_t)team_self() * ARRAYS; i++)
        before[i % ARRAYS] += counts[i];
    free(counts);
    return (struct offsets){before[0], before[1], before[2], before[3], before[4]};
}

static void gather_arrays(struct trace *trace)
{
    struct offsets at = own_offsets(trace);
    if (team_self() != LEADER) {
        move_calls(trace->calls.at, trace->calls.count, at);
        move_series(trace->series.at, trace->series.count, at);
        move_operations(trace->operations.at, trace->operations.count, at);
        for (uint32_t location = trace->first_location; location < trace->end_location; location++)
            move_location(trace, location, at);
    }
    MAIL_GATHER(&trace->calls);
    MAIL_GATHER(&trace->measured.spans);
    MAIL_GATHER(&trace->extras);
    MAIL_GATHER(&trace->series);
    MAIL_GATHER(&trace->pauses);
    MAIL_GATHER(&trace->operations);
}

static void append(struct vector *vector, const void *items, size_t count, size_t item_bytes)
{
    if (count)
        memcpy(vector_extend(vector, count, item_bytes), items, count * item_bytes);
}

/* For an array by rank or by location, of which each process has filled in its own slice. */
static void gather_slices(void *array, size_t first, size_t end, size_t item_bytes)
{
    struct vector items = {0};
    append(&items, (char *)array + first * item_bytes, end - first, item_bytes);
    mail_gather(&items, item_bytes);
    if (items.count)
        memcpy(array, items.data, items.count * item_bytes);
    vector_free(&items);
}

/* For a vector that each location has. They lie `stride` bytes apart. */
static void gather_vectors(const struct trace *trace, struct vector *vectors, size_t stride,
                           size_t item_bytes)
{
    number_vector counts = {0};
    struct vector items = {0};
    bool leads = team_self() == LEADER;
    for (size_t location = trace->first_location; !leads && location < trace->end_location;
         location++) {
        struct vector *own = (struct vector *)((char *)vectors + location * stride);
        *VECTOR_PUSH(&counts) = own->count;
        vector_take(&items, own, item_bytes);
    }
    MAIL_GATHER(&counts);
    mail_gather(&items, item_bytes);
    for (size_t i = 0, taken = 0; i < counts.count && taken < items.count; taken += counts.at[i++])
        append((struct vector *)((char *)vectors + (trace->end_location + i) * stride),
               (char *)items.data + taken * item_bytes, counts.at[i], item_bytes);
    VECTOR_FREE(&counts);
    vector_free(&items);
}

/* A launcher binds each process to CPUs of its own, which the others are about to leave idle. */
static void take_over_cpus(void)
{
    struct seat {
        char host[HOST_NAME_MAX + 1];
        cpu_set_t cpus;
    };
    struct seat own = {0};
    gethostname(own.host, HOST_NAME_MAX);
    sched_getaffinity(0, sizeof own.cpus, &own.cpus);
    VECTOR(struct seat) seats = {0};
    *VECTOR_PUSH(&seats) = own;
    MAIL_GATHER(&seats);
    FOR_EACH (seat, seats.at, seats.count)
        if (strcmp(seat->host, own.host) == 0)
            CPU_OR(&own.cpus, &own.cpus, &seat->cpus);
    if (team_self() == LEADER)
        sched_setaffinity(0, sizeof own.cpus, &own.cpus);
    VECTOR_FREE(&seats);
}

/* The first worker gets what all have kept so far. */
static void regroup_workers(struct trace *trace, unsigned workers)
{
    struct tally *tallies = allocate(workers, sizeof *tallies);
    __typeof__(trace->increases) increases = allocate(workers, sizeof *increases);
    *tallies = tally_collect(trace->tallies, trace->workers);
    for (unsigned worker = 0; worker < trace->workers; worker++)
        VECTOR_TAKE(increases, &trace->increases[worker]);
    MAIL_GATHER(increases);
    free(trace->tallies);
    free(trace->increases);
    trace->tallies = tallies;
    trace->increases = increases;
    trace->workers = workers;
}

void hand_over(struct trace *trace)
{
    if (team_self() == LEADER)
        vector_set_budget(1);
    gather_arrays(trace);
    gather_slices(trace->threads, trace->first_location, trace->end_location,
                  sizeof *trace->threads);
    gather_slices(trace->ranks, trace->first_rank, trace->end_rank, sizeof *trace->ranks);
    if (trace->sampled)
        gather_vectors(trace, &trace->sampled->samples.raw, sizeof *trace->sampled,
                       sizeof(struct sample));
    if (trace->crossings)
        gather_vectors(trace, &trace->crossings->raw, sizeof *trace->crossings,
                       sizeof(struct crossing));
    take_over_cpus();
    regroup_workers(trace, trace->options->threads ?: workers_available(1));
    trace->call_count = (uint32_t)trace->calls.count;
    trace->end_rank = (uint32_t)trace->definitions.ranks.count;
    trace->end_location = (uint32_t)trace->definitions.locations.count;
}
