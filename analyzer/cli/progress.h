/* A progress bar on standard error, for a terminal. A quick analysis shows none. */
#ifndef MPITRACE_CLI_PROGRESS_H
#define MPITRACE_CLI_PROGRESS_H

#include <stdbool.h>

bool progress_is_wanted(void);
void progress_show(const char *stage, double done);
void progress_clear(void);

#endif
