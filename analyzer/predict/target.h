/* What a change's target is in one trace, and how much of each call's code belongs to it. Private
 * to predict/. Every process resolves a target alike. */
#ifndef MPITRACE_PREDICT_TARGET_H
#define MPITRACE_PREDICT_TARGET_H

#include <string.h>

#include "analyzer/predict/change.h"
#include "analyzer/replay/altered.h"
#include "analyzer/trace/samples.h"
#include "analyzer/trace/timeline.h"

struct target {
    enum target_kind kind; /* never TARGET_NAME */
    uint32_t index;        /* of a rank or a phase */
    /* Each is NULL or says which belong to it. A function has either of the first two. */
    bool *functions; /* sampled */
    bool *regions;   /* instrumented */
    bool *sites;
    bool *contexts; /* of OpenMP's constructs */
};

/* target.c. Collective. Returns NULL, or a line that says what is wrong; free it. */
char *target_resolve(const struct trace *trace, const struct change *change, struct target *target);
void target_free(struct target *target);

/* places.c. Fills in the sites and the contexts. */
char *resolve_places(const struct trace *trace, const struct change *change, struct target *target);

/* nearest.c. Names to offer in place of one that is unknown or ambiguous. */
struct suggestions {
    const char *typed;
    VECTOR(struct suggestion) all;
};
/* Takes the text over. Among equally near ones, those with a lower `tie` come first. */
void suggest(struct suggestions *suggestions, char *text, uint32_t tie);
/* "; the nearest are a, b and c" with that lead-in, or nothing. Frees the suggestions. */
void append_nearest(char **message, const char *lead_in, struct suggestions *suggestions);

/* The copy takes the place of a vector that belongs to another struct. */
#define VECTOR_UNSHARE(vector) unshare_vector(&(vector)->raw, ITEM_BYTES(vector))

static inline void unshare_vector(struct vector *vector, size_t item_bytes)
{
    struct vector shared = *vector;
    *vector = (struct vector){0};
    if (shared.count)
        memcpy(vector_extend(vector, shared.count, item_bytes), shared.data,
               shared.count * item_bytes);
}

/* A run as the changes so far have left it. */
struct draft {
    const struct trace *trace;
    const struct timeline *base;
    const bool *communicates; /* by series */
    struct alterations alterations;
    VECTOR(ticks) touched; /* by call: the code before it that the current change concerns */
    /* By location, once a change has concerned some of its samples: how each one's time changed. */
    float **sample_scales;
    ticks deviation; /* of the new times of the rank that is least sure, for lack of samples */
    bool changes_code, is_balanced, unties_calls;
};

/* The length of the code before a call. */
static inline ticks drafted_code(const struct draft *draft, uint32_t call)
{
    const struct span *span = &draft->base->spans.at[call];
    ticks code = span->enter - span[-1].leave;
    if (RARELY(draft->trace->calls.at[call].flags & CALL_MERGED))
        code += span->leave - span->enter - time_in(draft->trace, draft->base, call);
    return later_of(0, code + draft->alterations.longer.at[call]);
}

static inline ticks part_of(ticks whole, double share)
{
    return share >= 1 ? whole : ticks_within_range((double)whole * share);
}

/* touched.c */
/* The calls whose code lies between the rank's MPI_Init and MPI_Finalize. */
struct slice calls_in_run(const struct draft *draft, uint32_t location);
/* Fills in `touched` for all of the location, unless the target is found by samples. */
void touch_code(struct draft *draft, const struct target *target, uint32_t location);
/* Multiplies the speed-ups of the target's calls, or sets them to one of the negative values.
 * Returns whether there are any. */
bool touch_calls(struct draft *draft, const struct target *target, uint32_t location,
                 float speed_up);

/* sampled_share.c */
static inline bool is_found_by_samples(const struct target *target)
{
    return target->functions || target->kind == TARGET_PREEMPTED;
}
/* How far each sample belongs to the target: by location, and NULL for other processes'. */
float **sort_samples(const struct trace *trace, const struct target *target);
void free_by_location(const struct trace *trace, float **arrays);
/* Fills in `touched` for all of the location, and returns the variance of its sum. */
double touch_sampled(struct draft *draft, const struct target *target, uint32_t location,
                     const float *belongs);

/* Takes the time without a CPU out of `touched`. */
void leave_out_preemption(struct draft *draft, uint32_t location);

/* balance.c, balance_threads.c. They replace each `touched` by its new length. */
void balance_ranks(struct draft *draft, uint32_t only_rank); /* collective; the rank may be NONE */
void balance_threads(struct draft *draft, uint32_t rank);
/* Makes the `touched` of these calls stand for `wanted` in place of `work`. */
void even_out(struct draft *draft, struct slice calls, ticks work, ticks wanted);

/* handout.c. Work that one rank hands out to whichever other asks first. */
struct handout {
    uint32_t *master_of; /* by rank, or NONE; NULL if no rank hands out work */
    uint64_t *tasks;     /* by rank, or NULL */
    bool is_certain;     /* the workers got different numbers of tasks */
    bool has_wildcards;
};
struct handout handout_find(const struct trace *trace); /* collective, as are the next two */
/* Shares what the changes gain or lose among each master's workers. */
void handout_share(const struct handout *handout, struct draft *draft);
/* The longest that a rank waited in wildcards while another message was already on its way. */
ticks time_passed_over(const struct trace *trace, const struct timeline *timeline);

/* draft.c. Collective. */
struct draft draft_open(const struct trace *trace, const struct timeline *base,
                        const bool *communicates);
/* Returns whether the change concerns any time at all. `keeps_samples` follows it in the samples,
 * which a later change or a report needs. */
bool draft_apply(struct draft *draft, const struct change *change, const struct target *target,
                 bool keeps_samples);
struct draft draft_copy(const struct draft *draft);
void draft_close(struct draft *draft);

/* changed_trace.c. The trace as the changed program would have left it, with other samples and
 * without some calls. It shares the rest with the real one. */
struct trace *changed_trace_new(const struct draft *draft);
void changed_trace_free(struct trace *changed, const struct trace *real);

#endif
