/* Fortran calls. MPI's own bindings keep the work of converting handles, strings and sentinels.
 * Our entry points in front of them only note the routine and its caller, and the bindings' PMPI
 * imports are pointed at our C wrappers, which then see the converted arguments. A routine whose
 * arguments do not matter is timed in the entry point, as some never reach C. */
#ifndef MPITRACE_INTERCEPT_FORTRAN_H
#define MPITRACE_INTERCEPT_FORTRAN_H

#include "pmpi/loader/module.h"
#include "pmpi/record/call.h"

/* An argument is a pointer or a string's length, and is passed on unread. */
typedef uintptr_t fortran_word;
typedef void (*fortran_function)(void);

struct fortran_entry {
    const char *symbol;
    uint16_t routine;
};

struct fortran_call {
    struct call call;
    struct thread *thread;
    struct fortran_note outer;
    bool begun;
};

/* Generated. The names of the binding libraries end with a null. */
extern const struct fortran_entry fortran_entries[];
extern fortran_function fortran_targets[];
extern const char *const fortran_libraries[];

/* Returns the binding's function for entry number `index`. */
fortran_function fortran_enter(struct fortran_call *call, unsigned index, const void *caller);
void fortran_leave(struct fortran_call *call);

/* fortran_enter without a binding, for the calibration. */
void fortran_note(struct fortran_call *call, uint16_t routine, const void *caller);

/* Points a binding library's PMPI imports at the wrappers. */
void fortran_redirect_binding(const struct module *binding);

#endif
