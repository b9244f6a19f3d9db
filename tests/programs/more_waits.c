/* The waits that waits.c leaves out, on two ranks. Rank 1 is 150 ms late for each. */
#include <mpi.h>
#include <time.h>

static int rank, value, other;
static MPI_Win window;

static void nap(int who, long ms)
{
    if (rank == who)
        nanosleep(&(struct timespec){0, ms * 1000000}, NULL);
}

static void be_late(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    nap(1, 150);
}

static void messages(void)
{
    be_late();
    if (rank == 1) {
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    } else {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }

    be_late();
    MPI_Request request;
    if (rank == 1)
        MPI_Isend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void collectives(void)
{
    int out[2] = {0, 0}, in[2], ones[2] = {1, 1}, places[2] = {0, 1};
    MPI_Comm backwards, ring;
    be_late();
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &ring);
    be_late();
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, backwards);
    be_late();
    MPI_Alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, MPI_COMM_WORLD);
    be_late();
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, ring);
    be_late();
    MPI_Request request;
    MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void epoch(int origin)
{
    MPI_Group world, peer;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){1 - rank}, &peer);
    be_late();
    if (rank == origin) {
        MPI_Win_start(peer, 0, window);
        MPI_Put(&other, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
    } else {
        MPI_Win_post(peer, 0, window);
        MPI_Win_wait(window);
    }
}

static void one_sided(void)
{
    int *base;
    be_late();
    MPI_Win_allocate(sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_fence(0, window);
    be_late();
    MPI_Win_fence(0, window);
    epoch(0);
    epoch(1);

    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    be_late();
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Get(&other, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_flush(1, window);
    }
    nap(0, 100); /* so that the unlocks return in the order that the lock was held in */
    MPI_Win_unlock(1, window);
    be_late();
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    messages();
    collectives();
    one_sided();
    be_late();
    MPI_Finalize();
    return 0;
}
