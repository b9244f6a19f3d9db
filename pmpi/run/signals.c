#include "pmpi/run/signals.h"

#include "pmpi/record/recorder.h"
#include "pmpi/run/fatal_errors.h"
#include "pmpi/run/shutdown.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL,  SIGABRT,
                                    SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU};

static void on_signal(int number, siginfo_t *info, void *context);

static bool is_ours(int number, struct sigaction *current)
{
    return sigaction(number, NULL, current) == 0 && current->sa_sigaction == on_signal;
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

/* A later handler has called us as the one that it replaced, so stand in for ours in turn. */
static void pass_down(int number, siginfo_t *info, void *context, const struct sigaction *previous)
{
    if (previous->sa_handler == SIG_DFL) {
        if (is_fault(number))
            sigaction(number, previous, NULL); /* or the fault would come back for ever */
    } else if (previous->sa_flags & SA_SIGINFO) {
        previous->sa_sigaction(number, info, context);
    } else {
        previous->sa_handler(number);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    const struct sigaction *previous = &recorder.signals.previous[number];
    struct sigaction current;
    bool installed = is_ours(number, &current);
    shutdown_abruptly(ENDING_SIGNAL, number);
    errno = saved_errno;
    if (!installed) {
        pass_down(number, info, context, previous);
        return;
    }
    sigaction(number, previous, NULL);
    /* Restored through signal(), we are called without `info`. A real fault repeats by itself. */
    if (!(current.sa_flags & SA_SIGINFO))
        raise(number);
    else if (!is_fault(number) || info->si_code <= 0)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info);
    errno = saved_errno;
}

/* A stack overflow leaves a handler no stack of its own. */
static void provide_signal_stack(void)
{
    enum { STACK_BYTES = 256 << 10 };
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    void *memory = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory != MAP_FAILED)
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_BYTES}, NULL);
}

void signals_install(struct signals *signals)
{
    provide_signal_stack();
    fatal_errors_watch();
    for (size_t i = 0; i < LENGTH(fatal_signals); i++) {
        struct sigaction *previous = &signals->previous[fatal_signals[i]];
        if (sigaction(fatal_signals[i], NULL, previous) != 0 || previous->sa_handler == SIG_IGN)
            continue;
        struct sigaction ours = {.sa_sigaction = on_signal,
                                 .sa_flags =
                                     SA_SIGINFO | SA_ONSTACK | (previous->sa_flags & SA_RESTART)};
        sigfillset(&ours.sa_mask);
        sigaction(fatal_signals[i], &ours, NULL);
    }
}

void signals_remove(struct signals *signals)
{
    struct sigaction current;
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        if (is_ours(fatal_signals[i], &current))
            sigaction(fatal_signals[i], &signals->previous[fatal_signals[i]], NULL);
}
