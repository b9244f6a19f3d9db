#include "pmpi/base/clock.h"

#include "otf2out/common/map.h"
#include "pmpi/base/file.h"

#include <errno.h>
#include <string.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

struct clock rank_clock;

NOINLINE uint64_t clock_ns(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool counter_is_sound(void)
{
#if defined(__x86_64__)
    enum { POWER_LEAF = 0x80000007u - 0x80000000u, INVARIANT_TSC = 1 << 8 };
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(0x80000000u + POWER_LEAF, &eax, &ebx, &ecx, &edx) || !(edx & INVARIANT_TSC))
        return false;
    /* The kernel gives the TSC up when it finds the CPUs' counters apart. */
    char source[32];
    read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    return strcmp(source, "tsc\n") == 0;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

void clock_choose(bool monotonic)
{
    rank_clock.counter = !monotonic && counter_is_sound();
    rank_clock.first = clock_sample();
}

struct clock_sample clock_sample(void)
{
    struct clock_sample best = {0};
    uint64_t narrowest = UINT64_MAX;
    /* An interrupt between the readings would skew the rate, so keep the tightest of a few. */
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t start = now_ticks(), unix_ns = clock_ns(CLOCK_REALTIME);
        uint64_t before = now_ticks();
        uint64_t ns = clock_ns(CLOCK_MONOTONIC_RAW);
        uint64_t after = now_ticks(), middle = before + (after - before) / 2;
        if (after - start < narrowest) {
            narrowest = after - start;
            best = (struct clock_sample){rank_clock.counter ? middle : ns, ns, unix_ns};
        }
    }
    return best;
}

double clock_rate(void)
{
    struct clock_sample now = clock_sample();
    return (double)(now.ticks - rank_clock.first.ticks) /
           (double)(now.monotonic_ns - rank_clock.first.monotonic_ns);
}

void clock_calibrate(void)
{
    enum { BASELINE_NS = 2000000 }; /* gives the rate to about 1e-5 */
    uint64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC_RAW) - rank_clock.first.monotonic_ns;
    if (elapsed_ns < BASELINE_NS)
        sleep_ns(BASELINE_NS - elapsed_ns);
    rank_clock.ticks_per_ns = clock_rate();
    rank_clock.ticks_per_2p32_ns = (uint64_t)(rank_clock.ticks_per_ns * 0x1p32);
}

uint64_t clock_domain(void)
{
    char text[128];
    size_t bytes = read_small_file("/proc/sys/kernel/random/boot_id", text, sizeof text);
    uint64_t domain = hash_text(rank_clock.counter, text, bytes);
    if (rank_clock.counter)
        return domain;
    bytes = read_small_file("/proc/self/timens_offsets", text, sizeof text);
    return hash_text(domain, text, bytes);
}

void sleep_ns(uint64_t ns)
{
    struct timespec left = timespec_of(ns);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        ;
}

bool lock_patiently(pthread_mutex_t *lock)
{
    enum { PATIENCE_S = 5 };
    struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME));
    deadline.tv_sec += PATIENCE_S;
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}
