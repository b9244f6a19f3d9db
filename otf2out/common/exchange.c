#include "otf2out/common/exchange.h"

#include <sched.h>
#include <time.h>

enum { TAG = 1 };
enum { SPIN_NS = 5000, YIELD_NS = 20000000, SLEEP_NS = 200000, LONGEST_STEP_NS = 100000000 };

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* `code` is that of the call that made the request. MPICH's own wait spins, and so starves the
 * process that it waits for if they share a CPU. */
static int wait_for(int code, MPI_Request *request, uint64_t limit_ns)
{
    uint64_t then_ns = now_ns(), waited_ns = 0;
    while (code == MPI_SUCCESS) {
        int done = 0;
        code = PMPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            break;
        /* While the job is suspended or in a debugger, the others cannot answer either. */
        uint64_t step_ns = now_ns() - then_ns;
        then_ns += step_ns;
        waited_ns += step_ns < LONGEST_STEP_NS ? step_ns : LONGEST_STEP_NS;
        if (limit_ns && waited_ns > limit_ns)
            return MPI_ERR_PENDING;
        /* A rank that is hours early in MPI_Finalize should not burn its CPU. */
        if (waited_ns > YIELD_NS)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
        else if (waited_ns > SPIN_NS)
            sched_yield();
    }
    return code;
}

bool exchange_wait(MPI_Request *request, uint64_t limit_ns)
{
    return wait_for(MPI_SUCCESS, request, limit_ns) == MPI_SUCCESS;
}

int exchange_send(const void *data, int bytes, int peer, MPI_Comm comm)
{
    MPI_Request request;
    return wait_for(PMPI_Isend(data, bytes, MPI_BYTE, peer, TAG, comm, &request), &request, 0);
}

int exchange_receive(void *data, int bytes, int peer, MPI_Comm comm)
{
    MPI_Request request;
    return wait_for(PMPI_Irecv(data, bytes, MPI_BYTE, peer, TAG, comm, &request), &request, 0);
}

int exchange_broadcast(void *data, int bytes, MPI_Comm comm)
{
    MPI_Request request;
    return wait_for(PMPI_Ibcast(data, bytes, MPI_BYTE, 0, comm, &request), &request, 0);
}

int exchange_reduce(uint64_t *values, int count, MPI_Op op, MPI_Comm comm)
{
    MPI_Request request;
    int code = PMPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, op, comm, &request);
    return wait_for(code, &request, 0);
}

static int send_to_peer(const struct peers *peers, const void *data, int bytes, int peer)
{
    return exchange_send(data, bytes, peer, (MPI_Comm)peers->comm);
}

static int receive_from_peer(const struct peers *peers, void *data, int bytes, int peer)
{
    return exchange_receive(data, bytes, peer, (MPI_Comm)peers->comm);
}

struct peers exchange_peers(MPI_Comm comm)
{
    struct peers peers = {0, 1, send_to_peer, receive_from_peer, (uintptr_t)comm};
    PMPI_Comm_rank(comm, &peers.rank);
    PMPI_Comm_size(comm, &peers.size);
    return peers;
}

/* Over UCX's TCP, MPICH 4.0 hangs in MPI_Finalize if a rank has closed its connections before
 * another begins to. So the ranks leave together, and none answers for a moment. */
void exchange_leave_together(MPI_Comm comm)
{
#ifdef OPEN_MPI
    (void)comm;
#else
    enum { SILENCE_NS = 5000000 };
    MPI_Request request;
    if (wait_for(PMPI_Ibarrier(comm, &request), &request, 0) == MPI_SUCCESS)
        nanosleep(&(struct timespec){.tv_nsec = SILENCE_NS}, NULL);
#endif
}
