/* The executable's own symbol table, which unlike the dynamic one is only in its file. Any thread;
 * never in the hot path. */
#ifndef MPITRACE_LOADER_EXECUTABLE_H
#define MPITRACE_LOADER_EXECUTABLE_H

#include <stdint.h>

struct symbol {
    const char *name;
    const char *file; /* the source of a static function, else empty */
    uintptr_t offset, bytes;
};

/* Calls `callback` with each function that the executable defines. A stripped one has none. */
void executable_each_function(void (*callback)(const struct symbol *, void *), void *context);

#endif
