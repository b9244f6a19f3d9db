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

/* Returns the request's predecessor through `before`. */
static COLD struct request *choose(const struct queue *queue, const struct handle *handle,
                                   struct request **before)
{
    struct request *chosen = NULL, *previous = NULL, *request = queue->oldest;
    for (unsigned searched = 0; request && searched < MAX_SEARCHED; searched++) {
        /* One made after the call began cannot be the one that it was given. */
        if (request->serial <= handle->newest) {
            bool settled =
                chosen && may_share_its_handle(chosen) && may_share_its_handle(request) &&
                (chosen->address == handle->address || request->address != handle->address);
            if (!settled) {
                chosen = request;
                *before = previous;
            }
        }
        previous = request;
        request = request->next;
    }
    return chosen;
}

static inline struct request *find(const struct queue *queue, const struct handle *handle,
                                   struct request **before)
{
    *before = NULL;
    if (!queue || !queue->oldest)
        return NULL;
    if (queue->oldest->next)
        return choose(queue, handle, before);
    return queue->oldest->serial <= handle->newest ? queue->oldest : NULL;
}

static inline struct queue *lock_queue(struct request_shard *shard, const struct handle *handle)
{
    lock_if_multiple(&shard->lock);
    return table_find(&shard->by_handle, (struct key){handle->kind, handle->value});
}

struct request *requests_lock(const struct handle *handle)
{
    struct request *before;
    return find(lock_queue(shard_of(handle->value), handle), handle, &before);
}

void requests_unlock(const struct handle *handle)
{
    unlock_if_multiple(&shard_of(handle->value)->lock);
}

bool requests_take(const struct handle *handle, bool freed, struct request *taken)
{
    struct request_shard *shard = shard_of(handle->value);
    struct queue *queue = lock_queue(shard, handle);
    struct request *before, *request = find(queue, handle, &before);
    if (request) {
        *taken = *request;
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
    return request;
}
