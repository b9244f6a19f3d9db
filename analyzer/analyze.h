/* The engine's entry point: an OTF2 archive in, a result out. Call it from the main thread.
 *
 * Under mpirun every process calls it alike, after team_join; only the leader gets the result.
 */
#ifndef MPITRACE_ANALYZE_H
#define MPITRACE_ANALYZE_H

#include "analyzer/model/options.h"

/* The values are mpitrace-stats' exit statuses. */
enum analysis_status {
    ANALYSIS_DONE = 0,
    ANALYSIS_UNREADABLE = 1,
    ANALYSIS_BAD_SELECTION = 2 /* the ranks, the window or a target lie outside the trace */
};

struct analysis_outcome {
    enum analysis_status status; /* the same in every process */
    struct result *result;       /* on the leader, when done; free it with result_free */
    char error[4096];            /* on the leader: one line, which names the path */
};

/* Running out of memory or temporary space ends the program, with one line and status 1. */
struct analysis_outcome analyze(const struct analysis_options *options);

#endif
