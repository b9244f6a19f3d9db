/* Chooses the back end and loads it. A process has one at most. For the front alone; any thread,
 * and several at once, as survey.h explains. */
#ifndef MPITRACE_FRONT_CHOICE_H
#define MPITRACE_FRONT_CHOICE_H

#include <stdbool.h>

/* Finds the back ends' folder, before the process can change its directory. */
void choice_begin(void);

/* For the MPI that the survey has found. */
void choice_make(void);
bool choice_is_made(void);

/* Why that MPI is not traced, or null. */
const char *choice_refusal(void);

/* For a process that has no MPI, or none yet. */
void choice_load_any_back_end(void);

/* For a program that was linked with our library in the place of its MPI. Tries once. */
bool choice_load_dropped_mpi(void);

/* Null if no back end is loaded, or it has no such function. */
void *choice_back_end_function(const char *name);

#endif
