/* A preload library that prints how long rank 0 spends in MPI_Init, in MPI_Finalize and between
 * them, and the most memory that it has held before and after MPI_Finalize. It goes first in
 * LD_PRELOAD, so that it times a tracer's wrappers too. */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

static double init_s, started;

static double peak_mb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

int MPI_Init(int *argc, char ***argv)
{
    double entered = now();
    int result = NEXT(MPI_Init)(argc, argv);
    started = now();
    init_s = started - entered;
    return result;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    double entered = now();
    int result = NEXT(MPI_Init_thread)(argc, argv, required, provided);
    started = now();
    init_s = started - entered;
    return result;
}

int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double entered = now(), running_mb = peak_mb();
    int result = NEXT(MPI_Finalize)();
    if (rank == 0)
        printf("init_s=%.4f run_s=%.4f finalize_s=%.4f running_mb=%.1f peak_mb=%.1f\n", init_s,
               entered - started, now() - entered, running_mb, peak_mb());
    return result;
}
