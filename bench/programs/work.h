/* What the benchmark programs share. */
#ifndef MPITRACE_BENCH_WORK_H
#define MPITRACE_BENCH_WORK_H

#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static inline double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static inline uint64_t ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)(now() * 1e9);
#endif
}

/* A fixed amount of work, not of time: a stolen core makes it take longer. */
static inline double compute(double x, int rounds)
{
    for (int i = 0; i < rounds; i++)
        x = x * 0.999999 + 1e-6;
    return x;
}

#endif
