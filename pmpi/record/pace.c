#include "pmpi/record/pace.h"

#include "pmpi/base/clock.h"

/* One poll is timed in about this long, which takes a hundredth of it. */
enum { STRIDE_NS = 5000, LONGEST_STRIDE = 128 };

/* After a run's first polls, a stride is at most a part of those so far. */
enum { STRIDES_IN_RUN = 2 };

/* A longer poll has done some work, or was interrupted. All are then timed for this many times as
 * long, which goes on for as long as such polls take more than a noisy system explains. */
enum { LONGEST_IDLE_POLL_NS = 8000, LONG_POLL_FACTOR = 10 };

/* A longer gap among untimed polls may hide such a poll, and is followed up in the same way. The
 * system's own delays are excused, as far as the time without any has earned that. */
enum { LONGEST_INTERRUPT_NS = 100000, GAP_FACTOR = 10, MOST_EXCUSED_NS = 50000000 };

/* A poll that finds something is seldom among the timed ones, so its gap is not excused. If such a
 * poll then proves to be that long itself, no more than a fiftieth of them may go untimed. */
enum { LONG_SUCCESS_FACTOR = 50 };

/* A shorter delay is split as it was for the timed successes, up to some times their own. Once such
 * delays add up, all polls are timed until one succeeds. */
enum { LATENESS_SPREAD = 8, MOST_UNCHECKED_NS = 200000, LONGEST_CHECK_NS = 1000000 };

enum { MOST_WARY_NS = 200000000 };

static struct {
    uint64_t stride_ticks, idle_poll_ticks, interrupt_ticks, most_excused_ticks, most_wary_ticks;
    uint64_t most_unchecked_ticks, longest_check_ticks;
} limits;

void pace_start(void)
{
    limits.stride_ticks = clock_ticks_in(STRIDE_NS);
    limits.idle_poll_ticks = clock_ticks_in(LONGEST_IDLE_POLL_NS);
    limits.interrupt_ticks = clock_ticks_in(LONGEST_INTERRUPT_NS);
    limits.most_excused_ticks = clock_ticks_in(MOST_EXCUSED_NS);
    limits.most_wary_ticks = clock_ticks_in(MOST_WARY_NS);
    limits.most_unchecked_ticks = clock_ticks_in(MOST_UNCHECKED_NS);
    limits.longest_check_ticks = clock_ticks_in(LONGEST_CHECK_NS);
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
    if (pace->checking_ticks > 0)
        pace->checking_ticks -= (int64_t)ticks;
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

static void grow_wary_unexcused(struct pace *pace, unsigned factor, uint64_t ticks)
{
    pace->wary_ticks = pace->wary_ticks > 0 ? pace->wary_ticks : 0;
    grow_wary(&pace->wary_ticks, factor, ticks);
}

uint64_t pace_split_success(struct pace *pace, uint32_t site, uint64_t late_ticks)
{
    if (late_ticks > limits.interrupt_ticks)
        grow_wary_unexcused(pace, GAP_FACTOR, late_ticks);
    pace->unchecked_ticks += late_ticks;
    if (pace->unchecked_ticks > limits.most_unchecked_ticks) {
        pace->unchecked_ticks = 0;
        pace->checking_ticks = (int64_t)limits.longest_check_ticks;
    }
    struct success usual = pace->successes[site % SUCCESS_SITES];
    uint64_t usual_ticks = (uint64_t)usual.before_ticks + usual.inside_ticks;
    if (!usual_ticks)
        return 0;
    return at_most(late_ticks, LATENESS_SPREAD * usual_ticks) * usual.inside_ticks / usual_ticks;
}

void pace_note_success(struct pace *pace, uint32_t site, uint64_t before_ticks,
                       uint64_t inside_ticks)
{
    if (inside_ticks > limits.interrupt_ticks)
        grow_wary_unexcused(pace, LONG_SUCCESS_FACTOR, inside_ticks);
    struct success *usual = &pace->successes[site % SUCCESS_SITES];
    /* The latest weighs three quarters, so that a change of habit is soon followed. */
    usual->before_ticks =
        (uint32_t)((usual->before_ticks + 3 * at_most(before_ticks, limits.interrupt_ticks)) / 4);
    usual->inside_ticks =
        (uint32_t)((usual->inside_ticks + 3 * at_most(inside_ticks, limits.interrupt_ticks)) / 4);
    pace->unchecked_ticks = 0;
    pace->checking_ticks = 0;
}

uint64_t pace_untimed_polls(struct pace *pace, uint64_t polls_so_far)
{
    if (pace->wary_ticks > 0 || pace->wary_inside_ticks > 0 || pace->checking_ticks > 0 ||
        polls_so_far < FIRST_POLLS || !pace->calls)
        return 0;
    uint64_t stride = at_most(polls_so_far / STRIDES_IN_RUN, LONGEST_STRIDE);
    if (stride * pace->ticks > limits.stride_ticks * pace->calls)
        stride = limits.stride_ticks * pace->calls / pace->ticks;
    /* At random, or the timed polls could keep step with a cycle of the program's or of MPI's. */
    pace->random = pace->random * 1664525 + 1013904223;
    return 2 * stride * pace->random >> 32;
}
