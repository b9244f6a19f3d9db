/* An archive's global definitions, in the analyzer's terms. Every process reads them all and
 * numbers them alike. They do not change once they are read, so any thread may use them. */
#ifndef MPITRACE_TRACE_DEFINITIONS_H
#define MPITRACE_TRACE_DEFINITIONS_H

#include <otf2/otf2.h>

#include "analyzer/base/index.h"
#include "analyzer/model/result.h"
#include "otf2out/format/archive.h"

struct archive {
    char *anchor; /* "dir/trace.otf2" */
    char *stem;   /* "dir/trace" */
};

/* The kinds of OTF2 reference that definitions_index resolves. */
enum reference {
    REF_STRING,
    REF_ATTRIBUTE, /* to an enum attribute */
    REF_NODE,
    REF_PROCESS,
    REF_LOCATION,
    REF_REGION,
    REF_SOURCE_LINE,
    REF_CONTEXT,
    REF_CONTEXT_REGION, /* from a context to the id of its region */
    REF_STACK,          /* from a context to a frame of `stacks` */
    REF_GENERATOR,
    REF_METRIC,
    REF_GROUP,
    REF_COMM,
    REF_WINDOW,
    REF_FILE,
    REF_FILE_HANDLE, /* to a file */
    REFERENCE_KINDS
};

struct routine_def {
    const char *name;
    enum routine_class class;
    unsigned traits;
};

enum region_kind {
    REGION_IS_CODE,
    REGION_IS_PHASE,
    REGION_IS_MPI,
    REGION_IS_CONSTRUCT,
    REGION_IS_SKIPPED,
    REGION_IS_AWAITING,
    REGION_IS_HIDDEN,
    REGION_IS_LOST,
    REGION_IS_NEXT_THREAD,
    REGION_IS_STACK_END
};

struct region_def {
    enum region_kind kind;
    uint32_t index;   /* of the routine or the phase; of a construct, its enum openmp_kind */
    uint32_t context; /* for the calls that it encloses, or NONE */
    bool is_watched;  /* the reader keeps its crossings */
    const char *name; /* of code; else NULL */
};

/* A place in the program. */
struct context_def {
    const char *function;
    const char *file;
    const char *address;
    uint32_t line;
    bool approximate_line;
    uint32_t caller; /* an earlier context, or NONE */
    /* An unrolled loop forks at several addresses, which are one place if they have one line. */
    uint32_t first_alike;
    uint32_t stack; /* the same place among `stacks`, or NONE */
};

/* What makes a tracer take a sample. */
struct generator_def {
    const char *name;
    enum activity activity;
    double period_s; /* 0 if it counts events, and not time */
};

/* One value of a METRIC record. */
struct metric_value_def {
    uint32_t counter; /* NONE for a level, such as a temperature, which has no total */
    bool is_running_total;
    double scale;
};

struct metric_def {
    size_t first_value; /* in `metric_values` */
    uint32_t value_count;
};

/* A property named RANK_COUNTER_PREFIX. */
struct count_def {
    uint32_t rank;
    const char *text;
};

struct location_def {
    OTF2_LocationRef id;
    uint64_t declared_events;
    uint32_t rank; /* or NONE */
};

struct rank_def {
    uint32_t first_location; /* the one that the MPI group names */
    uint32_t end_location;
    uint32_t node;
    const char *program; /* or NULL */
    const char *ending;
    double ticks_per_second; /* of its own clock, or 0 */
    double call_cost_s;
    double call_cost_inside_s;
    double call_cost_error_s; /* how far an audit found it to be off, either way */
    bool merged_cost_once;    /* merged calls have that cost as one, and state the rest */
    double clock_error_s;
    const char *sampling; /* the method, or NULL */
    double sample_rate_hz;
    double sample_cost_s;
    uint64_t lost_samples;
    bool sampling_stopped;
};

/* A property named RANK_THREAD_PREFIX. */
struct usage_def {
    uint32_t rank;
    const char *text;
};

struct group_def {
    size_t first_member; /* in `members` */
    uint32_t size;
    bool is_self;
    bool global_ranks; /* events name its members by their rank in MPI_COMM_WORLD */
};

struct comm_def {
    const char *name;
    OTF2_CommRef id;
    uint32_t group;
    uint32_t other_group; /* of an intercommunicator, else NONE */
};

typedef VECTOR(const char *) name_vector;

struct definitions {
    struct archive archive;
    double ticks_per_second;
    uint64_t offset_ticks;
    uint64_t offset_unix_ns; /* the date of offset_ticks, or 0 */
    bool is_ours;
    bool has_openmp; /* as we record it */
    const char *creator;
    const char *program;
    const char *openmp_stand_in;
    VECTOR(struct setting) settings;

    VECTOR(struct location_def) locations; /* by rank; those of no rank come last */
    VECTOR(struct rank_def) ranks;
    VECTOR(struct usage_def) usages;
    name_vector nodes;
    VECTOR(struct region_def) regions;
    VECTOR(struct routine_def) routines;
    VECTOR(struct context_def) contexts;
    name_vector phases;
    VECTOR(struct generator_def) generators; /* without any, the next two are empty */
    VECTOR(struct function) functions;
    VECTOR(struct stack_frame) stacks;
    name_vector counters; /* of other tools' metrics */
    VECTOR(struct metric_def) metrics;
    VECTOR(struct metric_value_def) metric_values;
    VECTOR(struct count_def) counts;
    VECTOR(struct group_def) groups; /* MPI's only, as are the comms, windows and files */
    id_vector members;               /* ranks */
    VECTOR(struct comm_def) comms;
    uint32_t everyone; /* a comm of all ranks, in which MPI_Finalize is matched */
    id_vector windows; /* their comms */
    name_vector files;

    id_vector low_references[REFERENCE_KINDS]; /* index + 1, for the usual dense ids */
    size_t reference_counts[REFERENCE_KINDS];
    struct map references;
    void *texts; /* a tsearch tree that owns the strings: equal ones are one pointer */
};

void definitions_free(struct definitions *definitions);

/* NONE for what is undefined, or of no concern to MPI. */
static inline uint32_t definitions_index(const struct definitions *definitions, enum reference kind,
                                         uint64_t id)
{
    const id_vector *low = &definitions->low_references[kind];
    if (id < low->count && low->at[id])
        return low->at[id] - 1;
    return map_index(&definitions->references, key_of(kind, id, 0));
}

static inline const uint32_t *group_members(const struct definitions *definitions, uint32_t group)
{
    return definitions->members.at + definitions->groups.at[group].first_member;
}

/* Both groups of an intercommunicator together. */
uint32_t comm_size(const struct definitions *definitions, uint32_t comm);
uint32_t comm_member(const struct definitions *definitions, uint32_t comm, uint32_t position);

#endif
