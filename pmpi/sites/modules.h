/* The executable and shared libraries of the process, as the dynamic linker has mapped them. Any
 * thread; never in the hot path. */
#ifndef MPITRACE_SITES_MODULES_H
#define MPITRACE_SITES_MODULES_H

#include "pmpi/record/definitions.h"

#include <link.h>
#include <stdbool.h>

struct module {
    const char *path; /* empty for the executable */
    uintptr_t bias;
    const ElfW(Phdr) * headers;
    size_t header_count;
};

enum module_role {
    MODULE_APPLICATION,
    MODULE_MPI,     /* the library and its components */
    MODULE_BINDING, /* a Fortran binding, or our own entry points in front of it */
    MODULE_RUNTIME, /* calls MPI for the user: OpenCoarrays, the C++ binding */
    MODULE_MPI4PY
};

bool module_at(uintptr_t address, struct module *module);
bool module_contains(const struct module *module, uintptr_t address);

/* Calls `visit` for each module, under the dynamic linker's lock. */
void modules_each(void (*visit)(const struct module *, void *), void *context);

enum module_role module_role(const struct module *module);
struct text module_build_id(const struct module *module);

/* Calls `visit` with each function that the module calls through a slot of its own. */
void module_each_import(const struct module *module,
                        void (*visit)(const char *name, uintptr_t *slot, void *), void *context);
bool module_imports(const struct module *module, const char *name);

/* Points such a slot elsewhere, also if it has been made read-only. */
void module_patch(const struct module *module, uintptr_t *slot, uintptr_t target);

#endif
