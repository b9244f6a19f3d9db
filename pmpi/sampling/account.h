/* Accounts for all of a thread's time, in the same way for both ways of sampling. For the
 * collector.
 *
 * The amounts are the kernel's: CPU time, time on a run queue, and the rest, which is blocked. Only
 * their stacks are sampled. Preempted time takes the stack of the sample that follows it, and
 * blocked time the one in which the collector finds the thread asleep. */
#ifndef MPITRACE_SAMPLING_ACCOUNT_H
#define MPITRACE_SAMPLING_ACCOUNT_H

#include "pmpi/sampling/output.h"
#include "pmpi/sampling/proc.h"
#include "pmpi/sampling/sample.h"
#include "pmpi/sampling/yields.h"

struct thread_clocks {
    uint64_t time_ns, cpu_ns;
};

struct account {
    struct sample_batch batch;
    struct thread_clocks now,
        split; /* at the last look, and when time off the CPU was last split */
    uint64_t accounted_cpu_ns;
    uint64_t sampled_ns;   /* when the last sample was taken */
    uint64_t unsampled_ns; /* written since then, which the next will report as unseen */
    uint64_t running_ns;   /* where the last record of CPU time stands */
    bool has_run;
    struct stack running_stack;
    struct scheduling scheduling; /* at `split` */
    int64_t delay_balance_ns;  /* the kernel's run-queue time less what we have called preempted */
    uint64_t preempted_ns;     /* waiting for a stack */
    uint64_t yielded_ns;       /* written, and not yet taken from that */
    uint64_t crowded_until_ns; /* it has been seen to share its CPU, and is taken to until then */
    struct spent_time blocked; /* not yet written */
    uint64_t seen_blocked_ns;  /* when its stack was last seen */
    bool in_that_stack;        /* at `split` */
};

/* `is_new`: the clocks are those of the thread's birth. */
void account_open(struct account *account, pid_t thread, struct thread_clocks clocks, bool is_new);

/* Before the samples of a round. Returns the time for which the thread was newly blocked. */
uint64_t account_look(struct account *account, struct thread_clocks clocks, uintptr_t python_state,
                      struct unwinder *unwinder);

/* Also before the samples. */
void account_yield(struct account *account, struct yield yield, struct unwinder *unwinder);

void account_sample(struct account *account, struct sample sample, struct stack stack);

/* For a thread whose CPU time may bring no sample: writes it without a stack, once it adds up.
 * Returns how much it wrote. */
uint64_t account_unsampled(struct account *account);

/* Sends what is known so far. With `all`, also what still lacks a sample. */
void account_send(struct account *account, bool all);

void account_forget_stacks(struct account *account);

#endif
