/* Each rank exchanges a message with each other, after rank 1 has kept rank 2 waiting. Then:
 *
 *   everyone          it ends
 *   everyone crash    rank 1 aborts
 *   everyone linger   it says so, and ends once there is a file `go`
 *   everyone session  it ends, and has done without MPI_Init
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void converse(MPI_Comm comm, int rank, int size)
{
    int out = 0, in;
    MPI_Barrier(comm);
    if (rank == 1) {
        usleep(300000);
        MPI_Send(&out, 1, MPI_INT, 2, 1, comm);
    } else if (rank == 2) {
        MPI_Recv(&in, 1, MPI_INT, 1, 1, comm, MPI_STATUS_IGNORE); /* [late] */
    }
    for (int step = 1; step < size; step++)
        MPI_Sendrecv(&out, 1, MPI_INT, (rank + step) % size, 0, &in, 1, MPI_INT,
                     (rank + size - step) % size, 0, comm, MPI_STATUS_IGNORE);
    /* Between two ranks of a host, as fast as they can: a small error in their clocks shows. */
    int mate = (rank + 3) % 6;
    for (int i = 0; i < 20 && size == 6; i++)
        MPI_Sendrecv(&out, 1, MPI_INT, mate, 2, &in, 1, MPI_INT, mate, 2, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    int rank, size;
#if MPI_VERSION >= 4
    if (strcmp(way, "session") == 0) {
        MPI_Session session;
        MPI_Group all;
        MPI_Comm comm;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
        MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        converse(comm, rank, size);
        MPI_Comm_free(&comm);
        MPI_Group_free(&all);
        return MPI_Session_finalize(&session);
    }
#endif
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    converse(MPI_COMM_WORLD, rank, size);
    if (strcmp(way, "crash") == 0) {
        if (rank == 1) {
            usleep(700000); /* the others' flushers write what they have */
            MPI_Abort(MPI_COMM_WORLD, 7);
        }
        pause();
    }
    if (strcmp(way, "linger") == 0) {
        if (rank == 0 && puts("lingering") >= 0)
            fflush(stdout);
        while (access("go", F_OK) != 0)
            usleep(50000);
    }
    return MPI_Finalize();
}
