#include "pmpi/intercept/shortcuts.h"

#include "pmpi/record/skipped.h"

static NOINLINE void open_shortcut(struct thread *thread, struct shortcut *shortcut, uint32_t site,
                                   struct signature signature, struct transfer transfer)
{
    /* Another thread may have freed the communicator during the call. */
    uint64_t stamp = objects_stamp(OBJECT_COMM);
    struct object comm = objects_find(thread, OBJECT_COMM, signature.comm);
    bool lasts = comm.known && comm.id == transfer.object &&
                 (!signature.count || datatype_is_known_predefined(thread, signature.type));
    *shortcut = (struct shortcut){stamp, lasts ? site : NONE, signature, transfer};
}

void shortcut_offer(const struct call *call, struct signature signature,
                    const struct transfer *transfer)
{
    if (!call->poll_key || call->written || call->details != 1)
        return;
    struct pattern *pattern = call->pattern;
    /* An open one stays, or a site whose arguments vary would pay for this at every call. */
    if (RARELY(pattern->shortcut.stamp != objects_stamp(OBJECT_COMM) &&
               pattern->defined_as == pattern_key(call->site, 1)))
        open_shortcut(call->thread, &pattern->shortcut, call->site, signature,
                      (struct transfer){.kind = transfer->kind,
                                        .op = transfer->op,
                                        .object = transfer->object,
                                        .peer = transfer->peer,
                                        .tag = transfer->tag,
                                        .sent = transfer->sent,
                                        .received = transfer->received});
}

static inline bool leads_to(const struct shortcut *shortcut, uint32_t site, struct signature given)
{
    const struct signature *known = &shortcut->signature;
    bool has_size = given.kind != TRANSFER_RECEIVE || given.starts;
    return shortcut->stamp == objects_stamp(OBJECT_COMM) && !RARELY(shortcut->site != site) &&
           !RARELY(known->comm != given.comm) && !RARELY(known->peer != given.peer) &&
           !RARELY(known->tag != given.tag) && !RARELY(has_size && known->type != given.type) &&
           !RARELY(has_size && known->count != given.count);
}

/* With constants for all that the routine decides, which the compiler cannot see in the pattern. */
static inline struct transfer transfer_on(const struct shortcut *shortcut, uint8_t kind)
{
    const struct transfer *known = &shortcut->transfer;
    return (struct transfer){.kind = kind,
                             .object = known->object,
                             .peer = known->peer,
                             .tag = known->tag,
                             .sent = kind == TRANSFER_SEND ? known->sent : 0,
                             .received = kind == TRANSFER_SEND ? 0 : known->received};
}

bool shortcut_take(struct call *call, struct signature signature)
{
    /* Such a call transfers nothing, and so never has a pattern. */
    if (signature.kind != TRANSFER_COLLECTIVE && signature.peer == MPI_PROC_NULL)
        return false;
    struct thread *thread = call->thread;
    struct pattern *pattern = pattern_for(thread->patterns, call->site, (uint32_t)signature.peer);
    if (!leads_to(&pattern->shortcut, call->site, signature) || RARELY(thread->polls.used))
        return false;
    call->pattern = pattern;
    if (!signature.starts) {
        struct transfer awaited = transfer_on(&pattern->shortcut, signature.kind);
        transfer_await(call, 0, &awaited);
    }
    return true;
}

/* The shortcut is as it was at the entry, since a call in a callback opens none. */
static NOINLINE void end_with_hooks(struct call call, const MPI_Status *status,
                                    const MPI_Request *request, uint64_t serial, int result)
{
    struct transfer transfer = call.pattern->shortcut.transfer;
    if (serial && result == MPI_SUCCESS) {
        uint64_t id = transfer_start(&call, &transfer, serial);
        keep_request(&call, &transfer, request, serial, id, false);
    } else if (!serial && took_place(result)) {
        if (status)
            transfer.received = status_bytes(status);
        if (!status || status->MPI_SOURCE == transfer.peer)
            transfer_done(&call, &transfer);
    }
    call_finish(&call);
}

void shortcut_end(struct call *call, struct signature signature, const MPI_Status *status,
                  const MPI_Request *request, int result)
{
    call_end(call);
    const struct pattern *pattern = call->pattern;
    struct stream *stream = &call->thread->stream;
    uint64_t serial = signature.starts ? requests_next_id() : 0;
    if (RARELY(result != MPI_SUCCESS) || RARELY(PEEK(skipped_pending)) ||
        RARELY(status && status_bytes(status) != pattern->shortcut.transfer.received) ||
        RARELY(signature.starts && serial - stream->last_request != pattern->details[0][1]) ||
        RARELY(!pattern->defined_as || !call_may_repeat(call))) {
        end_with_hooks(call_copy(call), status, request, serial, result);
        return;
    }
    if (signature.starts) {
        struct transfer transfer = transfer_on(&pattern->shortcut, signature.kind);
        stream->last_request = serial;
        keep_request(call, &transfer, request, serial, serial, false);
    }
    stream_repeat(stream, pattern->number, call->enter_ticks, call->leave_ticks);
    stream_publish(stream);
}
