/* Spends its time in frames whose return address is hard to find. */
#include "spin.h"

#include <mpi.h>
#include <signal.h>

static volatile long sink;

/* Much of this is spent in the linker's stub, and the rest in a function without a frame. */
NOINLINE void calls_library(void)
{
    FOR_CPU_SECONDS(0.3)
    for (volatile long i = 0; i < 100000; i++)
        sink = labs(i);
}

NOINLINE void large_frame(void)
{
    volatile char large[70000];
    large[0] = 0;
    SPIN(0.2);
}

NOINLINE void varying_frame(int count)
{
    volatile char varying[count];
    varying[0] = 0;
    large_frame();
}

static volatile sig_atomic_t handled;

NOINLINE void in_handler(int number)
{
    SPIN(0.2);
    handled = 1;
}

/* On aarch64 only the signal's context has the return address of this one. */
NOINLINE void interrupted_leaf(void)
{
    while (!handled)
        ;
}

NOINLINE void frames(void)
{
    calls_library();
    varying_frame(100 + handled);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2};
    signal(SIGUSR2, in_handler);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 5000000}, NULL);
    interrupted_leaf();
}

int main(int argc, char **argv)
{
    /* So that MPI's threads leave the signal to this one. */
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, SIGUSR2);
    sigprocmask(SIG_BLOCK, &ours, NULL);
    MPI_Init(&argc, &argv);
    sigprocmask(SIG_UNBLOCK, &ours, NULL);
    frames();
    return MPI_Finalize();
}
