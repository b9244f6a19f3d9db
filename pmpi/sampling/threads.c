#include "pmpi/sampling/threads.h"

#include "pmpi/base/file.h"
#include "pmpi/run/signals.h"
#include "pmpi/sampling/code_map.h"
#include "pmpi/sampling/signal_state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* The first signal of a thread without a signal stack comes on the thread's own. */
enum { SMALL_STACK_BYTES = 128 << 10 };

/* Each costs time in every round, and a timer and three mappings, which the kernel rations. */
enum { MAX_THREADS = 1024 };

struct sampled_thread *first_sampled_thread;

/* A signal handler may take it, having interrupted the holder or `malloc`. So it is recursive, and
 * its holder never allocates or frees. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_key_t exit_key;
static bool has_exit_key, some_left_out;
static unsigned entry_count;
static void (*on_birth)(void);

void threads_lock(void)
{
    pthread_mutex_lock(&lock);
}

void threads_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Others free the entry: a thread that calls `free` is given a heap of its own. */
static void note_exit(void *entry)
{
    struct sampled_thread *thread = entry;
    if (thread != this_sampled_thread)
        return;
    timer_end(&thread->timer);
    this_sampled_thread = NULL;
    thread->exit_ns = sample_time_ns();
    thread->exit_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    PUBLISH(thread->exited, true);
}

static void forget_all_in_child(void)
{
    /* `free` is not safe here. The entries stay reachable, so the application's leak checker does
     * not report them. */
    __attribute__((used)) static struct sampled_thread *volatile inherited;
    if (first_sampled_thread)
        inherited = first_sampled_thread;
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    first_sampled_thread = this_sampled_thread = NULL;
    on_birth = NULL;
}

static void prepare(void)
{
    has_exit_key = pthread_key_create(&exit_key, note_exit) == 0;
    pthread_atfork(NULL, NULL, forget_all_in_child);
}

static void free_entry(struct sampled_thread *thread)
{
    __atomic_sub_fetch(&entry_count, 1, __ATOMIC_RELAXED);
    free(thread);
}

static bool has_room(void)
{
    bool room = PEEK(entry_count) < MAX_THREADS;
    if (!room && PEEK(on_birth))
        SHARE(some_left_out, true);
    return room;
}

bool threads_are_too_many(void)
{
    return PEEK(some_left_out);
}

static struct sampled_thread *new_entry(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    struct sampled_thread *thread = has_exit_key ? calloc(1, sizeof *thread) : NULL;
    __atomic_add_fetch(&entry_count, thread != NULL, __ATOMIC_RELAXED);
    return thread;
}

/* Under the lock. */
static void add(struct sampled_thread *thread)
{
    thread->next = first_sampled_thread;
    PUBLISH(first_sampled_thread, thread);
}

static void add_caller(struct sampled_thread *thread)
{
    thread->id = (pid_t)syscall(SYS_gettid);
    signal_state_look(&thread->timer);
    pthread_setspecific(exit_key, thread);
    this_sampled_thread = thread;
    threads_lock();
    EACH_SAMPLED_THREAD (other)
        if (other->found && other->id == thread->id)
            PUBLISH(other->exited, true);
    add(thread);
    threads_unlock();
}

struct sampled_thread *threads_adopt_caller(void)
{
    struct sampled_thread *thread = this_sampled_thread;
    if (!thread && (!PEEK(on_birth) || has_room()) && (thread = new_entry()))
        add_caller(thread);
    return thread;
}

static bool is_known(pid_t id)
{
    EACH_SAMPLED_THREAD (thread)
        if (thread->id == id)
            return true;
    return false;
}

static void add_if_new(pid_t id)
{
    struct sampled_thread *thread = has_room() && !is_known(id) ? new_entry() : NULL;
    if (!thread)
        return;
    thread->id = id;
    thread->found = true;
    threads_lock();
    bool known = is_known(id);
    if (!known)
        add(thread);
    threads_unlock();
    if (known)
        free_entry(thread);
}

void threads_find_others(void)
{
    each_kernel_thread(add_if_new);
}

/* Under the lock. Returns them as a list. */
static struct sampled_thread *remove_those_done(void)
{
    struct sampled_thread *done = NULL;
    for (struct sampled_thread **link = &first_sampled_thread; *link;) {
        struct sampled_thread *thread = *link;
        /* A thread that has run code of ours uses its entry until it says otherwise. */
        bool unused = ACQUIRE(thread->exited) || thread->found;
        if (unused && (on_birth ? thread->finished : ACQUIRE(thread->exited))) {
            *link = thread->next;
            thread->next = done;
            done = thread;
        } else {
            link = &thread->next;
        }
    }
    return done;
}

static void free_those_done(bool is_collector)
{
    threads_lock();
    struct sampled_thread *done = is_collector || !on_birth ? remove_those_done() : NULL;
    threads_unlock();
    while (done) {
        struct sampled_thread *thread = done;
        done = thread->next;
        timer_free(&thread->timer);
        free_entry(thread);
    }
}

void threads_free_finished(void)
{
    free_those_done(true);
}

bool threads_may_get_timers(void)
{
    return ACQUIRE(on_birth) && settings.sample != SAMPLE_PERF;
}

void threads_report_births_to(void (*callback)(void))
{
    threads_lock();
    PUBLISH(on_birth, callback);
    threads_unlock();
}

static NOINLINE void greet(struct sampled_thread *thread)
{
    void (*report)(void) = PEEK(on_birth);
    thread->born_ns = report ? sample_time_ns() : 0;
    /* Also while perf events are used: by the time of a change, it may be on a coroutine's stack.
     */
    if (threads_may_get_timers())
        timer_provide_stack(&thread->timer);
    add_caller(thread);
    if (report)
        report();
}

UNSEEN static void *start_thread(void *entry)
{
    struct sampled_thread *thread = entry;
    greet(thread);
    return thread->routine(thread->argument);
}

bool has_thread_sanitizer(void)
{
    extern void start_sanitizer(void) __asm__("__tsan_init") __attribute__((weak));
    return start_sanitizer;
}

static struct sampled_thread *entry_for_new_thread(const pthread_attr_t *attributes)
{
    int saved_errno = errno;
    threads_adopt_caller();
    free_those_done(false);
    struct sampled_thread *thread = has_room() ? new_entry() : NULL;
    size_t stack_bytes;
    if (thread && attributes && pthread_attr_getstacksize(attributes, &stack_bytes) == 0 &&
        stack_bytes < SMALL_STACK_BYTES)
        timer_hold(&thread->timer, HOLD_SMALL_STACK);
    errno = saved_errno;
    return thread;
}

EXPORT UNSEEN int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                 void *(*routine)(void *), void *argument)
{
    static void *next;
    create_function *create = (create_function *)next_function(&next, "pthread_create");
    /* No code may run on a new thread before ThreadSanitizer's, which is inside `routine`. */
    bool left_alone = starting_background_thread || has_thread_sanitizer();
    struct sampled_thread *thread = left_alone ? NULL : entry_for_new_thread(attributes);
    if (!thread)
        return create(handle, attributes, routine, argument);
    thread->routine = routine;
    thread->argument = argument;
    int error = create(handle, attributes, start_thread, thread);
    if (error)
        free_entry(thread);
    return error;
}
