/* Calls that would go past the wrappers: those that an application or a tool with MPI routines of
 * its own passes on, and those of a module that sees MPI's library before the front. They are led
 * back where that can be done, and otherwise one line says so. */
#ifndef MPITRACE_INTERCEPT_REDIRECT_H
#define MPITRACE_INTERCEPT_REDIRECT_H

#include "pmpi/loader/module.h"

/* See meet_mpi and meet_module in front/interface.h. */
void redirect_meet_mpi(void);
void redirect_module(const struct module *module);

/* As recording begins, on one rank. */
void redirect_explain_taken_routines(void);

/* At the exit of a process whose MPI_Init was not seen. Returns whether it has used MPI. */
bool redirect_explain_unseen_mpi(void);

#endif
