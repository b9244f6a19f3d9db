#include "pmpi/record/polls.h"

#include "pmpi/base/clock.h"
#include "pmpi/record/cost.h"

/* What ends a run, so that work between polls is not drawn as MPI time. */
static uint64_t poll_gap_ticks, timer_gap_ticks, longest_run_ticks;

void polls_start(void)
{
    poll_gap_ticks = clock_ticks_in(200000);
    timer_gap_ticks = clock_ticks_in(2000);
    longest_run_ticks = clock_ticks_in(LONGEST_POLL_RUN_NS);
    pace_start();
}

/* A thread may move to a CPU whose counter lags, and a copy's fields may be of different moments.
 */
static uint64_t beyond(uint64_t value, uint64_t other)
{
    return value > other ? value - other : 0;
}

static uint64_t calls_in_run(const struct poll_run *run)
{
    uint64_t calls = run->sites[0].calls;
    for (unsigned i = 1; i < run->used; i++)
        calls += run->sites[i].calls;
    return calls;
}

static uint64_t untimed_at_end(const struct poll_run *run)
{
    return beyond(calls_in_run(run), run->calls);
}

static uint64_t typical_ticks(const struct poll *poll, uint64_t calls)
{
    return calls && poll->typical_calls ? calls * poll->typical_ticks / poll->typical_calls : 0;
}

static bool continues(const struct poll_run *run, uint64_t enter_ticks)
{
    uint64_t gap_ticks = run->polling ? poll_gap_ticks : timer_gap_ticks;
    return enter_ticks - run->leave_ticks <= gap_ticks &&
           enter_ticks - run->sites[0].first_enter_ticks <= longest_run_ticks;
}

bool polls_begin_anew(const struct poll_run *run, uint64_t enter_ticks)
{
    return !run->polling || !continues(run, enter_ticks);
}

static void add_site(struct poll_run *run, const struct timed_poll *call, uint64_t inside_ticks)
{
    struct poll *poll = &run->sites[run->used];
    SHARE(poll->site, call->site);
    SHARE(poll->empty, call->empty);
    SHARE(poll->first_enter_ticks, call->enter_ticks);
    SHARE(poll->calls, 1);
    SHARE(poll->untimed_calls, 0);
    SHARE(poll->summed_calls, 1);
    SHARE(poll->inside_ticks, inside_ticks);
    SHARE(poll->typical_calls, 0);
    SHARE(poll->typical_ticks, 0);
    run->polling |= call->empty;
    PUBLISH(run->used, run->used + 1);
}

/* The call stands for the untimed ones since the last. A site's first, which finds MPI with work
 * to do and the caches cold, never does. */
static void add_to_site(struct poll *poll, uint64_t inside_ticks, bool typical)
{
    uint64_t untimed = poll->calls - poll->summed_calls;
    if (untimed) {
        SHARE(poll->untimed_calls, poll->untimed_calls + untimed);
        SHARE(poll->inside_ticks, poll->inside_ticks + (typical ? untimed * inside_ticks
                                                                : typical_ticks(poll, untimed)));
    }
    SHARE(poll->inside_ticks, poll->inside_ticks + inside_ticks);
    SHARE(poll->calls, poll->calls + 1);
    SHARE(poll->summed_calls, poll->calls);
    if (typical) {
        SHARE(poll->typical_calls, poll->typical_calls + 1);
        SHARE(poll->typical_ticks, poll->typical_ticks + inside_ticks);
    }
}

/* Ends the run if the call cannot join it. Returns the index of its entry, which may be new. */
static unsigned join_run(struct poll_run *run, struct stream *stream, const struct timed_poll *call)
{
    if (run->used) {
        unsigned i = 0;
        while (i < run->used && run->sites[i].site != call->site)
            i++;
        uint64_t untimed = untimed_at_end(run);
        if (untimed)
            pace_check_gap(&run->pace, call->enter_ticks - run->leave_ticks);
        if (i < MAX_POLL_SITES && continues(run, call->enter_ticks)) {
            if (call->key || untimed)
                pace_note(
                    &run->pace, untimed + 1,
                    beyond(call->leave_ticks, run->leave_ticks + calibrated_cost.usual_ticks));
            SHARE(run->calls, run->calls + untimed + 1);
            return i;
        }
        polls_flush(run, stream, call->enter_ticks);
        stream_publish(stream);
    }
    pace_begin_run(&run->pace);
    SHARE(run->calls, 1);
    return 0;
}

void polls_add(struct poll_run *run, struct stream *stream, const struct timed_poll *call,
               uint64_t cost_ticks)
{
    uint64_t inside_ticks = beyond(call->leave_ticks, call->enter_ticks);
    unsigned i = join_run(run, stream, call);
    struct poll *poll = &run->sites[i];
    *(run->used ? &poll->cost_ticks : &run->cost_before_ticks) += cost_ticks;
    SHARE(run->leave_ticks, call->enter_ticks + inside_ticks);
    if (i == run->used)
        add_site(run, call, inside_ticks);
    else
        add_to_site(poll, inside_ticks, pace_check_poll(&run->pace, inside_ticks));
    poll->key = call->key ?: ALWAYS_TIMED;
    SHARE(poll->untimed_until,
          call->key ? poll->calls + pace_untimed_polls(&run->pace, poll->calls) : 0);
}

/* When the next poll would begin, at the run's pace. */
static uint64_t due_ticks(const struct poll_run *run, uint64_t inside_ticks)
{
    return run->leave_ticks +
           beyond(pace_expected_ticks(&run->pace, untimed_at_end(run) + 1), inside_ticks);
}

NOINLINE uint64_t polls_guess_entry(struct poll_run *run, uint32_t site, uint64_t now)
{
    uint64_t inside_ticks = typical_ticks(run->sites, 1);
    uint64_t latest_ticks = run->leave_ticks + beyond(now, run->leave_ticks + inside_ticks);
    uint64_t late_ticks = beyond(latest_ticks, due_ticks(run, inside_ticks));
    return latest_ticks - pace_split_success(&run->pace, site, late_ticks);
}

NOINLINE void polls_note_success(struct poll_run *run, uint32_t site, uint64_t enter_ticks,
                                 uint64_t leave_ticks)
{
    if (run->calls < FIRST_POLLS || !continues(run, enter_ticks))
        return;
    uint64_t inside_ticks = typical_ticks(run->sites, 1);
    pace_note_success(&run->pace, site, beyond(enter_ticks, due_ticks(run, inside_ticks)),
                      beyond(leave_ticks, enter_ticks + inside_ticks));
}

void polls_time_next(struct poll_run *run)
{
    for (unsigned i = 0; i < MAX_POLL_SITES; i++)
        SHARE(run->sites[i].untimed_until, 0);
}

static void put_call(struct stream *stream, const struct poll *poll, uint64_t enter_ticks,
                     uint64_t leave_ticks, uint64_t cost_before, uint64_t cost_inside)
{
    if (cost_before || cost_inside)
        STREAM_ITEM(stream, ITEM_COST, cost_before, cost_inside);
    stream_call(stream, poll->site, enter_ticks, leave_ticks);
}

static void write_single_calls(const struct poll_run *run, unsigned used, struct stream *stream)
{
    FOR_EACH (poll, run->sites, used) {
        put_call(stream, poll, poll->first_enter_ticks,
                 poll->first_enter_ticks + poll->inside_ticks,
                 poll == run->sites ? run->cost_before_ticks : poll->cost_ticks, 0);
        if (poll->empty)
            STREAM_ITEM(stream, ITEM_EMPTY_POLL);
    }
}

/* A merged record is charged the constant as one call. These two are for its other calls. */
static uint64_t ticks_inside(const struct poll *poll)
{
    uint64_t ticks =
        poll->inside_ticks + typical_ticks(poll, beyond(poll->calls, poll->summed_calls));
    return beyond(ticks, (poll->calls - 1) * calibrated_cost.polls.inside_ticks / CALIBRATED_CALLS);
}

static uint64_t ticks_of_tracer(const struct poll *poll)
{
    uint64_t untimed = poll->untimed_calls + beyond(poll->calls, poll->summed_calls);
    return poll->cost_ticks +
           (beyond(poll->calls, untimed + 1) * calibrated_cost.polls.timed_ticks +
            untimed * calibrated_cost.polls.untimed_ticks) /
               CALIBRATED_CALLS;
}

/* Takes a site's part from what is left, by its number of calls. */
static uint64_t take_share(uint64_t *left_ticks, uint64_t calls, uint64_t left_calls)
{
    uint64_t ticks = calls < left_calls ? *left_ticks * calls / left_calls : *left_ticks;
    *left_ticks -= ticks;
    return ticks;
}

static void write_merged(const struct poll_run *run, unsigned used, struct stream *stream,
                         uint64_t calls, uint64_t leave_ticks)
{
    uint64_t enter = run->sites[0].first_enter_ticks, span_ticks = beyond(leave_ticks, enter);
    uint64_t all_inside_ticks = 0, cost_ticks = 0;
    FOR_EACH (poll, run->sites, used) {
        all_inside_ticks += ticks_inside(poll);
        cost_ticks += ticks_of_tracer(poll);
    }
    uint64_t between_ticks = beyond(span_ticks, all_inside_ticks);
    FOR_EACH (poll, run->sites, used) {
        uint64_t inside_ticks = ticks_inside(poll);
        if (all_inside_ticks > span_ticks) /* the estimate was too high */
            inside_ticks =
                (uint64_t)((unsigned __int128)inside_ticks * span_ticks / all_inside_ticks);
        uint64_t leave = enter + inside_ticks + take_share(&between_ticks, poll->calls, calls);
        put_call(stream, poll, enter, leave, poll == run->sites ? run->cost_before_ticks : 0,
                 take_share(&cost_ticks, poll->calls, calls));
        STREAM_ITEM(stream, ITEM_MERGED, poll->calls, inside_ticks);
        if (poll->empty)
            STREAM_ITEM(stream, ITEM_EMPTY_POLL);
        calls -= poll->calls;
        enter = leave;
    }
}

NOINLINE void polls_flush(struct poll_run *run, struct stream *stream, uint64_t next_ticks)
{
    unsigned used = run->used;
    if (!used)
        return;
    uint64_t calls = calls_in_run(run);
    /* Untimed polls at the end are taken to have kept the pace. */
    uint64_t last_ticks = pace_expected_ticks(&run->pace, beyond(calls, run->calls));
    uint64_t room_ticks = beyond(next_ticks, run->leave_ticks);
    /* Before its items are published, so that the drainer never sees the run twice. */
    SHARE(run->used, 0);
    if (calls > used)
        write_merged(run, used, stream, calls,
                     run->leave_ticks + (last_ticks < room_ticks ? last_ticks : room_ticks));
    else
        write_single_calls(run, used, stream);
    run->polling = false;
    run->cost_before_ticks = 0;
    FOR_EACH (poll, run->sites, used)
        poll->key = poll->cost_ticks = 0;
}

struct poll_run polls_copy(const struct poll_run *run)
{
    struct poll_run copy = {.used = ACQUIRE(run->used)};
    for (unsigned i = 0; i < copy.used; i++) {
        const struct poll *poll = &run->sites[i];
        copy.sites[i] = (struct poll){.site = PEEK(poll->site),
                                      .empty = PEEK(poll->empty),
                                      .first_enter_ticks = PEEK(poll->first_enter_ticks),
                                      .calls = PEEK(poll->calls),
                                      .untimed_calls = PEEK(poll->untimed_calls),
                                      .summed_calls = PEEK(poll->summed_calls),
                                      .inside_ticks = PEEK(poll->inside_ticks),
                                      .typical_calls = PEEK(poll->typical_calls),
                                      .typical_ticks = PEEK(poll->typical_ticks)};
        copy.polling |= copy.sites[i].empty;
    }
    copy.calls = PEEK(run->calls);
    copy.leave_ticks = PEEK(run->leave_ticks);
    copy.pace = (struct pace){.calls = PEEK(run->pace.calls), .ticks = PEEK(run->pace.ticks)};
    return copy;
}
