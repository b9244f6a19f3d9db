/* What a tracer adds to an MPI call, as the application sees it.
 *
 *   mpirun -n 2 ./callcost null|pingpong|halo|allreduce|poll|poll_steady|poll_varied [iterations]
 *
 * Rank 0 prints the mean time of one MPI call, and the batches of 32 iterations
 * that took over 200 us: their number, their sum and the longest.
 */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, peer;
static double out, in;
static MPI_Request pending = MPI_REQUEST_NULL;

static void null_send(void)
{
    MPI_Send(&out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void pingpong(void)
{
    if (rank == 0)
        MPI_Send(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    MPI_Recv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
}

static void halo(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void allreduce(void)
{
    MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Of a receive that is never matched. Another call ends each run of polls, as it does in hpcc. */
static void empty_poll(void)
{
    enum { RUN = 1024 };
    static unsigned polls;
    int index, done;
    if (++polls % RUN == 0)
        null_send();
    MPI_Testany(1, &pending, &index, &done, MPI_STATUS_IGNORE);
}

static void poll_after_steady_work(void)
{
    out = compute(out, 100);
    empty_poll();
}

/* Now and then, a hundred times as much. */
static void poll_after_varied_work(void)
{
    long chance = lrand48();
    out = compute(out, (int)(chance % 200) * (chance % 499 ? 1 : 100));
    empty_poll();
}

static const struct kernel {
    const char *name;
    void (*step)(void);
    int calls;
} kernels[] = {{"null", null_send, 1},
               {"pingpong", pingpong, 2},
               {"halo", halo, 3},
               {"allreduce", allreduce, 1},
               {"poll", empty_poll, 1},
               {"poll_steady", poll_after_steady_work, 1},
               {"poll_varied", poll_after_varied_work, 1},
               {NULL, NULL, 0}};

int main(int argc, char **argv)
{
    enum { BATCH = 32 }; /* iterations between two clock readings */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = rank ^ 1;

    const struct kernel *kernel = kernels;
    while (kernel->name && (argc < 2 || strcmp(kernel->name, argv[1]) != 0))
        kernel++;
    if (!kernel->name)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    long batches = (argc > 2 ? strtol(argv[2], NULL, 10) : 2000000) / BATCH, stalls = 0;
    double stalled = 0, longest = 0;

    if (strncmp(kernel->name, "poll", strlen("poll")) == 0)
        MPI_Irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &pending);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now(), last = start;
    for (long b = 0; b < batches; b++) {
        for (int i = 0; i < BATCH; i++)
            kernel->step();
        double t = now(), took = t - last;
        last = t;
        if (took > 200e-6)
            stalls++, stalled += took;
        if (took > longest)
            longest = took;
    }
    if (rank == 0)
        printf("%s ns_per_call=%.1f stalls=%ld stalled_ms=%.1f longest_ms=%.2f\n", kernel->name,
               1e9 * (last - start) / (double)(batches * BATCH * kernel->calls), stalls,
               1e3 * stalled, 1e3 * longest);
    if (pending != MPI_REQUEST_NULL) {
        MPI_Cancel(&pending);
        MPI_Request_free(&pending);
    }
    MPI_Finalize();
    return 0;
}
