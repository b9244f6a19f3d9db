/* Keeps up with the modules of the process: finds its MPI, has a back end loaded for it, and mends
 * the imports that the stubs have caught by mistake. For the front alone; any thread.
 *
 * It has no lock of its own. A thread may get here from a constructor, under the dynamic linker's
 * lock, while another waits in dlopen. So threads that race all do the work, and the first one to
 * finish a step under the lock of modules_each decides it. */
#ifndef MPITRACE_FRONT_SURVEY_H
#define MPITRACE_FRONT_SURVEY_H

#include <stdbool.h>

/* Cheap if nothing was loaded since. False if this thread is in the middle of it. */
bool survey_modules(void);

bool survey_has_begun(void);

/* Runs `step` under the lock of modules_each. */
void survey_decide(void (*step)(void *), void *context);

#endif
