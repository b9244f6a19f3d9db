/* The tracer's own communication, which happens only inside MPI_Init and MPI_Finalize. */
#ifndef MPITRACE_RUN_TALK_H
#define MPITRACE_RUN_TALK_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* Yields while it waits, since ranks may share a CPU. A `limit_ns` of 0 is none. False on an error
 * or when the time is up. */
bool talk_wait(MPI_Request *request, uint64_t limit_ns);

void talk_broadcast(void *data, int bytes, MPI_Comm comm);

/* In place, over uint64_t values. */
void talk_reduce(uint64_t *values, int count, MPI_Op op, MPI_Comm comm);

#endif
