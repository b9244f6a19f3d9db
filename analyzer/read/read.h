/* Reads the events of this process's block of ranks into the trace's tables, one location at a time
 * on each worker. All processes must call it, from the main thread. */
#ifndef MPITRACE_READ_READ_H
#define MPITRACE_READ_READ_H

#include "analyzer/trace/trace.h"

enum { MAX_NESTING = 100000 };

/* Returns NULL, or in every process the reason to refuse the trace, for the caller to free. */
char *read_events(struct trace *trace);

#endif
