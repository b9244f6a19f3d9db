/* The energy of particles that all act on each other, step after step. The example of the guide.
 *
 *   mpirun -n 2 ./pairs [blocks|cyclic]
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { PARTICLES = 3000, STEPS = 100 };

static double position[PARTICLES];

/* Each pair once: particle i with those before it. */
static double energy_of(int first, int end, int stride)
{
    double energy = 0;
    for (int i = first; i < end; i += stride)
        for (int j = 0; j < i; j++)
            energy += 1 / (1 + (position[i] - position[j]) * (position[i] - position[j]));
    return energy;
}

int main(int argc, char **argv)
{
    int rank, ranks, cyclic = argc > 1 && strcmp(argv[1], "cyclic") == 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double total = 0;
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < PARTICLES; i++)
            position[i] = i * (1 + step * 1e-3);
        double own = cyclic
                         ? energy_of(rank, PARTICLES, ranks)
                         : energy_of(rank * PARTICLES / ranks, (rank + 1) * PARTICLES / ranks, 1);
        MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("energy %.3f\n", total);
    MPI_Finalize();
    return 0;
}
