#include "pmpi/record/skipped.h"

#include "pmpi/record/call.h"

/* Programs that use a new tag for every message would otherwise grow the map for ever. */
enum { MAX_CHANNELS = 1 << 14 };

struct hidden {
    struct transfer channel;
    int64_t count; /* negative after a cancellation that came too late, until that is made up */
};

bool skipped_pending;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map by_channel;

static struct transfer counted_channel(const struct transfer *transfer)
{
    bool message = transfer->kind != TRANSFER_COLLECTIVE;
    return (struct transfer){.kind = transfer->kind,
                             .object = transfer->object,
                             .peer = message ? transfer->peer : 0,
                             .tag = message ? transfer->tag : 0,
                             .lane = transfer->lane};
}

static struct key key_of(const struct transfer *channel)
{
    return (struct key){(uint64_t)channel->object << 32 | channel->lane << 2 | channel->kind,
                        (uint64_t)(uint32_t)channel->peer << 32 | (uint32_t)channel->tag};
}

static bool is_wild(const struct transfer *channel)
{
    return channel->peer == ANY || channel->tag == ANY;
}

static void add(const struct transfer *channel, int change)
{
    lock_if_multiple(&lock);
    struct hidden *hidden = recorder_insert(&by_channel, key_of(channel), sizeof *hidden);
    if (hidden)
        *hidden = (struct hidden){*channel, hidden->count + change};
    SHARE(skipped_pending, true);
    unlock_if_multiple(&lock);
}

bool skipped_count(struct transfer transfer)
{
    struct transfer channel = counted_channel(&transfer);
    if (transfer.counted || transfer.outside || channel.kind > TRANSFER_COLLECTIVE ||
        is_wild(&channel))
        return transfer.counted;
    add(&channel, 1);
    return true;
}

void skipped_uncount(struct transfer transfer)
{
    struct transfer channel = counted_channel(&transfer);
    if (transfer.counted)
        add(&channel, -1);
}

static void record(struct thread *thread, struct hidden *hidden)
{
    if (hidden->count <= 0)
        return;
    const struct transfer *channel = &hidden->channel;
    /* The call that has just ended may be yet to be written. */
    polls_flush(&thread->polls, &thread->stream, thread->calls[thread->depth].enter_ticks);
    STREAM_ITEM(&thread->stream, ITEM_SKIPPED, channel->kind, channel->object,
                (uint32_t)channel->peer, (uint32_t)channel->tag, channel->lane,
                (uint64_t)hidden->count);
    hidden->count = 0;
}

void skipped_record_before(struct thread *thread, struct transfer transfer)
{
    struct transfer channel = counted_channel(&transfer);
    lock_if_multiple(&lock);
    struct hidden *hidden = NULL;
    if (is_wild(&channel)) {
        COST_DETOUR(thread);
        while ((hidden = map_next(&by_channel, hidden)))
            record(thread, hidden);
        map_free(&by_channel);
    } else if ((hidden = map_find(&by_channel, key_of(&channel)))) {
        record(thread, hidden);
        if (!hidden->count)
            map_remove(&by_channel, hidden);
    }
    SHARE(skipped_pending, by_channel.used > 0);
    unlock_if_multiple(&lock);
}

void skipped_record_all(struct thread *thread)
{
    skipped_record_before(thread, (struct transfer){.peer = ANY});
}

void skipped_record_if_many(struct thread *thread)
{
    lock_if_multiple(&lock);
    bool many = by_channel.used >= MAX_CHANNELS;
    unlock_if_multiple(&lock);
    if (many) {
        skipped_record_all(thread);
        stream_publish(&thread->stream);
    }
}
