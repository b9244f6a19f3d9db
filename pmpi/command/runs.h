/* What the command does with the runs of a job that has ended: it recovers those that were cut
 * short, and prints their reports. */
#ifndef MPITRACE_COMMAND_RUNS_H
#define MPITRACE_COMMAND_RUNS_H

#include "pmpi/command/inbox.h"

bool runs_exist(const struct notes *notes);

/* The tools get `environment`, which has no preload of ours. */
void runs_report(const struct notes *notes, char **environment);

/* Only says how to, for the runs that were cut short. */
void runs_advise(const struct notes *notes);

#endif
