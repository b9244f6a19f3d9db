/* Sizes of datatypes and of received messages. Ask only after MPI has accepted the type, and only
 * of arguments that it reads: any other handle may be garbage. */
#ifndef MPITRACE_TRACK_DATATYPES_H
#define MPITRACE_TRACK_DATATYPES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct thread;

/* Under MPI_THREAD_MULTIPLE, before MPI frees it. */
void datatype_note_freed(MPI_Datatype type);

/* Of the type that the handle stood for at `enter_ticks`. */
uint64_t datatype_bytes(const struct thread *thread, MPI_Count count, MPI_Datatype type,
                        uint64_t enter_ticks);

/* The same for a predefined type. Another, which would have to be asked, gives UINT32_MAX. */
uint64_t datatype_most_bytes(const struct thread *thread, MPI_Count count, MPI_Datatype type,
                             uint64_t enter_ticks);

/* False also if the thread has not lately asked for its size. */
bool datatype_is_known_predefined(const struct thread *thread, uintptr_t handle);

uint64_t status_bytes(const MPI_Status *status);

#endif
