#include "pmpi/track/requests.h"

#include "pmpi/core/data_source.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/track/objects.h"

#include <stdlib.h>

struct queue {
    struct request *oldest, *newest;
};

/* A shared handle's queue may hold 100,000 requests, and all are complete, so a wrong pick among
 * them only moves a completion. */
enum { MAX_SEARCHED = 16 };

/* A thread that only completes what others post would otherwise hoard them. */
enum { MAX_SPARES = 4096 };

enum { SHARD_BITS = 4, SLOT_BITS = 8 };

static struct {
    uint64_t last_id, bytes;
    /* Below MPI_THREAD_MULTIPLE, a request that has the slot of its handle to itself stays there,
     * where it is quicker to find. A second one sends both to their queues. */
    struct request_slot {
        uintptr_t handle;
        struct request *request;
    } slots[1 << SLOT_BITS];
    uint64_t queued[1 << SLOT_BITS]; /* by the slot that they would have */
    struct request_shard {
        _Alignas(64) pthread_mutex_t lock;
        struct map by_handle;
    } shards[1 << SHARD_BITS];
} in_flight;

/* A thread's own, so that it need neither lock nor allocate to get a request. */
struct spare_requests {
    struct request *first;
    uint32_t count;
};

static void free_spares(struct thread *thread);
DATA_SOURCE(requests_source, .thread_free = free_spares,
            .thread_bytes = sizeof(struct spare_requests));

uint64_t requests_next_id(void)
{
    if (process.multiple)
        return __atomic_add_fetch(&in_flight.last_id, 1, __ATOMIC_SEQ_CST);
    return ++in_flight.last_id;
}

uint64_t requests_newest(void)
{
    return __atomic_load_n(&in_flight.last_id, __ATOMIC_SEQ_CST);
}

uint64_t requests_bytes(void)
{
    return PEEK(in_flight.bytes);
}

static inline void add_bytes(uint64_t change)
{
    if (process.multiple)
        __atomic_add_fetch(&in_flight.bytes, change, __ATOMIC_RELAXED);
    else
        in_flight.bytes += change;
}

static inline struct request_shard *shard_of(uintptr_t handle)
{
    return &in_flight.shards[handle_hash(handle, SHARD_BITS)];
}

static inline size_t slot_of(uintptr_t handle)
{
    return handle_hash(handle, SLOT_BITS);
}

static COLD struct request *allocate_request(void)
{
    PRESERVE_ERRNO();
    struct request *request = malloc(sizeof *request);
    if (!request)
        recorder_out_of_memory();
    return request;
}

struct request *requests_make(struct thread *thread, const struct transfer *transfer,
                              uint64_t serial)
{
    uint64_t bytes =
        transfer->kind == TRANSFER_IO ? UINT32_MAX : transfer->sent + transfer->received;
    add_bytes(bytes);
    struct spare_requests *spares = thread_state(thread, &requests_source);
    struct request *request = spares->first;
    if (RARELY(!request)) {
        if (!(request = allocate_request()))
            return NULL;
    } else {
        spares->first = request->next;
        spares->count--;
    }
    request->serial = serial;
    request->bytes = bytes;
    request->address = NULL;
    request->id = request->send_id = 0;
    request->active = true;
    request->persistent = request->cancelling = request->as_posted = false;
    struct transfer *own = &request->transfer;
    own->kind = transfer->kind;
    own->op = transfer->op;
    own->outside = transfer->outside;
    own->counted = transfer->counted;
    own->object = transfer->object;
    own->peer = transfer->peer;
    own->tag = transfer->tag;
    own->lane = transfer->lane;
    own->sources_plus_1 = transfer->sources_plus_1;
    own->sent = transfer->sent;
    own->received = transfer->received;
    return request;
}

void requests_recycle(struct thread *thread, struct request *request)
{
    struct spare_requests *spares = thread_state(thread, &requests_source);
    add_bytes(-request->bytes);
    if (RARELY(spares->count == MAX_SPARES)) {
        free(request);
        return;
    }
    request->next = spares->first;
    spares->first = request;
    spares->count++;
}

static void free_spares(struct thread *thread)
{
    struct spare_requests *spares = thread_state(thread, &requests_source);
    while (spares->first) {
        struct request *request = spares->first;
        spares->first = request->next;
        free(request);
    }
}

static inline void enqueue(struct key key, struct request *request)
{
    struct request_shard *shard = shard_of(key.id);
    lock_if_multiple(&shard->lock);
    /* An emptied queue stays, since MPI will use its handle again. */
    struct queue *queue = map_find(&shard->by_handle, key);
    if (RARELY(!queue))
        queue = recorder_insert(&shard->by_handle, key, sizeof *queue);
    if (queue) {
        request->next = NULL;
        *(queue->oldest ? &queue->newest->next : &queue->oldest) = request;
        queue->newest = request;
    }
    unlock_if_multiple(&shard->lock);
}

static void empty_slot(size_t number)
{
    struct request_slot *slot = &in_flight.slots[number];
    if (!slot->request)
        return;
    enqueue((struct key){HANDLE_REQUEST, slot->handle}, slot->request);
    in_flight.queued[number]++;
    slot->request = NULL;
}

void requests_empty_slots(void)
{
    for (size_t number = 0; number < COUNT_OF(in_flight.slots); number++)
        empty_slot(number);
}

static NOINLINE void add_to_queue(enum handle_kind kind, uintptr_t value, struct request *request)
{
    if (kind == HANDLE_REQUEST && !process.multiple) {
        empty_slot(slot_of(value));
        in_flight.queued[slot_of(value)]++;
    }
    enqueue((struct key){kind, value}, request);
}

void requests_add(enum handle_kind kind, uintptr_t value, struct request *request)
{
    size_t number = slot_of(value);
    if (RARELY(kind != HANDLE_REQUEST || process.multiple || in_flight.slots[number].request ||
               in_flight.queued[number]))
        add_to_queue(kind, value, request);
    else
        in_flight.slots[number] = (struct request_slot){value, request};
}

static bool may_share_its_handle(const struct request *request)
{
    return !request->persistent && request->transfer.kind != TRANSFER_RECEIVE;
}

struct position {
    struct request *request, *before;
};

static NOINLINE struct position choose(const struct queue *queue, const void *address,
                                       uint64_t newest)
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
    return map_find(&shard->by_handle, (struct key){handle->kind, handle->value});
}

static inline struct request *in_slot(const struct handle *handle)
{
    const struct request_slot *slot = &in_flight.slots[slot_of(handle->value)];
    struct request *request =
        handle->kind == HANDLE_REQUEST && slot->handle == handle->value ? slot->request : NULL;
    /* A callback may have been given the handle of a request that we do not follow. */
    return request && !RARELY(request->serial > handle->newest) ? request : NULL;
}

struct request *requests_lock(const struct handle *handle)
{
    struct request *request = in_slot(handle);
    return RARELY(!request) ? find(lock_queue(shard_of(handle->value), handle), handle).request
                            : request;
}

void requests_unlock(const struct handle *handle)
{
    if (process.multiple)
        pthread_mutex_unlock(&shard_of(handle->value)->lock);
}

static inline struct request *dequeue(const struct handle *handle, bool freed)
{
    struct request_shard *shard = shard_of(handle->value);
    struct queue *queue = lock_queue(shard, handle);
    struct position found = find(queue, handle);
    if (found.request && (freed || !found.request->persistent)) {
        *(found.before ? &found.before->next : &queue->oldest) = found.request->next;
        if (queue->newest == found.request)
            queue->newest = found.before;
        if (handle->kind == HANDLE_REQUEST && !process.multiple)
            in_flight.queued[slot_of(handle->value)]--;
    }
    unlock_if_multiple(&shard->lock);
    return found.request;
}

struct request *requests_take(const struct handle *handle, bool freed)
{
    struct request *request = in_slot(handle);
    if (RARELY(!request))
        return dequeue(handle, freed);
    if (freed || !request->persistent)
        in_flight.slots[slot_of(handle->value)].request = NULL;
    return request;
}
