/* Legal programs, and ways to get stuck, that a tracer is apt to get wrong. */
#include "scenario.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static MPI_Datatype triple;

static void *free_type_then_receive(void *unused)
{
    PMPI_Probe(0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&triple);
    MPI_Recv(in, 6, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

THREADED_SCENARIO(type_freed_during_send)
{
    pthread_t thread;
    PMPI_Type_contiguous(3, MPI_INT, &triple);
    PMPI_Type_commit(&triple);
    MPI_Datatype type = triple;
    pthread_create(&thread, NULL, free_type_then_receive, NULL);
    MPI_Ssend(out, 2, type, 0, 1, MPI_COMM_SELF);
    pthread_join(thread, NULL);
}

static atomic_int finished;

static void *ask_if_initialised(void *unused)
{
    for (int flag; !finished;)
        MPI_Initialized(&flag);
    return unused;
}

/* Below MPI_THREAD_MULTIPLE, where another thread may still ask that. */
SCENARIO(hidden_channels_beside_a_thread)
{
    pthread_t thread;
    MPI_Pcontrol(0);
    pthread_create(&thread, NULL, ask_if_initialised, NULL);
    for (int i = 0; i < 100000; i++)
        MPI_Sendrecv(out, 1, MPI_INT, 0, i % 30000, in, 1, MPI_INT, 0, i % 30000, WORLD,
                     MPI_STATUS_IGNORE);
    finished = 1;
    pthread_join(thread, NULL);
}

SCENARIO(restarted_buffered_send)
{
    enum { BYTES = 1 << 20, SENDS = 5 };
    static char message[BYTES], buffer[SENDS * (BYTES + MPI_BSEND_OVERHEAD)];
    MPI_Request request;
    if (rank == 0) {
        PMPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Bsend_init(message, BYTES, MPI_BYTE, 1, 0, WORLD, &request);
        for (int i = 0; i < SENDS; i++) {
            MPI_Start(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Request_free(&request);
    }
    PMPI_Barrier(WORLD);
    for (int i = 0; rank == 1 && i < SENDS; i++)
        MPI_Recv(message, BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    PMPI_Barrier(WORLD);
}

static void do_nothing(int number)
{
    (void)number;
}

SCENARIO(previous_handlers)
{
    struct sigaction old;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = do_nothing}, &old);
    CHECK(old.sa_handler == SIG_DFL);
    CHECK(signal(SIGINT, do_nothing) == SIG_DFL);
}

BARE_SCENARIO(small_signal_stack)
{
    static char stack[8192];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGQUIT, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_ONSTACK}, NULL);
    init();
    raise(SIGQUIT);
    raise(SIGINT);
    MPI_Finalize();
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(recovery, 1);
}

SCENARIO(jump_from_error_handler)
{
    MPI_Errhandler handler;
    PMPI_Comm_create_errhandler(jump_out, &handler);
    PMPI_Comm_set_errhandler(WORLD, handler);
    for (volatile int i = 0; i < 40; i++) {
        if (!setjmp(recovery))
            MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
        MPI_Barrier(WORLD);
    }
}

static void abort_job(int number)
{
    (void)number;
    MPI_Abort(WORLD, 3); /* NOLINT(bugprone-signal-handler): as watchdogs do */
}

static void set_watchdog(void)
{
    signal(SIGALRM, abort_job);
    alarm(rank == 0 ? 2 : 0);
}

/* The receive that nobody serves stands behind many sends that have arrived. */
SCENARIO(stuck_in_waitall)
{
    enum { SENDS = 20 };
    MPI_Request requests[SENDS + 1];
    for (int i = 0; i < SENDS; i++)
        MPI_Isend(out, 1, MPI_INT, !rank, i, WORLD, &requests[i]);
    for (int i = 0; i < SENDS; i++)
        MPI_Recv(in, 1, MPI_INT, !rank, i, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 1, MPI_INT, !rank, 99, WORLD, &requests[SENDS]);
    set_watchdog();
    MPI_Waitall(SENDS + 1, requests, MPI_STATUSES_IGNORE);
}

SCENARIO(stuck_in_dup)
{
    MPI_Comm comm;
    PMPI_Barrier(WORLD);
    set_watchdog();
    if (rank == 0)
        MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, &comm);
}

SCENARIO(killed_after_barriers)
{
    for (int i = 0; i < 100; i++)
        MPI_Barrier(WORLD);
    sleep_ms(1500);
    raise(SIGKILL);
}
