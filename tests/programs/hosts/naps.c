/* Preloaded into jobs on the test cluster, where a message takes milliseconds. Both MPIs would poll
 * through all that time, on cores that the other hosts need. */
#include <dlfcn.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void nap(void)
{
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 200000}, NULL);
}

int sched_yield(void)
{
    nap();
    return 0;
}

static unsigned (*progress)(void *);
static void *last_worker;

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned idle;
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(last_worker = worker);
    if (!events && ++idle % 8 == 0)
        nap();
    return events;
}

void ucp_worker_destroy(void *worker)
{
    last_worker = NULL;
    ((void (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_destroy"))(worker);
}

/* In MPI_Finalize, MPICH 4.0 waits for its launcher and stops answering ranks that are still
 * closing their connections. Over TCP a job then hangs now and then, traced or not. */
ssize_t read(int fd, void *data, size_t bytes)
{
    static ssize_t (*next)(int, void *, size_t);
    if (!next)
        next = (ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read");
    const char *launcher = last_worker ? getenv("PMI_FD") : NULL;
    while (launcher && fd == strtol(launcher, NULL, 10) &&
           poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1) == 0)
        progress(last_worker);
    return next(fd, data, bytes);
}
