/* Point-to-point calls on two ranks. A message's tag is usually its number of ints. */
#include "scenario.h"

SCENARIO(send_modes)
{
    static char attached[4096];
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Buffer_attach(attached, sizeof attached);
        PMPI_Barrier(WORLD);
        MPI_Rsend(out, 1, MPI_INT, 1, 1, WORLD);
        MPI_Irsend(out, 2, MPI_INT, 1, 2, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Send(out, 3, MPI_INT, 1, 3, WORLD);
        MPI_Bsend(out, 4, MPI_INT, 1, 4, WORLD);
        MPI_Ssend(out, 5, MPI_INT, 1, 5, WORLD);
        MPI_Isend(out, 6, MPI_INT, 1, 6, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Ibsend(out, 7, MPI_INT, 1, 7, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Issend(out, 8, MPI_INT, 1, 8, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        return;
    }
    MPI_Irecv(in, 100, MPI_INT, 0, 1, WORLD, &requests[0]);
    MPI_Irecv(in + 100, 100, MPI_INT, 0, 2, WORLD, &requests[1]);
    PMPI_Barrier(WORLD);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int tag = 3; tag <= 9; tag++)
        MPI_Recv(in, 100, MPI_INT, 0, tag % 9, WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(sendrecv)
{
    MPI_Sendrecv(out, 1 + rank, MPI_INT, !rank, 10 + rank, in, 100, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 3, MPI_INT, !rank, 3, !rank, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 4, MPI_INT, 0, 4, in, 4, MPI_INT, 0, 4, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* Each type takes the handle of the one before, and is freed while its receive is pending. The
 * receiver's type is longer than the message. */
SCENARIO(datatypes)
{
    for (int blocks = 1; blocks <= 3; blocks++) {
        MPI_Datatype type;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Type_vector(blocks + rank, 2, 5, MPI_INT, &type);
        MPI_Type_commit(&type);
        if (rank == 0)
            MPI_Send(out, 1, type, 1, blocks, WORLD);
        else
            MPI_Irecv(in, 1, type, 0, blocks, WORLD, &request);
        MPI_Type_free(&type);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

SCENARIO(wildcards_and_null_peers)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &request);
    MPI_Wait(&request, &status);
    MPI_Recv_init(in, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, &status);
    MPI_Request_free(&request);
    MPI_Probe(MPI_PROC_NULL, 1, WORLD, &status);
    MPI_Sendrecv(out, 2, MPI_INT, rank ? 0 : MPI_PROC_NULL, 2, in, 9, MPI_INT,
                 rank ? MPI_PROC_NULL : 1, 2, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) {
        MPI_Send(out, 3, MPI_INT, 0, 3, WORLD);
        MPI_Send(out, 4, MPI_INT, 0, 4, WORLD);
        return;
    }
    MPI_Recv(in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(probes)
{
    MPI_Message first, second;
    MPI_Request request;
    int found = 0;
    if (rank == 0) {
        for (int count = 1; count <= 5; count++)
            MPI_Send(out, count, MPI_INT, 1, count < 3 ? count : 9, WORLD);
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 9, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    while (!found)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(in, 9, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);

    /* Three messages of one channel, received in the reverse of the order they matched in. */
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, MPI_STATUS_IGNORE);
    for (found = 0; !found;)
        MPI_Improbe(0, 9, WORLD, &found, &second, MPI_STATUS_IGNORE);
    MPI_Recv(in, 9, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 9, MPI_INT, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 9, MPI_INT, &first, MPI_STATUS_IGNORE);

    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &first, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 9, MPI_INT, &first, MPI_STATUS_IGNORE);
}

SCENARIO(persistent)
{
    static char attached[4096];
    MPI_Request requests[4];
    MPI_Buffer_attach(attached, sizeof attached);
    if (rank == 0) {
        MPI_Send_init(out, 1, MPI_INT, 1, 1, WORLD, &requests[0]);
        MPI_Bsend_init(out, 2, MPI_INT, 1, 2, WORLD, &requests[1]);
        MPI_Ssend_init(out, 3, MPI_INT, 1, 3, WORLD, &requests[2]);
        MPI_Rsend_init(out, 4, MPI_INT, 1, 4, WORLD, &requests[3]);
        PMPI_Barrier(WORLD);
    }
    for (long i = 0; rank == 1 && i < 4; i++)
        MPI_Recv_init(in + 9 * i, 9, MPI_INT, MPI_ANY_SOURCE, (int)i + 1, WORLD, &requests[i]);
    MPI_Startall(4, requests);
    if (rank == 1)
        PMPI_Barrier(WORLD);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

/* 4,100 MiB from one mebibyte to another: a stride of 0 keeps the test's memory small. */
SCENARIO(huge_message)
{
    static char block[1 << 20];
    MPI_Datatype type;
    MPI_Type_create_hvector(4100, sizeof block, 0, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    if (rank == 0)
        MPI_Send(block, 1, type, 1, 0, WORLD);
    else
        MPI_Recv(block, 1, type, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
}

#ifdef HAVE_MPI_4
SCENARIO(isendrecv)
{
    MPI_Request request;
    MPI_Isendrecv(out, 2, MPI_INT, !rank, 10 + rank, in, 2, MPI_INT, !rank, 10 + !rank, WORLD,
                  &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace(in, 3, MPI_INT, !rank, 3, !rank, 3, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Two transfers and a plain message on one channel; the ranks start them in opposite orders. */
SCENARIO(partitioned)
{
    MPI_Request requests[2];
    for (long i = 0; i < 2; i++) {
        if (rank == 0)
            MPI_Psend_init(out, 4, i + 1, MPI_INT, 1, 7, WORLD, MPI_INFO_NULL, &requests[i]);
        else
            MPI_Precv_init(in + 9 * i, 4, i + 1, MPI_INT, 0, 7, WORLD, MPI_INFO_NULL, &requests[i]);
    }
    MPI_Start(&requests[rank]);
    MPI_Start(&requests[!rank]);
    if (rank == 0) {
        MPI_Pready_range(0, 3, requests[0]);
        MPI_Pready_range(0, 3, requests[1]);
        MPI_Send(out, 1, MPI_INT, 1, 7, WORLD);
    } else {
        MPI_Recv(in + 100, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&requests[i]);
    }
}
#endif

static void ask_rank(void *from, void *to, int *count, MPI_Datatype *type)
{
    int unused;
    (void)from, (void)to, (void)count, (void)type;
    MPI_Comm_rank(WORLD, &unused);
}

/* Enough rounds that some fall between the audits, and take a shortcut. */
static void exchange_rounds(MPI_Comm comm, MPI_Datatype type, int count, MPI_Op op)
{
    for (int round = 0; round < 20; round++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 8, MPI_INT, 1 - rank, 1, comm, &requests[0]);
        MPI_Isend(out, count, type, 1 - rank, 2, comm, &requests[1]);
        MPI_Send(out, count, type, 1 - rank, 1, comm);
        MPI_Recv(in + 8, 8, MPI_INT, 1 - rank, 2, comm, MPI_STATUS_IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(out, in, count, MPI_INT, op, comm);
    }
}

/* One loop, whose handles come to mean other things, and whose calls sometimes do more. */
SCENARIO(changing_loop)
{
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op asking;
    for (int count = 1; count <= 2; count++)
        exchange_rounds(WORLD, MPI_INT, count, MPI_SUM);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, &comm);
        exchange_rounds(named(comm, i ? "second" : "first"), MPI_INT, 1, MPI_SUM);
        MPI_Comm_free(&comm);
    }
    for (int ints = 2; ints <= 3; ints++) {
        PMPI_Type_contiguous(ints, MPI_INT, &type);
        PMPI_Type_commit(&type);
        exchange_rounds(WORLD, type, 1, MPI_SUM);
        PMPI_Type_free(&type);
    }
    PMPI_Op_create(ask_rank, 1, &asking);
    exchange_rounds(WORLD, MPI_INT, 1, asking);
    PMPI_Op_free(&asking);
    for (int level = 0; level <= 1; level++) {
        MPI_Pcontrol(level);
        exchange_rounds(WORLD, MPI_INT, 1, MPI_SUM);
    }
}

#if MPI_VERSION >= 4
SCENARIO(large_count_messages)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Send_c(out, 1, MPI_INT, 1, 1, WORLD);
        MPI_Isend_c(out, 2, MPI_INT, 1, 2, WORLD, &request);
    } else {
        MPI_Recv_c(in, 9, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv_c(in, 9, MPI_INT, 0, 2, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif
