/* Who defines MPI's names: an MPI, its Fortran bindings, another tool, or serial stubs. Each is
 * known by what it defines, never by its file's name. Any thread, also in modules_each. */
#ifndef MPITRACE_LOADER_DEFINERS_H
#define MPITRACE_LOADER_DEFINERS_H

#include "pmpi/loader/module.h"

struct linkage {
    struct module front;
    struct module mpi;     /* the first that was loaded; no headers before that */
    size_t global_modules; /* those that the process started with, which every module sees */
};

struct definer {
    void *address; /* null if there is none */
    struct module module;
};

/* MPI_ or MPIX_, in any case. Calls no function. */
bool is_mpi_name(const char *name);

/* Without the P of a profiling name. */
const char *public_name(const char *name);

bool module_is_mpi(const struct module *module);
bool module_is_binding(const struct module *module);

/* The front or a back end. */
bool module_is_ours(const struct module *module);

/* The definition that `importer`, which may be null, would get without the tracer, among the
 * modules from number `first` on. */
struct definer definer_of(const struct linkage *linkage, const char *name,
                          const struct module *importer, size_t first);

/* Whether it is the process's MPI or a binding. */
bool is_of_mpi(const struct linkage *linkage, const struct module *module);

#endif
