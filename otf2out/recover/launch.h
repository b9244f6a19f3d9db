/* Whether a tool works alone or with the processes launched beside it. Starting MPI takes long,
 * fails on many a login node, and hangs if the others never come, so both tools start it only on
 * the word of launch_is_shared. */
#ifndef MPITRACE_RECOVER_LAUNCH_H
#define MPITRACE_RECOVER_LAUNCH_H

#include <stdbool.h>

/* Before MPI is started: whether a launcher has made this process one of several. */
bool launch_is_shared(void);

/* Once MPI is started, collective: whether all have the same arguments and working directory. If
 * not, they are a farm of separate tasks, and each must work alone. */
bool launch_has_one_command(int argc, char **argv);

/* For a process that MPI has joined to no other: one line, if srun was asked for several. */
void launch_warn_if_unconnected(void);

#endif
