/* Derives one timeline from another, by going through the calls in causal order. All processes must
 * call these, from the main thread. */
#ifndef MPITRACE_REPLAY_REPLAY_H
#define MPITRACE_REPLAY_REPLAY_H

#include "analyzer/trace/trace.h"

/* The measured timeline with clocks put forward until nothing ends before what it needs has begun.
 * The trace's own pauses move along. */
struct timeline replay_mended(struct trace *trace);

/* The tracer's pauses and cost taken out of a timeline that has no clock violations. Wherever the
 * trace leaves room for doubt, `cautious` takes out less; the difference is the uncertainty. */
void replay_corrected(struct trace *trace, const struct timeline *base, struct timeline *corrected,
                      struct timeline *cautious);

/* The same run on a network, and an MPI, that take no time. */
struct timeline replay_ideal(struct trace *trace, const struct timeline *base);

#endif
