/* Walks the calling thread's stack. It costs microseconds, so only for calls that need it. */
#ifndef MPITRACE_SITES_STACK_H
#define MPITRACE_SITES_STACK_H

#include <stdbool.h>
#include <stdint.h>

/* Calls `visit` with each return address from `innermost` outwards, until it returns false. */
void stack_walk(uintptr_t innermost, bool (*visit)(uintptr_t address, void *), void *context);

/* Whether the wrapper whose frame held the address `stack` is certainly gone, without having
 * returned. */
bool stack_has_left(uintptr_t stack);

#endif
