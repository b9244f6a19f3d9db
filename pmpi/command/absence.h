/* Says why a job that has ended left no trace. */
#ifndef MPITRACE_COMMAND_ABSENCE_H
#define MPITRACE_COMMAND_ABSENCE_H

#include "pmpi/command/inbox.h"

/* `line` is the user's command, and `failed` says that its status was not zero. */
void explain_absence(const struct notes *notes, const struct words *line, bool failed);

#endif
