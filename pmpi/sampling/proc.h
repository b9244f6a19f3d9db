/* What /proc says of this process's threads. For the collector, whose descriptors are its own. */
#ifndef MPITRACE_SAMPLING_PROC_H
#define MPITRACE_SAMPLING_PROC_H

#include "pmpi/sampling/unwind.h"

#include <sys/types.h>

struct scheduling {
    bool runnable;
    uint64_t times_blocked, run_delay_ns;
};

/* Gives the calling thread an empty set of descriptors that no other thread shares. */
bool proc_take_own_descriptors(void);

/* Both are false if the thread has gone, and the second also if it is not blocked. */
bool proc_scheduling(pid_t thread, struct scheduling *scheduling);
bool proc_blocked_at(pid_t thread, struct registers *registers);

/* What counts against RLIMIT_MEMLOCK when a network card's driver is asked for more. */
uint64_t proc_pinned_bytes(void);

bool proc_is_our_thread(pid_t thread);

/* How far the process's time namespace puts its monotonic clocks ahead of the kernel's. */
int64_t proc_clock_offset_ns(void);

#endif
