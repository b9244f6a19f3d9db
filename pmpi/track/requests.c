#include "pmpi/track/requests.h"

#include "pmpi/record/recorder.h"

#include <errno.h>
#include <stdlib.h>

struct queue {
    struct request *oldest, *newest;
};

/* A shared handle's queue may hold 100,000 requests, and all are complete, so a wrong pick among
 * them only moves a completion. */
enum { MAX_SEARCHED = 16, REQUESTS_PER_ALLOCATION = 64 };

uint64_t requests_next_id(void)
{
    uint64_t *last = &recorder.requests.last_id;
    if (recorder.multiple)
        return __atomic_add_fetch(last, 1, __ATOMIC_SEQ_CST);
    return ++*last;
}

uint64_t requests_newest(void)
{
    return __atomic_load_n(&recorder.requests.last_id, __ATOMIC_SEQ_CST);
}

static inline struct request_shard *shard_of(uintptr_t handle)
{
    return &recorder.requests.shards[handle * 0xd6e8feb86659fd93 >> (64 - REQUEST_SHARD_BITS)];
}

static COLD void restock(struct request_shard *shard)
{
    int saved_errno = errno;
    struct request *batch = calloc(REQUESTS_PER_ALLOCATION, sizeof *batch);
    errno = saved_errno;
    if (!batch) {
        recorder_out_of_memory();
        return;
    }
    for (unsigned i = 0; i + 1 < REQUESTS_PER_ALLOCATION; i++)
        batch[i].next = &batch[i + 1];
    shard->spare = batch;
}

void requests_add(enum handle_kind kind, uintptr_t value, const struct request *request)
{
    struct request_shard *shard = shard_of(value);
    lock_if_multiple(&shard->lock);
    if (RARELY(!shard->spare))
        restock(shard);
    /* An emptied queue stays, since MPI will use its handle again. */
    struct key key = {kind, value};
    struct queue *queue = table_find(&shard->by_handle, key);
    if (RARELY(!queue))
        queue = recorder_insert(&shard->by_handle, key, sizeof *queue);
    struct request *added = shard->spare;
    if (queue && added) {
        shard->spare = added->next;
        *added = *request;
        added->next = NULL;
        *(queue->oldest ? &queue->newest->next : &queue->oldest) = added;
        queue->newest = added;
    }
    unlock_if_multiple(&shard->lock);
}

static bool may_share_its_handle(const struct request *request)
{
    return !request->persistent && request->transfer.kind != TRANSFER_RECEIVE;
}

struct position {
    struct request *request, *before;
};

static APART struct position choose(const struct queue *queue, const void *address, uint64_t newest)
{
    struct position chosen = {0}, at = {queue->oldest, NULL};
    for (unsigned searched = 0; at.request && searched < MAX_SEARCHED; searched++) {
        const struct request *best = chosen.request;
        bool settled = best && may_share_its_handle(best) && may_share_its_handle(at.request) &&
                       (best->address == address || at.request->address != address);
        /* One made after the call began cannot be the one that it was given. */
        if (!settled && at.request->serial <= newest)
            chosen = at;
        at = (struct position){at.request->next, at.request};
    }
    return chosen;
}

static inline struct position find(const struct queue *queue, const struct handle *handle)
{
    if (!queue || !queue->oldest)
        return (struct position){0};
    if (RARELY(queue->oldest->next))
        return choose(queue, handle->address, handle->newest);
    return (struct position){queue->oldest->serial <= handle->newest ? queue->oldest : NULL, NULL};
}

static inline struct queue *lock_queue(struct request_shard *shard, const struct handle *handle)
{
    lock_if_multiple(&shard->lock);
    return table_find(&shard->by_handle, (struct key){handle->kind, handle->value});
}

struct request *requests_lock(const struct handle *handle)
{
    return find(lock_queue(shard_of(handle->value), handle), handle).request;
}

void requests_unlock(const struct handle *handle)
{
    unlock_if_multiple(&shard_of(handle->value)->lock);
}

struct request requests_take(const struct handle *handle, bool freed)
{
    struct request_shard *shard = shard_of(handle->value);
    struct queue *queue = lock_queue(shard, handle);
    struct position found = find(queue, handle);
    struct request *request = found.request, *before = found.before;
    struct request taken = {0};
    if (request) {
        taken = *request;
        if (request->persistent && !freed) {
            request->active = request->cancelling = false;
        } else {
            *(before ? &before->next : &queue->oldest) = request->next;
            if (queue->newest == request)
                queue->newest = before;
            request->next = shard->spare;
            shard->spare = request;
        }
    }
    unlock_if_multiple(&shard->lock);
    return taken;
}
