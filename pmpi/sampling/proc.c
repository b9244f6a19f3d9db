#include "pmpi/sampling/proc.h"

#include "pmpi/base/file.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The same on all processors, and missing from older headers. */
enum { CLOSE_RANGE_CALL = 436, CLOSE_RANGE_UNSHARING = 2 };

static void close_unless_first(int fd)
{
    if (fd > 0)
        close_directly(fd);
}

bool proc_take_own_descriptors(void)
{
    if (syscall(CLOSE_RANGE_CALL, 0L, (long)INT32_MAX, (long)CLOSE_RANGE_UNSHARING) == 0)
        return true;
    /* Before Linux 5.9. The copies must go, or a pipe that the application closes stays open. */
    if (unshare(CLONE_FILES) != 0)
        return false;
    close_directly(0);
    return each_numbered_entry("/proc/thread-self/fd", close_unless_first) == 0;
}

bool proc_scheduling(pid_t thread, struct scheduling *scheduling)
{
    char text[16384];
    if (!*read_thread_file(thread, "status", text, sizeof text))
        return false;
    scheduling->runnable = *after_label(text, "\nState:\t") == 'R';
    scheduling->times_blocked = strtoull(after_label(text, "\nvoluntary_ctxt_switches:"), NULL, 10);
    read_thread_file(thread, "schedstat", text, sizeof text);
    scheduling->run_delay_ns = strtoull(after_label(text, " "), NULL, 10);
    return true;
}

/* The line is "running", or ends in the stack pointer and the instruction. */
bool proc_blocked_at(pid_t thread, struct registers *registers)
{
    char text[256];
    char *last = strrchr(read_thread_file(thread, "syscall", text, sizeof text), ' ');
    const char *before = last ? memrchr(text, ' ', (size_t)(last - text)) : NULL;
    if (before)
        *registers =
            (struct registers){.ip = strtoull(last, NULL, 16), .sp = strtoull(before, NULL, 16)};
    return before;
}

uint64_t proc_pinned_bytes(void)
{
    char text[16384];
    read_small_file("/proc/thread-self/status", text, sizeof text);
    return strtoull(after_label(text, "\nVmPin:"), NULL, 10) << 10;
}

bool proc_is_our_thread(pid_t thread)
{
    char name[32];
    return thread != getpid() &&
           strcmp(read_thread_file(thread, "comm", name, sizeof name), "mpitrace\n") == 0;
}

int64_t proc_clock_offset_ns(void)
{
    char text[256], *nanoseconds;
    read_small_file("/proc/self/timens_offsets", text, sizeof text);
    int64_t seconds = strtoll(after_label(text, "monotonic"), &nanoseconds, 10);
    return seconds * 1000000000 + strtoll(nanoseconds, NULL, 10);
}
