/* What the benchmark programs share. */
#ifndef MPITRACE_BENCH_WORK_H
#define MPITRACE_BENCH_WORK_H

#include <time.h>

static inline double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* A fixed amount of work, not of time: a stolen core makes it take longer. */
static inline double compute(double x, int rounds)
{
    for (int i = 0; i < rounds; i++)
        x = x * 0.999999 + 1e-6;
    return x;
}

#endif
