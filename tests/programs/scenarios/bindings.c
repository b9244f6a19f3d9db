/* The C twin of languages/bindings.F90: the same calls, in the same order, on two ranks. */
#include "scenario.h"

static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

SCENARIO(bindings)
{
    const int counts[] = {1, 2}, places[] = {0, 1};
    int value, key, flag;
    void *attribute;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm line;
    MPI_Request requests[2];
    MPI_Errhandler handler;
    MPI_Datatype absolute;
    MPI_Aint address;

    MPI_Comm_rank(WORLD, &value);
    MPI_Barrier(WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Sendrecv(out, 3, MPI_INT, !rank, 1, in, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Irecv(in, 2, MPI_INT, !rank, 2, WORLD, &requests[0]);
    MPI_Isend(out, 2, MPI_INT, !rank, 2, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_Get_address(in, &address);
    MPI_Type_create_hindexed(1, counts, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, WORLD);
    MPI_Type_free(&absolute);

    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    MPI_Cart_rank(line, (int[]){1}, &value);
    MPI_Comm_set_name(line, "line");
    MPI_Comm_get_name(line, name, &value);
    MPI_Barrier(line);

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(line, key, NULL);
    MPI_Comm_get_attr(line, key, &attribute, &flag);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(line, handler);
    MPI_Send(out, 1, MPI_INT, 99, 0, line);
    MPI_Comm_set_errhandler(line, MPI_ERRORS_RETURN);
    MPI_Send(out, 1, MPI_INT, 99, 0, line);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&line);
    MPI_Wtime();
}
