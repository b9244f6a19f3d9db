/* The last calls of a run that did not end well. For any stage that has the result. */
#ifndef MPITRACE_MODEL_ENDINGS_H
#define MPITRACE_MODEL_ENDINGS_H

#include "analyzer/model/result.h"

/* A healthy run that is killed also has ranks that are waiting for each other just then. */
#define LEAST_STUCK_S 0.1

static inline bool is_stuck(const struct last_call *call)
{
    return call->unfinished && call->last_seen_at_s - call->entered_at_s >= LEAST_STUCK_S;
}

static inline bool is_any_stuck(const struct result *result)
{
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (is_stuck(call))
            return true;
    return false;
}

/* NULL for a thread that finished. */
static inline const struct last_call *last_call_of(const struct result *result, uint32_t rank,
                                                   uint32_t thread)
{
    const struct last_call *calls = result->last_calls;
    size_t at =
        FIRST_WHERE(i, 0, result->last_call_count,
                    calls[i].rank != rank ? calls[i].rank > rank : calls[i].thread >= thread);
    return at < result->last_call_count && calls[at].rank == rank && calls[at].thread == thread
               ? &calls[at]
               : NULL;
}

#endif
