/* What the kernel knows of each thread of the process, whoever started it: its CPUs, its CPU time
 * and how long it had to wait for a CPU. Read from /proc at both ends of the run, never between. */
#include "pmpi/base/clock.h"
#include "pmpi/base/file.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/definitions.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/flush/background.h"
#include "pmpi/record/thread.h"

#include <stdlib.h>
#include <unistd.h>

enum { FILE_BYTES = 8192 };
/* Less than this, and the difference is only that between two readings. */
enum { NOTABLE_CPU_NS = 10000000 };

struct counters {
    uint64_t born_ns, cpu_ns, delay_ns, switches;
};

struct task {
    pid_t id;
    struct counters counters;
    struct text name, cpus;
};

static uint64_t start_ns;     /* since boot; 0 unless a run is being measured */
static uint64_t start_cpu_ns; /* of the whole process */
static struct map at_start;   /* by thread id */
static uint64_t living_ns;    /* the CPU time of the threads that are there at the end */

static struct text value_after(const char *status, const char *label)
{
    const char *found = after_label(status, label);
    return (struct text){found, strcspn(found, "\n")};
}

/* A field of `stat` that counts clock ticks. The name, field 2, may hold anything. */
static uint64_t stat_ns(const char *stat, int field)
{
    const char *at = strrchr(stat, ')');
    for (int passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

/* The task's texts point into `text`. False if the thread has gone. */
static bool read_task(struct task *task, char text[FILE_BYTES])
{
    enum { USER_TIME = 14, SYSTEM_TIME = 15, START_TIME = 22 };
    struct counters *counters = &task->counters;
    read_thread_file(task->id, "stat", text, FILE_BYTES);
    counters->born_ns = stat_ns(text, START_TIME);
    counters->cpu_ns = stat_ns(text, USER_TIME) + stat_ns(text, SYSTEM_TIME);
    char *second;
    uint64_t exact_ns =
        strtoull(read_thread_file(task->id, "schedstat", text, FILE_BYTES), &second, 10);
    if (exact_ns)
        counters->cpu_ns = exact_ns;
    counters->delay_ns = strtoull(second, NULL, 10);
    read_thread_file(task->id, "status", text, FILE_BYTES);
    counters->switches =
        strtoull(value_after(text, "\nnonvoluntary_ctxt_switches:\t").bytes, NULL, 10);
    task->name = value_after(text, "Name:\t");
    task->cpus = value_after(text, "\nCpus_allowed_list:\t");
    return *text;
}

static struct key key_of(const struct task *task)
{
    return (struct key){task->counters.born_ns + 1, (uint64_t)task->id};
}

static void remember(pid_t id)
{
    char text[FILE_BYTES];
    struct task task = {.id = id};
    struct counters *kept =
        read_task(&task, text) ? map_insert(&at_start, key_of(&task), sizeof *kept) : NULL;
    if (kept)
        *kept = task.counters;
}

static void start_usage(void)
{
    if (settings.mode != MODE_TRACE)
        return;
    start_ns = clock_ns(CLOCK_BOOTTIME);
    start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    each_kernel_thread(remember);
}

static uint64_t growth(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static void define_task(pid_t id)
{
    char text[FILE_BYTES];
    struct task task = {.id = id};
    if (!read_task(&task, text))
        return;
    const struct counters *now = &task.counters, *then = map_find(&at_start, key_of(&task));
    struct counters from = then ? *then : (struct counters){0};
    uint64_t since_ns = now->born_ns > start_ns ? now->born_ns : start_ns;
    uint64_t cpu_ns = growth(from.cpu_ns, now->cpu_ns);
    define((struct definition){
        DEFINE_THREAD_USAGE,
        NUMBERS(thread_number_plus_1(task.id), growth(since_ns, clock_ns(CLOCK_BOOTTIME)), cpu_ns,
                growth(from.delay_ns, now->delay_ns), growth(from.switches, now->switches)),
        TEXTS(task.cpus, task.name)});
    living_ns += cpu_ns;
}

static void define_usage(void)
{
    if (!start_ns || recorder_state() != RECORDER_RUNNING)
        return;
    uint64_t all_ns = growth(start_cpu_ns, clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    living_ns = 0;
    each_kernel_thread(define_task);
    uint64_t ended_ns = growth(living_ns + background_ended_cpu_ns(), all_ns);
    if (living_ns && ended_ns >= NOTABLE_CPU_NS && ended_ns >= all_ns / 20)
        define((struct definition){DEFINE_THREAD_USAGE, NUMBERS(0, 0, ended_ns, 0, 0),
                                   TEXTS(text_of(""), text_of("(threads that ended)"))});
    map_free(&at_start);
}

DATA_SOURCE(usage_source, .start = start_usage, .stop = define_usage);
