/* Every function that the front exports is a stub, which jumps through its route and does no more.
 * So the target gets the caller's arguments and return address. A route first leads to
 * route_resolve. For the front alone. */
#ifndef MPITRACE_FRONT_ROUTES_H
#define MPITRACE_FRONT_ROUTES_H

#include "otf2out/common/macros.h"
#include "pmpi/loader/module.h"

/* One array, in this order. Each group ends where the next begins. */
extern HIDDEN void *route_of_dlsym[], *routes_of_libc[], *route_of_openmp[], *routes_of_phases[],
    *routes_of_mpi[];

/* For each route, the distance from this entry to its name. */
extern HIDDEN const int32_t route_names[];

/* Where a route leads until it is resolved. */
extern HIDDEN char route_unresolved[];

/* Returns where this call goes, and sets the route if all later ones go there too. `arguments` are
 * the saved registers, which it may change. */
HIDDEN void *route_resolve(void **route, uintptr_t caller, uintptr_t *arguments);

/* A signal handler may call these, and could not resolve them. */
void routes_resolve_libc(void);
void routes_lead_libc_to(const struct module *back_end);

/* The back end's wrapper for an MPI name, or null if it has none or the MPI lacks the routine. */
void *wrapper_named(const char *name);

/* MPI_Init and its like, in any spelling. */
bool starts_mpi(const char *name);

#endif
