/* What the launcher's variables say of this process, which is all that is known before MPI has
 * started. Any thread may ask. */
#ifndef MPITRACE_COMMON_LAUNCHER_H
#define MPITRACE_COMMON_LAUNCHER_H

#include <stdbool.h>

/* The name of the variable that holds the rank, or null without a launcher. */
const char *launcher_rank_variable(void);

/* Both are true without a launcher. */
bool launcher_says_first_rank(void);
bool launcher_says_only_rank(void);

/* An MPI's own launcher runs inside the job. A batch system's daemon serves the whole node. */
bool launcher_is_mpirun(void);

/* How the name of a back end begins whose MPI goes with the launcher. Empty if that is unknown. */
const char *launcher_usual_mpi(void);

/* Whether this process is one of several that MPI can connect. */
bool launcher_started_several(void);

/* Whether it is also what the launcher was told to start, and so runs on every task. A script in
 * between may call it on some tasks only. */
bool launcher_started_this_program(void);

/* On the first task of an srun that was told to start this program: how many there are. Else 0. */
long launcher_srun_tasks(void);

#endif
