/* Turns the collected tallies into the result model. Only the leader calls these. Their entries are
 * sorted and kept apart by rank, so even sums in floating point do not depend on who measured what.
 */
#ifndef MPITRACE_SUMMARIZE_SUMMARIZE_H
#define MPITRACE_SUMMARIZE_SUMMARIZE_H

#include "analyzer/measure/measure.h"

/* An array that lives as long as the result. */
#define RESULT_ARRAY(result, pointer, count)                                                       \
    ((pointer) = result_alloc(result, count, sizeof(__typeof__(*(pointer)))))

/* Orders the longer time first, and equal ones by a tie-breaker. */
static inline int longer_first(double a, double b, uint64_t a_tie, uint64_t b_tie)
{
    return COMPARE(b, a) ?: COMPARE(a_tie, b_tie);
}

/* merge.c */
struct merging {
    const struct trace *trace;
    const struct tally *tally;
    struct result *result;
};
/* Turns an entry's key into the index of the struct that the entry counts for, or NONE. */
typedef uint32_t owner_map(const struct result *result, uint32_t key);
owner_map routine_of_site;
void merge_fields(const struct merging *merging, const struct field *fields, void *owners,
                  size_t owner_bytes, owner_map *owner_of);
void merge_sets(const struct merging *merging, struct figures *figures);
/* Into an array of `struct type`, or into the member `type` of each item of an array. */
#define MERGE(merging, type, owners, owner_of)                                                     \
    merge_fields(merging, FIELDS_OF(type), (struct type *){owners}, sizeof *(owners), owner_of)
#define MERGE_MEMBER(merging, type, owners, owner_of)                                              \
    merge_fields(merging, FIELDS_OF(type), &(owners)->type, sizeof *(owners), owner_of)

/* lists.c: the run, and the lists that the figures refer to. Comes first. */
void summarize_lists(const struct trace *trace, struct result *result);
/* The function that a context lies in, as the program has it; NULL if that is not known. */
const char *summarize_function(struct result *result, const struct context_def *context);
/* A part of it: usage.c */
void summarize_usage(const struct trace *trace, struct result *result);
/* The counts that go with them, from the facts and from any one timeline. */
void summarize_counts(const struct trace *trace, const struct tally *tally, struct result *result);

/* figures.c */
void summarize_figures(const struct trace *trace, const struct measurement *measurement,
                       struct result *result, struct figures *figures);
/* The run time on an ideal network, with file access as it was and with none. */
struct ideal_walls {
    ticks with_files, without_files;
};
void summarize_efficiency(const struct trace *trace, struct ideal_walls ideal,
                          const struct result *result, struct figures *figures);
/* Its parts: waits.c, causes.c, openmp.c */
struct openmp *summarize_openmp(const struct trace *trace, const struct tally *tally,
                                struct result *result);
void summarize_waits(const struct trace *trace, const struct measurement *measurement,
                     struct result *result, struct figures *figures);
void summarize_causes(const struct trace *trace, const struct tally *tally, struct result *result,
                      struct figures *figures);

/* intervals.c; after the samples. */
void summarize_intervals(const struct trace *trace, const struct tally *tally,
                         struct result *result, struct figures *figures);

/* samples.c. The first comes before the figures, the second is a part of them, and the others
 * follow them and the hang. */
void summarize_sampling(const struct trace *trace, const struct tally *facts,
                        struct result *result);
void summarize_sampled(const struct trace *trace, const struct tally *tally, struct result *result,
                       struct figures *figures);
void summarize_sample_facts(const struct trace *trace, const struct tally *facts,
                            struct result *result);
void summarize_last_stacks(const struct trace *trace, const struct tally *facts,
                           struct result *result);
/* excess.c: the functions behind the causes. */
void summarize_excess(const struct tally *tally, struct result *result, struct figures *figures);
void summarize_counters(const struct trace *trace, const struct tally *facts,
                        struct result *result);

/* From the facts, after the figures: comms.c, traffic.c, flush.c, hang.c, warnings.c */
void summarize_comms(const struct trace *trace, const struct tally *facts, struct result *result);
/* Takes the links over. */
void summarize_traffic(const struct trace *trace, const struct tally *facts, link_vector *links,
                       struct result *result);
void summarize_flush(const struct trace *trace, const struct tally *facts, struct result *result);
void summarize_uncertainty(const struct trace *trace, ticks clock_doubt, struct result *result);
void summarize_hang(const struct trace *trace, const struct tally *facts, struct result *result);
void summarize_run(const struct trace *trace, const struct tally *facts, struct result *result);

#endif
