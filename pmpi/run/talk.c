#include "pmpi/run/talk.h"

#include "pmpi/record/clock.h"

#include <sched.h>

bool talk_wait(MPI_Request *request, uint64_t limit_ns)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    for (;;) {
        int done = 0;
        if (PMPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return false;
        if (done)
            return true;
        uint64_t waited_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
        if (limit_ns && waited_ns > limit_ns)
            return false;
        /* A rank that is hours early in MPI_Finalize should not burn its CPU. */
        if (waited_ns > 20000000)
            sleep_ns(200000);
        else if (waited_ns > 5000)
            sched_yield();
    }
}

void talk_broadcast(void *data, int bytes, MPI_Comm comm)
{
    MPI_Request request;
    if (PMPI_Ibcast(data, bytes, MPI_BYTE, 0, comm, &request) == MPI_SUCCESS)
        talk_wait(&request, 0);
}

void talk_reduce(uint64_t *values, int count, MPI_Op op, MPI_Comm comm)
{
    MPI_Request request;
    if (PMPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, op, comm, &request) ==
        MPI_SUCCESS)
        talk_wait(&request, 0);
}
