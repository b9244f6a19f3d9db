/* A halo exchange between two ranks, of which the first has the larger interior. */
#include "shape.h"

STAGE interior(double x, double rounds)
{
    return compute(x, (int)rounds);
}

STAGE boundary(double x, double rounds)
{
    return compute(x + 1, (int)rounds);
}

int main(int argc, char **argv)
{
    start(argc, argv);
    double unit = setting("unit", 30000), x = 0.5, out, in;
    double cells = setting("balanced", 0) ? 2 : rank == 0 ? 3 : 1;
    double speed = setting("interior", 1);
    for (long step = (long)setting("steps", 4800); step > 0; step--) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        x = boundary(interior(x, unit * cells / speed), unit);
        MPI_Irecv(&in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        out = stamp();
        MPI_Isend(&out, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        hold_back(in);
    }
    MPI_Finalize();
    return x < 0;
}
