/* What the tracer shares with the application in one process: descriptors, stacks, signals and the
 * state of a thread. */
#include "scenario.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int argument_is(const char *word)
{
    return strcmp(argument, word) == 0;
}

static void send_nowhere(long calls)
{
    for (long i = 0; i < calls; i++)
        MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

static int open_result(int number)
{
    char name[32];
    snprintf(name, sizeof name, "result%d", number);
    return open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
}

/* Lists the descriptors whose path holds `part`. */
static int find_descriptors(const char *part, int found[], int count)
{
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));) {
        char path[4096] = "";
        if (readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1) > 0 &&
            strstr(path, part))
            found[count++] = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(folder);
    return count;
}

/* Closes the tracer's files, or puts its own in their places. Prints the number of its calls, and
 * leaves "42\n" in each result file. With "live", it first waits for an event file to be open. */
SCENARIO(take_descriptors)
{
    int theirs[64], files[64];
    long calls = 0;
    do {
        send_nowhere(50000);
        calls += 50000;
        sleep_ms(300);
    } while (strstr(argument, "live") && !find_descriptors(".evt", theirs, 0));
    int count = find_descriptors("schedstat", theirs, find_descriptors("/out/", theirs, 0));
    CHECK(count > 0);
    for (int i = 0; i < count && strstr(argument, "close"); i++)
        close(theirs[i]);
    for (int i = 0; i < count; i++) {
        files[i] = open_result(i);
        if (strstr(argument, "replace"))
            files[i] = dup2(files[i], theirs[i]);
    }
    send_nowhere(1000);
    MPI_Finalize();
    for (int i = 0; i < count; i++)
        CHECK(write(files[i], "42\n", 3) == 3);
    printf("%ld\n", calls + 1000);
    exit(0);
}

/* Puts a result file in the place of stderr, "before" or "after" MPI_Init. */
BARE_SCENARIO(take_stderr)
{
    if (argument_is("after"))
        init();
    close(STDERR_FILENO);
    CHECK(open_result(0) == STDERR_FILENO);
    if (argument_is("before"))
        init();
    MPI_Finalize();
    CHECK(write(STDERR_FILENO, "42\n", 3) == 3);
}

BARE_SCENARIO(stderr_without_reader)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    init();
    signal(SIGPIPE, SIG_DFL);
    MPI_Finalize();
}

/* As a program does that sends its stderr through `tee`, and then waits for that to end. */
BARE_SCENARIO(stderr_through_a_pipe)
{
    int ends[2], original = dup(STDERR_FILENO);
    CHECK(pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);
    init();
    dup2(original, STDERR_FILENO);
    char byte;
    ssize_t got;
    while ((got = read(ends[0], &byte, 1)) > 0)
        ;
    CHECK(got == 0);
    MPI_Finalize();
}

/* Prints the numbers that `open` gives next. */
SCENARIO(next_descriptors)
{
    sleep_ms(300);
    for (int i = 0; i < 8; i++)
        printf("%d\n", open("/dev/null", O_RDONLY));
}

static void run_thread(void *(*work)(void *), size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    CHECK(pthread_create(&thread, &attributes, work, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *send_many(void *unused)
{
    send_nowhere(100000);
    return unused;
}

static void *run_whole_job(void *unused)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    run_thread(send_many, 48 << 10);
    MPI_Finalize();
    return unused;
}

BARE_SCENARIO(small_stacks)
{
    run_thread(run_whole_job, 144 << 10);
}

static int reached_own_point;

static void *send_with_cancellation_pending(void *unused)
{
    pthread_cancel(pthread_self());
    send_nowhere(20000);
    MPI_Pcontrol(2);
    reached_own_point++;
    pthread_testcancel();
    return unused;
}

THREADED_SCENARIO(cancelled_threads)
{
    for (int i = 0; i < 3; i++)
        run_thread(send_with_cancellation_pending, 8 << 20);
    CHECK(reached_own_point == 3);
}

static void print_state(const char *when)
{
    int error = errno, cancel_state;
    sigset_t mask;
    cpu_set_t cpus;
    char directory[4096];
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
    sched_getaffinity(0, sizeof cpus, &cpus);
    mode_t file_mask = umask(0);
    umask(file_mask);
    int blocked = 0, variables = 0;
    for (int number = 1; number < NSIG; number++)
        blocked += number * sigismember(&mask, number);
    while (environ[variables])
        variables++;
    printf("%s: errno %d, flags %x, traps %x, rounding %x, point '%s', own locale %d, blocked %d, "
           "cancel %d, cpus %d, umask %o, variables %d, in %s\n",
           when, argument_is("errno") ? error : 0, fetestexcept(FE_ALL_EXCEPT), fegetexcept(),
           fegetround(), localeconv()->decimal_point, uselocale(0) != LC_GLOBAL_LOCALE, blocked,
           cancel_state, CPU_COUNT(&cpus), file_mask, variables, getcwd(directory, 4096));
}

/* What MPI itself does to this state is the same untraced. */
BARE_SCENARIO(thread_state)
{
    setlocale(LC_NUMERIC, "");
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    init();
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INEXACT);
    print_state("started");
    errno = EDOM;
    argument = "errno";
    for (int i = 0; i < 3; i++) {
        send_nowhere(20000);
        MPI_Pcontrol(i);
    }
    print_state("running");
    argument = "";
#ifdef MPICH
    fedisableexcept(FE_INEXACT); /* UCX rounds as it shuts down */
#endif
    MPI_Finalize();
    print_state("ended");
}

static char *page;

static void open_page(int number)
{
    (void)number;
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

static void die_by_default(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/* Recovers from faults, as a garbage collector does. With "fatal", the last one is not its own. */
BARE_SCENARIO(handled_faults)
{
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = open_page}, NULL);
    init();
    for (int i = 0; i < 100 && rank == 0; i++) {
        mprotect(page, 1, PROT_NONE);
        *(volatile char *)page = 1;
    }
    MPI_Barrier(WORLD);
    if (argument_is("fatal")) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = die_by_default}, NULL);
        mprotect(page, 1, PROT_NONE);
        *(volatile char *)page = 1;
    }
    MPI_Finalize();
}

static volatile sig_atomic_t woken;

static void wake(int number)
{
    woken = number;
}

BARE_SCENARIO(signal_in_sigsuspend)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGTERM, wake);
    init();
    raise(SIGTERM);
    sigemptyset(&set);
    sigsuspend(&set);
    CHECK(woken == SIGTERM);
    MPI_Finalize();
}

static struct sigaction earlier;

static void call_earlier(int number, siginfo_t *info, void *context)
{
    static int calls;
    if (++calls > 1)
        _exit(EXIT_FAILURE);
    if (earlier.sa_flags & SA_SIGINFO)
        earlier.sa_sigaction(number, info, context);
    else
        earlier.sa_handler(number);
}

/* It finds sigaction as a library does that was opened with RTLD_DEEPBIND. */
BARE_SCENARIO(chained_handler)
{
    int (*install)(int, const struct sigaction *, struct sigaction *) =
        dlsym(dlopen("libc.so.6", RTLD_NOW), "sigaction");
    signal(SIGTERM, wake);
    init();
    install(SIGTERM, &(struct sigaction){.sa_sigaction = call_earlier, .sa_flags = SA_SIGINFO},
            &earlier);
    raise(SIGTERM);
    CHECK(woken == SIGTERM);
    MPI_Finalize();
}

static pthread_barrier_t all_hold_a_block;

static void *hold_a_block(void *unused)
{
    send_nowhere(1);
    pthread_barrier_wait(&all_hold_a_block);
    pthread_barrier_wait(&all_hold_a_block);
    return unused;
}

enum { HOLDERS = 4 };

static void *fill_a_block_from_the_heap(void *holders)
{
    send_nowhere(1);
    pthread_barrier_wait(&all_hold_a_block);
    for (int i = 0; i < HOLDERS; i++)
        pthread_join(((pthread_t *)holders)[i], NULL);
    send_nowhere(500);
    syscall(SYS_tgkill, getpid(), getpid(), SIGTERM);
    pause();
    return NULL;
}

/* With the smallest buffer, the last thread's first block is from the heap. It is full and not yet
 * written when the signal comes. */
THREADED_SCENARIO(signal_among_many_threads)
{
    pthread_t threads[HOLDERS];
    pthread_barrier_init(&all_hold_a_block, NULL, HOLDERS + 1);
    for (int i = 0; i < HOLDERS; i++)
        pthread_create(&threads[i], NULL, hold_a_block, NULL);
    pthread_barrier_wait(&all_hold_a_block);
    pthread_create(&(pthread_t){0}, NULL, fill_a_block_from_the_heap, threads);
    pause();
}

/* Keeps its CPU busy for the given number of calls. */
SCENARIO(busy)
{
    send_nowhere(number_argument());
    sleep_ms(300);
}
