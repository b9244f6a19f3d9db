/* What the engine is asked to analyze. The command line fills it in, and every stage may read it.
 */
#ifndef MPITRACE_MODEL_OPTIONS_H
#define MPITRACE_MODEL_OPTIONS_H

#include "analyzer/model/sink.h"

struct rank_range {
    uint32_t first;
    uint32_t last; /* inclusive */
};

/* Says which changes are worth a replay. It is called on the leader once the result is whole, and
 * again with their gains in it, until it has no more. */
struct advisor {
    void *context;
    /* CHANGEs that the result has no gain for, up to a NULL; or NULL. The caller frees them all. */
    char **(*propose)(void *context, const struct result *result);
    bool counts_beyond_loop; /* the gains are those without `loop_only` */
};

/* A selection narrows what is counted. The whole trace is still matched and replayed, so a selected
 * rank's wait may name a late rank that is not selected. */
struct analysis_options {
    const char *path;               /* an anchor file of any name, or a directory that holds one */
    const struct rank_range *ranks; /* none: all ranks */
    size_t rank_range_count;
    double from_s;    /* measured seconds after the first event */
    double to_s;      /* 0: the end */
    bool loop_only;   /* narrows that window to the time loop in it */
    unsigned threads; /* 0: one per CPU that the process may use */
    /* Leaves out what a report that leads with the corrected figures does not show: has_causes
     * may then be false in the measured ones, whose waits then say who was late only in
     * caused_by_rank. */
    bool corrected_detail_only;
    /* Called on the leader, by one thread at a time, with done rising from 0 to 1; or NULL. */
    void (*progress)(const char *stage, double done);
    const struct sink *sink; /* or NULL, alike in every process */
    /* The CHANGEs of --what-if, as typed. With any, the result is of the predicted run. */
    const char *const *changes;
    size_t change_count;
    const struct advisor *advisor; /* or NULL, alike in every process */
};

#endif
