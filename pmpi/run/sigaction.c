/* Keeps our signal handler out of the application's sight. One that installs its own later is told
 * what was there before us, so it chains to that, or to the default action, as it would untraced.
 */
#include "pmpi/base/shared.h"
#include "pmpi/run/signals.h"

#include "pmpi/core/data_source.h"
#include "pmpi/front/interface.h"

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t signal_function(int, sighandler_t);

static void *next_sigaction, *next_signal, *next_sysv_signal;

UNCHECKED void *next_function(void **found, const char *name)
{
    if (!*found)
        *found = mpitrace_front.next_function(name);
    return *found;
}

/* They may be called in a signal handler, where dlsym may not. */
__attribute__((constructor)) static void find_next_functions(void)
{
    next_function(&next_sigaction, "sigaction");
    next_function(&next_signal, "signal");
    next_function(&next_sysv_signal, "__sysv_signal");
}

UNCHECKED int real_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return ((sigaction_function *)next_function(&next_sigaction, "sigaction"))(number, action, old);
}

EXPORT UNCHECKED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    bool to_default = action && action->sa_handler == SIG_DFL; /* `old` may be the same struct */
    bool kept = false;
    if (action)
        NOTIFY_DATA_SOURCES(keeping_action, number, action, old, &kept);
    if (kept)
        return 0;
    if (action)
        NOTIFY_DATA_SOURCES(setting_action, number, action);
    int result = real_sigaction(number, action, old);
    if (result == 0 && old)
        NOTIFY_DATA_SOURCES(showing_action, number, old);
    if (result == 0)
        signals_after_sigaction(number, old, to_default);
    return result;
}

static UNCHECKED sighandler_t set_handler(void *function, int number, sighandler_t handler)
{
    struct sigaction wanted, old;
    wanted.sa_handler = handler;
    wanted.sa_flags = 0;
    sigemptyset(&wanted.sa_mask);
    bool kept = false;
    NOTIFY_DATA_SOURCES(keeping_action, number, &wanted, &old, &kept);
    if (kept)
        return old.sa_handler;
    NOTIFY_DATA_SOURCES(setting_action, number, &wanted);
    old.sa_handler = ((signal_function *)function)(number, handler);
    NOTIFY_DATA_SOURCES(showing_action, number, &old);
    if (old.sa_handler != SIG_ERR)
        signals_after_sigaction(number, &old, handler == SIG_DFL);
    return old.sa_handler;
}

EXPORT UNCHECKED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(next_function(&next_signal, "signal"), number, handler);
}

/* What `signal` is in a program compiled as strict ISO C. */
EXPORT UNCHECKED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(next_function(&next_sysv_signal, "__sysv_signal"), number, handler);
}
