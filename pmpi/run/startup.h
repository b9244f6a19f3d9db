/* Starts the recorder once MPI has started. If that fails, one line says why and the application
 * runs untraced. */
#ifndef MPITRACE_RUN_STARTUP_H
#define MPITRACE_RUN_STARTUP_H

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Before MPI_Init, or the start of a session. */
void startup_before_init(void);

/* Collective over MPI_COMM_WORLD, as MPI_Init is, which took `init_ns`. */
void startup_after_init(uint64_t init_ns);

/* Local, as MPI_Session_init is. */
void startup_after_session(MPI_Group world);

/* For a program that has only OpenMP: a job of one rank. Calls nothing of MPI's. */
void startup_without_mpi(void);

/* The rest are steps of those, for the thread in MPI_Init. */

/* Collective over MPI_COMM_WORLD, and the first that the tracer makes: `value` becomes its maximum.
 * `init_ns` is how long MPI took to start.
 *
 * False, with nothing sent, if a rank on this node is seen to lack the library. One on another node
 * shows only by its silence, and a collective cannot be taken back, so the job is then ended. */
bool roll_call(uint64_t *value, uint64_t init_ns, int rank);

/* Collective over `team`. Returns whether enough are spare to write OTF2 during the run. */
bool placement_find(MPI_Comm team);

/* Moves the thread to the spare CPUs, if any were found. */
void placement_bind(pthread_t thread);

struct untraced_rank {
    int rank;
    char program[32];
    bool ours_to_report; /* no lower rank on this node has the library */
};

/* Before MPI starts. Having loaded the library proves nothing, as a wrapper script has too. */
void local_ranks_mark_own(void);

/* After MPI has started, when all ranks exist. Finds the lowest, and only on sure evidence: a
 * process of that rank has loaded MPI without us, and none has the mark. */
bool local_ranks_find_untraced(struct untraced_rank *found);

#endif
