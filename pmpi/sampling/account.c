#include "pmpi/sampling/account.h"

#include "pmpi/sampling/python_stack.h"

/* Less time off the CPU than these waits for more, before we ask /proc and before we write it. */
enum { WORTH_SPLITTING_NS = 2000000, NOTABLE_NS = 500000 };
/* For how long blocked time is still taken to be in the stack that was last seen. */
enum { STACK_HOLDS_NS = 100000000 };
/* A thread is crowded if it is preempted for such a part of its time, which our own threads and
 * the system's do not take. */
enum { CROWDED_PART = 16, CROWDING_HOLDS_NS = 1000000000 };

void account_open(struct account *account, pid_t thread, struct thread_clocks clocks, bool is_new)
{
    *account = (struct account){.batch.kernel_id = thread,
                                .now = clocks,
                                .split = clocks,
                                .accounted_cpu_ns = clocks.cpu_ns,
                                .sampled_ns = clocks.time_ns,
                                .scheduling.runnable = true,
                                .blocked.state = SAMPLE_BLOCKED};
    if (!is_new)
        proc_scheduling(thread, &account->scheduling);
}

/* A thread that has only ever slept, as MPI's helpers do, is left out of the trace. */
static void add(struct account *account, struct spent_time time)
{
    account->has_run |= time.ns && time.state == SAMPLE_RUNNING;
    if (account->has_run || account->batch.number_plus_1)
        output_add(&account->batch, time);
}

static void write_blocked(struct account *account)
{
    add(account, account->blocked);
    account->blocked.ns = 0;
}

/* No stack if the thread is not blocked, or wakes while it is being read. */
static struct stack find_blocked_stack(const struct account *account, uintptr_t python_state,
                                       struct unwinder *unwinder)
{
    pid_t thread = account->batch.kernel_id;
    uint64_t cpu_ns = clock_ns(cpu_clock_of(thread));
    struct registers registers;
    if (!proc_blocked_at(thread, &registers))
        return (struct stack){0};
    unwind_in_place(unwinder, registers);
    python_stack_add(unwinder, python_state);
    return clock_ns(cpu_clock_of(thread)) == cpu_ns ? stack_define(&unwinder->stack)
                                                    : (struct stack){0};
}

static void add_blocked(struct account *account, uint64_t ns, uint64_t since_ns, struct stack seen)
{
    struct spent_time *blocked = &account->blocked;
    uint64_t now_ns = account->now.time_ns;
    bool outdated = !account->in_that_stack && now_ns > account->seen_blocked_ns + STACK_HOLDS_NS;
    /* A record stands for one stay, so that it tells when the thread was blocked. */
    if (blocked->stack.frame && (seen.frame ? seen.frame != blocked->stack.frame : outdated)) {
        write_blocked(account);
        blocked->stack = (struct stack){0};
    } else if (blocked->stack.frame && blocked->end_ns < since_ns) {
        write_blocked(account);
    }
    if (seen.frame) {
        blocked->stack = seen;
        account->seen_blocked_ns = now_ns;
    }
    blocked->start_ns = blocked->ns ? blocked->start_ns : since_ns;
    blocked->end_ns = now_ns;
    blocked->ns += ns;
}

/* The kernel adds a wait for a CPU only once it is over. So the balance may be wrong by one wait,
 * and the next split makes that good. What it never confirms was taken by a hypervisor. */
static uint64_t preempted_part(struct account *account, uint64_t off_ns, struct scheduling now)
{
    const struct scheduling *before = &account->scheduling;
    bool slept = !before->runnable || !now.runnable || now.times_blocked != before->times_blocked;
    int64_t balance_ns =
        account->delay_balance_ns + (int64_t)excess(now.run_delay_ns, before->run_delay_ns);
    balance_ns = balance_ns > 0 ? balance_ns : 0;
    uint64_t preempted_ns = slept ? least(off_ns, (uint64_t)balance_ns) : off_ns;
    account->delay_balance_ns = balance_ns - (int64_t)preempted_ns;
    account->scheduling = now;
    return preempted_ns;
}

static void take_out_yields(struct account *account)
{
    uint64_t ns = least(account->yielded_ns, account->preempted_ns);
    account->yielded_ns -= ns;
    account->preempted_ns -= ns;
}

void account_yield(struct account *account, struct yield yield, struct unwinder *unwinder)
{
    enum { MOST_OWED_NS = 20000000 }; /* a tracer or a hypervisor also makes the call long */
    unwinder->stack =
        (struct raw_stack){.native_count = 1, .native_cut = true, .words = {yield.caller}};
    struct stack stack = {stack_define(&unwinder->stack).frame, yield.in_mpi};
    account->has_run = true;
    add(account,
        (struct spent_time){SAMPLE_PREEMPTED, stack, yield.ns, yield.start_ns, yield.end_ns});
    account->yielded_ns += yield.ns;
    take_out_yields(account);
    account->yielded_ns = least(account->yielded_ns, MOST_OWED_NS);
}

uint64_t account_look(struct account *account, struct thread_clocks clocks, uintptr_t python_state,
                      struct unwinder *unwinder)
{
    uint64_t since_ns = account->now.time_ns, ran_ns = excess(clocks.cpu_ns, account->split.cpu_ns);
    uint64_t off_ns = excess(excess(clocks.time_ns, account->split.time_ns), ran_ns);
    account->now = clocks;
    if (off_ns < WORTH_SPLITTING_NS)
        return 0;
    account->split = clocks;
    if (!ran_ns && account->in_that_stack) {
        add_blocked(account, off_ns, since_ns, account->blocked.stack);
        return off_ns;
    }
    /* Of a thread that has gone, we only know what it was doing before. */
    struct scheduling scheduling = account->scheduling;
    if (!proc_scheduling(account->batch.kernel_id, &scheduling) && scheduling.runnable)
        return 0;
    uint64_t blocked_ns = off_ns - preempted_part(account, off_ns, scheduling);
    account->preempted_ns += off_ns - blocked_ns;
    if (off_ns - blocked_ns > least(ran_ns, CROWDING_HOLDS_NS) / CROWDED_PART)
        account->crowded_until_ns = clocks.time_ns + CROWDING_HOLDS_NS;
    take_out_yields(account);
    struct stack seen = {0};
    if (!scheduling.runnable)
        seen = find_blocked_stack(account, python_state, unwinder);
    if (blocked_ns || seen.frame)
        add_blocked(account, blocked_ns, since_ns, seen);
    account->in_that_stack = seen.frame;
    return blocked_ns;
}

static uint64_t unaccounted_cpu_ns(const struct account *account)
{
    return excess(account->now.cpu_ns, account->accounted_cpu_ns);
}

/* Looks and samples take turns out of order, but a record never stands before an earlier one. */
static void add_running(struct account *account, uint64_t ns, uint64_t time_ns, struct stack stack)
{
    time_ns += excess(account->running_ns, time_ns);
    account->running_ns = time_ns;
    add(account, (struct spent_time){SAMPLE_RUNNING, stack, ns, time_ns, time_ns});
    account->accounted_cpu_ns += ns;
}

static void add_preempted(struct account *account, uint64_t ns, uint64_t end_ns, struct stack stack)
{
    add(account, (struct spent_time){SAMPLE_PREEMPTED, stack, ns, account->sampled_ns, end_ns});
    account->preempted_ns -= ns;
}

void account_sample(struct account *account, struct sample sample, struct stack stack)
{
    uint64_t since_look_ns = excess(sample.time_ns, account->now.time_ns);
    uint64_t most_ns = excess(account->now.cpu_ns + since_look_ns, account->accounted_cpu_ns);
    /* Its time may have been written as unsampled, or include some that a hypervisor took. */
    uint64_t cpu_ns = least(sample.cpu_ns, most_ns + 2 * mean_interval_ns());
    uint64_t unseen_ns =
        least(excess(sample.unseen_ns, account->unsampled_ns), excess(most_ns, cpu_ns));
    account->unsampled_ns = 0;
    uint64_t gap_ns = excess(sample.time_ns, account->sampled_ns + cpu_ns + unseen_ns);
    uint64_t preempted_ns = least(gap_ns, account->preempted_ns);
    account->running_stack = stack;
    account->has_run = true;
    if (unseen_ns >= NOTABLE_NS)
        add_running(account, unseen_ns, sample.time_ns - least(cpu_ns, sample.time_ns),
                    (struct stack){0});
    if (preempted_ns >= NOTABLE_NS)
        add_preempted(account, preempted_ns, sample.time_ns, stack);
    add_running(account, cpu_ns, sample.time_ns, stack);
    account->sampled_ns = sample.time_ns;
}

uint64_t account_unsampled(struct account *account)
{
    uint64_t ns = unaccounted_cpu_ns(account);
    if (ns <= 4 * mean_interval_ns())
        return 0;
    ns -= mean_interval_ns();
    account->unsampled_ns += ns;
    add_running(account, ns, account->now.time_ns, (struct stack){0});
    if (account->now.time_ns > account->sampled_ns + ns) {
        add_preempted(account, account->preempted_ns, account->now.time_ns, (struct stack){0});
        account->sampled_ns = account->now.time_ns;
    }
    return ns;
}

void account_send(struct account *account, bool all)
{
    enum { MOST_PREEMPTED_NS = 20000000 };
    uint64_t now_ns = account->now.time_ns;
    if (account->preempted_ns >= (all ? NOTABLE_NS : MOST_PREEMPTED_NS))
        add_preempted(account, account->preempted_ns, now_ns, account->running_stack);
    if (all || account->blocked.stack.frame || now_ns > account->blocked.start_ns + STACK_HOLDS_NS)
        write_blocked(account);
    if (all) {
        account_unsampled(account);
        if (account->has_run || unaccounted_cpu_ns(account) >= mean_interval_ns() / 4)
            add_running(account, unaccounted_cpu_ns(account), now_ns, account->running_stack);
    }
    output_send(&account->batch);
}

void account_forget_stacks(struct account *account)
{
    account->running_stack = account->blocked.stack = (struct stack){0};
    account->in_that_stack = false;
}
