/* Mends a command line whose own options would keep the preload or the settings from the ranks. */
#ifndef MPITRACE_COMMAND_LAUNCH_LINE_H
#define MPITRACE_COMMAND_LAUNCH_LINE_H

#include "pmpi/command/lookout.h"

#include "pmpi/command/base.h"

/* It may change the environment too, which must have the library by then. */
void launch_line_prepare(struct words *line, enum launcher_family family);

/* The real paths of the programs that the line names, without launchers and ourselves. */
struct words launch_line_programs(const struct words *line);

#endif
