/* Our own MPI messages: the library's, inside MPI_Init and MPI_Finalize only, and those of the
 * tools' team. They go by the PMPI names, so a preloaded tracer does not see them.
 * Those that return an int return MPI's error code. */
#ifndef MPITRACE_COMMON_EXCHANGE_H
#define MPITRACE_COMMON_EXCHANGE_H

#include "otf2out/common/peers.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A `limit_ns` of 0 is none. False on an error or when the time is up. */
bool exchange_wait(MPI_Request *request, uint64_t limit_ns);

int exchange_send(const void *data, int bytes, int peer, MPI_Comm comm);
int exchange_receive(void *data, int bytes, int peer, MPI_Comm comm);

/* From rank 0. */
int exchange_broadcast(void *data, int bytes, MPI_Comm comm);

/* In place, and for all ranks. */
int exchange_reduce(uint64_t *values, int count, MPI_Op op, MPI_Comm comm);

/* The last before MPI's own end. */
void exchange_leave_together(MPI_Comm comm);

/* For the converter. */
struct peers exchange_peers(MPI_Comm comm);

#endif
