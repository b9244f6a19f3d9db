/* What the rules share. A rule looks for one kind of finding; a new one is a function, and an entry
 * in the list below. */
#ifndef MPITRACE_FINDINGS_RULES_H
#define MPITRACE_FINDINGS_RULES_H

#include "analyzer/base/order.h"
#include "analyzer/findings/budget.h"
#include "analyzer/findings/culprit.h"
#include "analyzer/findings/findings.h"
#include "analyzer/words/names.h"

/* The waiting at one site, in collectives and otherwise, and the pair of sites with most of each.
 */
struct waits_at_site {
    double collective_s, message_s;
    const struct site_wait *longest_collective, *longest_message;
};

struct search {
    const struct result *result;
    const struct figures *figures;
    struct budget budget;
    struct findings found;
    struct waits_at_site *waits; /* by site */
    bool *explained;             /* by site: an earlier rule has accounted for the waits there */
    /* Waiting that an earlier rule expects to follow from what it found. */
    double knock_on_s;
    double lost_s;           /* the cost of the finding on CPUs or on interruptions, or 0 */
    double *queued;          /* by rank: the share of its time that it waited for a CPU */
    uint32_t late_rank;      /* found to be persistently late, or NONE, */
    uint32_t late_rank_site; /* and the call that ends the code which holds it up, or NONE */
    bool balanced_in_vain;   /* a finding was left out, since balancing its code gains nothing */
};

/* Whether a cost is at least this share of the run, and not lost beside start-up and shutdown. */
bool matters(const struct search *search, double cost_s, double share);
/* The same for time in MPI, or waiting, less its part of what waiting for CPUs may explain. */
bool mpi_time_matters(const struct search *search, double cost_s, double share);
bool waiting_matters(const struct search *search, double cost_s, double share);
/* For CPU time, which does not grow with the run when ranks lose their CPUs. */
bool cpu_time_matters(const struct search *search, double cost_s, double share);
/* For waiting that goes back to one rank's code. That also matters if the rank has more work than
 * the others however their waits for a CPU fell. */
bool lateness_matters(const struct search *search, uint32_t rank, double cost_s, double share);
/* "1.20 s summed over ranks, 34% of their time": it can be longer than the run. */
struct words cost_text(const struct search *search, double cost_s);
/* The waiting that goes back to a rank while it was not preempted. For a profile, how much longer
 * the others were in MPI. */
double waiting_for_rank(const struct search *search, uint32_t rank);
/* Keeps later rules from reporting this waiting again. The rank that it is for may be NONE. */
void explain_waiting(struct search *search, uint32_t rank, double wait_s);
/* The finding with the culprit's function and line, if there is one. */
struct finding blaming(struct culprit culprit, struct finding finding);
/* Fills in the text and the worst instance. */
void add_finding(struct search *search, struct finding finding, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline enum routine_class class_at(const struct result *result, size_t site)
{
    return result->routines[result->sites[site].routine].class;
}

static inline bool is_collective_wait(const struct result *result, const struct site_wait *wait)
{
    return wait_kinds[wait->kind].collective ||
           (wait->site != NONE && class_at(result, wait->site) == ROUTINE_COLLECTIVE);
}

/* All zero unless each of a rank's main functions takes about as much longer than on the others. */
struct slowdown {
    double factor;
    unsigned functions;
};
struct slowdown even_slowdown(const struct search *search, uint32_t rank);

/* The more specific rules come first, so that the general ones can pass over what those explain. */
#define RULES(X)                                                                                   \
    X(find_deadlock)                                                                               \
    X(find_crowded_cpus)                                                                           \
    X(find_short_regions)                                                                          \
    X(find_thread_imbalance)                                                                       \
    X(find_lock_contention)                                                                        \
    X(find_idle_threads)                                                                           \
    X(find_crash)                                                                                  \
    X(find_interruptions)                                                                          \
    X(find_serial_chains)                                                                          \
    X(find_hubs)                                                                                   \
    X(find_busy_polling)                                                                           \
    X(find_tiny_messages)                                                                          \
    X(find_repeated_barriers)                                                                      \
    X(find_needless_barriers)                                                                      \
    X(find_file_access)                                                                            \
    X(find_slow_rank)                                                                              \
    X(find_page_faults)                                                                            \
    X(find_late_rank)                                                                              \
    X(find_slow_files)                                                                             \
    X(find_slow_calls)                                                                             \
    X(find_load_imbalance)                                                                         \
    X(find_imbalance_in_messages)                                                                  \
    X(find_long_waits)                                                                             \
    X(find_degradation)                                                                            \
    X(find_uneven_function)                                                                        \
    X(find_uneven_ranks)                                                                           \
    X(find_dominant_function)

#define X(rule) void rule(struct search *search);
RULES(X)
#undef X

/* one_off.c. Marks the findings that do not recur, and adds those that only the loop alone has. */
void set_one_offs_apart(struct search *search);

/* spread.c. A cost summed over the sites of one routine. A wrapper that is inlined, or reached by
 * many call paths, spreads one problem over sites of which none would be worth a finding. */

/* 0 for a site that does not belong. */
typedef double site_cost(const struct search *search, uint32_t site);

struct spread {
    site_cost *cost_at;
    uint32_t site; /* the costliest */
    uint32_t site_count;
    bool one_line; /* the sites differ only in their callers */
    double cost_s, time_s, wait_s;
    double calls, empty_polls, bytes;
};

/* Calls `weigh` for each routine that has a cost. */
void weigh_routines(struct search *search, site_cost *cost_at,
                    void (*weigh)(struct search *, const struct spread *));
/* Marks its sites as explained. */
void explain_spread(struct search *search, const struct spread *spread);
/* A finding with its cost and its costliest site, and no rank at fault. */
#define FINDING_OF(kind, spread)                                                                   \
    ((struct finding){kind, .cost_s = (spread)->cost_s, .site = (spread)->site, .rank = NONE})
/* "MPI_Alltoall at fft.c:12 and 3 other sites" */
struct words spread_text(const struct result *result, const struct spread *spread);

/* advice.c. After add_finding, a rule offers the CHANGE that its advice comes to. A later offer is
 * tried only if the earlier ones gain much less than the finding costs. */

/* These take the target over, and pass over one that is NULL. */
void offer_change(struct search *search, const char *prefix, char *target);
void offer_speed_up(struct search *search, const char *prefix, char *target, double factor);
/* For uneven work in the code of a cause, which may be NULL, and in the code that the others run
 * before they wait. */
void offer_balance(struct search *search, const struct cause *cause, uint32_t waiting_site,
                   struct culprit culprit);
/* For an earlier finding that has turned out to cost more. */
void offer_wider_balance(const struct search *search, struct finding *finding);

/* Targets; NULL if there is none. */
char *places_of(const struct result *result, const bool *sites);
char *places_of_spread(const struct search *search, const struct spread *spread);
char *places_of_pair(const struct result *result, uint32_t site, uint32_t other);
char *construct_place(const struct site *place);
char *target_of_function(const struct result *result, const struct function_time *function);

/* Of the run time; NAN until that offer has been replayed. */
double share_gained_by_speed_up(const struct result *result, const char *target, double factor);
bool balances_ranks(const char *change); /* which may be NULL */
double least_gain_s(const struct result *result);
/* Settles the offers: fills in the gain, or notes a change as untried. */
bool is_worth_advising(struct search *search, struct finding *finding);

#endif
