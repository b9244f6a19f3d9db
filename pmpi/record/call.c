#include "pmpi/record/call.h"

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
    open->opened = false;
    open->stack = stack;
    PUBLISH(thread->depth, depth + 1);
}

/* A call inside another: from a callback, unless the other was left by a jump. */
static void enter_nested(struct thread *thread)
{
    while (thread->depth > 0 && stack_has_left((uintptr_t)thread->calls[thread->depth - 1].stack))
        call_abandon_from(thread, thread->depth - 1);
    if (thread->depth > 0 && thread->keep == KEEP_EVENTS)
        call_settle(thread);
}

static APART bool begin_slowly(struct call *call, unsigned routine, const void *return_address)
{
    if (recorder_state() == RECORDER_STOPPED) {
        if (this_thread)
            SHARE(this_thread->review_ticks, 0);
        return false;
    }
    int saved_errno = errno;
    struct thread *thread = thread_attach();
    struct caller caller = {.keep = KEEP_NOTHING};
    if (thread) {
        if (now_ticks() >= PEEK(thread->review_ticks))
            thread_review(thread);
        caller = callers_resolve(thread, routine, return_address);
        if (caller.keep != KEEP_NOTHING && thread->depth > 0)
            enter_nested(thread);
    }
    errno = saved_errno;
    if (caller.keep == KEEP_NOTHING || thread->depth == MAX_CALL_DEPTH)
        return false;
    push(call, thread, thread->depth, routine, caller, now_ticks(), call);
    return true;
}

ALWAYS_INLINE bool is_known(const struct thread *thread, const struct recent_caller *recent,
                            unsigned routine, const void *return_address)
{
    return recent->return_address == return_address && recent->routine == routine &&
           thread->depth == 0;
}

bool call_begin(struct call *call, unsigned routine, const void *return_address)
{
    struct thread *thread = this_thread;
    if (RARELY(!thread))
        return begin_slowly(call, routine, return_address);
    uint64_t now = now_ticks();
    const struct recent_caller *recent = callers_recent(&thread->callers, return_address);
    if (RARELY(!is_known(thread, recent, routine, return_address) ||
               now >= PEEK(thread->review_ticks)))
        return begin_slowly(call, routine, return_address);
    push(call, thread, 0, routine, recent->caller, now, call);
    return true;
}

bool call_begin_if_usual(struct call *call, unsigned routine, const void *return_address,
                         void *frame)
{
    struct thread *thread = this_thread;
    if (RARELY(!thread))
        return false;
    const struct recent_caller *recent = callers_recent(&thread->callers, return_address);
    if (RARELY(recent->caller.keep != KEEP_EVENTS ||
               !is_known(thread, recent, routine, return_address)))
        return false;
    uint64_t now = now_ticks();
    if (RARELY(now >= PEEK(thread->review_ticks)))
        return false;
    push(call, thread, 0, routine,
         (struct caller){.site = recent->caller.site, .keep = KEEP_EVENTS}, now, frame);
    return true;
}

APART void call_settle(struct thread *thread)
{
    polls_flush(&thread->polls, &thread->stream);
    for (unsigned depth = 0; depth < thread->depth; depth++) {
        struct open_call *open = &thread->calls[depth];
        if (!open->pending)
            continue;
        SHARE(open->pending, false);
        open->opened = true;
        uint64_t gap = stream_gap(&thread->stream, open->enter_ticks);
        STREAM_ITEM(&thread->stream, ITEM_OPEN, open->site, gap);
    }
    stream_publish(&thread->stream);
}

void call_abandon_from(struct thread *thread, unsigned depth)
{
    if (thread->depth > depth && thread->keep == KEEP_EVENTS)
        call_settle(thread);
    while (thread->depth > depth) {
        SHARE(thread->depth, thread->depth - 1);
        struct open_call *open = &thread->calls[thread->depth];
        if (open->opened)
            STREAM_ITEM(&thread->stream, ITEM_CLOSE, 0);
        open->opened = false;
    }
}

/* Is not given the call, which could then not stay in registers. */
static COLD void write_unusual(struct thread *thread, struct open_call *open, uint32_t site,
                               uint64_t enter_ticks, uint64_t leave_ticks)
{
    polls_flush(&thread->polls, &thread->stream);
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
    if (RARELY(thread->polls.used || call->open->opened))
        write_unusual(thread, call->open, call->site, call->enter_ticks, call->leave_ticks);
    else
        stream_call(&thread->stream, call->site, call->enter_ticks, call->leave_ticks);
}

struct stream *call_details(struct call *call)
{
    if (!call->written)
        write_call(call);
    return &call->thread->stream;
}

static void finish_poll(struct call *call)
{
    struct thread *thread = call->thread;
    if (recorder.settings.merge_polls && !call->open->opened) {
        polls_add(&thread->polls, &thread->stream, &recorder.poll_limits,
                  (struct poll){call->site, call->empty_poll, 1, call->enter_ticks,
                                call->leave_ticks - call->enter_ticks});
        return;
    }
    struct stream *stream = call_details(call);
    if (call->empty_poll)
        STREAM_ITEM(stream, ITEM_EMPTY_POLL);
    stream_publish(stream);
}

void call_finish(struct call *call)
{
    if (call->written) {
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
        early_calls_add(&recorder.early, call->site, call->enter_ticks, call->leave_ticks);
    } else if (call->transfers) {
        skipped_record_if_many(call->thread);
    }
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

void *call_scratch(struct call *call, size_t bytes)
{
    struct open_call *open = call->open;
    if (RARELY(bytes > open->scratch_bytes)) {
        int saved_errno = errno;
        free(open->scratch);
        open->scratch = malloc(2 * bytes);
        open->scratch_bytes = open->scratch ? 2 * bytes : 0;
        if (!open->scratch)
            recorder_out_of_memory();
        errno = saved_errno;
    }
    return open->scratch;
}
