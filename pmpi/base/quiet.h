/* Keeps signals away while an application's thread writes our files. A handler must not find our
 * locks held by the code that it interrupts, and a write past `ulimit -f` must fail, not kill. */
#ifndef MPITRACE_BASE_QUIET_H
#define MPITRACE_BASE_QUIET_H

#include <signal.h>
#include <stdbool.h>

struct quiet {
    sigset_t previous;
    bool file_size_signal_pending;
};

/* Blocks all signals, or only SIGXFSZ for work so long that the user may want to interrupt it. */
struct quiet quiet_begin(bool all);
void quiet_end(const struct quiet *quiet);

#endif
