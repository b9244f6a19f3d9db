/* A preload library that counts the messages and collectives that a tracer makes of its own, and
 * prints each rank's at its exit. Unlike their time, the counts do not depend on who shares a CPU.
 */
#include "work.h"

#include <mpi.h>
#include <stdio.h>

static int own_rank = -1;
static long operations, bytes;

static void count(int items, MPI_Datatype type)
{
    int size;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    PMPI_Type_size(type, &size);
    operations++;
    bytes += (long)items * size;
}

__attribute__((destructor)) static void report(void)
{
    if (own_rank >= 0)
        printf("rank=%d operations=%ld bytes=%ld\n", own_rank, operations, bytes);
}

#define COUNTED(name, items, type, parameters, arguments)                                          \
    int name parameters                                                                            \
    {                                                                                              \
        __typeof__(&(name)) next = NEXT(name);                                                     \
        count(items, type);                                                                        \
        return next arguments;                                                                     \
    }

COUNTED(PMPI_Send, n, t, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c),
        (b, n, t, p, g, c))
COUNTED(PMPI_Isend, n, t,
        (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r),
        (b, n, t, p, g, c, r))
COUNTED(PMPI_Irecv, n, t,
        (void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r),
        (b, n, t, p, g, c, r))
COUNTED(PMPI_Ibcast, n, t, (void *b, int n, MPI_Datatype t, int p, MPI_Comm c, MPI_Request *r),
        (b, n, t, p, c, r))
COUNTED(PMPI_Iallreduce, n, t,
        (const void *b, void *d, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c, MPI_Request *r),
        (b, d, n, t, o, c, r))
COUNTED(PMPI_Ibarrier, 0, MPI_BYTE, (MPI_Comm c, MPI_Request *r), (c, r))
