/* From a profile: how large a trace of the same run would be, and a filter that shrinks it. */
#ifndef MPITRACE_FINDINGS_TRACE_SIZE_H
#define MPITRACE_FINDINGS_TRACE_SIZE_H

#include "analyzer/model/result.h"

struct trace_size {
    double bytes;
    char *exclude;         /* a value for MPITRACE_EXCLUDE, or NULL if none is worth it; free it */
    double filtered_bytes; /* what is left with it */
    double hidden_s;       /* the time in the routines that it names */
};

struct trace_size estimate_trace_size(const struct result *result);

#endif
