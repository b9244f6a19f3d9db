/* How a program's run time changes with the size of the job, from the results of several runs.
 * doc/scaling.md has the definitions. For the command line and the reports. */
#ifndef MPITRACE_COMPARE_SCALING_H
#define MPITRACE_COMPARE_SCALING_H

#include "analyzer/base/units.h"
#include "analyzer/model/result.h"

struct scaling_request {
    struct result *const *results; /* in any order; they must outlive the scaling */
    const char *const *paths;
    size_t count;
    bool is_weak; /* the problem grows with the threads */
};

struct scaling {
    bool is_weak;
    bool has_threads; /* some run has more threads than ranks */
    struct scaled_run *runs;
    size_t run_count;
    /* Of the complete runs. They are the same if there are no two sizes to compare. */
    const struct scaled_run *smallest, *largest;
    struct scaled_code *functions, *sites;
    size_t function_count, site_count;
    struct finding *findings; /* their sites are the largest run's */
    size_t finding_count;
    struct result *memory; /* owns all of this, and has the warnings */
};

struct scaling scaling_of_runs(struct scaling_request request, bool measured);
void scaling_free(struct scaling *scaling);

/* "4 ranks", or "4 ranks x 2 threads". */
struct words size_text(const struct scaling *scaling, const struct scaled_run *run);
/* The largest run's time if it scaled perfectly, as a share of the smallest's. */
double ideal_share(const struct scaling *scaling);

/* The parts of scaling_of_runs: scaled_code.c, scaling_findings.c */
void compare_code(struct scaling *scaling);
void find_scaling_problems(struct scaling *scaling);

#endif
