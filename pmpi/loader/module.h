/* The executable and shared libraries of the process, read as the dynamic linker has mapped them.
 * For the front and the back end: this folder needs only the C library. Any thread; never in the
 * hot path. Only module_handle asks the dynamic linker, so the rest may run in modules_each. */
#ifndef MPITRACE_LOADER_MODULE_H
#define MPITRACE_LOADER_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct module {
    const char *path; /* empty for the executable */
    uintptr_t bias;
    const ElfW(Phdr) * headers;
    size_t header_count;
    size_t number; /* in the order of loading, when it was found */
};

bool module_at(uintptr_t address, struct module *module);
bool module_contains(const struct module *module, uintptr_t address);

/* Calls `callback` for each module, under the dynamic linker's lock. */
void modules_each(void (*callback)(const struct module *, void *), void *context);

/* The first for which `suits` holds. Without one, `found` has no headers. */
bool modules_find(bool (*suits)(const struct module *, void *), void *context,
                  struct module *found);

/* Keeps the module loaded for good. */
void *module_handle(const struct module *module);

/* The module's own definition, of whichever version, or null. */
void *module_lookup(const struct module *module, const char *name);

/* Whether the module was linked with `library` itself. */
bool module_needs(const struct module *module, const struct module *library);

/* One of the symbols that a module reaches through a slot of its own, and the way to the next. */
struct import {
    const char *name;
    uintptr_t *slot;
    bool weak;
    bool unbound; /* the dynamic linker has yet to fill the slot, at the first call */
    size_t lists_begun, left;
    const ElfW(Rela) * next;
    const ElfW(Sym) * symbols;
    const char *names;
};

bool module_next_import(const struct module *module, struct import *import);
bool module_imports(const struct module *module, const char *name);

#define EACH_IMPORT(each, module)                                                                  \
    for (struct import each = {0}; module_next_import(module, &(each));)

/* Changes a word of the module, such as a slot, also if it is read-only. */
void module_patch(const struct module *module, uintptr_t *slot, uintptr_t target);

#endif
