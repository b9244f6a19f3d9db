/* Handles differ between MPIs, so a tracer built for one would crash a program built for another.
 */
#ifndef MPITRACE_RUN_WRONG_MPI_H
#define MPITRACE_RUN_WRONG_MPI_H

/* If another MPI is loaded, says so. Given the program's arguments, before it has begun, it then
 * starts the program again without the preloaded library. Otherwise the process ends. */
void refuse_wrong_mpi(char **argv);

#endif
