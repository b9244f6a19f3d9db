/* Work of a known length, in CPU time, so that a loaded machine does not change it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static inline double seconds(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

struct stretch {
    double end_cpu_s, earliest_end_s;
};

/* It reads the CPU clock seldom. On a busy machine each reading can end the thread's turn just
 * before the kernel's tick, and only a tick makes a CPU timer go off. */
static inline int goes_on(struct stretch *stretch)
{
    double now_s = seconds(CLOCK_MONOTONIC);
    if (now_s < stretch->earliest_end_s)
        return 1;
    double left_s = stretch->end_cpu_s - seconds(CLOCK_THREAD_CPUTIME_ID);
    stretch->earliest_end_s = now_s + left_s;
    return left_s > 0;
}

#define FOR_CPU_SECONDS(length)                                                                    \
    for (struct stretch stretch = {seconds(CLOCK_THREAD_CPUTIME_ID) + (length), 0};                \
         goes_on(&stretch);)

#define SPIN(length)                                                                               \
    FOR_CPU_SECONDS(length)                                                                        \
    for (volatile int i = 0; i < 100000; i++)
