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

static bool is_ours(int number, struct sigaction *current)
{
    return undisguised_sigaction(number, NULL, current) == 0 &&
           current->sa_sigaction == signals_handler;
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static bool has_stack_to_write(void)
{
    enum { NEEDED_BYTES = 32 << 10 };
    stack_t stack;
    return sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK) ||
           (char *)__builtin_frame_address(0) - (char *)stack.ss_sp >= NEEDED_BYTES;
}

void signals_handler(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    (void)context;
    if (has_stack_to_write())
        shutdown_abruptly(ENDING_SIGNAL, number);
    else /* the application's own small signal stack: leave it to the flusher */
        sleep_ns(CHECKPOINT_PERIOD_NS * 3 / 2);
    struct sigaction current;
    if (is_ours(number, &current))
        undisguised_sigaction(number, &recorder.signals.previous[number], NULL);
    /* A real fault repeats by itself. */
    if (!is_fault(number) || info->si_code <= 0)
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
        if (undisguised_sigaction(fatal_signals[i], NULL, previous) != 0 ||
            previous->sa_handler == SIG_IGN)
            continue;
        int inherited = previous->sa_flags & (SA_RESTART | SA_ONSTACK);
        struct sigaction ours = {.sa_sigaction = signals_handler,
                                 .sa_flags = SA_SIGINFO | inherited |
                                             (fatal_signals[i] == SIGSEGV ? SA_ONSTACK : 0)};
        sigfillset(&ours.sa_mask);
        undisguised_sigaction(fatal_signals[i], &ours, NULL);
    }
}

void signals_remove(struct signals *signals)
{
    struct sigaction current;
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        if (is_ours(fatal_signals[i], &current))
            undisguised_sigaction(fatal_signals[i], &signals->previous[fatal_signals[i]], NULL);
}
