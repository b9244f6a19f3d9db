#include "pmpi/record/call.h"

#include "pmpi/record/skipped.h"
#include "pmpi/sites/python.h"
#include "pmpi/sites/stack.h"

#include <errno.h>
#include <stdlib.h>

ALWAYS_INLINE void push(struct call *call, struct thread *thread, unsigned depth, unsigned routine,
                        struct caller known, uint64_t now, const void *stack)
{
    *call = (struct call){.thread = thread,
                          .open = &thread->calls[depth],
                          .totals = known.totals,
                          .enter_ticks = now,
                          .site = known.site,
                          .routine = (uint16_t)routine,
                          .depth = (uint8_t)depth,
                          .keep = known.keep};
    struct open_call *open = call->open;
    SHARE(open->enter_ticks, now);
    SHARE(open->site, known.site);
    SHARE(open->pending, known.keep == KEEP_EVENTS);
    open->stack = stack;
    PUBLISH(thread->depth, depth + 1);
}

/* A call inside another: from a callback, unless the other was left by a jump. */
static void enter_nested(struct thread *thread, struct stack_start start, uint64_t now)
{
    while (thread->depth > 0 &&
           stack_has_left(&thread->callers.stacks, start, thread->calls[thread->depth - 1].stack))
        call_abandon_from(thread, thread->depth - 1);
    if (thread->depth > 0 && thread->keep == KEEP_EVENTS)
        call_settle(thread, now);
}

static struct caller find_caller(struct thread *thread, struct stack_start start, uint64_t now)
{
    if (now >= PEEK(thread->review_ticks))
        thread_review(thread);
    struct caller caller = callers_resolve(thread, start);
    if (caller.keep != KEEP_NOTHING && thread->depth > 0)
        enter_nested(thread, start, now);
    return caller;
}

static NOINLINE bool prepare_slowly(struct call *call, unsigned routine, const void *return_address,
                                    uint64_t now)
{
    struct thread *thread = this_thread;
    if (recorder_state() == RECORDER_STOPPED) {
        SHARE(thread->review_ticks, 0);
        return false;
    }
    /* MPI may call its own routines while it answers a hook, whose stopwatch then runs on. */
    uint64_t hook_started_ticks = thread->cost.started_ticks;
    thread->cost.started_ticks = now;
    int saved_errno = errno;
    struct caller caller = find_caller(
        thread, (struct stack_start){return_address, __builtin_frame_address(0), routine}, now);
    errno = saved_errno;
    bool timed = thread->keep == KEEP_EVENTS;
    if (caller.keep == KEEP_NOTHING || thread->depth == MAX_CALL_DEPTH) {
        if (timed && !hook_started_ticks)
            cost_charge(thread,
                        cost_stop(&thread->cost, now_ticks()) + calibrated_cost.unseen_ticks / 2);
        thread->cost.started_ticks = hook_started_ticks;
        return false;
    }
    push(call, thread, thread->depth, routine, caller, timed ? now : now_ticks(), call);
    call->timing = timed ? TIMING_WHOLE : TIMING_NONE;
    if (!timed)
        thread->cost.started_ticks = 0;
    return true;
}

/* Reading the clock twice more would cost as much as finding the line, so audits stand in for it.
 */
static NOINLINE bool prepare_from_python(struct call *call, struct thread *thread, unsigned routine,
                                         const void *return_address)
{
    bool audited = --thread->cost.usual_calls_left < 0;
    uint64_t now = audited ? now_ticks() : 0;
    struct caller caller = {.keep = KEEP_EVENTS};
    bool known = python_known_site(&thread->callers.python_steps, routine, &caller.site);
    now = audited ? now : now_ticks();
    if (RARELY(!known || now >= PEEK(thread->review_ticks)))
        return prepare_slowly(call, routine, return_address, now);
    push(call, thread, 0, routine, caller, now, call);
    if (audited) {
        call->timing = TIMING_AUDIT;
        thread->cost.started_ticks = now;
        thread->cost.audit.python_calls++;
    } else {
        thread->cost.owed_ticks += thread->cost.python_ticks + calibrated_cost.charged_ticks;
    }
    return true;
}

bool call_prepare(struct call *call, unsigned routine, const void *return_address, bool light)
{
    struct thread *thread = this_thread;
    if (RARELY(!thread) && !(thread = thread_attach()))
        return false;
    const struct recent_caller *recent = callers_recent(&thread->callers, return_address);
    if (light && recent->routine == (routine | FROM_PYTHON) &&
        recent->return_address == return_address && thread->depth == 0)
        return prepare_from_python(call, thread, routine, return_address);
    uint64_t now = now_ticks();
    if (thread->depth > 0 || recent->return_address != return_address ||
        recent->routine != routine || RARELY(now >= PEEK(thread->review_ticks)))
        return prepare_slowly(call, routine, return_address, now);
    push(call, thread, 0, routine, recent->caller, now, call);
    if (thread->keep != KEEP_EVENTS)
        return true;
    if (light && call->keep == KEEP_COUNTS) {
        call->timing = TIMING_HIDDEN;
        return true;
    }
    call->timing = light && thread->cost.usual_calls_left < 0 ? TIMING_AUDIT : TIMING_WHOLE;
    thread->cost.started_ticks = now;
    return true;
}

void call_enter(struct call *call)
{
    if (call->timing < TIMING_WHOLE)
        return;
    struct cost *cost = &call->thread->cost;
    call->enter_ticks = now_ticks();
    SHARE(call->open->enter_ticks, call->enter_ticks);
    call->cost_ticks = cost_stop(cost, call->enter_ticks);
    cost->owed_ticks += call->cost_ticks;
}

bool call_begin_if_usual(struct call *call, unsigned routine, const void *return_address,
                         void *frame)
{
    struct thread *thread = this_thread;
    if (RARELY(!thread))
        return false;
    const struct recent_caller *recent = callers_recent(&thread->callers, return_address);
    if (RARELY(recent->return_address != return_address || recent->traced_routine != routine ||
               thread->depth > 0 || --thread->cost.usual_calls_left < 0))
        return false;
    struct caller caller = {.site = recent->caller.site, .keep = KEEP_EVENTS};
    uint64_t now = now_ticks();
    if (RARELY(now >= PEEK(thread->review_ticks)))
        return false;
    push(call, thread, 0, routine, caller, now, frame);
    call->poll_key = poll_key(routine, return_address);
    return true;
}

struct poll *call_untimed_poll(unsigned routine, const void *return_address)
{
    struct thread *thread = this_thread;
    if (RARELY(!thread || thread->depth > 0))
        return NULL;
    return polls_untimed(&thread->polls, poll_key(routine, return_address));
}

void call_begin_untimed(struct call *call, unsigned routine, struct poll *poll, void *frame)
{
    push(call, this_thread, 0, routine, (struct caller){.site = poll->site, .keep = KEEP_EVENTS},
         UNTIMED, frame);
    call->poll = poll;
}

bool call_count_untimed(struct call *call)
{
    if (RARELY(call->open->opened))
        return false;
    SHARE(call->thread->depth, 0);
    SHARE(call->poll->calls, call->poll->calls + 1);
    return true;
}

void call_end_untimed(struct call *call, unsigned routine, struct thread *thread)
{
    *call = (struct call){.thread = thread,
                          .open = thread->calls,
                          .site = thread->calls->site,
                          .routine = (uint16_t)routine,
                          .keep = KEEP_EVENTS,
                          .returned = true};
    call_end(call);
    call->enter_ticks =
        call->open->opened ? call->open->enter_ticks
                           : polls_guess_entry(&call->thread->polls, call->site, call->leave_ticks);
    SHARE(call->open->enter_ticks, call->enter_ticks);
}

HOT bool call_begin(struct call *call, unsigned routine, const void *return_address)
{
    if (call_begin_if_usual(call, routine, return_address, call))
        return true;
    if (!call_prepare(call, routine, return_address, true))
        return false;
    call_enter(call);
    return true;
}

NOINLINE void call_settle(struct thread *thread, uint64_t next_ticks)
{
    struct open_call *outermost = thread->calls;
    if (thread->depth > 0 && outermost->pending) {
        if (outermost->enter_ticks == UNTIMED)
            SHARE(outermost->enter_ticks,
                  polls_guess_entry(&thread->polls, outermost->site, next_ticks));
        next_ticks = outermost->enter_ticks;
    }
    polls_flush(&thread->polls, &thread->stream, next_ticks);
    for (unsigned depth = 0; depth < thread->depth; depth++) {
        struct open_call *open = &thread->calls[depth];
        if (!open->pending)
            continue;
        SHARE(open->pending, false);
        open->opened = true;
        /* What was spent inside it comes before the next item. */
        uint64_t inside_ticks = thread->cost.inside_ticks;
        thread->cost.owed_ticks -= inside_ticks;
        thread->cost.inside_ticks = 0;
        cost_write(thread);
        thread->cost.owed_ticks += inside_ticks;
        uint64_t gap = stream_gap(&thread->stream, open->enter_ticks);
        STREAM_ITEM(&thread->stream, ITEM_OPEN, open->site, gap);
    }
    stream_publish(&thread->stream);
}

void call_abandon_from(struct thread *thread, unsigned depth)
{
    if (thread->depth > depth && thread->keep == KEEP_EVENTS)
        call_settle(thread, thread->cost.started_ticks ?: now_ticks());
    while (thread->depth > depth) {
        SHARE(thread->depth, thread->depth - 1);
        struct open_call *open = &thread->calls[thread->depth];
        if (open->opened)
            STREAM_ITEM(&thread->stream, ITEM_CLOSE, 0);
        open->opened = false;
    }
}

/* Is not given the call, which could then not stay in registers. */
static NOINLINE void write_unusual(struct thread *thread, struct open_call *open, uint32_t site,
                                   uint64_t enter_ticks, uint64_t leave_ticks)
{
    polls_flush(&thread->polls, &thread->stream, enter_ticks);
    if (open->opened)
        thread->cost.inside_ticks = thread->cost.owed_ticks;
    cost_write(thread);
    if (!open->opened) {
        stream_call(&thread->stream, site, enter_ticks, leave_ticks);
        return;
    }
    open->opened = false;
    uint64_t gap = stream_gap(&thread->stream, leave_ticks);
    STREAM_ITEM(&thread->stream, ITEM_CLOSE, gap);
}

ALWAYS_INLINE void write_call(struct call *call)
{
    struct thread *thread = call->thread;
    call->written = true;
    if (RARELY(thread->polls.used | thread->cost.owed_ticks || call->open->opened))
        write_unusual(thread, call->open, call->site, call->enter_ticks, call->leave_ticks);
    else
        stream_call(&thread->stream, call->site, call->enter_ticks, call->leave_ticks);
}

struct stream *call_details(struct call *call)
{
    struct stream *stream = &call->thread->stream;
    if (call->written)
        return stream;
    write_call(call);
    if (call->details)
        pattern_write_out(call->pattern, stream, call->details, call->last_request);
    return stream;
}

void call_add_detail(struct call *call, uint32_t peer, uint64_t *numbers, unsigned count)
{
    struct thread *thread = call->thread;
    if (!call->details) {
        call->pattern = pattern_for(thread->patterns, call->site, peer);
        call->last_request = thread->stream.last_request;
    }
    bool has_request = detail_has_request(numbers);
    uint64_t request = has_request ? numbers[1] : call->last_request;
    if (has_request)
        numbers[1] -= call->last_request;
    if (RARELY(call->written || !pattern_has(call->pattern, call->details, numbers, count))) {
        struct stream *stream = call_details(call);
        pattern_learn(call->pattern, call->details, numbers, count);
        if (has_request)
            numbers[1] = stream_request(stream, request);
        stream_numbers(stream, numbers, count);
    }
    call->details++;
    call->last_request = request;
}

bool call_may_repeat(const struct call *call)
{
    const struct thread *thread = call->thread;
    return !RARELY(thread->cost.owed_ticks) && !RARELY(call->open->opened) &&
           !RARELY(thread->stream.cursor > thread->stream.limit);
}

static NOINLINE HOT void write_repeat_slowly(struct call call)
{
    struct thread *thread = call.thread;
    struct stream *stream = &thread->stream;
    if (!call.open->opened) {
        polls_flush(&thread->polls, stream, call.enter_ticks);
        cost_write(thread);
        if (pattern_define(call.pattern, stream, call.site, call.details, call.last_request)) {
            stream->last_request = call.last_request;
            stream_repeat(stream, call.pattern->number, call.enter_ticks, call.leave_ticks);
            return;
        }
    }
    call_details(&call);
}

/* For a call whose details all agree with its pattern. */
ALWAYS_INLINE void write_repeat(struct call *call)
{
    struct thread *thread = call->thread;
    struct stream *stream = &thread->stream;
    struct pattern *pattern = call->pattern;
    if (RARELY(thread->polls.used || !call_may_repeat(call) ||
               pattern->defined_as != pattern_key(call->site, call->details))) {
        write_repeat_slowly(call_copy(call));
        return;
    }
    stream->last_request = call->last_request;
    stream_repeat(stream, pattern->number, call->enter_ticks, call->leave_ticks);
}

void call_take_over(struct call *call, const struct call *copy)
{
    call->bytes = copy->bytes;
    call->pattern = copy->pattern;
    call->last_request = copy->last_request;
    call->details = copy->details;
    call->written = copy->written;
    call->transfers = copy->transfers;
}

static void finish_poll(struct call *call)
{
    struct thread *thread = call->thread;
    if (settings.merge_polls && !call->open->opened) {
        uint64_t cost_ticks = thread->cost.owed_ticks;
        thread->cost.owed_ticks = thread->cost.inside_ticks = 0;
        polls_add(&thread->polls, &thread->stream,
                  &(struct timed_poll){call->site, call->empty_poll,
                                       call->empty_poll ? call->poll_key : 0, call->enter_ticks,
                                       call->leave_ticks},
                  cost_ticks);
        return;
    }
    struct stream *stream = call_details(call);
    if (call->empty_poll)
        STREAM_ITEM(stream, ITEM_EMPTY_POLL);
    stream_publish(stream);
}

ALWAYS_INLINE void keep_call(struct call *call)
{
    if (call->written) {
        stream_publish(&call->thread->stream);
    } else if (call->details) {
        write_repeat(call);
        stream_publish(&call->thread->stream);
    } else if (call->keep == KEEP_EVENTS) {
        if (call->empty_poll || call->routine == ROUTINE_MPI_Wtime) {
            finish_poll(call);
            return;
        }
        write_call(call);
        stream_publish(&call->thread->stream);
    } else if (call->keep == KEEP_TOTALS) {
        totals_add(call->totals, call->leave_ticks - call->enter_ticks, call->empty_poll);
        if (call->transfers)
            totals_add_bytes(call->totals, call->bytes);
    } else if (call->keep == KEEP_EARLY) {
        early_calls_add(call->site, call->enter_ticks, call->leave_ticks);
    } else if (call->transfers) {
        skipped_record_if_many(call->thread);
    }
}

/* The analyzer takes the constant out for each recorded call, so only the rest is owed. Around a
 * nested call it finds no gap to take the outside part from. */
ALWAYS_INLINE void stop_timing(const struct call *call)
{
    struct thread *thread = call->thread;
    uint64_t shown_ticks = cost_stop(&thread->cost, now_ticks());
    uint64_t spent_ticks = shown_ticks + calibrated_cost.unseen_ticks, constant_ticks = 0;
    if (call->keep == KEEP_EVENTS)
        constant_ticks =
            calibrated_cost.usual_ticks - (call->depth ? calibrated_cost.outside_ticks : 0);
    if (spent_ticks > constant_ticks)
        thread->cost.owed_ticks += spent_ticks - constant_ticks;
    if (call->timing == TIMING_AUDIT)
        cost_audit(thread, call->cost_ticks + shown_ticks);
}

ALWAYS_INLINE void charge_hidden(const struct call *call)
{
    uint64_t ticks = calibrated_cost.usual_ticks;
    if (call->transfers || call->written)
        ticks += cost_stop(&call->thread->cost, now_ticks());
    call->thread->cost.started_ticks = 0;
    call->thread->cost.owed_ticks += ticks;
}

void call_finish(struct call *call)
{
    keep_call(call);
    if (call->timing == TIMING_NONE)
        return;
    if (call->timing == TIMING_HIDDEN)
        charge_hidden(call);
    else
        stop_timing(call);
}

void call_adopt(struct call *call)
{
    struct thread *thread = call->thread;
    thread_review(thread);
    struct caller caller = callers_at_site(thread, call->routine, call->site);
    call->keep = caller.keep;
    call->totals = caller.totals;
    SHARE(call->open->pending, call->keep == KEEP_EVENTS && !call->open->opened);
}

static COLD void grow_scratch(struct thread *thread, struct open_call *open, size_t bytes)
{
    COST_DETOUR(thread);
    PRESERVE_ERRNO();
    free(open->scratch);
    open->scratch = malloc(2 * bytes);
    open->scratch_bytes = open->scratch ? 2 * bytes : 0;
    if (!open->scratch)
        recorder_out_of_memory();
}

void *call_scratch(struct call *call, size_t bytes)
{
    struct open_call *open = call->open;
    if (RARELY(bytes > open->scratch_bytes))
        grow_scratch(call->thread, open, bytes);
    return open->scratch;
}
