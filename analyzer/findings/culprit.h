/* What the samples allow a finding or a summary to say: which function to blame, and where its
 * time lies. */
#ifndef MPITRACE_FINDINGS_CULPRIT_H
#define MPITRACE_FINDINGS_CULPRIT_H

#include "analyzer/base/units.h"
#include "analyzer/model/result.h"

struct culprit {
    const struct function_time *function; /* NULL if the samples single none out */
    const char *file;                     /* or NULL */
    uint32_t line;
    double share; /* of the waiting that it was picked for, apart from that for preempted ranks */
};

/* For the waiting that goes back to a rank. */
struct culprit culprit_on_rank(const struct figures *figures, uint32_t rank);
/* The same for a cause's rank, unless that function has no part in this cause. */
struct culprit culprit_of_cause(const struct figures *figures, const struct cause *cause);
/* For the waiting that goes back to the same code as this cause, on any rank. It may be NULL. */
struct culprit culprit_in_code(const struct figures *figures, const struct cause *cause);
/* With its hottest line. */
struct culprit culprit_of(const struct function_time *function);
/* The function that takes most of a run by itself, or NULL. */
const struct function_time *dominant_function(const struct result *result,
                                              const struct figures *figures, double total_s);

/* "smooth (grid.c:12)" */
struct words culprit_text(struct culprit culprit);
/* "in smooth (grid.c:12), ", to go before a cause_text; empty without a function. */
struct words culprit_prefix(struct culprit culprit, const char *preposition);

/* The part of the waiting for a rank that goes back to its preemption. */
double waiting_for_preempted(const struct figures *figures, uint32_t rank);

/* The samples behind all functions' own time, which leaves out those in MPI. */
double samples_in_functions(const struct sampled *sampled);
/* The CPU time that one sample stands for. */
double sample_interval_s(const struct result *result, const struct sampled *sampled);
/* Whether a sampled time has enough samples behind it to speak of. */
bool is_well_sampled(const struct result *result, const struct sampled *sampled, double time_s);

/* The function that has a stack's time as its own, as an index into result->functions; or NONE. */
uint32_t function_charged(const struct result *result, const struct stack_time *time);
/* Whether it is a main thread's time in the application's code, running or blocked. */
bool is_own_work(const struct stack_time *time);

/* A function's time on the main threads, running or blocked. */
struct function_load {
    uint32_t rank;
    double rank_s, blocked_s; /* of that rank */
    double others_s;          /* the mean of the other counted ranks */
    double unplaced_s;        /* whose rank a large job's profile does not give */
};
/* With NONE for the rank, of the one that has most. */
struct function_load load_in(const struct result *result, const struct sampled *sampled,
                             const struct function_time *function, uint32_t rank);
struct words others_load_text(struct function_load load);

#endif
