/* A solver of short steps on two ranks. A barrier parts two uneven stages that would even each
 * other out. */
#include "shape.h"

STAGE update(double x, double rounds)
{
    return compute(x, (int)rounds);
}

STAGE project(double x, double rounds)
{
    return compute(x + 1, (int)rounds);
}

int main(int argc, char **argv)
{
    start(argc, argv);
    double speed = setting("update", 1), has_barrier = setting("barrier", 1), x = 0.5;
    for (int step = 0; step < 25000; step++) {
        x = update(x, (rank == 0 ? 6000 : 2000) / speed);
        /* A barrier carries no data, so the delayed one is a sum. */
        double entered_s[2] = {0};
        entered_s[rank] = stamp();
        if (latency_s > 0)
            MPI_Allreduce(MPI_IN_PLACE, entered_s, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        else if (has_barrier)
            MPI_Barrier(MPI_COMM_WORLD);
        hold_back(entered_s[1 - rank]);

        x = project(x, rank == 0 ? 2000 : 5000);
        entered_s[rank] = stamp();
        entered_s[1 - rank] = 0;
        MPI_Allreduce(MPI_IN_PLACE, entered_s, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        hold_back(entered_s[1 - rank]);
    }
    MPI_Finalize();
    return x < 0;
}
