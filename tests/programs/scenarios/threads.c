/* MPI_THREAD_MULTIPLE. */
#include "scenario.h"

#include <pthread.h>

enum { MAX_THREADS = 200 };

static pthread_barrier_t gate;
static MPI_Comm comms[MAX_THREADS];
static MPI_Request handed_over[MAX_THREADS];

static void run_threads(long count, void *(*body)(void *))
{
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&gate, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&gate);
}

static void *exchange(void *number)
{
    const int thread = (int)(long)number;
    int got[8];
    MPI_Comm own;
    MPI_Request requests[2];
    MPI_Comm_dup(comms[thread], &own);
    for (int i = 0; i < 250; i++) {
        MPI_Irecv(got, 8, MPI_INT, !rank, thread, WORLD, &requests[0]);
        MPI_Isend(out, 1 + i % 8, MPI_INT, !rank, thread, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Barrier(own);
    MPI_Comm_free(&own);
    return NULL;
}

THREADED_SCENARIO(threads_exchange)
{
    for (int i = 0; i < 4; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    run_threads(4, exchange);
}

static void *ask_rank(void *unused)
{
    int own;
    MPI_Comm_rank(WORLD, &own);
    pthread_barrier_wait(&gate);
    for (int i = 1; i < 50; i++)
        MPI_Comm_rank(WORLD, &own);
    return unused;
}

THREADED_SCENARIO(many_threads)
{
    run_threads(MAX_THREADS, ask_rank);
}

THREADED_SCENARIO(short_lived_threads)
{
    for (int i = 0; i < 100; i++)
        run_threads(2, ask_rank);
}

static void *complete(void *number)
{
    MPI_Wait(&handed_over[(long)number], MPI_STATUS_IGNORE);
    return NULL;
}

THREADED_SCENARIO(completed_by_another_thread)
{
    MPI_Irecv(in, 9, MPI_INT, !rank, 2, WORLD, &handed_over[0]);
    MPI_Isend(out, 2, MPI_INT, !rank, 2, WORLD, &handed_over[1]);
    run_threads(2, complete);
}

static void *call_before_and_after_init(void *unused)
{
    int value;
    MPI_Initialized(&value);
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    MPI_Barrier(WORLD);
    return unused;
}

BARE_SCENARIO(thread_older_than_init)
{
    pthread_t thread;
    int provided;
    pthread_barrier_init(&gate, NULL, 2);
    pthread_create(&thread, NULL, call_before_and_after_init, NULL);
    pthread_barrier_wait(&gate);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    pthread_barrier_wait(&gate);
    pthread_join(thread, NULL);
    MPI_Finalize();
}
