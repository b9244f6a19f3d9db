/* The analysis of threads. It reads the locations a second time, and only if the trace has OpenMP:
 * a region's waits need no other rank, and so no place in the tables of calls. */
#ifndef MPITRACE_OPENMP_OPENMP_H
#define MPITRACE_OPENMP_OPENMP_H

#include "analyzer/trace/trace.h"

/* All processes must call it, from the main thread. `result` is NULL except on the leader. */
void analyze_threads(const struct trace *trace, struct result *result);

#endif
