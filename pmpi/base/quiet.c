#include "pmpi/base/quiet.h"

#include <time.h>

static sigset_t file_size_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

struct quiet quiet_begin(bool all)
{
    struct quiet quiet;
    sigset_t blocked = file_size_signal(), pending;
    if (all)
        sigfillset(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, &quiet.previous);
    quiet.file_size_signal_pending = sigpending(&pending) == 0 && sigismember(&pending, SIGXFSZ);
    return quiet;
}

void quiet_end(const struct quiet *quiet)
{
    sigset_t ours = file_size_signal();
    if (!quiet->file_size_signal_pending)
        sigtimedwait(&ours, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &quiet->previous, NULL);
}
