#include "pmpi/record/transfer.h"

#include "pmpi/record/call.h"
#include "pmpi/record/skipped.h"

void transfer_await(const struct call *call, unsigned index, const struct transfer *transfer)
{
    struct awaited *awaited = &call->thread->awaited;
    if (index == 0) {
        SHARE(awaited->count, 0);
        SHARE(awaited->site, call->site);
    }
    uint32_t count = index ? awaited->count : 0;
    if (RARELY(!transfer->kind || transfer->kind > TRANSFER_COLLECTIVE || transfer->outside ||
               count == MAX_AWAITED))
        return;
    SHARE(awaited->channels[count].operation, transfer->kind);
    SHARE(awaited->channels[count].comm, transfer->object);
    SHARE(awaited->channels[count].peer, transfer->peer);
    SHARE(awaited->channels[count].tag, transfer->tag);
    PUBLISH(awaited->count, count + 1);
}

/* Field by field, so that a wrapper builds this only where it is needed, and not on every call. */
static inline struct transfer channel_of(const struct transfer *transfer)
{
    return (struct transfer){.kind = transfer->kind,
                             .outside = transfer->outside,
                             .counted = transfer->counted,
                             .object = transfer->object,
                             .peer = transfer->peer,
                             .tag = transfer->tag,
                             .lane = transfer->lane};
}

void transfer_prepare(struct call *call, const struct transfer *transfer)
{
    if (RARELY(PEEK(skipped_pending)) && call->keep == KEEP_EVENTS && !call->written)
        skipped_record_before(call->thread, channel_of(transfer));
}

static uint64_t bytes_moved(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_IO ? transfer->received : transfer->sent + transfer->received;
}

static void add_to_profile(struct call *call, uint64_t bytes)
{
    call->bytes += bytes;
    call->transfers = true;
    SHARE(call->totals->items, call->totals->items + 1);
}

static void count_hidden(struct call *call, struct transfer *transfer)
{
    transfer->counted = skipped_count(channel_of(transfer));
    call->transfers = true;
}

/* Whether the transfer is for this call to put in the stream; if not, it has been dealt with. */
static inline bool is_traced(struct call *call, struct transfer *transfer, uint64_t bytes)
{
    if (RARELY(call->keep != KEEP_EVENTS)) {
        if (call->keep == KEEP_TOTALS)
            add_to_profile(call, bytes);
        else if (call->thread->keep == KEEP_EVENTS)
            count_hidden(call, transfer);
        return false;
    }
    if (RARELY(transfer->outside)) {
        STREAM_ITEM(call_details(call), ITEM_OUTSIDE_BYTES, bytes);
        return false;
    }
    transfer_prepare(call, transfer);
    return true;
}

#define CHANNEL(transfer) (transfer)->object, (uint32_t)(transfer)->peer, (uint32_t)(transfer)->tag
#define COLLECTIVE(transfer)                                                                       \
    (transfer)->op, (transfer)->object, (uint32_t)(transfer)->peer + 3, (transfer)->sent,          \
        (transfer)->received
#define FILE_ACCESS(transfer)                                                                      \
    (transfer)->object, (transfer)->op, (uint32_t)(transfer)->tag, (transfer)->sent

static void put_qualifiers(struct call *call, const struct transfer *transfer)
{
    if (RARELY(transfer->lane))
        STREAM_ITEM(call_details(call), ITEM_LANE, transfer->lane);
    if (RARELY(transfer->sources_plus_1))
        STREAM_ITEM(call_details(call), ITEM_SOURCES, transfer->sources_plus_1 - 1);
}

static void put_rma(struct stream *stream, const struct transfer *transfer)
{
    STREAM_ITEM(stream, ITEM_RMA, transfer->op, transfer->object, (uint32_t)transfer->peer,
                transfer->sent, transfer->received);
}

void transfer_done(struct call *call, struct transfer *transfer)
{
    if (!transfer->kind || !is_traced(call, transfer, bytes_moved(transfer)))
        return;
    if (transfer->kind == TRANSFER_SEND) {
        CALL_ADD_DETAIL(call, transfer->peer, ITEM_SEND, CHANNEL(transfer), transfer->sent);
    } else if (transfer->kind == TRANSFER_RECEIVE) {
        CALL_ADD_DETAIL(call, transfer->peer, ITEM_RECV, CHANNEL(transfer), transfer->received);
    } else if (transfer->kind == TRANSFER_COLLECTIVE) {
        put_qualifiers(call, transfer);
        CALL_ADD_DETAIL(call, transfer->peer, ITEM_COLLECTIVE, COLLECTIVE(transfer));
    } else if (transfer->kind == TRANSFER_RMA) {
        put_rma(call_details(call), transfer);
    } else {
        STREAM_ITEM(call_details(call), ITEM_IO, FILE_ACCESS(transfer), transfer->received);
    }
}

/* A receive's or a file operation's size is known only at its end. */
static bool is_sized_at_end(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_RECEIVE || transfer->kind == TRANSFER_IO;
}

uint64_t transfer_start(struct call *call, struct transfer *transfer, uint64_t id)
{
    uint8_t kind = transfer->kind; /* read once: any byte that is written might be this one */
    transfer->counted = false;
    if (!kind)
        return 0;
    if (RARELY(call->keep == KEEP_TOTALS) && is_sized_at_end(transfer)) {
        transfer->poster_plus_1 = call->site + 1;
        SHARE(call->totals->items, call->totals->items + 1);
        return 0;
    }
    if (!is_traced(call, transfer, is_sized_at_end(transfer) ? 0 : bytes_moved(transfer)))
        return 0;
    if (kind == TRANSFER_SEND) {
        put_qualifiers(call, transfer);
        CALL_ADD_DETAIL(call, transfer->peer, ITEM_ISEND, id, CHANNEL(transfer), transfer->sent);
        return id;
    }
    if (kind == TRANSFER_RECEIVE) {
        CALL_ADD_DETAIL(call, transfer->peer, ITEM_IRECV, id);
        if (RARELY(transfer->peer == ANY))
            CALL_ADD_DETAIL(call, 0, ITEM_ANY_SOURCE);
        return id;
    }
    struct stream *stream = call_details(call);
    uint64_t request = stream_request(stream, id);
    if (kind == TRANSFER_COLLECTIVE) {
        STREAM_ITEM(stream, ITEM_ICOLLECTIVE, request);
    } else if (kind == TRANSFER_RMA) {
        STREAM_ITEM(stream, ITEM_RMA_REQUEST, request);
        put_rma(stream, transfer);
    } else {
        STREAM_ITEM(stream, ITEM_IO_START, request, FILE_ACCESS(transfer));
    }
    return id;
}

/* A recorded start needs its end, also when the call that ends it is hidden. */
static void prepare_for_end(struct call *call)
{
    if (RARELY(call->keep != KEEP_EVENTS) && !call->written) {
        struct stream *stream = &call->thread->stream;
        call_settle(call->thread, call->enter_ticks);
        uint64_t gap = stream_gap(stream, call->leave_ticks);
        STREAM_ITEM(stream, ITEM_HIDDEN, gap);
        call->written = true;
    }
}

static NOINLINE void add_to_poster(struct thread *thread, uint32_t site, uint64_t bytes)
{
    struct totals *totals = totals_for(&thread->totals, site);
    if (totals)
        totals_add_bytes(totals, bytes);
}

static void finish_untraced(struct call *call, struct transfer *transfer)
{
    if (call->keep == KEEP_TOTALS)
        SHARE(call->totals->items, call->totals->items + 1);
    if (call->thread->keep == KEEP_TOTALS && is_sized_at_end(transfer) && transfer->poster_plus_1)
        add_to_poster(call->thread, transfer->poster_plus_1 - 1, bytes_moved(transfer));
    else if (transfer->outside && is_sized_at_end(transfer))
        CALL_DETAIL(call, ITEM_OUTSIDE_BYTES, bytes_moved(transfer));
    else if (call->thread->keep == KEEP_EVENTS)
        count_hidden(call, transfer);
}

void transfer_finish(struct call *call, struct transfer *transfer, uint64_t id)
{
    uint8_t kind = transfer->kind;
    if (!kind)
        return;
    if (RARELY(!id)) {
        finish_untraced(call, transfer);
        return;
    }
    prepare_for_end(call);
    if (kind == TRANSFER_SEND) {
        CALL_ADD_DETAIL(call, 0, ITEM_ISEND_DONE, id);
        return;
    }
    put_qualifiers(call, transfer);
    if (kind == TRANSFER_RECEIVE) {
        CALL_ADD_DETAIL(call, transfer->peer, ITEM_IRECV_DONE, id, CHANNEL(transfer),
                        transfer->received);
        return;
    }
    struct stream *stream = call_details(call);
    uint64_t request = stream_request(stream, id);
    if (kind == TRANSFER_COLLECTIVE)
        STREAM_ITEM(stream, ITEM_ICOLLECTIVE_DONE, request, COLLECTIVE(transfer));
    else if (kind == TRANSFER_RMA)
        STREAM_ITEM(stream, ITEM_RMA_DONE, request, transfer->object);
    else
        STREAM_ITEM(stream, ITEM_IO_DONE, request, transfer->object, transfer->received);
}

void transfer_cancel(struct call *call, struct transfer *transfer, uint64_t id)
{
    if (!id) {
        skipped_uncount(channel_of(transfer));
    } else if (transfer->kind > TRANSFER_RECEIVE) {
        transfer->received = 0;
        transfer_finish(call, transfer, id);
    } else {
        prepare_for_end(call);
        struct stream *stream = call_details(call);
        uint64_t request = stream_request(stream, id);
        STREAM_ITEM(stream, ITEM_CANCELLED, request);
    }
}

void transfer_release(struct call *call, struct transfer *transfer, uint64_t id)
{
    if (!id)
        return;
    if (transfer->kind != TRANSFER_RECEIVE) {
        transfer_finish(call, transfer, id);
        return;
    }
    /* It will take a message from its channel, at a time that nobody learns. */
    transfer_cancel(call, transfer, id);
    count_hidden(call, transfer);
}
