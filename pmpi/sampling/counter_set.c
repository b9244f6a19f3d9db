#include "pmpi/sampling/counter_set.h"

#include "otf2out/common/descriptor.h"
#include "otf2out/common/values.h"
#include "pmpi/base/clock.h"
#include "pmpi/base/file.h"
#include "pmpi/base/say.h"
#include "pmpi/core/process.h"
#include "pmpi/core/settings.h"
#include "pmpi/sampling/counter_names.h"
#include "pmpi/sampling/proc.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USUAL_SOFTWARE "page-faults,major-faults,context-switches"
#define USUAL_COUNTERS "cycles,instructions,cache-misses," USUAL_SOFTWARE

/* One for each counter and each thread that is there at the start. Later threads inherit them. */
enum { MAX_EVENTS = 256 };

struct event {
    int fd;
    uint64_t id; /* the kernel's, which shows that the number is still ours */
};

static struct {
    size_t count, event_count;
    struct counter {
        struct counter_kind kind;
        size_t first_event, end_event;
    } counters[MAX_COUNTERS];
    struct event events[MAX_EVENTS];
    int error; /* of the counter that is being opened */
} set;

static bool read_from_usage(const struct counter_kind *kind, const struct rusage *usage,
                            uint64_t *count)
{
    if (kind->type != PERF_TYPE_SOFTWARE)
        return false;
    switch (kind->config) {
    case PERF_COUNT_SW_TASK_CLOCK:
    case PERF_COUNT_SW_CPU_CLOCK:
        *count = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        return true;
    case PERF_COUNT_SW_PAGE_FAULTS:
        *count = (uint64_t)(usage->ru_minflt + usage->ru_majflt);
        return true;
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        *count = (uint64_t)usage->ru_minflt;
        return true;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        *count = (uint64_t)usage->ru_majflt;
        return true;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        *count = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
        return true;
    default:
        return false;
    }
}

static bool is_intact(const struct event *event)
{
    uint64_t id;
    return syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id;
}

static int open_event(const struct counter_kind *kind, pid_t thread)
{
    /* Hardware counts the application's own code, which is all that most machines allow. The
     * software events happen in the kernel. */
    struct perf_event_attr event = {.type = kind->type,
                                    .size = sizeof event,
                                    .config = kind->config,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .inherit = 1,
                                    .exclude_kernel = kind->type != PERF_TYPE_SOFTWARE,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void open_for_thread(pid_t thread)
{
    if (set.error || proc_is_our_thread(thread))
        return;
    int fd = open_event(&set.counters[set.count].kind, thread);
    if (fd < 0) {
        set.error = errno == ESRCH ? 0 : errno;
        return;
    }
    struct descriptor low = descriptor_of(fd), high = {0};
    if (set.event_count < MAX_EVENTS)
        high = descriptor_copy(&low);
    close(fd);
    if (!high.inode) {
        set.error = EMFILE;
        return;
    }
    struct event *event = &set.events[set.event_count++];
    event->fd = high.fd;
    syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_ID, &event->id);
}

static void close_events_from(size_t first)
{
    while (set.event_count > first)
        if (is_intact(&set.events[--set.event_count]))
            close(set.events[set.event_count].fd);
}

/* Returns null, or why it cannot be had. */
static const char *add_counter(const char *name)
{
    struct counter_kind kind;
    if (!counter_kind_of(name, &kind))
        return "no such counter";
    for (size_t i = 0; i < set.count; i++)
        if (strcmp(set.counters[i].kind.name, kind.name) == 0)
            return NULL;
    if (set.count == MAX_COUNTERS)
        return "more than 16 counters";
    struct counter *counter = &set.counters[set.count];
    *counter = (struct counter){kind, set.event_count, set.event_count};
    if (!read_from_usage(&kind, &(struct rusage){0}, &(uint64_t){0})) {
        set.error = 0;
        each_kernel_thread(open_for_thread);
        if (set.error || set.event_count == counter->first_event) {
            close_events_from(counter->first_event);
            return set.error == EACCES || set.error == EPERM    ? "perf events are forbidden"
                   : set.error == EMFILE || set.error == ENFILE ? "no descriptor is left"
                                                                : "not on this machine";
        }
        counter->end_event = set.event_count;
    }
    set.count++;
    return NULL;
}

/* A program that counts for itself needs the processor's counters more than we do. */
static const char *usual_counters(void)
{
    bool taken =
        dlsym(RTLD_DEFAULT, "PAPI_library_init") || dlsym(RTLD_DEFAULT, "likwid_markerInit");
    return taken ? USUAL_SOFTWARE : USUAL_COUNTERS;
}

size_t counter_set_open(void)
{
    if (value_word(settings.counters, "none|off|no|false|0") >= 0)
        return 0;
    bool usual = !*settings.counters || value_word(settings.counters, "auto|on|yes|true|1") >= 0;
    char missing[512] = "";
    size_t length;
    for (const char *item = usual ? usual_counters() : settings.counters;
         (item = value_next_item(item, &length)); item += length) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)length, item);
        const char *reason = add_counter(name);
        size_t used = strlen(missing);
        if (reason)
            snprintf(missing + used, sizeof missing - used, "%s\"%s\" (%s)", used ? ", " : "", name,
                     reason);
    }
    if (*missing && !usual && process.rank == 0)
        say("ignoring in MPITRACE_COUNTERS: %s", missing);
    return set.count;
}

void counter_set_close(void)
{
    close_events_from(0);
}

const char *counter_name(size_t index)
{
    return set.counters[index].kind.name;
}

static struct counter_reading read_events(const struct counter *counter)
{
    struct counter_reading sum = {0}, one;
    for (size_t i = counter->first_event; i < counter->end_event; i++) {
        if (!is_intact(&set.events[i]) ||
            syscall(SYS_read, set.events[i].fd, &one, sizeof one) != sizeof one)
            return (struct counter_reading){0};
        sum.count += one.count;
        sum.enabled_ns += one.enabled_ns;
        sum.counting_ns += one.counting_ns;
    }
    return sum;
}

void counter_set_read(struct counter_reading readings[MAX_COUNTERS])
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < set.count; i++) {
        readings[i] = (struct counter_reading){0, now_ns, now_ns};
        if (!read_from_usage(&set.counters[i].kind, &usage, &readings[i].count))
            readings[i] = read_events(&set.counters[i]);
    }
}
