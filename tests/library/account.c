/* The account of a simulated thread, whose time in the kernel perf events may not see. */
#include "pmpi/sampling/account.h"

#include "otf2out/common/macros.h"
#include "pmpi/sampling/python_stack.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)
enum { INTERVAL_MS = 5, RUN_MS = 2000 };

struct settings settings = {.sample_rate = 1000 / INTERVAL_MS};

static struct written {
    uint64_t cpu_ns, with_stack_ns, last_ns;
} written;

/* A record stands for time before it, of which at most four intervals may be left from earlier. */
void output_add(struct sample_batch *batch, struct spent_time time)
{
    (void)batch;
    if (time.state != SAMPLE_RUNNING || !time.ns)
        return;
    assert_in_range(time.end_ns, written.last_ns, UINT64_MAX);
    assert_in_range(time.ns, 0, time.end_ns - written.last_ns + 4 * mean_interval_ns());
    written.cpu_ns += time.ns;
    written.with_stack_ns += time.stack.frame ? time.ns : 0;
    written.last_ns = time.end_ns;
}

void output_send(struct sample_batch *batch)
{
    (void)batch;
}

bool proc_scheduling(pid_t thread, struct scheduling *scheduling)
{
    (void)thread;
    *scheduling = (struct scheduling){.runnable = true};
    return true;
}

uint64_t clock_ns(clockid_t clock)
{
    (void)clock;
    fail();
    return 0;
}

bool proc_blocked_at(pid_t thread, struct registers *registers)
{
    (void)thread, (void)registers;
    return false;
}

void unwind_in_place(struct unwinder *unwinder, struct registers registers)
{
    (void)unwinder, (void)registers;
    fail();
}

void python_stack_add(struct unwinder *unwinder, uintptr_t thread_state)
{
    (void)unwinder, (void)thread_state;
    fail();
}

struct stack stack_define(const struct raw_stack *raw)
{
    (void)raw;
    fail();
    return (struct stack){0};
}

/* Whether something that comes and goes in stretches of that length is there. */
static bool is_there(uint32_t seed, uint64_t now_ms, uint64_t stretch_ms)
{
    return hash_number(hash_number(seed, stretch_ms), now_ms / stretch_ms) % 2;
}

/* The collector looks at the clocks in one millisecond, and reads the samples in the same or, if it
 * is held up, a later one. */
static void simulate(uint32_t seed)
{
    struct account account;
    struct sample ring[RUN_MS / INTERVAL_MS];
    size_t taken = 0, read = 0;
    uint64_t cpu_ms = 0, sampled_ms = 0, look_ms = 1, read_ms = 1;
    written = (struct written){0};
    account_open(&account, 1, (struct thread_clocks){0}, true);
    for (uint64_t ms = 1; ms <= RUN_MS; ms++) {
        bool runs = seed % 2 || is_there(seed, ms, 7), in_kernel = is_there(seed, ms, 43);
        cpu_ms += runs;
        if (runs && !in_kernel && cpu_ms % INTERVAL_MS == 0) {
            ring[taken++] = (struct sample){ms * MS, INTERVAL_MS * MS,
                                            (cpu_ms - sampled_ms - INTERVAL_MS) * MS};
            sampled_ms = cpu_ms;
        }
        if (ms == look_ms || ms == RUN_MS) {
            account_look(&account, (struct thread_clocks){ms * MS, cpu_ms * MS}, 0, NULL);
            read_ms = ms + (seed / 2 % 2 ? hash_number(seed, ms) % 90 : 0);
        }
        if (ms == read_ms || ms == RUN_MS) {
            while (read < taken)
                account_sample(&account, ring[read++], (struct stack){.frame = 1});
            account_unsampled(&account);
            look_ms = ms + 1 + hash_number(seed + 1, ms) % 100;
        }
    }
    account_send(&account, true);
    assert_int_equal(written.cpu_ns, cpu_ms * MS);
    assert_in_range(written.with_stack_ns, taken * mean_interval_ns(),
                    (taken + 4) * mean_interval_ns());
}

static void cpu_time_is_written_once_and_in_its_place(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 2000; seed++)
        simulate(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cpu_time_is_written_once_and_in_its_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
