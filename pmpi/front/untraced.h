/* The one line that says why a program is not traced. For the front alone; any thread. */
#ifndef MPITRACE_FRONT_UNTRACED_H
#define MPITRACE_FRONT_UNTRACED_H

#include "pmpi/loader/definers.h"

/* Notes the process and its stderr. */
void untraced_begin(void);

/* Whether this is a child that the process has forked since. */
bool untraced_is_child(void);

/* As MPI is about to be started through `next`. Says nothing if it will be traced. */
void untraced_explain_start(const struct definer *next);

/* See explain_untraced_mpi in interface.h. */
bool untraced_explain_at_exit(void);

/* At the exit, of a runtime that takes no tool. */
void untraced_explain_openmp(void);

/* As the dynamic linker would have, had we not supplied the symbol. */
_Noreturn void untraced_end_for_lack_of(const char *name);

#endif
