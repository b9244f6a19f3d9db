#include "pmpi/intercept/completion.h"

#include "pmpi/record/skipped.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static inline struct handle handle_at(const struct completion_arguments *a, int index)
{
    return (struct handle){HANDLE_REQUEST, (uintptr_t)a->given[index], &a->requests[index],
                           a->newest};
}

static struct handle handle_of(const MPI_Request *request)
{
    return (struct handle){HANDLE_REQUEST, (uintptr_t)*request, request, requests_newest()};
}

/* For the thread that may start or complete the request now, so that no other will take it. */
static inline struct request *request_of(const struct handle *handle)
{
    struct request *request = requests_lock(handle);
    requests_unlock(handle);
    return request;
}

/* An array of requests can be long and nearly empty, so its null ones are passed in strides. */
enum { STRIDE = 256 };

/* A stride that equals itself moved by a cache line repeats its first line. With any other
 * distance, the loads of one side would straddle lines. */
static bool is_null_stride(const MPI_Request *requests)
{
    enum { LINE = 64 / sizeof(MPI_Request) };
    for (int i = 0; i < LINE; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            return false;
    return memcmp(requests, requests + LINE, (STRIDE - LINE) * sizeof(MPI_Request)) == 0;
}

/* Returns how many it copied. All after these are null. */
static NOINLINE int copy_long_array(MPI_Request *copy, const MPI_Request *requests, int count)
{
    while (count >= STRIDE && is_null_stride(requests + count - STRIDE))
        count -= STRIDE;
    while (count > 0 && requests[count - 1] == MPI_REQUEST_NULL)
        count--;
    memcpy(copy, requests, (size_t)count * sizeof(MPI_Request));
    return count;
}

/* As a plain loop, the compiler would make it a call of memcpy. */
static inline void copy_short_array(MPI_Request *copy, const MPI_Request *requests, size_t count)
{
    _Static_assert(MAX_USUAL_REQUESTS == 4, "each needs a line here");
    copy[0] = requests[0];
    if (count == 1)
        return;
    copy[1] = requests[1];
    copy[count - 2] = requests[count - 2];
    copy[count - 1] = requests[count - 1];
}

static NOINLINE int next_request(const MPI_Request *requests, int count, int index)
{
    while (count - index >= STRIDE && is_null_stride(requests + index))
        index += STRIDE;
    while (index < count && requests[index] == MPI_REQUEST_NULL)
        index++;
    return index;
}

static void note_awaited(const struct call *call, const struct completion_arguments *a)
{
    transfer_await(call, 0, &(struct transfer){.kind = TRANSFER_NONE});
    /* A call that may end with one request is repeated for each, and cannot look at all. */
    int looks = a->completes == COMPLETES_ALL && !a->polls ? a->count : 2 * MAX_AWAITED;
    for (int i = 0; i < a->count; i++) {
        if (a->given[i] == MPI_REQUEST_NULL) {
            if (RARELY(a->count > MAX_USUAL_REQUESTS))
                i = next_request(a->given, a->count, i) - 1;
            continue;
        }
        if (a->count > MAX_USUAL_REQUESTS &&
            (looks-- == 0 || call->thread->awaited.count == MAX_AWAITED))
            break;
        struct handle handle = handle_at(a, i);
        const struct request *request = requests_lock(&handle);
        /* Of too many, the receives are the likelier to be stuck. */
        if (request && request->active &&
            (a->count <= MAX_AWAITED || request->transfer.kind != TRANSFER_SEND))
            transfer_await(call, 1, &request->transfer);
        requests_unlock(&handle);
    }
}

void completion_before(struct call *call, struct completion_arguments *a)
{
    if (a->completes == COMPLETES_ONE) {
        a->count = 1;
        a->requests = a->peeks ? &a->handle : a->requests;
    }
    if (a->completes < COMPLETES_SOME || a->count == 0)
        a->status = status_to_fill(call, a->status);
    if (a->count <= 0 || !a->requests)
        return;
    size_t count = (size_t)a->count;
    bool own_statuses = a->completes >= COMPLETES_SOME && a->status == MPI_STATUSES_IGNORE;
    MPI_Request *given = call->open->given;
    MPI_Status *statuses = call->open->statuses;
    if (count > MAX_USUAL_REQUESTS) {
        given = call_scratch(call, (count + 1) *
                                       (sizeof(MPI_Request) + own_statuses * sizeof(MPI_Status)));
        if (!given)
            return;
        statuses = (MPI_Status *)(given + count + count % 2);
        a->count = copy_long_array(given, a->requests, a->count);
    } else if (!call->returned) {
        copy_short_array(given, a->requests, count);
    }
    a->given = given;
    a->newest = call->returned ? call->open->newest_request : requests_newest();
    if (call->poll)
        call->open->newest_request = a->newest;
    a->own_statuses = own_statuses;
    if (own_statuses)
        a->status = statuses;
    if (!a->polls && call->keep == KEEP_EVENTS)
        note_awaited(call, a);
}

#ifdef OPEN_MPI
static int report_failure(void *state, MPI_Status *status)
{
    (void)state;
    return status->MPI_ERROR = MPI_ERR_OTHER;
}

static int release_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* Once any request of an array fails, Open MPI frees all that have, and raises the first one's
 * error on its communicator. So they are given to it again, ahead of one that is made to fail. */
static COLD int raise_missed_errors(MPI_Request *requests, const MPI_Status *statuses, int count)
{
    int saved_errno = errno, failures = 0;
    MPI_Request *failed = malloc(((size_t)count + 1) * sizeof(MPI_Request)), last;
    errno = saved_errno;
    if (!failed || PMPI_Grequest_start(report_failure, release_nothing, cancel_nothing, NULL,
                                       &last) != MPI_SUCCESS) {
        free(failed);
        return MPI_SUCCESS;
    }
    PMPI_Grequest_complete(last);
    for (int i = 0; i < count; i++) {
        if (statuses[i].MPI_ERROR == MPI_SUCCESS)
            continue;
        failed[failures++] = requests[i];
        requests[i] = MPI_REQUEST_NULL;
    }
    failed[failures] = last;
    int result = PMPI_Waitall(failures + 1, failed, MPI_STATUSES_IGNORE);
    free(failed);
    return result;
}

/* Open MPI's MPI_Waitall reports a persistent request that had already failed only if it is given
 * no statuses, and we gave it some. */
int completion_amend(struct completion_arguments *a, int result)
{
    /* In one condition, GCC would compare the fields as one word, and keep them all in memory. */
    if (a->completes != COMPLETES_ALL || result != MPI_SUCCESS || a->polls)
        return result;
    if (!a->own_statuses)
        return result;
    for (int i = 0; i < a->count; i++)
        if (RARELY(a->status[i].MPI_ERROR != MPI_SUCCESS) && a->requests[i] != MPI_REQUEST_NULL)
            return raise_missed_errors((MPI_Request *)a->requests, a->status, a->count);
    return result;
}
#else
int completion_amend(struct completion_arguments *a, int result)
{
    (void)a;
    return result;
}
#endif

static bool was_cancelled(const MPI_Status *status)
{
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

/* False for a wildcard receive that leaves no word of where its message came from. */
static inline bool read_status(struct request *request, const MPI_Status *status)
{
    struct transfer *transfer = &request->transfer;
    if (transfer->kind == TRANSFER_IO)
        transfer->received = status_bytes(status);
    if (transfer->kind != TRANSFER_RECEIVE)
        return true;
    if (RARELY(request->as_posted)) {
        bool plausible = !transfer->lane && status_bytes(status) > 0 && status->MPI_SOURCE >= 0 &&
                         (transfer->peer == ANY || transfer->peer == status->MPI_SOURCE) &&
                         (transfer->tag == ANY || transfer->tag == status->MPI_TAG);
        if (!plausible)
            return transfer->peer != ANY && transfer->tag != ANY;
    }
    transfer->peer = status->MPI_SOURCE;
    transfer->tag = status->MPI_TAG;
    transfer->received = status_bytes(status);
    return transfer->peer >= 0;
}

/* With a null status, the request has been freed before its end. */
static NOINLINE HOT void record_end(struct call *call, struct request *request,
                                    const MPI_Status *status, int error)
{
    if (!request->active)
        return;
    if (RARELY(request->send_id))
        transfer_finish(call, &(struct transfer){.kind = TRANSFER_SEND}, request->send_id);
    bool cancelled = request->cancelling && (!status || was_cancelled(status));
    if (RARELY(cancelled || !took_place(error) || (status && !read_status(request, status))))
        transfer_cancel(call, &request->transfer, request->id);
    else if (status)
        transfer_finish(call, &request->transfer, request->id);
    else
        transfer_release(call, &request->transfer, request->id);
}

/* The same for a traced send or receive that went as planned. False for any other. */
static inline bool record_plain_end(struct call *call, const struct request *request,
                                    const MPI_Status *status)
{
    uint64_t id = request->id;
    if (!id || !request->active || request->cancelling || request->as_posted)
        return false;
    if (request->transfer.kind == TRANSFER_SEND) {
        transfer_finish(call, &(struct transfer){.kind = TRANSFER_SEND}, id);
        return true;
    }
    if (request->transfer.kind != TRANSFER_RECEIVE || status->MPI_SOURCE < 0)
        return false;
    transfer_finish(call,
                    &(struct transfer){.kind = TRANSFER_RECEIVE,
                                       .object = request->transfer.object,
                                       .peer = status->MPI_SOURCE,
                                       .tag = status->MPI_TAG,
                                       .received = status_bytes(status)},
                    id);
    return true;
}

static void complete(struct call *call, const struct completion_arguments *a, int index,
                     const MPI_Status *status, int error)
{
    if (index < 0 || index >= a->count || a->given[index] == MPI_REQUEST_NULL)
        return;
    /* After other errors, only the handle tells whether the request was touched at all. */
    if (RARELY(!took_place(error)) && a->requests[index] == a->given[index])
        return;
    struct handle handle = handle_at(a, index);
    bool freed = a->requests[index] == MPI_REQUEST_NULL;
    struct request *request = a->peeks ? request_of(&handle) : requests_take(&handle, freed);
    if (!request)
        return;
    if (RARELY(error != MPI_SUCCESS || !record_plain_end(call, request, status))) {
        struct call copy = call_copy(call);
        record_end(&copy, request, status, error);
        call_take_over(call, &copy);
    }
    if (a->peeks || (request->persistent && !freed))
        request->active = request->cancelling = false;
    else
        requests_recycle(call->thread, request);
}

static bool is_in_status(int result)
{
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(result, &error_class);
    return error_class == MPI_ERR_IN_STATUS;
}

static void complete_many(struct call *call, const struct completion_arguments *a, int result)
{
    bool failed = result != MPI_SUCCESS;
    if (failed && !is_in_status(result))
        return;
    bool some = a->completes == COMPLETES_SOME;
    int count = some ? *a->outcount : a->count;
    for (int i = 0; i < count; i++)
        complete(call, a, some ? a->indices[i] : i, &a->status[i],
                 failed ? a->status[i].MPI_ERROR : MPI_SUCCESS);
}

bool completion_is_empty(const struct completion_arguments *a, int result)
{
    if (!a->polls || result != MPI_SUCCESS)
        return false;
    if (a->completes == COMPLETES_SOME)
        return *a->outcount <= 0;
    return !*a->flag || (a->completes == COMPLETES_ANY && *a->index == MPI_UNDEFINED);
}

void completion_after(struct call *call, struct completion_arguments *a, int result)
{
    if (completion_is_empty(a, result)) {
        note_empty_poll(call);
        if (a->given && call->keep == KEEP_EVENTS &&
            polls_begin_anew(&call->thread->polls, call->enter_ticks))
            note_awaited(call, a);
        return;
    }
    if (a->polls)
        note_successful_poll(call);
    if (!a->given)
        return;
    if (a->completes >= COMPLETES_SOME)
        complete_many(call, a, result);
    else if (a->completes == COMPLETES_ONE || a->index)
        complete(call, a, a->index ? *a->index : 0, a->status, result);
}

static struct request *persistent_request(const MPI_Request *request)
{
    struct handle handle = handle_of(request);
    return request_of(&handle);
}

void start_before(struct call *call, struct request_arguments *a)
{
    if (a->count <= 0 || !a->requests)
        return;
    a->given = call_scratch(call, (size_t)a->count * sizeof(MPI_Request));
    for (int i = 0; a->given && i < a->count; i++)
        a->given[i] = a->requests[i];
}

/* Open MPI gives a request a new handle if its last buffered send is still under way. */
static NOINLINE void follow_handle(MPI_Request given, const MPI_Request *request)
{
    struct handle old = {HANDLE_REQUEST, (uintptr_t)given, request, requests_newest()};
    struct request *moved = requests_take(&old, true);
    if (!moved)
        return;
    moved->serial = requests_next_id();
    requests_add(HANDLE_REQUEST, (uintptr_t)*request, moved);
}

void start_done(struct call *call, struct request_arguments *a)
{
    if (!a->given)
        return;
    for (int i = 0; i < a->count; i++)
        if (RARELY(a->requests[i] != a->given[i]))
            follow_handle(a->given[i], &a->requests[i]);
    for (int i = 0; PEEK(skipped_pending) && i < a->count; i++) {
        const struct request *request = persistent_request(&a->requests[i]);
        if (request)
            transfer_prepare(call, &request->transfer);
    }
    for (int i = 0; i < a->count; i++) {
        struct request *request = persistent_request(&a->requests[i]);
        if (!request)
            continue;
        request->transfer.peer = request->posted_peer;
        request->transfer.tag = request->posted_tag;
        request->id = transfer_start(call, &request->transfer, requests_next_id());
        request->active = true;
    }
}

void cancel_before(struct call *call, struct request_arguments *a)
{
    (void)call;
    if (!a->requests)
        return;
    struct handle handle = handle_of(a->requests);
    struct request *request = requests_lock(&handle);
    if (request)
        request->cancelling = true;
    requests_unlock(&handle);
}

void request_free_before(struct call *call, struct request_arguments *a)
{
    if (!a->requests)
        return;
    a->freed = handle_of(a->requests);
    const struct request *request = requests_lock(&a->freed);
    bool cancelling = request && request->active && request->cancelling;
    requests_unlock(&a->freed);
    /* The last chance to learn whether the cancellation came in time. Other requests are not
     * asked: that could raise an error which the application has chosen not to see. */
    int complete = 0;
    if (cancelling)
        PMPI_Request_get_status(*a->requests, &complete, status_to_fill(call, MPI_STATUS_IGNORE));
    a->complete = complete;
}

void request_free_after(struct call *call, struct request_arguments *a, int result)
{
    struct request *request = result == MPI_SUCCESS ? requests_take(&a->freed, true) : NULL;
    if (!request)
        return;
    /* A send that is still pending after its cancellation is going to be delivered. */
    request->cancelling &= a->complete || request->transfer.kind == TRANSFER_RECEIVE;
    record_end(call, request, a->complete ? status_to_fill(call, MPI_STATUS_IGNORE) : NULL,
               MPI_SUCCESS);
    requests_recycle(call->thread, request);
}

void poll_done(struct call *call, struct completion_arguments *a)
{
    call->empty_poll = !*a->flag;
}
