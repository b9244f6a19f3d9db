/* What the programs of bench/what_if.py share. Each can really make the changes that are predicted
 * for it, and takes them as arguments of the form NAME=NUMBER. */
#ifndef MPITRACE_BENCH_SHAPE_H
#define MPITRACE_BENCH_SHAPE_H

#include "../work.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* A function that the samples can name, and that keeps its frame while it calls a library. */
#define STAGE static __attribute__((noinline)) double

static char **arguments;
static int rank, ranks;
static double latency_s;

static inline double setting(const char *name, double usual)
{
    size_t length = strlen(name);
    for (char **word = arguments + 1; *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=')
            return strtod(*word + length + 1, NULL);
    return usual;
}

static inline void start(int argc, char **argv)
{
    arguments = argv;
    latency_s = 1e-6 * setting("latency_us", 0);
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

/* Each message carries the time at which it was sent, and its receiver may not see it until the
 * latency has passed. As on a slow network, the sender goes on at once, and a message that has
 * long been waiting costs nothing. All ranks must be on one host. */
static inline double stamp(void)
{
    return latency_s > 0 ? now() : 0;
}

static inline void hold_back(double sent_s)
{
    while (latency_s > 0 && now() < sent_s + latency_s)
        if (ranks > 2)
            sched_yield();
}

/* Work by the clock, for a program with more threads than the benchmark has cores. */
static inline __attribute__((always_inline)) double occupy(double seconds)
{
    double end = now() + seconds, asleep_s = seconds - 150e-6;
    if (asleep_s > 0)
        nanosleep(&(struct timespec){0, (long)(1e9 * asleep_s)}, NULL);
    while (now() < end)
        continue;
    return end;
}

#endif
