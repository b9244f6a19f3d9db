/* For routes/late.c, with RTLD_LOCAL. Its first calls come from many threads at once, before the
 * host has asked dlsym for anything, so they race to choose the back end. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8 };

static pthread_t threads[THREADS];
static pthread_barrier_t start;

static void *race(void *unused)
{
    int version = 0, subversion;
    pthread_barrier_wait(&start);
    if (MPI_Get_version(&version, &subversion) != MPI_SUCCESS || version < 3)
        abort();
    return NULL;
}

/* They run into the dynamic linker's lock, which this thread still holds. */
__attribute__((constructor)) static void begin(void)
{
    pthread_barrier_init(&start, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, race, NULL);
    pthread_barrier_wait(&start);
}

void step(int number)
{
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("MPI is %s\n", dlsym(dlopen(NULL, RTLD_LAZY), "PMPI_Comm_size") ? "global" : "local");
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD); /* [barrier] */
    MPI_Finalize();
}
