/* Uses of OpenMP that the runtime reports in ways of its own, chosen by the first argument. */
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static volatile int sink;

static void __attribute__((noinline)) plain(void)
{
#pragma omp parallel /* [plain] */
    sink = omp_get_thread_num();
    sink = 0;
}

static void teams(void)
{
    for (int size = 1; size <= 2; size++) {
        plain();
#pragma omp teams num_teams(2) thread_limit(size)
#pragma omp parallel num_threads(size)
        sink = size;
    }
    plain();
}

static void teams_in_a_region(void)
{
#pragma omp parallel
    {
#pragma omp master
#pragma omp target teams num_teams(2)
        sink = 1;
#pragma omp barrier
        sink = 2;
    }
    plain();
}

static void target_nowait(void)
{
    plain();
#pragma omp target nowait
    sink = 1;
#pragma omp taskwait
    plain();
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel
    {
#pragma omp parallel /* [inner] */
        sink = 1;
        sink = 2;
    }
}

/* Prints each thread's first CPU, and how many it has. */
static void binding(void)
{
#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        cpu_set_t cpus;
        sched_getaffinity(0, sizeof cpus, &cpus);
        int first = 0;
        while (!CPU_ISSET(first, &cpus))
            first++;
#pragma omp ordered
        printf("%d %d\n", first, CPU_COUNT(&cpus));
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"teams", teams},
                     {"teams_in_a_region", teams_in_a_region},
                     {"target_nowait", target_nowait},
                     {"nested", nested},
                     {"binding", binding}};
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return 0;
}
