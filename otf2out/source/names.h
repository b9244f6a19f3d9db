/* From the name that a compiler gave a function back to the one that its author did. */
#ifndef MPITRACE_SOURCE_NAMES_H
#define MPITRACE_SOURCE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* The C++ runtime's, which is loaded only for a C++ name. A zeroed one is ready. */
struct demangler {
    bool tried;
    void *library;
    char *(*demangle)(const char *name, char *buffer, size_t *bytes, int *status);
};

/* To be freed. Null if memory is short. */
char *name_of_symbol(struct demangler *demangler, const char *symbol);

void demangler_close(struct demangler *demangler);

#endif
