/* Preloaded into MPICH jobs. MPICH spins while it waits, so with more ranks than cores every
 * message would cost a time slice. This gives the core away when UCX has nothing to do. */
#include <dlfcn.h>
#include <sched.h>

static unsigned (*progress)(void *);

__attribute__((constructor)) static void find_progress(void)
{
    progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
}

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned idle;
    if (!progress)
        find_progress();
    unsigned events = progress(worker);
    if (!events && ++idle % 128 == 0)
        sched_yield();
    return events;
}
