#include "pmpi/record/stream.h"

#include "pmpi/base/clock.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/record/thread.h"

struct drainer drainer;

static struct thread *thread_of(struct stream *stream)
{
    return (struct thread *)((char *)stream - offsetof(struct thread, stream));
}

static void start_block(struct stream *stream, struct block *block)
{
    stream->block = block;
    stream->limit = block->data + block->capacity - ITEM_MAX_BYTES;
    stream->last_request = 0;
    patterns_undefine(thread_of(stream)->patterns);
    stream->cursor = journal_put_number(block->data, ITEM_SYNC);
    stream->cursor = journal_put_number(stream->cursor, stream->clock_ticks);
}

static void append_block(struct thread *thread, struct block *block)
{
    struct block *previous = thread->stream.block;
    block->number = previous ? previous->number + 1 : 0;
    if (previous) {
        previous->closed_ticks = now_ticks();
        /* From here on the drainer may give `previous` to another thread. */
        PUBLISH(previous->next, block);
    } else {
        PUBLISH(thread->oldest, block);
    }
    start_block(&thread->stream, block);
}

/* The call in hand still needs somewhere to write when the recording has ended. */
static void discard_from_now(struct thread *thread)
{
    thread->sink = (struct block){.data = thread->sink_data, .capacity = sizeof thread->sink_data};
    start_block(&thread->stream, &thread->sink);
}

static void write_pause(struct thread *thread, enum pause_cause cause, uint64_t start_ticks)
{
    uint64_t length_ticks = now_ticks() - start_ticks;
    cost_leave_out(&thread->cost, length_ticks);
    STREAM_ITEM(&thread->stream, ITEM_PAUSE, cause, start_ticks, length_ticks);
}

static void wait_for_block(struct thread *thread)
{
    uint64_t start_ticks = now_ticks();
    struct block *block = drainer.free_a_block(thread);
    if (!block) {
        discard_from_now(thread);
        return;
    }
    if (block == thread->stream.block)
        start_block(&thread->stream, block);
    else
        append_block(thread, block);
    write_pause(thread, settings.sync_flush ? PAUSE_SYNC_FLUSH : PAUSE_BUFFER_WAIT, start_ticks);
}

void stream_next_block(struct stream *stream)
{
    struct thread *thread = thread_of(stream);
    COST_DETOUR(thread);
    if (stream->block)
        stream_publish(stream);
    if (recorder_state() != RECORDER_RUNNING) {
        discard_from_now(thread);
        return;
    }
    PRESERVE_ERRNO();
    struct block *block = pool_take();
    if (!block && !stream->block)
        block = pool_extra_block();
    if (block) {
        append_block(thread, block);
        if (pool_is_filling())
            drainer.wake_flusher();
    } else if (stream->block) {
        wait_for_block(thread);
    } else {
        recorder_out_of_memory();
        discard_from_now(thread);
    }
}

uint8_t *stream_put_long_times(struct stream *stream, uint8_t *at, uint64_t enter_ticks,
                               uint64_t leave_ticks)
{
    uint64_t previous = stream->clock_ticks;
    uint64_t enter = enter_ticks > previous ? enter_ticks : previous;
    uint64_t leave = leave_ticks > enter ? leave_ticks : enter;
    stream->clock_ticks = leave;
    return journal_put_number(journal_put_number(at, enter - previous), leave - enter);
}

void stream_pause(struct stream *stream, enum pause_cause cause, uint64_t start_ticks)
{
    write_pause(thread_of(stream), cause, start_ticks);
    stream_publish(stream);
}
