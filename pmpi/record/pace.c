#include "pmpi/record/pace.h"

#include "pmpi/base/clock.h"

/* One poll is timed in about this long, which takes a hundredth of it. */
enum { STRIDE_NS = 5000, LONGEST_STRIDE = 128 };

/* A run's first polls are timed, and after that a stride is at most a part of those so far. */
enum { FIRST_POLLS = 4, STRIDES_IN_RUN = 2 };

/* A longer poll has done some work, or was interrupted. All are then timed for this many times as
 * long, which goes on for as long as such polls take more than a noisy system explains. */
enum { LONGEST_IDLE_POLL_NS = 8000, LONG_POLL_FACTOR = 10 };

/* A longer gap among untimed polls may hide such a poll, and is followed up in the same way. The
 * system's own delays are excused, as far as the time without any has earned that. */
enum { LONGEST_INTERRUPT_NS = 100000, GAP_FACTOR = 10, MOST_EXCUSED_NS = 50000000 };

/* A poll that finds something is never among the timed ones by choice, so its gap is not excused.
 */
enum { LATE_SUCCESS_FACTOR = 50 };

enum { MOST_WARY_NS = 200000000 };

static struct {
    uint64_t stride_ticks, idle_poll_ticks, interrupt_ticks, most_excused_ticks, most_wary_ticks;
} limits;

void pace_start(void)
{
    limits.stride_ticks = clock_ticks_in(STRIDE_NS);
    limits.idle_poll_ticks = clock_ticks_in(LONGEST_IDLE_POLL_NS);
    limits.interrupt_ticks = clock_ticks_in(LONGEST_INTERRUPT_NS);
    limits.most_excused_ticks = clock_ticks_in(MOST_EXCUSED_NS);
    limits.most_wary_ticks = clock_ticks_in(MOST_WARY_NS);
}

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static void grow_wary(int64_t *wary_ticks, unsigned factor, uint64_t ticks)
{
    *wary_ticks += (int64_t)(factor * at_most(ticks, limits.most_wary_ticks));
    if (*wary_ticks > (int64_t)limits.most_wary_ticks)
        *wary_ticks = (int64_t)limits.most_wary_ticks;
}

void pace_begin_run(struct pace *pace)
{
    SHARE(pace->calls, 0);
    SHARE(pace->ticks, 0);
}

void pace_note(struct pace *pace, uint64_t calls, uint64_t ticks)
{
    if (pace->wary_ticks > -(int64_t)limits.most_excused_ticks)
        pace->wary_ticks -= (int64_t)ticks;
    /* Older calls count for less and less, and an interrupt for no more than a few strides. */
    if (RARELY(pace->ticks > 16 * limits.stride_ticks)) {
        SHARE(pace->ticks, pace->ticks * (pace->calls / 2) / pace->calls);
        SHARE(pace->calls, pace->calls / 2);
    }
    SHARE(pace->calls, pace->calls + calls);
    SHARE(pace->ticks, pace->ticks + at_most(ticks, 4 * limits.stride_ticks));
}

uint64_t pace_expected_ticks(const struct pace *pace, uint64_t calls)
{
    return calls && pace->calls ? calls * pace->ticks / pace->calls : 0;
}

bool pace_check_poll(struct pace *pace, uint64_t inside_ticks)
{
    if (RARELY(inside_ticks > limits.idle_poll_ticks)) {
        grow_wary(&pace->wary_inside_ticks, LONG_POLL_FACTOR, inside_ticks);
        return false;
    }
    if (pace->wary_inside_ticks > 0)
        pace->wary_inside_ticks -= (int64_t)inside_ticks;
    return true;
}

void pace_check_gap(struct pace *pace, uint64_t gap_ticks)
{
    if (RARELY(gap_ticks > limits.interrupt_ticks))
        grow_wary(&pace->wary_ticks, GAP_FACTOR, gap_ticks);
}

bool pace_check_success(struct pace *pace, uint64_t late_ticks)
{
    if (late_ticks > limits.interrupt_ticks) {
        pace->wary_ticks = pace->wary_ticks > 0 ? pace->wary_ticks : 0;
        grow_wary(&pace->wary_ticks, LATE_SUCCESS_FACTOR, late_ticks);
    }
    return late_ticks <= limits.idle_poll_ticks;
}

uint64_t pace_untimed_polls(struct pace *pace, uint64_t polls_so_far)
{
    if (pace->wary_ticks > 0 || pace->wary_inside_ticks > 0 || polls_so_far < FIRST_POLLS ||
        !pace->calls)
        return 0;
    uint64_t stride = at_most(polls_so_far / STRIDES_IN_RUN, LONGEST_STRIDE);
    if (stride * pace->ticks > limits.stride_ticks * pace->calls)
        stride = limits.stride_ticks * pace->calls / pace->ticks;
    /* At random, or the timed polls could keep step with a cycle of the program's or of MPI's. */
    pace->random = pace->random * 1664525 + 1013904223;
    return 2 * stride * pace->random >> 32;
}
