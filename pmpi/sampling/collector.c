#include "pmpi/sampling/collector.h"

#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/flush/background.h"
#include "pmpi/sampling/code_map.h"
#include "pmpi/sampling/method.h"
#include "pmpi/sampling/problems.h"
#include "pmpi/sampling/python_stack.h"
#include "pmpi/sampling/signal_state.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_REST_NS = 80000000, BLOCKED_REST_NS = 4000000, SHORTEST_REST_NS = 1000000 };
enum { SEND_PERIOD_NS = 200000000, SEARCH_PERIOD_NS = 500000000 };

static struct {
    pthread_t thread;
    pid_t kernel_id;
    bool running, stopping, send_wanted, has_python;
    /* Futexes. A round answers the requests that were made before it began. */
    uint32_t requests, answered;
    uint32_t awaited; /* the last request that somebody waits for */
    uint64_t start_ns, round_ns, sent_ns, searched_ns, defined_ns, own_cpu_ns;
    uint64_t blocked_percent; /* of the first thread's recent time */
    struct unwinder unwinder;
} collector;

static void wait_while(uint32_t *futex, uint32_t value, uint64_t most_ns)
{
    struct timespec most = timespec_of(most_ns);
    syscall(SYS_futex, futex, FUTEX_WAIT_PRIVATE, value, &most);
}

static void wake_all(uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* False if the thread has gone. */
static bool read_clocks(const struct sampled_thread *thread, struct thread_clocks *clocks)
{
    struct timespec cpu;
    if (!ACQUIRE(thread->exited) && clock_gettime(cpu_clock_of(thread->id), &cpu) == 0) {
        *clocks = (struct thread_clocks){sample_time_ns(),
                                         (uint64_t)cpu.tv_sec * 1000000000 + (uint64_t)cpu.tv_nsec};
        return true;
    }
    bool noted = ACQUIRE(thread->exited) && thread->exit_ns > thread->account.now.time_ns;
    *clocks =
        noted ? (struct thread_clocks){thread->exit_ns, thread->exit_cpu_ns} : thread->account.now;
    return false;
}

static void meet(struct sampled_thread *thread, struct thread_clocks clocks)
{
    if (thread->born_ns)
        clocks = (struct thread_clocks){thread->born_ns, 0};
    account_open(&thread->account, thread->id, clocks, thread->born_ns);
}

/* A ring takes locked memory, which a thread that only sleeps is not worth. */
static bool is_worth_attaching(const struct sampled_thread *thread)
{
    enum { NOTABLE_CPU_NS = 2000000 };
    const struct mapped_code *origin = code_map_find((uintptr_t)thread->routine);
    return (origin && !origin->starts_idlers) || thread->born_ns || PEEK(thread->number_plus_1) ||
           (timer_is_started() && !thread->found) ||
           thread->account.now.cpu_ns > thread->account.accounted_cpu_ns + NOTABLE_CPU_NS;
}

static void take_samples(struct sampled_thread *thread)
{
    struct unwinder *unwinder = &collector.unwinder;
    struct yield yield;
    while (yields_next(&thread->yields, &yield))
        account_yield(&thread->account, yield, unwinder);
    struct sample sample;
    while (perf_next(&thread->ring, &sample, unwinder) ||
           timer_next(&thread->timer, &sample, &unwinder->stack)) {
        account_sample(&thread->account, sample, stack_define(&unwinder->stack));
        sampling_cost.samples++;
    }
    perf_vary(&thread->ring, thread->account.now.time_ns);
    if (!timer_is_running(&thread->timer))
        perf_note_unsampled(&thread->ring, account_unsampled(&thread->account));
}

/* Returns the time for which the thread was newly blocked. */
static uint64_t collect(struct sampled_thread *thread)
{
    struct thread_clocks clocks;
    bool alive = read_clocks(thread, &clocks);
    struct account *account = &thread->account;
    uint64_t blocked_ns = 0;
    if (!account->batch.kernel_id)
        meet(thread, clocks);
    if (thread->found && !thread->attached && !thread->ignored &&
        clocks.cpu_ns != account->now.cpu_ns)
        thread->ignored = proc_is_our_thread(thread->id);
    if (!thread->ignored) {
        account->batch.number_plus_1 = PEEK(thread->number_plus_1);
        blocked_ns = account_look(account, clocks, PEEK(thread->python_state), &collector.unwinder);
        SHARE(thread->yields.wanted, clocks.time_ns < account->crowded_until_ns);
        if (alive && !thread->attached && is_worth_attaching(thread))
            method_attach(thread);
        take_samples(thread);
    }
    if (!alive) {
        account_send(account, true);
        perf_detach(&thread->ring);
        thread->finished = true;
    }
    return blocked_ns;
}

static void send_all(bool last)
{
    EACH_SAMPLED_THREAD (thread)
        if (!thread->ignored)
            account_send(&thread->account, last);
    collector.sent_ns = collector.round_ns;
}

static void define_all(void)
{
    output_define_totals(false);
    method_define();
    collector.defined_ns = collector.round_ns;
}

static void forget_stacks(void)
{
    send_all(false);
    output_define_totals(true);
    stacks_forget();
    EACH_SAMPLED_THREAD (thread)
        account_forget_stacks(&thread->account);
}

/* Unless it has a CPU to itself, the collector takes its time from threads that are not blocked. */
static void charge_own_time(bool took_samples)
{
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), spent_ns = cpu_ns - collector.own_cpu_ns;
    collector.own_cpu_ns = cpu_ns;
    if (took_samples && !has_spare_cpus())
        __atomic_add_fetch(&sampling_cost.timed_ns,
                           spent_ns * (100 - collector.blocked_percent) / 100, __ATOMIC_RELAXED);
}

static void note_blocking(uint64_t blocked_ns, uint64_t passed_ns)
{
    enum { MEMORY_NS = 200000000 };
    collector.blocked_percent = least(
        100, (collector.blocked_percent * MEMORY_NS + 100 * blocked_ns) / (MEMORY_NS + passed_ns));
}

static void do_round(void)
{
    uint64_t now_ns = sample_time_ns(), passed_ns = now_ns - collector.round_ns;
    uint64_t samples = sampling_cost.samples;
    collector.round_ns = now_ns;
    output_set_clock();
    code_map_refresh();
    if (now_ns >= collector.searched_ns + SEARCH_PERIOD_NS) {
        threads_find_others();
        collector.searched_ns = now_ns;
    }
    EACH_SAMPLED_THREAD (thread) {
        uint64_t blocked_ns = collect(thread);
        if (thread->id == process.starter)
            note_blocking(blocked_ns, passed_ns);
    }
    threads_free_finished();
    if (stacks_take_much_memory())
        forget_stacks();
    charge_own_time(sampling_cost.samples != samples);
}

/* Totals ever more rarely, so that the journal of a long run stays small. */
static void hand_on(bool at_once)
{
    uint64_t now_ns = collector.round_ns;
    if (at_once || now_ns >= collector.sent_ns + SEND_PERIOD_NS)
        send_all(false);
    if (at_once ||
        now_ns >= collector.defined_ns + SEND_PERIOD_NS + (now_ns - collector.start_ns) / 16)
        define_all();
}

/* Short enough for the rings. Shorter while the first thread blocks: only looking finds out where,
 * and its CPU is then free anyway. */
static uint64_t rest_ns(void)
{
    uint64_t for_rings_ns = least(perf_samples_to_gather() * mean_interval_ns(), LONGEST_REST_NS);
    uint64_t for_blocking_ns =
        BLOCKED_REST_NS + LONGEST_REST_NS / (1 + collector.blocked_percent / 2);
    return varied(least(for_rings_ns, for_blocking_ns), 20);
}

static void rest(uint32_t answered)
{
    wait_while(&collector.requests, answered, rest_ns());
    /* A program that starts thousands of threads gets no round for each. */
    uint64_t rested_ns = sample_time_ns() - collector.round_ns;
    uint32_t awaited = ACQUIRE(collector.awaited);
    if (rested_ns < SHORTEST_REST_NS && (int32_t)(awaited - answered) <= 0)
        wait_while(&collector.awaited, awaited, SHORTEST_REST_NS - rested_ns);
}

static void answer(uint32_t requests)
{
    PUBLISH(collector.answered, requests);
    wake_all(&collector.answered);
}

static void collect_until_stopped(void)
{
    threads_report_births_to(collector_wake);
    collector.start_ns = collector.round_ns = sample_time_ns();
    for (bool first = true, last = false; !last; first = false) {
        uint32_t requests = ACQUIRE(collector.requests);
        bool at_once = __atomic_exchange_n(&collector.send_wanted, false, __ATOMIC_ACQUIRE);
        last = ACQUIRE(collector.stopping) || recorder_state() == RECORDER_STOPPED;
        do_round();
        last |= !method_review();
        if (last)
            send_all(true);
        if (first)
            sampling_cost.timed_ns = 0;
        hand_on(at_once || first || last);
        if (!last && requests != collector.answered)
            answer(requests);
        if (!last)
            rest(requests);
    }
    method_stop();
    EACH_SAMPLED_THREAD (thread)
        SHARE(thread->yields.wanted, false);
    threads_report_births_to(NULL);
    output_define_totals(true);
    stacks_forget();
}

static void *run(void *unused)
{
    (void)unused;
    SHARE(collector.kernel_id, (pid_t)syscall(SYS_gettid));
    background_thread_begin();
    if (method_choose(collector.has_python))
        collect_until_stopped();
    else
        method_define();
    background_thread_end();
    PUBLISH(collector.running, false);
    answer(ACQUIRE(collector.requests));
    return NULL;
}

static uint32_t request_round(void)
{
    uint32_t request = __atomic_add_fetch(&collector.requests, 1, __ATOMIC_SEQ_CST);
    wake_all(&collector.requests);
    return request;
}

void collector_wake(void)
{
    if (ACQUIRE(collector.running))
        request_round();
}

static bool await_answer(uint32_t request, uint64_t patience_ns)
{
    PUBLISH(collector.awaited, request);
    wake_all(&collector.awaited);
    for (uint64_t until_ns = sample_time_ns() + patience_ns;;) {
        uint32_t answered = ACQUIRE(collector.answered);
        uint64_t left_ns = excess(until_ns, sample_time_ns());
        if (!ACQUIRE(collector.running) || (int32_t)(answered - request) >= 0)
            return true;
        if (!left_ns)
            return false;
        wait_while(&collector.answered, answered, left_ns);
    }
}

bool collector_catch_up(bool and_send)
{
    enum { PATIENCE_NS = 200000000 };
    if (!ACQUIRE(collector.running))
        return true;
    if (and_send)
        PUBLISH(collector.send_wanted, true);
    return await_answer(request_round(), PATIENCE_NS);
}

void collector_start(void)
{
    code_map_start();
    python_stack_start();
    signal_state_probe();
    collector.has_python = python_thread_state(); /* a program may link Python and not run it */
    collector.running = true;
    uint32_t request = request_round();
    if (background_thread_start(&collector.thread, run) != 0) {
        collector.running = false;
        problem_note(OF_ALL_RANKS, "sampling is off", "no thread can be started for it");
        return;
    }
    pthread_detach(collector.thread);
    await_answer(request, 2000000000);
}

/* As the last thread, it would run the exit handlers without the application's descriptors. */
static void await_exit(void)
{
    enum { NAP_NS = 200000, MOST_NAPS = 1000 };
    long id = __atomic_exchange_n(&collector.kernel_id, 0, __ATOMIC_RELAXED);
    for (unsigned i = 0; id && i < MOST_NAPS && syscall(SYS_tgkill, getpid(), id, 0) == 0; i++)
        wait_while(&(uint32_t){0}, 0, NAP_NS);
}

/* It does not wait for ever: `exit` may have been called with a lock that the collector needs. */
void collector_stop(void)
{
    PUBLISH(collector.stopping, true);
    for (unsigned attempt = 0; attempt < 10 && ACQUIRE(collector.running); attempt++)
        collector_catch_up(true);
    await_exit();
}

void collector_disown(void)
{
    collector.running = false;
}
