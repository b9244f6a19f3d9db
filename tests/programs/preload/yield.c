/* Preloaded into MPICH jobs. MPICH spins while it waits, so with more ranks than cores every
 * message would cost a time slice. This naps when UCX has nothing to do: after sched_yield, any
 * busy process would keep the core for a whole slice. */
#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static unsigned (*progress)(void *);

__attribute__((constructor)) static void find_progress(void)
{
    void *ucx = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD); /* a plug-in may have it alone */
    progress = (unsigned (*)(void *))dlsym(ucx ? ucx : RTLD_NEXT, "ucp_worker_progress");
}

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned idle;
    if (!progress)
        find_progress();
    unsigned events = progress(worker);
    /* Not nanosleep, in which a thread can be cancelled. */
    if (!events && ++idle % 128 == 0)
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 1}, NULL);
    return events;
}
