/* A thread's events on their way into its block: the encoder of the journal's items. Only the
 * owning thread writes; the drainer sees what has been published. */
#ifndef MPITRACE_RECORD_STREAM_H
#define MPITRACE_RECORD_STREAM_H

#include "otf2out/format/archive.h"
#include "otf2out/format/journal.h"
#include "pmpi/base/shared.h"
#include "pmpi/record/pool.h"

#include <endian.h>
#include <string.h>

enum { ITEM_MAX_BYTES = (1 + JOURNAL_MAX_FIELDS) * JOURNAL_MAX_NUMBER_BYTES };

struct stream {
    uint8_t *cursor;
    uint8_t *limit; /* any item fits while the cursor is not past this */
    struct block *block;
    uint64_t clock_ticks;
    uint64_t last_request;
};

struct thread;

/* All that a thread asks of flush/, which fills this in as the recording starts. */
extern HIDDEN struct drainer {
    void (*wake_flusher)(void);
    struct block *(*free_a_block)(struct thread *thread);
    void (*drain_all)(bool and_reap);
} drainer;

/* Gives a thread's stream its first or next block, and waits if none is free. */
COLD void stream_next_block(struct stream *stream);

ALWAYS_INLINE void stream_reserve(struct stream *stream)
{
    if (RARELY(stream->cursor > stream->limit))
        stream_next_block(stream);
}

/* Most are, and then no branch is taken. */
ALWAYS_INLINE uint8_t *put_small_number(uint8_t *at, uint64_t number)
{
    if (RARELY(number >= 0x80))
        return journal_put_number(at, number);
    *at = (uint8_t)number;
    return at + 1;
}

enum { TWO_BYTES_END = 0x4000 };

/* Below TWO_BYTES_END. Lengths of calls fall on both sides of one byte's limit, so a branch would
 * often be mispredicted. */
ALWAYS_INLINE uint8_t *put_ticks(uint8_t *at, uint64_t ticks)
{
    uint64_t is_long = (ticks + 0x3f80) >> 14;
    uint16_t bytes = htole16((uint16_t)(ticks + (ticks & 0x3f80) + (is_long << 7)));
    memcpy(at, &bytes, sizeof bytes);
    return at + 1 + is_long;
}

/* The same in two bytes, where one would seldom do. */
ALWAYS_INLINE uint8_t *put_wide_ticks(uint8_t *at, uint64_t ticks)
{
    uint16_t bytes = htole16((uint16_t)((ticks + (ticks & 0x3f80)) | 0x80));
    memcpy(at, &bytes, sizeof bytes);
    return at + 2;
}

ALWAYS_INLINE void stream_numbers(struct stream *stream, const uint64_t *numbers, unsigned count)
{
    stream_reserve(stream);
    uint8_t *at = stream->cursor;
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++)
        at = put_small_number(at, numbers[i]);
    stream->cursor = at;
}

/* Writes one item: its kind, then its fields. */
#define STREAM_ITEM(stream, ...)                                                                   \
    stream_numbers(stream, (const uint64_t[]){__VA_ARGS__},                                        \
                   sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Moves the clock to `ticks`, never back, and returns the gap. Both this and stream_request
 * reserve first, because a new block starts from the values that they replace. */
ALWAYS_INLINE uint64_t stream_gap(struct stream *stream, uint64_t ticks)
{
    stream_reserve(stream);
    uint64_t gap = ticks > stream->clock_ticks ? ticks - stream->clock_ticks : 0;
    stream->clock_ticks += gap;
    return gap;
}

ALWAYS_INLINE uint64_t stream_request(struct stream *stream, uint64_t request)
{
    stream_reserve(stream);
    uint64_t difference = journal_zigzag((int64_t)(request - stream->last_request));
    stream->last_request = request;
    return difference;
}

/* A call's two fields, if they take over two bytes or the clock has gone back. */
uint8_t *stream_put_long_times(struct stream *stream, uint8_t *at, uint64_t enter_ticks,
                               uint64_t leave_ticks);

/* Ends a call's item, whose kind lies before `at`. */
ALWAYS_INLINE void stream_put_times(struct stream *stream, uint8_t *at, uint64_t enter_ticks,
                                    uint64_t leave_ticks)
{
    uint64_t gap = enter_ticks - stream->clock_ticks, length = leave_ticks - enter_ticks;
    if (RARELY((gap | length) >= TWO_BYTES_END)) {
        stream->cursor = stream_put_long_times(stream, at, enter_ticks, leave_ticks);
        return;
    }
    stream->clock_ticks = leave_ticks;
    stream->cursor = put_wide_ticks(put_ticks(at, gap), length);
}

/* The stream must have room. */
ALWAYS_INLINE void stream_repeat(struct stream *stream, uint8_t pattern, uint64_t enter_ticks,
                                 uint64_t leave_ticks)
{
    uint8_t *at = stream->cursor;
    *at = ITEM_CALL + pattern;
    stream_put_times(stream, at + 1, enter_ticks, leave_ticks);
}

ALWAYS_INLINE void stream_call(struct stream *stream, uint32_t site, uint64_t enter_ticks,
                               uint64_t leave_ticks)
{
    stream_reserve(stream);
    uint8_t *at = put_small_number(stream->cursor, ITEM_CALL + JOURNAL_PATTERNS + (uint64_t)site);
    stream_put_times(stream, at, enter_ticks, leave_ticks);
}

/* The release pairs with the drainer's acquire, which then finds the items whole. */
ALWAYS_INLINE void stream_publish(struct stream *stream)
{
    PUBLISH(stream->block->published, (uint32_t)(stream->cursor - stream->block->data));
}

/* Records that the tracer has held the thread up from `start_ticks` until now. */
void stream_pause(struct stream *stream, enum pause_cause cause, uint64_t start_ticks);

#endif
