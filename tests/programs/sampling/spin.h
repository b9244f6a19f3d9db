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

#define FOR_CPU_SECONDS(length)                                                                    \
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + (length);                                 \
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;)

#define SPIN(length)                                                                               \
    FOR_CPU_SECONDS(length)                                                                        \
    for (volatile int i = 0; i < 100000; i++)
