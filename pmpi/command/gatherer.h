/* The launcher's line that fetches a crashed job's journals from its nodes. It is made of those
 * options of the job's own line that choose hosts or reach them. All else is left out, so the line
 * can neither start the program again nor touch its output. */
#ifndef MPITRACE_COMMAND_GATHERER_H
#define MPITRACE_COMMAND_GATHERER_H

#include "pmpi/command/inbox.h"
#include "pmpi/command/lookout.h"

/* As the launcher in `file` starts: leaves a note, if its options are known. */
void gatherer_note(const char *file, const struct words *line, enum launcher_family family);

/* Empty if the run has no journals on its nodes, or no known launcher has started it. */
struct words gatherer_line(const struct notes *notes, const struct note *run);

#endif
