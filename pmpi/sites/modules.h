/* What each module is to the tracer. Any thread; never in the hot path. */
#ifndef MPITRACE_SITES_MODULES_H
#define MPITRACE_SITES_MODULES_H

#include "pmpi/core/definitions.h"
#include "pmpi/loader/module.h"

enum module_role {
    MODULE_APPLICATION,
    MODULE_MPI,     /* the library and its components */
    MODULE_BINDING, /* a Fortran binding, or our own entry points in front of it */
    MODULE_TOOL,    /* has MPI routines of its own, which pass the calls on */
    MODULE_RUNTIME, /* calls MPI for the user: OpenCoarrays, the C++ binding */
    MODULE_MPI4PY,
    MODULE_LIBRARY /* only of a caller: not the user's own, so that its site is further out */
};

enum module_role module_role(const struct module *module);
struct text module_build_id(const struct module *module);

/* Whether a tool calls `routine` for its own ends, on behalf of another that it passes on.
 * `outermost` is the return address in the last of the tool's frames. */
bool tool_calls_for_itself(uintptr_t outermost, const char *routine);

#endif
