/* A master hands tasks of uneven length to whichever worker is free. */
#include "shape.h"

enum { TASKS = 300, STOP = TASKS };

STAGE solve(double seconds)
{
    return occupy(seconds);
}

static void hand_out(void)
{
    for (int task = 0; task < TASKS + ranks - 1; task++) {
        double sent_s;
        MPI_Status status;
        MPI_Recv(&sent_s, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        /* Both ways' delay falls to the worker, so that the master is free for the others. */
        sent_s += latency_s;
        MPI_Send(&sent_s, 1, MPI_DOUBLE, status.MPI_SOURCE, task < TASKS ? task : STOP,
                 MPI_COMM_WORLD);
    }
}

static double work(double speed)
{
    for (double sum = 0;;) {
        double sent_s = stamp();
        MPI_Status status;
        MPI_Send(&sent_s, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(&sent_s, 1, MPI_DOUBLE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        hold_back(sent_s);
        if (status.MPI_TAG == STOP)
            return sum;
        sum += solve(1e-3 * (4 + status.MPI_TAG * 5 % 7) / speed);
    }
}

int main(int argc, char **argv)
{
    start(argc, argv);
    double sum = 0;
    if (rank == 0)
        hand_out();
    else
        sum = work(setting("solve", 1) * (rank == 1 ? setting("rank1", 1) : 1));
    MPI_Finalize();
    return sum < 0;
}
