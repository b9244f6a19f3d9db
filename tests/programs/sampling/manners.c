/* What an application may do and must not see disturbed. */
#include "checks.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static volatile sig_atomic_t calls, calls_outside_tracer;

static void count(int number)
{
    calls++;
}

static void system_calls(void)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY), ends[2];
    CHECK(pipe(ends) == 0);
    FOR_CPU_SECONDS(0.15)
    {
        CHECK(read(fd, zeros, sizeof zeros) == sizeof zeros);
        CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
        CHECK(ppoll(&(struct pollfd){ends[0], POLLIN}, 1, &(struct timespec){0, 1000}, NULL) == 0);
    }
    errno = EDOM;
    SPIN(0.03);
    CHECK(*(volatile int *)&errno == EDOM);
    close(fd), close(ends[0]), close(ends[1]);
}

static void *find_nothing_pending(void *unused)
{
    sigset_t all, none, pending, mask;
    sigfillset(&all);
    sigemptyset(&none);
    SPIN(0.03);
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGURG));
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 1000}) == -1 && errno == EAGAIN);
    CHECK(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0);
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG));
    return NULL;
}

static void masks(void)
{
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    find_nothing_pending(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, find_nothing_pending, NULL);
    pthread_join(thread, NULL);
    sigprocmask(SIG_SETMASK, &old, NULL);
    struct sigaction action;
    CHECK(sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}

/* Leaves no room on its signal stack for a second handler. */
static char *signal_stack;
static void fill_signal_stack(int number)
{
    volatile char filling[(char *)__builtin_frame_address(0) - signal_stack - 512];
    filling[0] = 0;
    spin_in_little_room();
}

static void small_signal_stack(void)
{
    enum { BYTES = 16384 };
    signal_stack = guarded_stack(BYTES);
    CHECK(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = BYTES}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fill_signal_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

/* For a while, its callers' frames hold seeded nonsense: addresses of code, of stack and of
 * nothing. */
NOINLINE void scramble_callers(unsigned seed)
{
    enum { WORDS = 64 };
    volatile size_t *frames = __builtin_frame_address(0);
    size_t saved[WORDS];
    for (int i = 0; i < WORDS; i++) {
        size_t number = (size_t)rand_r(&seed);
        size_t choices[] = {(size_t)qsort + number % 400000, (size_t)qsort - number % 100000,
                            (size_t)(frames + number % 4096), number << number % 33};
        saved[i] = frames[i];
        frames[i] = choices[rand_r(&seed) % 4];
    }
    for (volatile int i = 0; i < 300000; i++)
        ;
    for (int i = 0; i < WORDS; i++)
        frames[i] = saved[i];
}

static void damaged_stacks(void)
{
    volatile unsigned room[256];
    unsigned seed = room[0] = 1;
    FOR_CPU_SECONDS(0.1)
    scramble_callers(seed++);
}

static int perf_descriptor_count(void)
{
    int found = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1);
        found += strstr(target, "perf_event") != NULL;
    }
    closedir(folder);
    return found;
}

static void *spin_briefly(void *unused)
{
    SPIN(0.02);
    return NULL;
}

static void descriptors(void)
{
    CHECK(perf_descriptor_count() == 0);
}

static void children(void)
{
    for (int i = 0; i < 10; i++) {
        SPIN(0.003)
        {
        }
        pid_t child = fork();
        if (child == 0) {
            pthread_t thread;
            if (i == 0 && pthread_create(&thread, NULL, spin_briefly, NULL) == 0)
                pthread_join(thread, NULL);
            dlclose(dlopen("libresolv.so.2", RTLD_NOW));
            execlp("true", "true", NULL);
            _exit(1);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    /* As Python starts a process. */
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);
    pid_t child = vfork(); /* NOLINT: it is what is being tested */
    if (child == 0) {
        signal(SIGURG, SIG_DFL);
        sigprocmask(SIG_SETMASK, &old, NULL);
        _exit(0);
    }
    sigprocmask(SIG_SETMASK, &old, NULL);
    CHECK(waitpid(child, NULL, 0) == child);
}

static void libraries(void)
{
    FOR_CPU_SECONDS(0.03)
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));
}

static void profile_for(double length)
{
    calls = 0;
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (calls < length * 100)
        ;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

static void counting_profiler(void)
{
    signal(SIGPROF, count);
    profile_for(0.05);
}

static void note_instruction(int number, siginfo_t *info, void *context)
{
    calls++;
    Dl_info module;
#if defined(__aarch64__)
    void *instruction = (void *)((ucontext_t *)context)->uc_mcontext.pc;
#else
    void *instruction = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#endif
    calls_outside_tracer += !dladdr(instruction, &module) || !strstr(module.dli_fname, "mpitrace");
}

static void looking_profiler(void)
{
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = note_instruction, .sa_flags = SA_SIGINFO}, NULL);
    profile_for(0.1);
    CHECK(calls_outside_tracer >= 8);
}

static void urgent_data(void)
{
    calls = 0;
    CHECK(signal(SIGURG, count) == SIG_DFL);
    SPIN(0.05);
    raise(SIGURG);
    CHECK(calls == 1);
}

static volatile sig_atomic_t calls_during_samples;

static void note_mask(int number, siginfo_t *info, void *context)
{
    calls_during_samples += syscall(SYS_gettid) == getpid() &&
                            sigismember(&((ucontext_t *)context)->uc_sigmask, SIGURG);
    calls++;
}

/* If a sample blocked them, the kernel would give them to another thread. */
static void alarms(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = note_mask, .sa_flags = SA_SIGINFO},
              NULL);
    calls = 0;
    for (int done = 0; done < 20000 && calls_during_samples < 5; done++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50}}, NULL);
        while (calls == done)
            ;
    }
    printf("during_samples=%d\n", calls_during_samples);
}

static void *sleep_until_cancelled(void *unused)
{
    for (;;)
        pause();
}

/* As PETSc does. */
static void crash_handler(void)
{
    calls = 0;
    sighandler_t before = signal(SIGSEGV, count);
    CHECK(signal(SIGURG, count) == SIG_DFL);
    SPIN(0.03);
    raise(SIGURG);
    CHECK(calls == 1);
    pid_t child = fork();
    if (child == 0)
        _exit(signal(SIGURG, SIG_DFL) != count);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    signal(SIGSEGV, before);
    CHECK(signal(SIGURG, SIG_DFL) == count);
    raise(SIGURG);
    CHECK(calls == 1);
}

static long lines_with(const char *path, const char *text, long *number)
{
    long found = 0;
    FILE *file = fopen(path, "r");
    for (char line[512]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, text, strlen(text)) == 0)
            found++, *number = strtol(line + strlen(text), NULL, 10);
    if (file)
        fclose(file);
    return found;
}

/* Says what the tracer takes of the kernel's rations while so many threads live. */
static void ration_with(int thread_count)
{
    pthread_t threads[thread_count];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 18);
    for (int i = 0; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], &attributes, sleep_until_cancelled, NULL) == 0);
    usleep(300000);
    long number = 0;
    printf("timers=%ld\n", lines_with("/proc/self/timers", "ID:", &number));
    CHECK(lines_with("/proc/self/status", "VmPin:", &number) == 1);
    printf("pinned_kb=%ld\n", number);
    for (int i = 0; i < thread_count; i++)
        pthread_cancel(threads[i]);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

static void many_threads(void)
{
    ration_with(1500);
}

static void little_locked_memory(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_cur < 4 << 20 ? limit.rlim_cur : 4 << 20;
    CHECK(setrlimit(RLIMIT_MEMLOCK, &limit) == 0);
    ration_with(16 + 2 * (int)sysconf(_SC_NPROCESSORS_ONLN));
}

int main(int argc, char **argv)
{
    static const struct check checks[] = {NAMED(system_calls),
                                          NAMED(masks),
                                          NAMED(damaged_stacks),
                                          NAMED(small_signal_stack),
                                          NAMED(descriptors),
                                          NAMED(children),
                                          NAMED(libraries),
                                          NAMED(counting_profiler),
                                          NAMED(looking_profiler),
                                          NAMED(urgent_data),
                                          NAMED(alarms),
                                          NAMED(crash_handler),
                                          NAMED(many_threads),
                                          NAMED(little_locked_memory),
                                          {0}};
    return run_checks(argc, argv, checks);
}
