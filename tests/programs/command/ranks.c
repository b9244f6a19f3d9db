/* An MPI program that shows what reached it, and ends as its first argument says. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    return getenv(name) ? getenv(name) : "";
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    int rank, ranks;
    char input[64] = "";
    if (strcmp(ending, "early") == 0)
        return 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0 && strcmp(ending, "read") == 0 && scanf("%63s", input) != 1)
        return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d|%s|%s|%s\n", rank, variable("LD_PRELOAD"), variable("MPITRACE_EXCLUDE"), input);
    fflush(stdout);
    if (strcmp(ending, "crash") == 0 && rank == 0)
        abort();
    while (strcmp(ending, "hang") == 0 || strcmp(ending, "crash") == 0)
        pause();
    MPI_Finalize();
    return rank == 0 && strcmp(ending, "read") == 0 ? 7 : 0;
}
