/* Ranks of two OpenMP threads. Each step has a serial part, a parallel one that is uneven among
 * both threads and ranks, and an exchange. One rank computes; two lack the cores, and work by the
 * clock. */
#include "shape.h"

STAGE assemble(double seconds)
{
    return ranks > 1 ? occupy(seconds) : compute(seconds, (int)(5e8 * seconds));
}

STAGE kernel(double seconds)
{
    return ranks > 1 ? occupy(seconds) : compute(-seconds, (int)(5e8 * seconds));
}

int main(int argc, char **argv)
{
    start(argc, argv);
    double serial_s = 4e-3 / setting("assemble", 1), sum = 0, out, in;
    double parallel_s = (rank == 0 ? 6e-3 : 4e-3) / setting("kernel", 1);
    for (int step = 0; step < 50; step++) {
        sum += assemble(serial_s);
#pragma omp parallel for num_threads(2) schedule(static) reduction(+ : sum)
        for (int part = 0; part < 2; part++)
            sum += kernel(parallel_s * (1 + 0.5 * part));
        out = stamp();
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, ranks - 1 - rank, 0, &in, 1, MPI_DOUBLE, ranks - 1 - rank,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        hold_back(in);
    }
    MPI_Finalize();
    return sum == 0;
}
