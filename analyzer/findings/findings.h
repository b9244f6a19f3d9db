/* The few things in a run that are worth fixing. doc/reports.md gives the rule for each kind. */
#ifndef MPITRACE_FINDINGS_H
#define MPITRACE_FINDINGS_H

#include "analyzer/model/result.h"

/* Sorted by gain, highest first, after a deadlock, a crash, and waiting for CPUs. Those without a
 * gain follow, by cost. */
struct findings {
    struct finding *items;
    size_t count;
    double crowded_s;        /* the cost of the finding on waiting for CPUs, or 0 */
    bool waits_are_for_cpus; /* that is half of all waiting or more, and no rank is at fault */
    char **untried;          /* the changes whose gains the result lacks, up to a NULL; or NULL */
    size_t untried_count;
};

struct findings find_problems(const struct result *result, const struct figures *figures);
void findings_free(struct findings *findings);

/* A finding, a function or a call site with this share outside the time loop is a one-off. */
#define MOSTLY_ONE_OFF 0.7
/* one_off.c. Whether set-up and wind-down are so long that the result needs its `loop_alone`. */
bool hides_its_loop(const struct result *result);

/* For an advisor: the changes that the findings need a gain for. */
char **untried_changes(const struct result *result, const struct figures *figures);

/* range.c. Gives a result's what_if its range and the reasons. */
void complete_range(struct result *result);

/* From a profile: how large a trace of the same run would be, and a filter that shrinks it. Free
 * its `exclude`. */
struct trace_size estimate_trace_size(const struct result *result);

/* Whether some call's partner is hidden or lost, so that its time may be waiting unseen. */
static inline bool has_unseen_partners(const struct result *result)
{
    const struct messages *messages = &result->messages;
    return messages->hidden || messages->unmatched_receives || messages->incomplete_collectives;
}

static inline bool may_be_hidden_wait(const struct result *result, const struct cause *cause)
{
    return cause->in_call && has_unseen_partners(result);
}

#endif
