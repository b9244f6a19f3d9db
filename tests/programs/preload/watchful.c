/* Says on stdout when libmpitrace sleeps, or uses the heap, in a thread that handles a signal. Such
 * a thread has all signals blocked, and unlike the flusher it is the process's first. */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void __libc_free(void *);

static void complain_in_handler(const void *caller, const char *line)
{
    sigset_t mask;
    Dl_info where;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (sigismember(&mask, SIGUSR1) && syscall(SYS_gettid) == getpid() && dladdr(caller, &where) &&
        strstr(where.dli_fname, "libmpitrace"))
        write(STDOUT_FILENO, line, strlen(line));
}

int nanosleep(const struct timespec *length, struct timespec *left)
{
    complain_in_handler(__builtin_return_address(0), "sleeps\n");
    return clock_nanosleep(CLOCK_REALTIME, 0, length, left) ? -1 : 0;
}

void free(void *memory)
{
    complain_in_handler(__builtin_return_address(0), "frees\n");
    __libc_free(memory);
}
