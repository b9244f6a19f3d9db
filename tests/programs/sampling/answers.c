/* The two hottest functions are balanced, and the third is not. With an argument, rank 0 writes a
 * text file instead. */
#include "spin.h"

#include <mpi.h>

enum { STEPS = 4 };

NOINLINE void hottest(void)
{
    SPIN(0.08);
}

NOINLINE void second(void)
{
    SPIN(0.057);
}

NOINLINE void third(int rank)
{
    SPIN(rank == 1 ? 0.07 : 0); /* [third] */
}

NOINLINE void save(const char *path)
{
    FILE *file = fopen(path, "w");
    CHECK(file);
    FOR_CPU_SECONDS(0.1)
    for (int i = 0; i < 1000; i++)
        fprintf(file, "%.17g\n", i / 7.0); /* [save] */
    fclose(file);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        if (argc == 1) {
            hottest();
            second();
            third(rank);
        } else if (rank == 0) {
            save(argv[1]);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
