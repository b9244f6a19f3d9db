/* Pairs the operations, and leaves in their stead the dependencies between calls. What finds no
 * partner is counted, never waited for. All processes must call it, from the main thread. */
#ifndef MPITRACE_MATCH_MATCH_H
#define MPITRACE_MATCH_MATCH_H

#include "analyzer/trace/trace.h"

/* Returns the number of clock violations in the whole trace. */
uint64_t match_operations(struct trace *trace);

#endif
