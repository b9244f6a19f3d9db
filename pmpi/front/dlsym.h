/* The front stands before dlsym, for three reasons. A program that asks whether its MPI has a
 * routine must not be shown our stub. One that takes MPI's routines from a handle, as Julia does,
 * or a tool that takes the next one, must get a wrapper. And a library that has just been opened is
 * asked for its first function, which is the time to look at it. For the front alone. */
#ifndef MPITRACE_FRONT_DLSYM_H
#define MPITRACE_FRONT_DLSYM_H

#include <stdint.h>

/* As route_resolve. Any other question jumps on to the real dlsym, which sees the true caller. */
void *dlsym_resolve(uintptr_t caller, uintptr_t *arguments);

void *function_after_front(const char *name);

/* Not by the name dlsym, which in this library is the stub. */
void *real_dlsym(void *handle, const char *name);

#endif
