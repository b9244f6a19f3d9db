/* Functions that take a known time, in the shapes that are hard to sample. The argument chooses. */
#include "spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void mpitrace_phase_begin(const char *) __attribute__((weak));
void mpitrace_phase_end(const char *) __attribute__((weak));

static volatile double sink;
static char **arguments;

NOINLINE void plain(void)
{
    SPIN(0.2);
}

NOINLINE void in_libm(void)
{
    FOR_CPU_SECONDS(0.1)
    for (int i = 0; i < 5000; i++)
        sink = sin(sink + i);
}

NOINLINE void in_kernel(double length)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    FOR_CPU_SECONDS(length)
    CHECK(read(fd, zeros, sizeof zeros) == sizeof zeros);
    close(fd);
}

NOINLINE void realigned(int count)
{
    _Alignas(64) volatile double aligned[8];
    volatile double varying[count];
    SPIN(0.1) aligned[i % 8] = varying[i % count] = 0;
}

NOINLINE void in_handler(int number)
{
    SPIN(0.1);
}

NOINLINE void raiser(void)
{
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
}

NOINLINE void dozes(int count)
{
    volatile char varying[count];
    double start = seconds(CLOCK_MONOTONIC);
    varying[0] = (char)usleep(300000);
    printf("dozes=%f\n", seconds(CLOCK_MONOTONIC) - start);
}

NOINLINE void in_mpi(void)
{
    enum { COUNT = 1 << 18 };
    static double from[COUNT], to[COUNT];
    FOR_CPU_SECONDS(0.1)
    MPI_Reduce_local(from, to, COUNT, MPI_DOUBLE, MPI_SUM);
}

NOINLINE void shapes(void)
{
    plain();
    in_libm();
    realigned(3 + (sink > 9));
    raiser();
    dozes(40 + (sink > 9));
    in_mpi();
}

NOINLINE void spin_for(double length)
{
    SPIN(length);
}

NOINLINE void kernel(void)
{
    in_kernel(0.4);
    plain();
}

NOINLINE void deep(int depth)
{
    volatile char large[4096];
    large[0] = 0;
    if (depth)
        deep(depth - 1);
    else
        SPIN(0.5);
}

/* Nearly every sample has a hundred frames that are new. */
NOINLINE void wander(int depth, unsigned *seed)
{
    if (!depth) {
        for (volatile int i = 0; i < 20000; i++)
            ;
    } else if (rand_r(seed) & 64) {
        wander(depth - 1, seed);
        sink = 1;
    } else {
        wander(depth - 1, seed);
        __asm__ volatile("nop");
    }
}

static pthread_barrier_t started;

NOINLINE void *older(void *unused)
{
    pthread_barrier_wait(&started);
    SPIN(0.15);
    return NULL;
}

NOINLINE void *younger(void *unused)
{
    SPIN(0.15);
    pthread_exit(NULL);
}

NOINLINE void in_team(void)
{
    SPIN(0.15);
}

NOINLINE void *rival(void *unused)
{
    double start = seconds(CLOCK_MONOTONIC);
    SPIN(0.5); /* long beside the collector's rounds, after the last of which a wait goes unseen */
    printf("waited=%f\n", seconds(CLOCK_MONOTONIC) - start - 0.5);
    return NULL;
}

static void run_threads(void *(*routine)(void *), int count)
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, routine, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static volatile int rival_may_end, rival_done;

NOINLINE void *gives_way(void *unused)
{
    /* Yields are timed once the collector has seen that the thread shares its CPU. */
    SPIN(0.1);
    rival_may_end = 1;
    double given_s = 0;
    while (!rival_done) {
        for (volatile int i = 0; i < 50000; i++)
            ;
        double start = seconds(CLOCK_MONOTONIC);
        sched_yield();
        given_s += seconds(CLOCK_MONOTONIC) - start;
    }
    printf("given=%f\n", given_s);
    return NULL;
}

static void keep_to_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void yielding(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, gives_way, NULL);
    while (!rival_may_end)
        ;
    plain();
    rival_done = 1;
    pthread_join(thread, NULL);
}

NOINLINE void *one_of_many(void *unused)
{
    SPIN(0.06); /* long enough for the collector, which competes with all of them, to attach it */
    return NULL;
}

static void plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
    }
}

static void touch_pages(int count)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, count * page, MADV_NOHUGEPAGE);
    for (int i = 0; i < count; i++)
        memory[i * page] = 1;
    munmap(memory, count * page);
}

static void phases(void)
{
    mpitrace_phase_begin("touch");
    touch_pages(5000);
    mpitrace_phase_end("touch");
    mpitrace_phase_begin("spin");
    plain();
    mpitrace_phase_end("spin");
    run_threads(younger, 1);
}

NOINLINE void stuck(void)
{
    SPIN(0.1);
    puts("stuck");
    fflush(stdout);
    for (;;)
        sink++;
}

int main(int argc, char **argv)
{
    const char *what = argv[1];
    arguments = argv;
    pthread_t old = 0;
    pthread_barrier_init(&started, NULL, 2);
    if (!strcmp(what, "threads"))
        pthread_create(&old, NULL, older, NULL);
    MPI_Init(&argc, &argv);
    if (!strcmp(what, "threads")) {
        pthread_barrier_wait(&started);
        pthread_join(old, NULL);
        run_threads(younger, 1);
#pragma omp parallel num_threads(2)
        in_team();
    } else if (!strcmp(what, "shapes")) {
        shapes();
    } else if (!strcmp(what, "kernel")) {
        printf("init_cpu=%f\n", seconds(CLOCK_THREAD_CPUTIME_ID));
        kernel();
    } else if (!strcmp(what, "in_and_out")) {
        for (int turn = 0; turn < 6; turn++) {
            in_kernel(0.1);
            spin_for(0.07);
        }
    } else if (!strcmp(what, "wander")) {
        unsigned seed = 1;
        FOR_CPU_SECONDS(0.5)
        wander(120, &seed);
    } else if (!strcmp(what, "deep")) {
        deep(20);
    } else if (!strcmp(what, "crowded")) {
        keep_to_one_cpu();
        run_threads(rival, 2);
    } else if (!strcmp(what, "yielding")) {
        keep_to_one_cpu();
        yielding();
    } else if (!strcmp(what, "many")) {
        run_threads(one_of_many, 20);
    } else if (!strcmp(what, "plugins")) {
        plugins();
    } else if (!strcmp(what, "phases")) {
        phases();
    } else if (!strcmp(what, "stuck")) {
        printf("%d ", getpid());
        stuck();
    } else if (!strcmp(what, "plain") || !strcmp(what, "crash")) {
        plain();
    }
    if (!strcmp(what, "crash"))
        raise(SIGSEGV);
    return MPI_Finalize();
}
