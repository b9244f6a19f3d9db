/* What the application can say to the tracer, and programs for the filters. Two ranks. */
#include "scenario.h"

/* The size says which message of the channel this is. */
static void pass(int count)
{
    if (rank == 0)
        MPI_Send(out, count, MPI_INT, 1, 0, WORLD); /* [send] */
    else
        MPI_Recv(in, 99, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* [recv] */
}

SCENARIO(late_sender)
{
    if (rank == 0)
        sleep_ms(300);
    pass(1); /* [pass] */
}

/* Only rank 0 stops, at the level given, and a communicator is made meanwhile. */
SCENARIO(pcontrol)
{
    MPI_Comm comm;
    const int off = (int)number_argument(), on = off + 1;
    pass(1);
    if (rank == 0)
        MPI_Pcontrol(off);
    pass(2);
    MPI_Barrier(WORLD);
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0)
        MPI_Pcontrol(on, "variadic", 1.5);
    pass(3);
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
    MPI_Barrier(named(comm, "made_unseen"));
    MPI_Comm_free(&comm);
}

/* Blocking and nonblocking calls take turns on one channel. */
SCENARIO(mixed_calls)
{
    MPI_Request request;
    for (int count = 1; count <= 5; count += 2) {
        pass(count);
        if (rank == 0)
            MPI_Isend(out, count + 1, MPI_INT, 1, 0, WORLD, &request);
        else
            MPI_Irecv(in, 99, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    }
}

SCENARIO(three_moments)
{
    for (int count = 1; count <= 3; count++) {
        pass(count);
        if (count < 3)
            sleep_ms(1500);
    }
}
