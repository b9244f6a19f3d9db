/* The two hottest functions are balanced, and the third is not. With an argument, rank 1 hangs. */
#include "spin.h"

#include <math.h>
#include <mpi.h>
#include <unistd.h>

static volatile double sink;

NOINLINE void hottest(void)
{
    SPIN(0.020);
}

NOINLINE void in_libm(void)
{
    FOR_CPU_SECONDS(0.012)
    for (int i = 0; i < 5000; i++)
        sink = sin(sink + i);
}

NOINLINE void third(int rank)
{
    SPIN(rank == 1 ? 0.016 : 0.001);
}

NOINLINE void dozes(void)
{
    CHECK(usleep(200000) == 0);
}

NOINLINE void stuck(void)
{
    puts("stuck");
    fflush(stdout);
    SPIN(600);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1 && rank == 1)
        stuck();
    for (int step = 0; step < 25; step++) {
        hottest();
        in_libm();
        third(rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    dozes();
    MPI_Finalize();
    return 0;
}
