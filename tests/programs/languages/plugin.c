/* A library that brings MPI with it when host.c opens it. */
#include <mpi.h>
#include <stddef.h>

void run(void);

void run(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD); /* [plugin] */
    MPI_Finalize();
}
