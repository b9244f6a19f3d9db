/* All that the front, libmpitrace.so, and a back end know of each other. A back end also exports
 * its wrappers, under the names of the front's stubs. */
#ifndef MPITRACE_FRONT_INTERFACE_H
#define MPITRACE_FRONT_INTERFACE_H

#include "otf2out/common/descriptor.h"
#include "otf2out/common/macros.h"
#include "pmpi/loader/definers.h"

/* One prefix may hold back ends of several releases. Raise this with any change here. */
enum { FRONT_INTERFACE = 1 };

struct back_end {
    unsigned interface;
    /* Once the process has an MPI that it serves: first for all modules, and then for each new one.
     * Both run under the lock of modules_each, and so may not ask the dynamic linker. */
    void (*meet_mpi)(void);
    void (*meet_module)(const struct module *);
};

struct front {
    struct linkage linkage;
    struct descriptor standard_error; /* as the process was started */
    const struct back_end *back_end;  /* the only one in use, or null */
    bool traces_mpi;                  /* it serves linkage.mpi */

    /* The function that the front's stub of this name hides. */
    void *(*next_function)(const char *name);
    /* Has the modules met that were loaded since. False if this thread is already at it. */
    bool (*survey_modules)(void);
    /* At the exit, if no call was seen. Returns whether the process has used an MPI that no back
     * end could serve, and says so once. */
    bool (*explain_untraced_mpi)(void);
};

extern EXPORT struct front mpitrace_front;
extern EXPORT const struct back_end mpitrace_back_end;

#endif
