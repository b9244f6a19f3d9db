/* The ways in which a request ends, and calls that fail. Two ranks. */
#include "scenario.h"

#include <errno.h>

enum { SLOTS = 4 };
enum way { WAIT, WAITALL, WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, WAYS };

static void complete_once(enum way way, MPI_Request *requests, MPI_Status *statuses)
{
    int flag, index, indices[SLOTS];
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
    for (int i = 0; way == WAIT && i < SLOTS; i++)
        MPI_Wait(&requests[i], status);
    for (int i = 0; way == TEST && i < SLOTS; i++)
        MPI_Test(&requests[i], &flag, status);
    if (way == WAITALL)
        MPI_Waitall(SLOTS, requests, statuses);
    if (way == WAITANY)
        MPI_Waitany(SLOTS, requests, &index, status);
    if (way == WAITSOME)
        MPI_Waitsome(SLOTS, requests, &index, indices, statuses);
    if (way == TESTALL)
        MPI_Testall(SLOTS, requests, &flag, statuses);
    if (way == TESTANY)
        MPI_Testany(SLOTS, requests, &index, &flag, status);
    if (way == TESTSOME)
        MPI_Testsome(SLOTS, requests, &index, indices, statuses);
}

/* Tags 0 to 7 are completed with statuses and 8 to 15 without, among null and inactive requests. */
SCENARIO(completions)
{
    MPI_Request requests[SLOTS] = {[0] = MPI_REQUEST_NULL};
    MPI_Status kept[SLOTS];
    MPI_Recv_init(in, 1, MPI_INT, !rank, 99, WORLD, &requests[2]);
    for (int tag = 0; tag < 2 * WAYS; tag++) {
        MPI_Status *statuses = tag < WAYS ? kept : MPI_STATUSES_IGNORE;
        MPI_Irecv(in, 99, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[3]);
        MPI_Issend(out, tag, MPI_INT, !rank, tag, WORLD, &requests[1]);
        while (requests[1] != MPI_REQUEST_NULL || requests[3] != MPI_REQUEST_NULL)
            complete_once(tag % WAYS, requests, statuses);
        complete_once(tag % WAYS, requests, statuses);
    }
    MPI_Request_free(&requests[2]);
}

/* Sends that are done at once share one handle, and Open MPI gives it to the null receive too. */
SCENARIO(equal_handles)
{
    MPI_Request requests[3];
    if (rank == 1) {
        for (int tag = 0; tag < 5; tag++)
            MPI_Recv(in, 9, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Ssend(out, 0, MPI_INT, 1, 0, WORLD);
    for (int tag = 1; tag < 5; tag += 2) {
        MPI_Isend(out, tag, MPI_INT, 1, tag, WORLD, &requests[0]);
        MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
        MPI_Isend(out, tag + 1, MPI_INT, 1, tag + 1, WORLD, &requests[2]);
        for (int i = 0; tag == 1 && i < 3; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    }
}

SCENARIO(free_and_cancel)
{
    MPI_Request request;
    MPI_Status status;
    int flag = 0;
    if (rank == 0) {
        PMPI_Barrier(WORLD);
        MPI_Isend(out, 1, MPI_INT, 1, 1, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Send(out, 2, MPI_INT, 1, 2, WORLD);
        return;
    }
    MPI_Irecv(in, 9, MPI_INT, 0, 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    PMPI_Barrier(WORLD);
    MPI_Recv(in, 9, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);

    /* This cancellation comes too late. */
    MPI_Irecv(in, 9, MPI_INT, 0, 2, WORLD, &request);
    while (!flag)
        MPI_Request_get_status(request, &flag, &status);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(!flag);
}

/* A freed receive still takes its message, so the next one must not be paired with that. */
SCENARIO(freed_receive)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 5, WORLD);
        MPI_Send(out, 2, MPI_INT, 1, 5, WORLD);
        return;
    }
    MPI_Irecv(in, 1, MPI_INT, 0, 5, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in + 9, 2, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
}

static int error_class(int code)
{
    int class;
    PMPI_Error_class(code, &class);
    return class;
}

/* The messages with tags 2 and 4 are longer than their receives. */
SCENARIO(error_in_status)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) {
        for (int tag = 1; tag <= 4; tag++)
            MPI_Send(out, tag % 2 ? tag : 20, MPI_INT, 1, tag, WORLD);
        return;
    }
    for (long i = 0; i < 3; i++)
        MPI_Irecv(in + 9 * i, 9, MPI_INT, 0, (int)i + 1, WORLD, &requests[i]);
    CHECK(error_class(MPI_Waitall(3, requests, statuses)) == MPI_ERR_IN_STATUS);
    CHECK(error_class(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
    MPI_Waitall(3, requests, statuses);
    CHECK(error_class(MPI_Recv(in, 9, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE)) ==
          MPI_ERR_TRUNCATE);
}

static int handled;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled++;
}

static void show_error(MPI_Comm *comm, int *code, ...)
{
    printf("handler: class %d on %s\n", error_class(*code), *comm == WORLD ? "world" : "a copy");
}

/* Rank 1 prints what each way of completing makes of two truncated persistent receives and a whole
 * one, all of which have arrived before. */
SCENARIO(truncated_persistent)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(show_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(comm, handler);
    for (int run = 0; run < 4; run++) {
        MPI_Request requests[3];
        MPI_Status statuses[3], *wanted = run % 2 ? statuses : MPI_STATUSES_IGNORE;
        for (long i = 0; i < 3 && rank == 1; i++)
            MPI_Recv_init(in + 9 * i, 9, MPI_INT, 0, run, comm, &requests[i]);
        if (rank == 1)
            MPI_Startall(3, requests);
        MPI_Barrier(WORLD);
        for (int i = 0; i < 3 && rank == 0; i++)
            MPI_Send(out, i == 1 ? 1 : 20, MPI_INT, 1, run, comm);
        MPI_Barrier(WORLD);
        if (rank == 0)
            continue;
        int flag = 0;
        int code = run < 2 ? MPI_Waitall(3, requests, wanted) : MPI_SUCCESS;
        while (run >= 2 && !flag && code == MPI_SUCCESS)
            code = MPI_Testall(3, requests, &flag, wanted);
        printf("run %d: class %d, null %d %d %d\n", run, error_class(code),
               requests[0] == MPI_REQUEST_NULL, requests[1] == MPI_REQUEST_NULL,
               requests[2] == MPI_REQUEST_NULL);
    }
}

/* Requests at the edges of the strides in which the tracer passes null ones. One rank. */
SCENARIO(sparse_requests)
{
    enum { COUNT = 1000 };
    static const int places[] = {0, 1, 255, 256, 487, 488, 743, 744, COUNT - 1};
    static MPI_Request requests[COUNT];
    int index, indices[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] = MPI_REQUEST_NULL;
    for (size_t i = 0; i < 3 * sizeof places / sizeof *places; i++) {
        int place = places[i / 3];
        MPI_Irecv(in, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &requests[place]);
        MPI_Send(out, 1, MPI_INT, 0, place, WORLD);
        if (i % 3 == 0)
            MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        else if (i % 3 == 1)
            MPI_Waitsome(COUNT, requests, &index, indices, MPI_STATUSES_IGNORE);
        else
            MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

#ifdef HAVE_MPI_4
/* The first session moves the pending requests to the tables that threads can share. One rank. */
SCENARIO(requests_across_session_init)
{
    enum { COUNT = 300 };
    MPI_Request requests[COUNT];
    MPI_Session session;
    MPI_Recv_init(in, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Start(&requests[0]);
    for (int tag = 1; tag < COUNT; tag++)
        MPI_Irecv(in + tag, 1, MPI_INT, 0, tag, WORLD, &requests[tag]);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    for (int tag = 0; tag < COUNT; tag++)
        MPI_Send(out, 1, MPI_INT, 0, tag, WORLD);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Session_finalize(&session);
}
#endif

#define SHOW(call)                                                                                 \
    do {                                                                                           \
        int code = call;                                                                           \
        printf("%s: class %d, %d handled\n", #call, error_class(code), handled);                   \
    } while (0)

/* Prints all that the application can see of its calls. One rank. */
SCENARIO(visible_effects)
{
    MPI_Errhandler handler;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    int flag;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    SHOW(MPI_Send(out, 1, MPI_INT, 99, 0, WORLD));
    SHOW(MPI_Send(out, 1, MPI_INT, 0, -5, WORLD));
    SHOW(MPI_Send(out, -1, MPI_INT, 0, 0, WORLD));
    SHOW(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    SHOW(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    SHOW(MPI_Isend(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, &request));
    SHOW(MPI_Irecv(in, 1, MPI_INT, 99, 0, WORLD, &request));
    SHOW(MPI_Recv(in, 1, MPI_INT, 99, 0, WORLD, MPI_STATUS_IGNORE));
    SHOW(MPI_Iprobe(99, 0, WORLD, &flag, MPI_STATUS_IGNORE));
    SHOW(MPI_Wait(NULL, MPI_STATUS_IGNORE));
    SHOW(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
    SHOW(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE));
    SHOW(MPI_Request_free(&request));
    SHOW(MPI_Bcast(in, 1, MPI_INT, 99, WORLD));
    SHOW(MPI_Allgather(out, 1, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD));
    SHOW(MPI_Barrier(MPI_COMM_NULL));
    SHOW(MPI_Comm_dup(MPI_COMM_NULL, &comm));
    SHOW(MPI_Comm_free(&comm));
    SHOW(MPI_Win_fence(0, MPI_WIN_NULL));

    /* Single completions leave MPI_ERROR alone. */
    MPI_Status status = {.MPI_ERROR = 1234};
    MPI_Sendrecv(out, 3, MPI_INT, 0, 8, in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                 &status);
    MPI_Get_count(&status, MPI_INT, &flag);
    printf("status %d %d %d %d\n", status.MPI_SOURCE, status.MPI_TAG, status.MPI_ERROR, flag);

    /* Enough calls to fill every buffer many times. */
    int changed = 0;
    for (int i = 0; i < 300000; i++) {
        errno = EDOM;
        MPI_Comm_rank(WORLD, &flag);
        changed += errno != EDOM;
    }
    printf("errno changed %d times\n", changed);
}

SCENARIO(many_requests)
{
    enum { COUNT = 100000 };
    static MPI_Request requests[COUNT];
    static int values[COUNT];
    for (int i = 0; rank == 1 && i < COUNT; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, WORLD, &requests[i]);
    PMPI_Barrier(WORLD);
    for (int i = 0; rank == 0 && i < COUNT; i++) {
        MPI_Isend(out, 1, MPI_INT, 1, 0, WORLD, &requests[i]);
        /* Open MPI takes quadratic time over a backlog. */
        for (int done = 0; !done;)
            PMPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

/* The given number of empty polls of one kind, then of two kinds in turn. One rank. */
SCENARIO(polls)
{
    MPI_Request request;
    int flag, index;
    long count = number_argument();
    MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, &request);
    for (long i = 0; i < count; i++)
        MPI_Testany(1, &request, &index, &flag, MPI_STATUS_IGNORE);
    MPI_Comm_rank(WORLD, &flag);
    for (long i = 0; i < count; i++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 2, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Send(out, 1, MPI_INT, 0, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(polls_between_work)
{
    int flag;
    for (int i = 0; i < 50; i++) {
        MPI_Iprobe(0, 2, WORLD, &flag, MPI_STATUS_IGNORE);
        sleep_ms(4);
    }
}

static int query_nothing(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = status->MPI_TAG = 0;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int post_when_freed(void *request)
{
    if (request)
        MPI_Irecv(in, 1, MPI_INT, 0, 7, WORLD, request);
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* MPICH gives the receive the handle of the first request, which the same call has just freed.
 * One rank. */
SCENARIO(handle_reused_in_a_callback)
{
    MPI_Request generalized[2], receive = MPI_REQUEST_NULL;
    for (int i = 0; i < 2; i++) {
        MPI_Grequest_start(query_nothing, post_when_freed, cancel_nothing, i ? &receive : NULL,
                           &generalized[i]);
        MPI_Grequest_complete(generalized[i]);
    }
    MPI_Waitall(2, generalized, MPI_STATUSES_IGNORE);
    MPI_Send(out, 1, MPI_INT, 0, 7, WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
}
