/* Everything that an analysis finds, as plain data: the engine or the profile loader fills it in,
 * and the reports and findings only read it. declarations.h has the structs that are reported.
 *
 * Durations are seconds, summed over ranks and threads unless a comment says otherwise. An instant
 * (_at_s) is seconds after the trace's first event. Ranks are those of MPI_COMM_WORLD, and an
 * array "by rank" has run.ranks entries. A field named site, routine, comm, node or phase is an
 * index into the result's list of that name, or NONE. Strings are valid UTF-8 but may hold
 * control characters; one that the input may lack can be NULL.
 */
#ifndef MPITRACE_MODEL_RESULT_H
#define MPITRACE_MODEL_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analyzer/base/memory.h"
#include "analyzer/model/field.h"
#include "analyzer/model/stacks.h"
#include "analyzer/model/wait_kinds.h"
#include "otf2out/format/routines.h"

/* A setting of the traced run: "MPITRACE_FLUSH", "async". */
struct setting {
    const char *name;
    const char *value;
};

/* One of a site's callers. */
struct frame {
    const char *function; /* or NULL */
    const char *file;     /* or NULL */
    const char *address;  /* or NULL */
    uint32_t line;
};

/* The figures of a set (figure_set.h) on one timeline. Every timeline has the same subjects. */
struct set_values {
    char *subjects;
    size_t count;
};
enum { MOST_FIGURE_SETS = 16 };

enum link_kind { LINK_SEND, LINK_RECEIVE, LINK_PUT, LINK_GET };
enum run_part { PART_RUN, PART_SETUP, PART_LOOP, PART_WIND_DOWN };
enum awaited_kind { AWAITED_RECEIVER, AWAITED_SENDER, AWAITED_COLLECTIVE };

/* Indexed by enum pause_cause of archive.h; 0 is a pause whose cause the trace does not give. */
enum { PAUSE_CAUSES = 5 };

/* What can widen the range of a predicted run time. */
enum range_cause {
    RANGE_WILDCARDS,
    RANGE_POLLING,
    RANGE_PROTOCOL,
    RANGE_COLLECTIVES,
    RANGE_SAMPLES,
    RANGE_TRACING,
    RANGE_SHARED_CPUS,
    RANGE_UNSEEN_PARTNERS,
    RANGE_ONE_SIDED,
    RANGE_NOISE,
    RANGE_CAUSES
};

/* The run time that a CHANGE would save; NAN if it is not valid in this trace. */
struct gain {
    const char *change;
    double gain_s;
};

// clang-format off
#define STRUCT(name, where) const struct field *fields_of_##name(void); struct name {
#define FIELD(unit, name, ...) type_of_##unit name;
#define LIST(item, name, count, meaning) struct item *name; size_t count;
#define PLAIN(...) __VA_ARGS__;
#define END_STRUCT };
#include "analyzer/model/declarations.h"
// clang-format on

/* Which parts the input could supply. The rest is zero, and a report leaves it out. */
struct available {
    bool events;     /* a trace, not a profile: ranks' details, nodes, comms, matrix, links */
    bool call_sites; /* some site has a function, a file or an address */
    bool messages;   /* messages, and in figures: waits and all that follows from them */
    bool flush;
    bool corrected; /* true for any trace with MPI; equal to measured if nothing was taken out */
};

struct result {
    struct available has;
    struct run run;
    struct rank *ranks; /* by rank */
    struct setting *settings;
    size_t setting_count;
    const char **nodes;
    size_t node_count;
    struct routine *routines;
    size_t routine_count;
    struct site *sites;
    size_t site_count;
    struct comm *comms;
    size_t comm_count;
    struct phase *phases;
    size_t phase_count;

    struct messages messages;
    struct traffic *matrix;
    size_t matrix_count;
    struct link *links;
    size_t link_count;
    struct file_io *files;
    size_t file_count;

    struct sampling sampling; /* these three go with the figures' `sampled` */
    struct function *functions;
    size_t function_count;
    struct stack_frame *stacks;
    size_t stack_count;
    struct counter *counters;
    size_t counter_count;

    struct figures measured;
    struct figures corrected; /* with the tracer's pauses and cost taken out */
    /* The same with every doubt settled the other way: only to tell how sure the corrected ones
     * are. It has no causes, and borrows their ideal run time. */
    struct figures cautious;
    struct flush flush;
    /* Or NULL. With it, all three figures are those of the predicted run, and of `flush` only the
     * pauses hold. */
    struct what_if *what_if;
    struct gain *gains; /* of the changes that the advisor proposed */
    size_t gain_count;
    double time_before_gains_s; /* with set-up, in a `loop_alone` */

    struct site *openmp_places; /* for a sink, in a trace with OpenMP */
    size_t openmp_place_count;
    struct thread_usage *threads;
    size_t thread_count;
    struct thread_usage *job_threads; /* with those of ranks that are not selected */
    size_t job_thread_count;

    struct last_call *last_calls; /* empty for a complete run */
    size_t last_call_count;
    uint32_t *deadlock; /* ranks, each waiting for the next and the last for the first */
    size_t deadlock_length;

    const char **warnings; /* sentences, without a full stop */
    size_t warning_count;

    /* The same trace with only its time loop counted, if the rest is long enough to hide the
     * loop's problems; else NULL. It is freed with this result. */
    struct result *loop_alone;

    struct allocation *allocations; /* owns all of the above */
    char *free_text;                /* short strings share an allocation */
    size_t free_text_bytes;
};

/* These end the program with a message when memory runs out. */
struct result *result_new(void);
void result_free(struct result *result);
/* Zeroed memory that lives as long as the result. */
void *result_alloc(struct result *result, size_t count, size_t size);
/* Empties the vector, and returns its items, which then live as long as the result. */
struct vector;
void *result_take(struct result *result, struct vector *items);
/* A copy that lives as long as the result. NULL stays NULL. */
const char *result_string(struct result *result, const char *text);
/* The same, and frees the text. */
const char *result_adopt(struct result *result, char *text);
void result_add_warning(struct result *result, char *text);
#define result_warn(result, ...) result_add_warning(result, format_text(__VA_ARGS__))
/* Sets run.openmp_stand_in and warns of it, unless the name is NULL. */
void result_note_stand_in(struct result *result, const char *name);

bool supplies(const struct result *result, const struct figures *figures, enum prerequisite need);
/* The value of a field whose unit is text; NULL if there is none. */
const char *field_text(const struct result *result, const struct field *field, const void *owner);
bool field_is_supplied(const struct result *result, const struct field *field, const void *owner);

/* False if the run crashed, hung or lost events. Some tracers leave MPI_Init and MPI_Finalize out,
 * and then nothing tells how a run ended: it gets the benefit of the doubt. */
bool ran_to_its_end(const struct result *result);

/* Whether the function only gets a process or a thread going. */
bool is_startup_function(const char *name);
/* Our archives call a function without a symbol by its address. */
bool is_named(const char *function, const char *address);

static inline unsigned size_class_of(uint64_t bytes)
{
    return bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
}

static inline uint64_t size_class_min_bytes(unsigned size_class)
{
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}

#endif
