/* Gets the environment to Open MPI's ranks on other hosts. Its -x would serve one program of a
 * line, miss app files, and clash with mca_base_env_list. So the command makes itself the agent
 * that Open MPI starts each rank through, and sends the values in variables that begin with OMPI_,
 * which reach every host unasked. */
#ifndef MPITRACE_COMMAND_OPEN_MPI_H
#define MPITRACE_COMMAND_OPEN_MPI_H

#include "pmpi/command/base.h"

/* Before the launcher starts. The first changes the environment, the second its command line. */
void open_mpi_send_environment(void);
void open_mpi_prepare_line(struct words *line);

/* Whether this process is such an agent. If so, it now has the variables that were sent. */
bool open_mpi_receive_environment(void);

/* The file that Open MPI would start for `name`: it looks in more folders than a shell does. */
const char *open_mpi_find_program(const char *name);

#endif
