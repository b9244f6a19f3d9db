#include "otf2out/common/team_mpi.h"

#include "otf2out/common/exchange.h"

#include <stdio.h>
#include <stdlib.h>

static struct peers start(int *argc, char ***argv)
{
    int provided;
    PMPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    return exchange_peers(MPI_COMM_WORLD);
}

static void finish(void)
{
    exchange_leave_together(MPI_COMM_WORLD);
    PMPI_Finalize();
}

static int size_on_node(void)
{
    MPI_Comm node;
    int size;
    PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    PMPI_Comm_size(node, &size);
    PMPI_Comm_free(&node);
    return size;
}

static void sum(uint64_t *values, int count)
{
    exchange_reduce(values, count, MPI_SUM, MPI_COMM_WORLD);
}

static void max(int64_t *value)
{
    MPI_Request request;
    PMPI_Iallreduce(MPI_IN_PLACE, value, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD, &request);
    exchange_wait(&request, 0);
}

static void tell_each(const uint64_t *sent, uint64_t *received, int count)
{
    PMPI_Alltoall(sent, count, MPI_UINT64_T, received, count, MPI_UINT64_T, MPI_COMM_WORLD);
}

static void deliver(const struct parcel *parcels, size_t count)
{
    MPI_Request *requests = calloc(count + 1, sizeof(MPI_Request)), *request = requests;
    if (!requests) {
        perror(program_invocation_short_name);
        exit(EXIT_FAILURE);
    }
    FOR_EACH (parcel, parcels, count) {
        if (parcel->outgoing)
            PMPI_Isend(parcel->data, parcel->bytes, MPI_BYTE, parcel->peer, 0, MPI_COMM_WORLD,
                       request++);
        else
            PMPI_Irecv(parcel->data, parcel->bytes, MPI_BYTE, parcel->peer, 0, MPI_COMM_WORLD,
                       request++);
    }
    for (size_t i = 0; i < count; i++)
        PMPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
}

const struct team_mpi mpitrace_team_mpi = {TEAM_INTERFACE, start,  finish, size_on_node, sum, max,
                                           tell_each,      deliver};
