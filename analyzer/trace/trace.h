/* One process's part of a trace, as arrays: the calls of its slice of the ranks, and what each call
 * had to wait for. Reading fills in the calls, matching adds the dependencies, and replay derives
 * further timelines from them.
 *
 * A node is something that others can wait for. The process's own calls come first, each location's
 * in a row and in order, with perhaps some padding between locations; such a node stands for the
 * call's entry. Then come outer nodes: joins, which are the latest of several nodes, and ghosts,
 * which are copies of other processes' nodes.
 */
#ifndef MPITRACE_TRACE_TRACE_H
#define MPITRACE_TRACE_TRACE_H

#include "analyzer/base/mail.h"
#include "analyzer/base/tally.h"
#include "analyzer/model/options.h"
#include "analyzer/model/topics.h"
#include "analyzer/trace/constructs.h"
#include "analyzer/trace/definitions.h"
#include "analyzer/trace/operations.h"

/* The archive's timestamps plus 1, which leaves 0 for a time that is not known yet. */
typedef int64_t ticks;
#define MAX_TICKS (INT64_C(1) << 61)

struct span {
    ticks enter;
    ticks leave;
};

enum call_flag {
    CALL_MARK = 1 << 0,      /* no call, but an instant to carry onto other timelines */
    CALL_CONTINUED = 1 << 1, /* the rest of a call, after another that was nested in it */
    CALL_POLL = 1 << 2,
    CALL_EMPTY_POLL = 1 << 3,
    CALL_UNFINISHED = 1 << 4,
    CALL_MERGED = 1 << 5,      /* it stands for several calls */
    CALL_PHASE_BEGIN = 1 << 6, /* detail is the phase */
    CALL_PHASE_END = 1 << 7,
    CALL_IN_LOOP = 1 << 8,      /* of polls, which the first call without this flag ends */
    CALL_IN_SLOW_LOOP = 1 << 9, /* and the application may be working between them */
    CALL_JOIN = 1 << 10,
    CALL_ENDS_FILE_ACCESS = 1 << 13,
    CALL_EXPORTED = 1 << 11, /* has ghosts */
    CALL_EXTRA = 1 << 12,    /* detail is in `extras` */
    CALL_ANY_SOURCE = 1 << 14,
    CALL_CONSTRUCT = 1 << 15, /* a mark of OpenMP's; see constructs.h */
    CALL_IDLE = 1 << 16       /* one that has a length */
};

struct call {
    uint32_t series;           /* NONE for an outer node */
    uint32_t first_dependency; /* the next node's is the end */
    uint32_t detail;
    uint32_t flags;
};

/* What few calls have. */
struct call_extra {
    union {
        struct {
            uint64_t calls; /* with CALL_MERGED, */
            ticks inside;   /* and the time in them */
        };
        struct construct_event event; /* with CALL_CONSTRUCT */
    };
    /* The tracer's time as it measured it, beyond the constant: in the gap before the call, and in
     * its span. That is between merged calls, or around the calls that are nested in it. */
    ticks cost_before, cost_within;
};

/* What a series of calls has in common. They are one location's, from one site, and on one
 * communicator if they are collective. A location's marks share a series whose routine and site are
 * NONE. */
struct series {
    uint32_t location;
    uint32_t rank;
    uint32_t routine;
    uint32_t context;
    uint32_t stack; /* the whole of it, for a call inside a library of a sampled run; else NONE */
    uint32_t site;
    uint32_t comm;
    uint32_t outer; /* the earlier series of the call that this one is nested in, or NONE */
    uint16_t traits;
    uint8_t class;
};

struct site_key {
    uint32_t routine;
    uint32_t context;
};

struct pause {
    ticks start;
    ticks end;
    ticks measured_start; /* mending moves the other two */
    uint8_t cause;
    ticks paused_before; /* the length of its thread's earlier pauses */
};

/* Kept only for a sink. */
struct message {
    uint32_t send; /* nodes */
    uint32_t receive;
    uint32_t tag;
    uint64_t bytes;
};

typedef VECTOR(struct message) message_vector;

/* A location's slices of the arrays. Another process's has no calls, but may have pauses. */
struct thread {
    uint32_t first_call, end_call; /* a mark at each end, for its first and last event */
    uint32_t first_series, end_series;
    size_t first_pause, end_pause;
    bool called_mpi;
};

struct own_rank {
    size_t first_operation, end_operation; /* in the order that they were posted */
    uint32_t main_location;
    uint32_t startup;   /* the call that ends its start-up, or NONE */
    uint32_t shutdown;  /* MPI_Finalize, or NONE */
    uint32_t stretches; /* that its teams have, each up to a barrier */
};

/* How a dependency binds, from most to least. */
enum strength {
    STRENGTH_NEEDED,   /* by MPI's rules: ending before it is a clock violation */
    STRENGTH_HARD,     /* by how this MPI was seen to work */
    STRENGTH_DOUBTFUL, /* soft in the correction, hard in its cautious twin */
    STRENGTH_SOFT,     /* may explain why a call was long, but never makes it longer */
    STRENGTH_STALL     /* only the partner's pauses matter */
};

/* Kinds of dependency that are no kind of wait. */
enum {
    DEPENDS_ON_THREAD = WAIT_KINDS,
    DEPENDS_ON_RECEIVER_PROGRESS, /* on its entering the call that completes it */
    DEPENDS_ON_SENDER_PROGRESS,
    DEPENDS_UNNAMED
};

enum dependency_flag {
    DEPENDENCY_ON_ALL = 1 << 0,     /* on a join of all members of a collective */
    DEPENDENCY_INTERRUPTS = 1 << 1, /* while matching: belongs to whichever call it interrupts */
    DEPENDENCY_BY_CHANCE = 1 << 2   /* another message would have done, had it come first */
};
/* The other bits of the flags say where in its class the size lies. */
enum { SIZE_STEP_SHIFT = 3, SIZE_STEP_BITS = 5 };

struct dependency {
    uint32_t source; /* a node */
    uint8_t kind;
    uint8_t strength;
    uint8_t size_class;
    uint8_t flags;
};

static inline uint8_t size_step_flags(uint64_t bytes)
{
    return bytes ? (uint8_t)(bytes << __builtin_clzll(bytes) >> (63 - SIZE_STEP_BITS)
                                                                    << SIZE_STEP_SHIFT)
                 : 0;
}

/* Of its message or collective; up to 3% too few. */
static inline double bytes_of(const struct dependency *dependency)
{
    return (double)size_class_min_bytes(dependency->size_class) *
           (1 + (double)(dependency->flags >> SIZE_STEP_SHIFT) / (1 << SIZE_STEP_BITS));
}

/* The call that a node stands for; for a join, the latest of those that it joins. */
struct origin {
    uint32_t location;
    uint32_t site;
    uint32_t call; /* as the process that holds the location numbers it */
};

struct outer_node {
    uint32_t process; /* that computes it, */
    uint32_t node;    /* and its number there */
    ticks paused;     /* inside the call */
};

struct subscriber {
    uint32_t process;
    uint32_t ghost;
    uint32_t next;
};

struct timeline {
    VECTOR(struct span) spans;     /* by node */
    VECTOR(struct origin) origins; /* by outer node */
    double cost_share;             /* how much of the tracer's cost per call is out of it, */
    double measured_cost_share;    /* and of what it measured beyond that */
    /* What the replay that made it had to do, in this process. */
    uint64_t dropped_dependencies, estimated_transfers, stretched_polls;
    ticks stretch; /* the most that mending added to any thread of the trace */
};

/* What one of another tool's counters has counted since it was last read. */
struct increase {
    ticks time;
    double amount;
    uint32_t counter, phase, rank;
};

enum { LOOP_INTERVALS = 20 };

/* The time loop, cut at the ends of steps. All members have 64 bits, for team_sum. */
struct loop_outline {
    uint64_t intervals;              /* 0 if there is no time loop */
    uint64_t location, site;         /* of the calls that count the steps */
    ticks edges[LOOP_INTERVALS + 1]; /* in measured time */
    uint64_t steps[LOOP_INTERVALS];
};

/* A thread enters or leaves an instrumented region that a change may name. */
struct crossing {
    ticks time;
    uint32_t region;
    bool enters;
};

struct trace {
    const struct analysis_options *options;
    struct definitions definitions;
    unsigned workers;
    struct tally *tallies; /* by worker */

    uint32_t first_rank, end_rank;
    uint32_t first_location, end_location;
    struct own_rank *ranks; /* by rank, valid for the own ones */
    struct thread *threads; /* by location */
    bool *selected;         /* by rank */
    ticks start, end;       /* the whole trace's first and last event */
    ticks from, to;         /* the window, in measured time */
    struct loop_outline loop;

    uint32_t call_count;       /* the nodes from here on are outer nodes */
    VECTOR(struct call) calls; /* by node; after matching, one more ends the dependencies */
    VECTOR(struct outer_node) outer_nodes;
    VECTOR(struct call_extra) extras;
    VECTOR(struct series) series;
    VECTOR(struct site_key) sites; /* of the whole trace, the same in every process */
    VECTOR(struct pause) pauses;   /* each location's in order, without overlap */
    operation_vector operations;   /* until they are matched */
    VECTOR(struct dependency) dependencies;
    message_vector messages;
    struct map ghosts;  /* (process, node) to ghost */
    struct map exports; /* node to its first subscriber */
    VECTOR(struct subscriber) subscribers;
    struct timeline measured;
    struct sampled_thread *sampled;      /* by location; NULL in a trace without samples */
    VECTOR(struct increase) * increases; /* by worker, of counters that await the window */
    VECTOR(struct crossing) * crossings; /* by location; NULL without changes */
};

void trace_free(struct trace *trace);
void trace_progress(const struct trace *trace, const char *stage, double done);
/* Ends the program if an array has outgrown its 32-bit indices. */
void check_fits(size_t count);

/* Adds to the count of something that the report should warn of. */
void note_problem(struct tally *tally, enum problem problem, uint32_t rank, uint64_t count);

static inline uint32_t process_of_rank(const struct trace *trace, uint32_t rank)
{
    if (rank >= trace->first_rank && rank < trace->end_rank)
        return team_self();
    return (uint32_t)((uint64_t)rank * team_size() / trace->definitions.ranks.count);
}

static inline ticks later_of(ticks a, ticks b)
{
    return a > b ? a : b;
}

static inline ticks earlier_of(ticks a, ticks b)
{
    return a < b ? a : b;
}

/* How much of [start, end] lies in [from, to]. */
static inline ticks overlap_of(ticks start, ticks end, ticks from, ticks to)
{
    return later_of(0, earlier_of(end, to) - later_of(start, from));
}

static inline double seconds_of(const struct trace *trace, uint64_t duration)
{
    return (double)duration / trace->definitions.ticks_per_second;
}

static inline double instant_of(const struct trace *trace, ticks time)
{
    return (double)(time - trace->start) / trace->definitions.ticks_per_second;
}

static inline ticks ticks_within_range(double duration)
{
    return duration < (double)MAX_TICKS ? (ticks)(duration + 0.5) : MAX_TICKS;
}

static inline ticks ticks_of(const struct trace *trace, double seconds)
{
    return ticks_within_range(seconds * trace->definitions.ticks_per_second);
}

static inline const struct series *series_of(const struct trace *trace, uint32_t call)
{
    return &trace->series.at[trace->calls.at[call].series];
}

static inline uint32_t rank_of_location(const struct trace *trace, uint32_t location)
{
    return trace->definitions.locations.at[location].rank;
}

static inline struct origin origin_of(const struct trace *trace, const struct timeline *timeline,
                                      uint32_t node)
{
    if (node >= trace->call_count)
        return timeline->origins.at[node - trace->call_count];
    const struct series *series = series_of(trace, node);
    return (struct origin){series->location, series->site, node};
}

/* How many MPI calls an entry of the array stands for. */
static inline uint64_t calls_in(const struct trace *trace, const struct call *call)
{
    if (call->flags & CALL_MERGED)
        return trace->extras.at[call->detail].calls;
    return !(call->flags & (CALL_MARK | CALL_CONTINUED));
}

/* How many times the entry has its rank's constant cost. */
static inline uint64_t calls_charged(const struct trace *trace, const struct call *call)
{
    bool once = call->flags & CALL_MERGED &&
                trace->definitions.ranks.at[trace->series.at[call->series].rank].merged_cost_once;
    return once ? 1 : calls_in(trace, call);
}

static inline bool is_construct(const struct trace *trace, uint32_t call)
{
    return trace->calls.at[call].flags & CALL_CONSTRUCT;
}

static inline bool is_idle(const struct trace *trace, uint32_t call)
{
    return trace->calls.at[call].flags & CALL_IDLE;
}

static inline struct call_extra extra_of(const struct trace *trace, uint32_t call)
{
    const struct call *entry = &trace->calls.at[call];
    return entry->flags & CALL_EXTRA ? trace->extras.at[entry->detail] : (struct call_extra){0};
}

static inline struct dependency *dependencies_of(const struct trace *trace, uint32_t node)
{
    return trace->dependencies.at + trace->calls.at[node].first_dependency;
}

static inline uint32_t dependency_count(const struct trace *trace, uint32_t node)
{
    const struct call *call = &trace->calls.at[node];
    return call[1].first_dependency - call[0].first_dependency;
}

#define FOR_DEPENDENCIES(each, trace, node)                                                        \
    for (struct dependency * (each) = dependencies_of(trace, node),                                \
                             *each##_end = dependencies_of(trace, (node) + 1);                     \
         (each) != each##_end; (each)++)

#endif
