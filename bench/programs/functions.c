/* Four functions in short turns between MPI calls. Each rank prints the CPU time of each. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile double sink;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

NOINLINE static void large(void)
{
    for (int i = 0; i < 200000; i++)
        sink += i;
}

NOINLINE static void in_libm(void)
{
    for (int i = 0; i < 10000; i++)
        sink = sin(sink + i);
}

NOINLINE static void small(void)
{
    for (int i = 0; i < 20000; i++)
        sink -= i;
}

NOINLINE static void alone(void)
{
    for (int i = 0; i < 60000; i++)
        sink *= 0.5 + (i & 1) * 1.5;
}

int main(int argc, char **argv)
{
    void (*const functions[])(void) = {large, in_libm, small, alone};
    double times[4] = {0}, length_s = atof(argv[1]);
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start = MPI_Wtime();
    for (int more = 1; more;) {
        for (int i = 0; i < 4; i++) {
            if (i == 3)
                MPI_Barrier(MPI_COMM_WORLD);
            double before = cpu_seconds();
            functions[i]();
            times[i] += cpu_seconds() - before;
        }
        more = MPI_Wtime() - start < length_s;
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    printf("rank=%d large=%f in_libm=%f small=%f alone=%f\n", rank, times[0], times[1], times[2],
           times[3]);
    return MPI_Finalize();
}
