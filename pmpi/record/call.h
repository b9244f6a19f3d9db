/* One MPI call on its way through a wrapper, which is always:
 *
 *     if (!call_prepare(...)) return PMPI_X(...);
 *     x_before(...);  call_enter(...);
 *     PMPI_X(...);
 *     call_end(...);  x_after(...);  call_finish(...);
 *
 * With a known call site and room in the block, none of this locks, allocates or enters the kernel.
 *
 * A usual call costs a constant. Any other is timed, from its wrapper's start to call_enter and
 * from call_end to the end of call_finish, so a hook need not count its own time. See cost.h.
 *
 * A poll may begin with call_begin_untimed, which reads no clock. If it finds nothing,
 * call_count_untimed is all that follows. Otherwise call_end_untimed takes the place of call_end,
 * and x_before runs again to fill in the arguments.
 */
#ifndef MPITRACE_RECORD_CALL_H
#define MPITRACE_RECORD_CALL_H

#include "pmpi/base/clock.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/record/thread.h"

enum timing {
    TIMING_NONE,
    TIMING_HIDDEN, /* a filter should make a run cheaper: only a hook that had work is timed */
    TIMING_WHOLE,
    TIMING_AUDIT /* the same, for a call that would have been a usual one */
};

struct call {
    struct thread *thread;
    struct open_call *open;
    struct totals *totals; /* with KEEP_TOTALS */
    uint64_t enter_ticks, leave_ticks;
    uint64_t bytes;          /* with KEEP_TOTALS */
    uint64_t cost_ticks;     /* what the stopwatch showed at call_enter */
    uint64_t poll_key;       /* of a usual call, unless its hook wants the next polls timed */
    struct poll *poll;       /* of an untimed one */
    struct pattern *pattern; /* once it has `details` that may repeat */
    uint64_t last_request;   /* up to these */
    uint32_t details;        /* they all agree with the pattern, unless it is `written` */
    uint32_t site;
    uint16_t routine;
    uint8_t depth;
    uint8_t keep;
    uint8_t timing;
    bool written;  /* the stream is ready for its details */
    bool returned; /* an untimed poll has, and its before hook runs for the second time */
    bool empty_poll;
    bool transfers; /* it has `bytes` for a profile, or has added to the hidden counts */
};

/* Only in the function that the application called. */
#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

/* False if the call is none of the application's, or nothing is being recorded. `light` says that
 * its hooks do no more than those of a usual call. */
bool call_prepare(struct call *call, unsigned routine, const void *return_address, bool light);
void call_enter(struct call *call);

/* Both, for a routine without hooks. */
bool call_begin(struct call *call, unsigned routine, const void *return_address);

/* Both, for a usual call: light, traced, from a known site, inside no other, and not due for an
 * audit. False for any other, with nothing done. `frame` is an address in the wrapper's frame. */
bool call_begin_if_usual(struct call *call, unsigned routine, const void *return_address,
                         void *frame);

/* Where to count a poll that may go untimed. Null for any other. */
struct poll *call_untimed_poll(unsigned routine, const void *return_address);
void call_begin_untimed(struct call *call, unsigned routine, struct poll *poll, void *frame);

/* False, with nothing done, if a callback has put the poll in the stream. */
bool call_count_untimed(struct call *call);

/* Fills in `call` anew. */
void call_end_untimed(struct call *call, unsigned routine, struct thread *thread);

/* Closes the calls from `depth` up, which a longjmp or an exception has left. */
COLD void call_abandon_from(struct thread *thread, unsigned depth);

static inline void call_end(struct call *call)
{
    call->leave_ticks = now_ticks();
    struct thread *thread = call->thread;
    if (call->timing)
        thread->cost.started_ticks = call->leave_ticks;
    if (RARELY(thread->depth != call->depth + 1u)) {
        call_abandon_from(thread, call->depth + 1u);
        if (thread->depth <= call->depth)
            return;
    }
    /* Before its items are published, so that the drainer never sees it both open and done. */
    SHARE(thread->depth, call->depth);
}

/* Puts the call in the stream, if it is not yet, and returns that for its details. With
 * KEEP_EVENTS only. */
struct stream *call_details(struct call *call);

void call_finish(struct call *call);

/* Adds a detail, if the call is being recorded. Its fields must not depend on the stream. */
#define CALL_DETAIL(call, ...)                                                                     \
    do {                                                                                           \
        if ((call)->keep == KEEP_EVENTS)                                                           \
            STREAM_ITEM(call_details(call), __VA_ARGS__);                                          \
    } while (0)

/* Adds a detail that a loop is likely to repeat: an item's kind and fields, with a request as its
 * id. `peer` only helps to choose a pattern. With KEEP_EVENTS, or once the call is `written`. */
void call_add_detail(struct call *call, uint32_t peer, uint64_t *numbers, unsigned count);

#define CALL_ADD_DETAIL(call, peer, ...)                                                           \
    call_add_detail(call, (uint32_t)(peer), (uint64_t[]){__VA_ARGS__},                             \
                    sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Whether the stream has room for a repeat, and nothing but polls must be written before it. */
bool call_may_repeat(const struct call *call);

/* For a rare path, so that the call itself can stay in registers. Only field by field does it. */
ALWAYS_INLINE struct call call_copy(const struct call *call)
{
    return (struct call){.thread = call->thread,
                         .open = call->open,
                         .totals = call->totals,
                         .enter_ticks = call->enter_ticks,
                         .leave_ticks = call->leave_ticks,
                         .bytes = call->bytes,
                         .cost_ticks = call->cost_ticks,
                         .pattern = call->pattern,
                         .last_request = call->last_request,
                         .details = call->details,
                         .site = call->site,
                         .routine = call->routine,
                         .depth = call->depth,
                         .keep = call->keep,
                         .timing = call->timing,
                         .written = call->written,
                         .empty_poll = call->empty_poll,
                         .transfers = call->transfers};
}

_Static_assert(sizeof(struct call) == 112, "call_copy and call_take_over must know a new field");

/* Takes what a hook has added to such a copy. */
void call_take_over(struct call *call, const struct call *copy);

/* For the call that started the recorder: has it recorded like those that follow. */
void call_adopt(struct call *call);

/* Writes the thread's polls and opens its calls in progress, so that another item can follow.
 * That one's time is `next_ticks` or later. */
void call_settle(struct thread *thread, uint64_t next_ticks);

/* Memory that lasts until the call finishes. Null if there is none. */
void *call_scratch(struct call *call, size_t bytes);

#endif
