/* A host whose raw monotonic clock runs a fifth faster than the others'. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_MONOTONIC_RAW) {
        long long ns = time->tv_sec * 1000000000LL + time->tv_nsec;
        ns += ns / 5;
        *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    }
    return result;
}
