/* A CHANGE of --what-if, as far as it can be understood without a trace. Any thread may parse one.
 * doc/what-if.md has the forms. */
#ifndef MPITRACE_PREDICT_CHANGE_H
#define MPITRACE_PREDICT_CHANGE_H

#include <stdbool.h>

enum change_kind {
    CHANGE_FASTER,
    CHANGE_BALANCE,
    CHANGE_WITHOUT,
    CHANGE_OVERLAP,
    CHANGE_LATENCY,
    CHANGE_BANDWIDTH,
    CHANGE_KINDS
};

enum target_kind {
    TARGET_NAME, /* of a function, a phase or an MPI routine */
    TARGET_FUNCTION,
    TARGET_OWN,
    TARGET_PHASE,
    TARGET_RANK,
    TARGET_BEFORE,
    TARGET_CALL,
    TARGET_REGION,
    TARGET_RUNTIME,
    /* These have no name. */
    TARGET_ALL,
    TARGET_OUTSIDE_REGIONS,
    TARGET_PREEMPTED,
    TARGET_WHOLE_RUN,
    TARGET_ALL_CPUS,
    TARGET_KINDS
};

static inline bool is_all_code_and_calls(enum target_kind kind)
{
    return kind == TARGET_WHOLE_RUN || kind == TARGET_ALL_CPUS;
}

struct change {
    enum change_kind kind;
    enum target_kind target_kind;
    char *name;    /* of the target, or its places; NULL for a change of the network */
    double amount; /* a factor, seconds, or bytes per second */
};

/* Returns NULL, or a line that says what is wrong. Free that, and in either case the name. */
char *change_parse(const char *typed, struct change *change);

/* A copy without the spaces around it. Free it. */
char *trimmed_copy(const char *start, const char *end);

#endif
