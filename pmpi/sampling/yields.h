/* Times sched_yield. An MPI with more ranks than CPUs gives its CPU away while it waits, and hardly
 * runs there, so the sample that follows would put that time in the application's code.
 * Only a thread that has been seen to be preempted pays for that. */
#ifndef MPITRACE_SAMPLING_YIELDS_H
#define MPITRACE_SAMPLING_YIELDS_H

#include <stdbool.h>
#include <stdint.h>

enum { KEPT_YIELDS = 64 };

/* `ns` without a CPU, in one or more calls between the two times. */
struct yield {
    uint64_t start_ns, end_ns, ns;
    uintptr_t caller;
    bool in_mpi;
};

/* A ring from a thread to the collector. */
struct yields {
    bool wanted;
    uint32_t written, read;
    struct yield growing, ring[KEPT_YIELDS];
};

/* For the collector. False if there is none yet. */
bool yields_next(struct yields *yields, struct yield *yield);

#endif
