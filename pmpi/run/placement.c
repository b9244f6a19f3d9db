#include "pmpi/run/placement.h"

#include "pmpi/run/talk.h"

#include <stdlib.h>
#include <unistd.h>

/* Converting costs some 200 ns a call, so one CPU keeps up with only a few busy ranks. */
enum { RANKS_PER_SPARE_CPU = 4 };

/* Threads that a rank without a binding is likely to keep busy. */
static int expected_threads(void)
{
    const char *typed = getenv("OMP_NUM_THREADS");
    long threads = typed ? strtol(typed, NULL, 10) : 1;
    return threads < 1 ? 1 : threads > CPU_SETSIZE ? CPU_SETSIZE : (int)threads;
}

struct placement placement_find(MPI_Comm team)
{
    struct placement placement = {0};
    MPI_Comm node;
    if (PMPI_Comm_split_type(team, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node) != MPI_SUCCESS)
        return placement;
    union {
        cpu_set_t set;
        uint64_t words[sizeof(cpu_set_t) / sizeof(uint64_t)];
    } used = {0};
    cpu_set_t own = used.set, job = used.set;
    sched_getaffinity(0, sizeof own, &own);
    used.set = own;
    int ranks;
    PMPI_Comm_size(node, &ranks);
    talk_reduce(used.words, sizeof used.words / sizeof *used.words, MPI_BOR, node);
    PMPI_Comm_free(&node);

    /* The launcher bound the ranks within its own CPUs, so those are the job's. */
    if (sched_getaffinity(getppid(), sizeof job, &job) != 0)
        job = own;
    CPU_OR(&job, &job, &used.set);
    CPU_XOR(&placement.spare, &job, &used.set);
    int spare = CPU_COUNT(&placement.spare);
    /* Ranks that may all run anywhere leave the scheduler to find the idle CPUs. */
    if (!spare && CPU_EQUAL(&own, &job))
        spare = CPU_COUNT(&job) - ranks * expected_threads();
    placement.can_convert = spare * RANKS_PER_SPARE_CPU >= ranks;
    return placement;
}
