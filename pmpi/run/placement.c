/* Looks for CPUs that are surely the job's and that surely no rank on this node will use. In doubt
 * the flusher stays with its rank, where the time that it takes is measured. For the thread in
 * MPI_Init, between topology_open and topology_close. */
#include "pmpi/run/startup.h"

#include "otf2out/common/exchange.h"
#include "otf2out/common/launcher.h"
#include "pmpi/base/topology.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Converting costs some 100 ns a call, so one CPU keeps up with only a few busy ranks. */
enum { RANKS_PER_SPARE_CPU = 4 };

enum { MOST_CPUS = 8192, CPU_WORDS = MOST_CPUS / 64 }; /* Linux's limit */

/* The ranks on this node, together. */
struct node {
    uint64_t ranks, threads;
    uint64_t used[CPU_WORDS]; /* the CPUs of the threads that started MPI */
};

static hwloc_bitmap_t spare_cpus;

/* 0 if it is not set. */
static long count_in(const char *variable)
{
    const char *typed = getenv(variable);
    long count = typed ? strtol(typed, NULL, 10) : 0;
    return count < 0 ? 0 : count > MOST_CPUS ? MOST_CPUS : count;
}

/* A program that can have threads and does not say how many may take every CPU. */
static uint64_t expected_threads(void)
{
    int level = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&level);
    bool has_openmp = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
    long asked = count_in("OMP_NUM_THREADS");
    return asked ? (uint64_t)asked : has_openmp || level != MPI_THREAD_SINGLE ? MOST_CPUS : 1;
}

static bool survey_node(MPI_Comm team, hwloc_const_bitmap_t own, struct node *node)
{
    MPI_Comm comm;
    if (PMPI_Comm_split_type(team, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm) != MPI_SUCCESS)
        return false;
    uint64_t sums[] = {1, expected_threads()};
    memset(node->used, 0xff, sizeof node->used); /* a rank that cannot tell may be anywhere */
    if (own)
        hwloc.bitmap_to_ulongs(own, CPU_WORDS, node->used);
    exchange_reduce(sums, COUNT_OF(sums), MPI_SUM, comm);
    exchange_reduce(node->used, CPU_WORDS, MPI_BOR, comm);
    PMPI_Comm_free(&comm);
    node->ranks = sums[0];
    node->threads = sums[1];
    return true;
}

static int64_t count_spare(const struct node *node, hwloc_const_bitmap_t own, hwloc_bitmap_t used,
                           hwloc_bitmap_t job)
{
    /* mpirun bound the ranks within its own CPUs. A batch system's daemon has the whole node. */
    if (launcher_is_mpirun())
        hwloc.get_proc_cpubind(hwloc.topology, getppid(), job, HWLOC_CPUBIND_THREAD);
    hwloc.bitmap_from_ulongs(used, CPU_WORDS, node->used);
    hwloc.bitmap_or(job, job, used);
    long granted = count_in("SLURM_CPUS_ON_NODE"), cpus = hwloc.bitmap_weight(job);
    if (granted && granted < cpus) /* other jobs may be running on some of them */
        return 0;
    /* Ranks that may all run anywhere leave the scheduler to find the idle CPUs. */
    if (hwloc.bitmap_isequal(own, job))
        return cpus - (int64_t)node->threads;
    /* With more threads, the first may be bound to one CPU and the others to any of these. */
    if (node->threads != node->ranks || !(spare_cpus = hwloc.bitmap_alloc()))
        return 0;
    hwloc.bitmap_andnot(spare_cpus, job, used);
    return hwloc.bitmap_weight(spare_cpus);
}

bool placement_find(MPI_Comm team)
{
    enum { OWN, USED, JOB, SETS };
    hwloc_bitmap_t sets[SETS] = {0};
    for (int i = 0; hwloc.topology && i < SETS; i++)
        sets[i] = hwloc.bitmap_alloc();
    bool known = sets[OWN] && sets[USED] && sets[JOB] &&
                 hwloc.get_cpubind(hwloc.topology, sets[OWN], HWLOC_CPUBIND_THREAD) == 0;
    struct node node;
    bool enough = survey_node(team, known ? sets[OWN] : NULL, &node) && known &&
                  count_spare(&node, sets[OWN], sets[USED], sets[JOB]) * RANKS_PER_SPARE_CPU >=
                      (int64_t)node.ranks;
    for (int i = 0; hwloc.topology && i < SETS; i++)
        hwloc.bitmap_free(sets[i]);
    return enough;
}

void placement_bind(pthread_t thread)
{
    if (!spare_cpus)
        return;
    hwloc.set_thread_cpubind(hwloc.topology, thread, spare_cpus, 0); /* refuses an empty set */
    hwloc.bitmap_free(spare_cpus);
    spare_cpus = NULL;
}
