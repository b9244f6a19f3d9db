/* A raw monotonic clock that moves only when the program says so, or by 10 ns as the first thread
 * reads it, and an MPI_Test that does what the program says. See scenarios/polls.c. */
#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

long long staged_ns = 1000000000, staged_readings;
int (*staged_poll)(void); /* whether to ask MPI */

static _Thread_local int is_first_thread;

__attribute__((constructor)) static void note_first_thread(void)
{
    is_first_thread = 1;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC_RAW)
        return (int)syscall(SYS_clock_gettime, clock, time);
    if (is_first_thread)
        staged_ns += 10, staged_readings++;
    *time = (struct timespec){staged_ns / 1000000000, staged_ns % 1000000000};
    return 0;
}

int PMPI_Test(void *request, int *flag, void *status)
{
    if (staged_poll && !staged_poll())
        return *flag = 0;
    return ((__typeof__(&PMPI_Test))dlsym(RTLD_NEXT, "PMPI_Test"))(request, flag, status);
}
