/* One rank produces what the next consumes, and may be two items ahead of it. Speeding up the
 * producer soon makes the consumer the bottleneck. */
#include "shape.h"

enum { ITEMS = 3000, AHEAD = 2 };

STAGE produce(double x, double rounds)
{
    return compute(x, (int)rounds);
}

STAGE consume(double x, double rounds)
{
    return compute(x + 1, (int)rounds);
}

int main(int argc, char **argv)
{
    start(argc, argv);
    double producing = 90000 / setting("produce", 1), consuming = 60000 / setting("consume", 1);
    double x = 0.5, sent_s;
    for (int item = 0; item < ITEMS + (rank == 0 ? AHEAD : 0); item++) {
        if (rank == 1 || item >= AHEAD) {
            MPI_Recv(&sent_s, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            hold_back(sent_s);
        }
        if (item >= ITEMS)
            continue;
        x = rank == 0 ? produce(x, producing) : consume(x, consuming);
        sent_s = stamp();
        MPI_Send(&sent_s, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return x < 0;
}
