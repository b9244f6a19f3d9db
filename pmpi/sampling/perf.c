#include "pmpi/sampling/perf.h"

#include "pmpi/base/file.h"
#include "pmpi/core/process.h"
#include "pmpi/sampling/proc.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A user may lock 512 KB and a page for each CPU without touching RLIMIT_MEMLOCK. */
enum { FIRST_RING_BYTES = 512 << 10, OTHER_RING_BYTES = 256 << 10, ALL_RINGS_BYTES = 2560 << 10 };
enum { COPIED_STACK_BYTES = (16 << 10) - 128 };

/* As far as the copy of the stack, after which comes the number of its bytes that were filled. */
struct sample_record {
    struct perf_event_header header;
    uint64_t time_ns, counted_ns, abi, registers[PERF_REGISTER_COUNT], stack_bytes;
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

static struct {
    bool user_only;
    int64_t clock_offset_ns;
    size_t mapped_bytes;
    uint64_t seen_ns, missed_ns, interruption_ns;
    struct sampling_cost *cost;
} perf;

static int open_ring(struct perf_ring *ring, pid_t thread, size_t data_bytes, uint64_t interval_ns)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = interval_ns,
                                    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
                                                   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .exclude_kernel = perf.user_only,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC_RAW,
                                    .sample_regs_user = PERF_REGISTER_MASK,
                                    .sample_stack_user = COPIED_STACK_BYTES};
    int fd = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno;
    void *mapping =
        mmap(NULL, (size_t)getpagesize() + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED) {
        /* The kernel says EPERM when the locked memory is used up. */
        int error = errno == EPERM ? ENOMEM : errno;
        close_directly(fd);
        return error;
    }
    *ring = (struct perf_ring){.mapping = mapping,
                               .data_bytes = data_bytes,
                               .fd = fd,
                               .interval_ns = interval_ns,
                               .longest_ns = interval_ns,
                               .varied_at_ns = sample_time_ns()};
    perf.mapped_bytes += data_bytes;
    return 0;
}

static uint64_t next_interval_ns(void)
{
    return varied(mean_interval_ns(), 15);
}

/* MPI's network registers memory against the same limit, and fails where there is none left. */
static bool takes_too_much(uint64_t pinned_before)
{
    struct rlimit limit;
    uint64_t pinned = proc_pinned_bytes();
    return pinned > pinned_before && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
           pinned > limit.rlim_cur / 4;
}

int perf_attach(struct perf_ring *ring, pid_t thread)
{
    uint64_t pinned = proc_pinned_bytes();
    size_t bytes = thread == process.starter ? FIRST_RING_BYTES : OTHER_RING_BYTES;
    int error = open_ring(ring, thread, bytes, next_interval_ns());
    if (error || !takes_too_much(pinned))
        return error;
    perf_detach(ring);
    return ENOMEM;
}

void perf_detach(struct perf_ring *ring)
{
    if (!ring->mapping)
        return;
    munmap(ring->mapping, (size_t)getpagesize() + ring->data_bytes);
    close_directly(ring->fd);
    perf.mapped_bytes -= ring->data_bytes;
    *ring = (struct perf_ring){0};
}

bool perf_has_room(void)
{
    return perf.mapped_bytes + OTHER_RING_BYTES <= ALL_RINGS_BYTES;
}

unsigned perf_samples_to_gather(void)
{
    bool has_others = perf.mapped_bytes != 0 && perf.mapped_bytes != FIRST_RING_BYTES;
    return (has_others ? OTHER_RING_BYTES : FIRST_RING_BYTES) / COPIED_STACK_BYTES / 2;
}

static int ascending(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

/* A loop that only reads the clock sees each sample as a gap. Returns the median. */
static uint64_t measure_gaps(const struct perf_ring *ring)
{
    enum { GAPS = 9, PATIENCE_NS = 20000000 };
    uint64_t gaps[GAPS], count = 0, head = ACQUIRE(ring->mapping->data_head);
    uint64_t start_ns = sample_time_ns(), before_ns = start_ns;
    while (count < GAPS && before_ns - start_ns < PATIENCE_NS) {
        uint64_t now_ns = sample_time_ns(), now_head = ACQUIRE(ring->mapping->data_head);
        if (now_head != head)
            gaps[count++] = sample_time_ns() - before_ns;
        before_ns = now_head != head ? sample_time_ns() : now_ns;
        head = now_head;
    }
    qsort(gaps, count, sizeof *gaps, ascending);
    return count ? gaps[count / 2] : 0;
}

int perf_start(struct sampling_cost *cost)
{
    enum { TRIAL_INTERVAL_NS = 150000 };
    struct perf_ring trial = {0};
    int error = open_ring(&trial, 0, OTHER_RING_BYTES, TRIAL_INTERVAL_NS);
    if (error == EACCES || error == EPERM) {
        perf.user_only = true;
        error = open_ring(&trial, 0, OTHER_RING_BYTES, TRIAL_INTERVAL_NS);
    }
    if (!trial.mapping)
        return error;
    perf.cost = cost;
    perf.interruption_ns = measure_gaps(&trial);
    perf_detach(&trial);
    perf.clock_offset_ns = proc_clock_offset_ns();
    return 0;
}

uint64_t perf_interruption_ns(void)
{
    return perf.interruption_ns;
}

static void copy_out(const struct perf_ring *ring, uint64_t position, void *to, size_t bytes)
{
    const uint8_t *data = (const uint8_t *)ring->mapping + getpagesize();
    size_t start = position % ring->data_bytes, first = least(bytes, ring->data_bytes - start);
    memcpy(mempcpy(to, data + start, first), data, bytes - first);
}

static const uint8_t *in_one_piece(const struct perf_ring *ring, uint64_t position, size_t bytes)
{
    static uint8_t joined[COPIED_STACK_BYTES];
    size_t start = position % ring->data_bytes;
    if (start + bytes <= ring->data_bytes)
        return (const uint8_t *)ring->mapping + getpagesize() + start;
    copy_out(ring, position, joined, bytes);
    return joined;
}

static void read_sample(struct perf_ring *ring, uint64_t position, struct sample *sample,
                        struct unwinder *unwinder)
{
    struct sample_record record;
    uint64_t filled = 0;
    copy_out(ring, position, &record, sizeof record);
    if (record.stack_bytes)
        copy_out(ring, position + sizeof record + record.stack_bytes, &filled, sizeof filled);
    filled = least(filled, COPIED_STACK_BYTES);
    const uint8_t *stack = in_one_piece(ring, position + sizeof record, filled);
    bool whole = unwind_copy(unwinder, registers_of_perf(record.registers), stack, filled);

    /* Much more than an interval means that the kernel has left samples out. */
    uint64_t counted_ns = record.counted_ns - ring->counted_ns;
    uint64_t cpu_ns =
        counted_ns > ring->longest_ns + ring->interval_ns / 2 ? ring->interval_ns : counted_ns;
    *sample = (struct sample){record.time_ns + (uint64_t)perf.clock_offset_ns, cpu_ns,
                              counted_ns - cpu_ns};
    ring->counted_ns = record.counted_ns;
    ring->longest_ns = ring->interval_ns;
    perf.seen_ns += whole ? cpu_ns : 0;
    perf.missed_ns += (whole ? 0 : cpu_ns) + (perf.user_only ? sample->unseen_ns : 0);
}

bool perf_next(struct perf_ring *ring, struct sample *sample, struct unwinder *unwinder)
{
    struct perf_event_mmap_page *page = ring->mapping;
    while (page && page->data_tail != ACQUIRE(page->data_head)) {
        struct lost_record record;
        copy_out(ring, page->data_tail, &record, sizeof record);
        bool is_sample = record.header.type == PERF_RECORD_SAMPLE &&
                         record.header.size >= sizeof(struct sample_record);
        if (is_sample)
            read_sample(ring, page->data_tail, sample, unwinder);
        else if (record.header.type == PERF_RECORD_LOST)
            __atomic_add_fetch(&perf.cost->lost, record.count, __ATOMIC_RELAXED);
        PUBLISH(page->data_tail, page->data_tail + record.header.size);
        if (is_sample)
            return true;
    }
    return false;
}

void perf_vary(struct perf_ring *ring, uint64_t now_ns)
{
    enum { INTERVALS_ALIKE = 40 };
    /* A change starts the interval anew, so a thread that has not been sampled since is left. */
    if (!ring->mapping || ring->longest_ns != ring->interval_ns ||
        now_ns < ring->varied_at_ns + INTERVALS_ALIKE * ring->interval_ns)
        return;
    ring->varied_at_ns = now_ns;
    uint64_t interval_ns = next_interval_ns();
    if (syscall(SYS_ioctl, ring->fd, PERF_EVENT_IOC_PERIOD, &interval_ns) != 0)
        return;
    ring->longest_ns += interval_ns;
    ring->interval_ns = interval_ns;
}

void perf_note_unsampled(const struct perf_ring *ring, uint64_t ns)
{
    perf.missed_ns += ring->mapping && perf.user_only ? ns : 0;
}

bool perf_sees_too_little(void)
{
    enum { NOTABLE_NS = 30000000, MOST_MISSED_PERCENT = 3 };
    return perf.missed_ns > NOTABLE_NS && 100 * perf.missed_ns > MOST_MISSED_PERCENT * perf.seen_ns;
}
