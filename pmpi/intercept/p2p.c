#include "pmpi/intercept/p2p.h"

#include "pmpi/intercept/shortcuts.h"

static inline struct transfer message(enum transfer_kind kind, struct object comm, int peer,
                                      int tag)
{
    bool real = (unsigned)peer < (unsigned)comm.peers ||
                (peer == MPI_ANY_SOURCE && kind == TRANSFER_RECEIVE && comm.known);
    return (struct transfer){.kind = real ? kind : TRANSFER_NONE,
                             .outside = comm.outside,
                             .object = comm.id,
                             .peer = peer == MPI_ANY_SOURCE ? ANY : peer,
                             .tag = tag == MPI_ANY_TAG ? ANY : tag};
}

static inline struct transfer outgoing(const struct call *call, struct object comm, int peer,
                                       int tag, MPI_Count count, MPI_Datatype type)
{
    struct transfer send = message(TRANSFER_SEND, comm, peer, tag);
    if (RARELY(count < 0 || tag < 0 || (count > 0 && type == MPI_DATATYPE_NULL)))
        send.kind = TRANSFER_NONE; /* see `outcome` in the generator */
    send.sent = send.kind ? bytes_of(call, count, type) : 0;
    return send;
}

static inline struct transfer arrived(struct object comm, int posted_peer, const MPI_Status *status)
{
    bool posted = (unsigned)posted_peer < (unsigned)comm.peers || posted_peer == MPI_ANY_SOURCE;
    int peer = posted ? status->MPI_SOURCE : MPI_PROC_NULL;
    struct transfer receive = message(TRANSFER_RECEIVE, comm, peer, status->MPI_TAG);
    receive.received = status_bytes(status);
    return receive;
}

static inline void await(const struct call *call, unsigned index, enum transfer_kind kind,
                         struct object comm, int peer, int tag)
{
    struct transfer awaited = message(kind, comm, peer, tag);
    transfer_await(call, index, &awaited);
}

/* Comes after the call's transfers, since what a filter hid must precede its details. */
static inline void note_any_source(struct call *call, int posted_peer)
{
    if (RARELY(posted_peer == MPI_ANY_SOURCE) && call->keep == KEEP_EVENTS)
        CALL_ADD_DETAIL(call, 0, ITEM_ANY_SOURCE);
}

void send_before(struct call *call, struct message_arguments *a)
{
    if (a->peer == MPI_PROC_NULL)
        return;
    a->on = known_comm(call, a->comm);
    if (!a->request)
        await(call, 0, TRANSFER_SEND, a->on, a->peer, a->tag);
}

void send_after(struct call *call, struct message_arguments *a, int result)
{
    if (result != MPI_SUCCESS || (a->peer == MPI_PROC_NULL && !a->request))
        return;
    struct object comm = a->peer == MPI_PROC_NULL ? a->on : accepted_comm(a->on, a->comm);
    struct transfer send = outgoing(call, comm, a->peer, a->tag, a->count, a->type);
    record_transfer(call, &send, a->request, a->persistent);
    shortcut_offer(call, send_signature(a, a->request), &send);
}

struct signature send_signature(const struct message_arguments *a, bool starts)
{
    return (struct signature){(uintptr_t)a->comm,
                              (uintptr_t)a->type,
                              (int32_t)a->count,
                              a->peer,
                              a->tag,
                              TRANSFER_SEND,
                              starts};
}

/* Once a message is there, the room for it no longer matters. */
struct signature receive_signature(const struct message_arguments *a, bool starts)
{
    return (struct signature){(uintptr_t)a->comm,
                              starts ? (uintptr_t)a->type : 0,
                              starts ? (int32_t)a->count : 0,
                              a->peer,
                              a->tag,
                              TRANSFER_RECEIVE,
                              starts};
}

void receive_before(struct call *call, struct message_arguments *a)
{
    a->on = known_comm(call, a->comm);
    if (a->request)
        return;
    a->status = status_to_fill(call, a->status);
    await(call, 0, TRANSFER_RECEIVE, a->on, a->peer, a->tag);
}

void receive_after(struct call *call, struct message_arguments *a, int result)
{
    if (a->request ? result != MPI_SUCCESS : !took_place(result))
        return;
    struct object comm = accepted_comm(a->on, a->comm);
    if (a->request) {
        struct transfer posted = message(TRANSFER_RECEIVE, comm, a->peer, a->tag);
        if (posted.kind)
            posted.received =
                datatype_most_bytes(call->thread, a->count, a->type, call->enter_ticks);
        record_transfer(call, &posted, a->request, a->persistent);
        shortcut_offer(call, receive_signature(a, true), &posted);
    } else {
        struct transfer receive = arrived(comm, a->peer, a->status);
        transfer_done(call, &receive);
        note_any_source(call, a->peer);
        if (a->tag != MPI_ANY_TAG)
            shortcut_offer(call, receive_signature(a, false), &receive);
    }
}

void partitioned_done(struct call *call, struct message_arguments *a)
{
    struct object comm = accepted_comm(known_comm(call, a->comm), a->comm);
    struct transfer transfer = message(a->kind, comm, a->peer, a->tag);
    if (transfer.kind) {
        *(a->kind == TRANSFER_SEND ? &transfer.sent : &transfer.received) =
            bytes_of(call, a->partitions * a->count, a->type);
        /* Partitioned requests pair up in the order of their creation, not of their starts. */
        transfer.lane = comms_count((struct key){(uint64_t)(comm.id + 1) << 32 | a->kind,
                                                 (uint64_t)a->peer << 32 | (uint32_t)a->tag});
    }
    record_transfer(call, &transfer, a->request, true);
}

void exchange_before(struct call *call, struct exchange_arguments *a)
{
    a->on = known_comm(call, a->comm);
    if (a->request)
        return;
    a->status = status_to_fill(call, a->status);
    await(call, 0, TRANSFER_RECEIVE, a->on, a->source, a->tag);
    await(call, 1, TRANSFER_SEND, a->on, a->destination, a->send_tag);
}

static void start_exchange(struct call *call, const struct exchange_arguments *a,
                           struct transfer *send, struct transfer *receive)
{
    if (receive->kind)
        receive->received = a->replaces ? bytes_of(call, a->send_count, a->send_type)
                                        : bytes_of(call, a->count, a->type);
    uint64_t send_id = transfer_start(call, send, requests_next_id());
    struct request *made = requests_make(call->thread, receive, requests_next_id());
    if (!made)
        return;
    made->address = a->request;
    made->send_id = send_id;
    made->as_posted = true; /* MPICH leaves this request's status empty */
    made->id = transfer_start(call, &made->transfer, made->serial);
    requests_add(HANDLE_REQUEST, (uintptr_t)*a->request, made);
}

void exchange_after(struct call *call, struct exchange_arguments *a, int result)
{
    if (a->request ? result != MPI_SUCCESS : !took_place(result))
        return;
    struct object comm = accepted_comm(a->on, a->comm);
    struct transfer send =
        outgoing(call, comm, a->destination, a->send_tag, a->send_count, a->send_type);
    struct transfer receive = a->request ? message(TRANSFER_RECEIVE, comm, a->source, a->tag)
                                         : arrived(comm, a->source, a->status);
    transfer_prepare(call, &receive);
    if (a->request) {
        start_exchange(call, a, &send, &receive);
        return;
    }
    transfer_done(call, &send);
    transfer_done(call, &receive);
    note_any_source(call, a->source);
}

void probe_before(struct call *call, struct message_arguments *a)
{
    a->status = status_to_fill(call, a->status);
    if (call->poll)
        return;
    a->on = known_comm(call, a->comm);
    if (!call->returned)
        await(call, 0, TRANSFER_RECEIVE, a->on, a->peer, a->tag);
}

bool probe_is_empty(const struct message_arguments *a, int result)
{
    return result == MPI_SUCCESS && a->flag && !*a->flag;
}

void probe_done(struct call *call, struct message_arguments *a)
{
    if (probe_is_empty(a, MPI_SUCCESS)) {
        note_empty_poll(call);
        return;
    }
    if (a->flag)
        note_successful_poll(call);
    struct transfer found = arrived(accepted_comm(a->on, a->comm), a->peer, a->status);
    if (!found.kind)
        return;
    transfer_prepare(call, &found);
    /* A matched probe posts the receive: from here on no other can take this message. */
    struct request *claim =
        a->message ? requests_make(call->thread, &found, requests_next_id()) : NULL;
    if (claim) {
        claim->id = transfer_start(call, &claim->transfer, claim->serial);
        requests_add(HANDLE_MESSAGE, (uintptr_t)*a->message, claim);
    }
    if (!found.outside)
        CALL_DETAIL(call, ITEM_PROBED, found.object, (uint32_t)found.peer, (uint32_t)found.tag);
    note_any_source(call, a->peer);
}

void matched_receive_before(struct call *call, struct message_arguments *a)
{
    a->status = status_to_fill(call, a->status);
    if (a->message)
        a->claimed =
            (struct handle){HANDLE_MESSAGE, (uintptr_t)*a->message, NULL, requests_newest()};
}

void matched_receive_after(struct call *call, struct message_arguments *a, int result)
{
    if (a->request ? result != MPI_SUCCESS : !took_place(result))
        return;
    struct request *claim = requests_take(&a->claimed, true);
    if (!claim) { /* MPI_MESSAGE_NO_PROC */
        record_transfer(call, &(struct transfer){.kind = TRANSFER_NONE}, a->request, false);
        return;
    }
    /* The bytes are this call's, not the probe's. */
    claim->transfer.poster_plus_1 = call->keep == KEEP_TOTALS ? call->site + 1 : 0;
    if (!a->request) {
        transfer_finish(call, &claim->transfer, claim->id);
        requests_recycle(call->thread, claim);
        return;
    }
    claim->serial = requests_next_id();
    claim->address = a->request;
    requests_add(HANDLE_REQUEST, (uintptr_t)*a->request, claim);
}
