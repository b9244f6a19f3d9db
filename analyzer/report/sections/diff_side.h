/* One of two runs that are compared: its figures, and how far each may be from what the program
 * does untraced on CPUs of its own. Private to diff*.c. */
#ifndef MPITRACE_REPORT_DIFF_SIDE_H
#define MPITRACE_REPORT_DIFF_SIDE_H

#include "analyzer/findings/budget.h"
#include "analyzer/model/figure_set.h"

struct side {
    const struct result *result;
    bool measured;
    double cpu_loss;    /* a share of the run, */
    double cpu_loss_s;  /* and that summed over ranks */
    double call_cost_s; /* that a profile may still hold, for each call */
};

struct amount {
    double time_s;
    double corrected_s;
    double uncertainty_s; /* of time_s */
    double calls;
};

enum total {
    TOTAL_WALL,
    TOTAL_USEFUL,
    TOTAL_MPI,
    TOTAL_WAIT,
    TOTAL_STARTUP,
    TOTAL_SHUTDOWN,
    TOTALS
};

struct side side_of(const struct result *result, const struct result *other, bool measured);

void amounts_of_totals(const struct side *side, struct amount totals[TOTALS]);
struct amount amount_of_routine(const struct side *side, size_t routine);
struct amount amount_of_site(const struct side *side, size_t site);
struct amount amount_of_wait(const struct side *side, enum wait_kind kind);
struct amount amount_of_function(const struct function_time *function, double corrected_s);
struct amount amount_off_cpu(const struct side *side, bool blocked);
struct amount amount_of_subject(const struct side *side, const struct figure_set *set,
                                size_t subject);

/* diff_lead.c. Of the changes that are beyond their uncertainty. */
struct largest_changes {
    struct named_change {
        const char *name; /* or NULL */
        double change_s;
    } rise, fall;
};
void note_change(struct largest_changes *largest, const char *name, struct amount before,
                 struct amount after);
/* Free it. */
char *what_changed(const struct side sides[2], const struct largest_changes *functions,
                   const struct largest_changes *routines);

#endif
