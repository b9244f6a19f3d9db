#include "scenario.h"

#include <string.h>
#include <time.h>

enum { MAX_SCENARIOS = 200 };

int rank, size;
const char *argument = "";
int out[4096], in[4096];

static struct {
    const char *name;
    void (*run)(void);
    enum start start;
} scenarios[MAX_SCENARIOS];
static int scenario_count;

void add_scenario(const char *name, void (*run)(void), enum start start)
{
    CHECK(scenario_count < MAX_SCENARIOS);
    scenarios[scenario_count].name = name;
    scenarios[scenario_count].run = run;
    scenarios[scenario_count++].start = start;
}

void check(int holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d: not true: %s\n", file, line, rank, condition);
    _Exit(99);
}

void sleep_ms(long ms)
{
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        ;
}

long number_argument(void)
{
    return strtol(argument, NULL, 10);
}

MPI_Comm named(MPI_Comm comm, const char *name)
{
    MPI_Comm_set_name(comm, name);
    return comm;
}

MPI_Comm make_intercomm(int uneven)
{
    MPI_Comm side, inter;
    int colour = uneven ? rank > 0 : rank % 2;
    MPI_Comm_split(WORLD, colour, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, !colour, 77, &inter);
    MPI_Comm_free(&side);
    return named(inter, "inter");
}

static void find_place(void)
{
    PMPI_Comm_rank(WORLD, &rank);
    PMPI_Comm_size(WORLD, &size);
}

void init(void)
{
    MPI_Init(NULL, NULL);
    find_place();
}

static void init_threads(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    find_place();
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 2)
        argument = argv[2];
    for (int i = 0; argc > 1 && i < scenario_count; i++) {
        if (strcmp(scenarios[i].name, argv[1]) != 0)
            continue;
        if (scenarios[i].start == START_INIT)
            init();
        if (scenarios[i].start == START_THREADS)
            init_threads();
        scenarios[i].run(); /* [main] */
        if (scenarios[i].start != START_BARE)
            MPI_Finalize();
        return 0;
    }
    fprintf(stderr, "no such scenario\n");
    return 2;
}
