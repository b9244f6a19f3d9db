/* Whether the process has run OpenMP on a runtime that never called us. For the front and the back
 * end, as the process exits. */
#ifndef MPITRACE_LOADER_OPENMP_H
#define MPITRACE_LOADER_OPENMP_H

#include "pmpi/loader/module.h"

#define OPENMP_UNSEEN_OPENING "OpenMP was not recorded: "

/* Also where dlopen has brought it in for one library alone. Its path is null if it is absent. */
struct module openmp_find_libgomp(void);

/* The reason, or null if no module has forked a team there. `is_programs` may rule modules out. */
const char *openmp_why_unseen(bool (*is_programs)(const struct module *));

#endif
