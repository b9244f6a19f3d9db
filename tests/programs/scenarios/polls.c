/* Polls whose times are known exactly, on the clock of preload/staged_polls.c. One rank. */
#include "scenario.h"

#include <dlfcn.h>
#include <signal.h>

static long long *clock_ns, *readings;
static long long inside_ns, outside_ns;
static long polls, last_poll;
static long (*poll_ns)(void);
static MPI_Request request;

static int take_time(void)
{
    long ns = poll_ns();
    *clock_ns += ns;
    inside_ns += ns;
    return ++polls >= last_poll;
}

static void compute(long ns)
{
    *clock_ns += ns;
    outside_ns += ns;
}

/* A message is there at once, but only poll number `last` finds it. Its send is not in the trace,
 * or the correction would take the polls for a wait that fewer costs cannot shorten. */
static void stage(long (*length_ns)(void), long last, int receive_bytes)
{
    static char buffer[1 << 20];
    clock_ns = dlsym(RTLD_DEFAULT, "staged_ns");
    readings = dlsym(RTLD_DEFAULT, "staged_readings");
    *(int (**)(void))dlsym(RTLD_DEFAULT, "staged_poll") = take_time;
    poll_ns = length_ns;
    last_poll = last;
    polls = inside_ns = outside_ns = *readings = 0;
    MPI_Irecv(buffer, receive_bytes, MPI_BYTE, 0, 1, WORLD, &request);
    PMPI_Send(out, 1, MPI_BYTE, 0, 1, WORLD);
}

static void poll_until_done(long (*work_ns)(void))
{
    for (int done = 0; !done;) {
        compute(work_ns());
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static long brief(void)
{
    return 40;
}

static long steady(void)
{
    return 400;
}

static long varied(void)
{
    return 10 + lrand48() % 300;
}

static long cyclic(void)
{
    return polls % 8 ? 40 : 200;
}

static long mostly_brief(void)
{
    return lrand48() % 300 ? 40 : lrand48() % 60000;
}

static long with_pauses(void)
{
    return lrand48() % 3000 ? 40 : lrand48() % 2000000;
}

static long slowing_down(void)
{
    return polls < last_poll - 100 ? 40 : 1000000;
}

static long long_at_last(void)
{
    return polls + 1 < last_poll ? 40 : 50000000;
}

static long slow_at_last(void)
{
    return polls + 1 < last_poll ? 40 : 15000;
}

static long sometimes_long_at_last(void)
{
    return polls + 1 < last_poll || lrand48() % 10 ? 40 : 300000;
}

static long delayed_at_last(void)
{
    return polls + 1 < last_poll ? 40 : 6000;
}

/* Each lies between two barriers, and prints its true times. The later ones make the tracer wary.
 */
SCENARIO(staged_polls)
{
    static const struct {
        const char *name;
        long (*poll_ns)(void), (*work_ns)(void);
        long runs, polls;
        int receive_bytes;
    } cases[] = {{"spinning", brief, brief, 1, 300000, 1},
                 {"short_runs", brief, brief, 300, 1000, 1},
                 {"steady_work", brief, steady, 1, 300000, 1},
                 {"varied_work", brief, varied, 300, 1000, 1},
                 {"varied_polls", varied, varied, 1, 1000000, 1},
                 {"cyclic_polls", cyclic, brief, 1, 1000000, 1},
                 {"bursts_of_work", brief, mostly_brief, 1, 300000, 1},
                 {"slow_success", slow_at_last, brief, 2000, 300, 1},
                 {"delayed_success", brief, delayed_at_last, 2000, 500, 1},
                 {"large_message", long_at_last, brief, 1, 10000, 1 << 20},
                 {"long_success", sometimes_long_at_last, brief, 2000, 300, 1},
                 {"slowing_down", brief, slowing_down, 1, 100000, 1},
                 {"pauses", brief, with_pauses, 1, 300000, 1},
                 {"work_at_last", brief, long_at_last, 1, 4000000, 1},
                 {"long_polls", with_pauses, brief, 1, 1000000, 1}};
    for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++) {
        long long all_inside_ns = 0, all_outside_ns = 0, all_readings = 0;
        MPI_Barrier(WORLD);
        for (long run = 0; run < cases[i].runs; run++) {
            stage(cases[i].poll_ns, cases[i].polls, cases[i].receive_bytes);
            poll_until_done(cases[i].work_ns);
            all_inside_ns += inside_ns, all_outside_ns += outside_ns, all_readings += *readings;
        }
        printf("%s %ld %lld %lld %lld\n", cases[i].name, cases[i].runs * cases[i].polls,
               all_inside_ns, all_outside_ns, all_readings);
    }
    MPI_Barrier(WORLD);
}

static long calling_back(void)
{
    int unused;
    if (polls % 1000 == 999)
        MPI_Comm_rank(WORLD, &unused);
    if (polls == 20500)
        raise(SIGTERM);
    return 40;
}

SCENARIO(dies_in_a_poll)
{
    MPI_Request other;
    int index, done;
    MPI_Irecv(in, 1, MPI_INT, 0, 2, WORLD, &other);
    stage(calling_back, 1000000, 1);
    MPI_Testany(1, &other, &index, &done, MPI_STATUS_IGNORE); /* not what it will wait for */
    compute(1000000);
    poll_until_done(brief);
}
