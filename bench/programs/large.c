/* Messages of 1 MB, which wait for their receiver, between ranks of which one flushes often.
 *
 *   mpirun -n 2 ./large send|halo
 *
 * send: rank 0 sends with MPI_Send. halo: both exchange, and complete with MPI_Wait. Rank 1 also
 * makes many cheap calls, so it is the one that the tracer pauses. Each rank prints its own timing:
 * untraced, that is the right answer.
 */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { STEPS = 2500, BYTES = 1 << 20, CHEAP_CALLS = 300 };

static char out[BYTES], in[BYTES];

static double send_step(int rank)
{
    double entered = now();
    if (rank == 1) {
        MPI_Recv(in, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return 0;
    }
    MPI_Send(out, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    return now() - entered;
}

static double halo_step(int rank)
{
    MPI_Request requests[2];
    MPI_Irecv(in, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    double entered = now();
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    return now() - entered;
}

int main(int argc, char **argv)
{
    int rank, halo = argc > 1 && strcmp(argv[1], "halo") == 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(out, 1, BYTES);
    double x = 0.5, waiting = 0;

    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (int step = 0; step < STEPS; step++) {
        x = compute(x, rank == 0 ? 80000 : 100000);
        for (int i = 0; rank == 1 && i < CHEAP_CALLS; i++)
            MPI_Ssend(&x, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        waiting += halo ? halo_step(rank) : send_step(rank);
    }
    printf("rank=%d wall_s=%.4f %s=%.4f x=%.1f\n", rank, now() - start,
           halo ? "MPI_Wait" : "MPI_Send", waiting, x);
    MPI_Finalize();
    return 0;
}
