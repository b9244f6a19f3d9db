#include "pmpi/record/cost.h"

#include "pmpi/base/clock.h"
#include "pmpi/record/thread.h"

/* The first calls of an audit warm up the code that times them, which usual calls never run. The
 * two dearest of the rest may have been interrupted. */
enum { WARM_UP_CALLS = 10, AUDITED_CALLS = 32, COUNTED_CALLS = AUDITED_CALLS - WARM_UP_CALLS - 2 };
enum { FIRST_INTERVAL = 64, INTERVAL_GROWTH = 8, LONGEST_INTERVAL = 4096 };

/* Calls that cost this many times the constant go on being timed, which then adds little. */
enum { DEAR_FACTOR = 10 };

struct calibrated_cost calibrated_cost;

void cost_charge(struct thread *thread, uint64_t ticks)
{
    thread->cost.owed_ticks += ticks;
    if (thread->depth > 0 && thread->calls[thread->depth - 1].pending)
        thread->cost.inside_ticks += ticks;
}

uint64_t cost_lap(struct thread *thread)
{
    uint64_t now = now_ticks();
    if (thread->cost.started_ticks) {
        cost_charge(thread, cost_stop(&thread->cost, now));
        thread->cost.started_ticks = now;
    }
    return now;
}

void cost_write(struct thread *thread)
{
    uint64_t owed = thread->cost.owed_ticks, inside = thread->cost.inside_ticks;
    if (!owed)
        return;
    thread->cost.owed_ticks = thread->cost.inside_ticks = 0;
    STREAM_ITEM(&thread->stream, ITEM_COST, owed - inside, inside);
}

static uint32_t next_interval(uint32_t interval)
{
    if (!interval)
        return FIRST_INTERVAL;
    return interval < LONGEST_INTERVAL ? interval * INTERVAL_GROWTH : interval;
}

static void conclude_audit(struct thread *thread)
{
    struct audit *audit = &thread->cost.audit;
    int64_t sum = (int64_t)(audit->sum_ticks - audit->dearest_ticks[0] - audit->dearest_ticks[1]);
    int64_t excess = sum / COUNTED_CALLS - (int64_t)calibrated_cost.timed_ticks;
    int64_t charged = (int64_t)(thread->cost.python_ticks * audit->python_calls / AUDITED_CALLS);
    if (audit->interval)
        STREAM_ITEM(&thread->stream, ITEM_AUDIT, audit->interval, journal_zigzag(excess - charged));
    if (audit->python_calls)
        thread->cost.python_ticks = excess > 0 ? (uint64_t)excess : 0;
    bool dear = excess > (DEAR_FACTOR - 1) * (int64_t)calibrated_cost.usual_ticks;
    *audit = (struct audit){.interval = dear ? 0 : next_interval(audit->interval)};
    thread->cost.usual_calls_left = audit->interval;
}

NOINLINE void cost_audit(struct thread *thread, uint64_t ticks)
{
    struct audit *audit = &thread->cost.audit;
    if (++audit->calls <= WARM_UP_CALLS)
        return;
    audit->sum_ticks += ticks;
    uint64_t *lesser = &audit->dearest_ticks[audit->dearest_ticks[1] < audit->dearest_ticks[0]];
    if (ticks > *lesser)
        *lesser = ticks;
    if (audit->calls == AUDITED_CALLS)
        conclude_audit(thread);
}

NOINLINE struct detour cost_begin_detour(struct thread *thread)
{
    if (!thread || thread->keep != KEEP_EVENTS || thread->cost.started_ticks)
        return (struct detour){NULL};
    thread->cost.started_ticks = now_ticks();
    return (struct detour){thread};
}

NOINLINE void cost_end_detour(const struct detour *detour)
{
    if (detour->thread)
        cost_charge(detour->thread, cost_stop(&detour->thread->cost, now_ticks()) +
                                        calibrated_cost.unseen_ticks / 2);
}
