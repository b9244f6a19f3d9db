/* Makes every moment seem a second, so that a quick analysis shows its progress. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static _Atomic int readings;
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += ++readings;
    return result;
}
