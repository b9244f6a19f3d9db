#include "otf2out/events/messages.h"

/* For a marker. `peer` and `tag` are UINT64_MAX for a wildcard. */
static bool attach_channel(struct location *location, uint64_t operation, uint64_t comm,
                           uint64_t peer, uint64_t tag)
{
    if (!is_comm(location, comm) || operation < OPERATION_SEND || operation > OPERATION_COLLECTIVE)
        return false;
    emit_attach(location, ID_OPERATION, operation);
    emit_attach(location, ID_COMM, comm);
    if (operation != OPERATION_COLLECTIVE && is_peer(location, comm, peer))
        emit_attach(location, ID_PEER, peer);
    if (operation != OPERATION_COLLECTIVE && tag < UINT32_MAX)
        emit_attach(location, ID_TAG, tag);
    return true;
}

bool convert_skipped(struct location *location, const uint64_t *fields)
{
    location->definitions->facts.hidden = true;
    if (!attach_channel(location, fields[0], fields[1], fields[2], fields[3]))
        return false;
    if (fields[4])
        emit_attach(location, ID_LANE, fields[4]);
    emit_attach(location, ID_CALLS, fields[5]);
    emit_marker(location, MARKER_SKIPPED, location->clock_ticks);
    return true;
}

static bool convert_comm_item(struct location *location, enum item_kind kind, uint64_t comm)
{
    if (!is_comm(location, comm))
        return false;
    if (kind == ITEM_COMM_CREATE)
        WRITE_AT_EXIT(location, CommCreate, (uint32_t)comm);
    else if (kind == ITEM_COMM_FREE)
        WRITE_AT_EXIT(location, CommDestroy, (uint32_t)comm);
    else
        emit_attach_to_leave(location, ID_COLLECTIVE_ON, comm);
    return true;
}

bool convert_rare_message_item(struct location *location, enum item_kind kind,
                               const uint64_t *fields)
{
    switch (kind) {
    case ITEM_CANCELLED:
        WRITE_AT_EXIT(location, MpiRequestCancelled, fields[0]);
        return true;
    case ITEM_PROBED:
        if (!is_peer(location, fields[0], fields[1]))
            return false;
        emit_attach_to_leave(location, ID_COMM, fields[0]);
        emit_attach_to_leave(location, ID_PEER, fields[1]);
        emit_attach_to_leave(location, ID_TAG, fields[2]);
        return true;
    case ITEM_AWAITING:
        if (attach_channel(location, fields[0], fields[1], fields[2] - 1, fields[3] - 1))
            emit_marker(location, MARKER_AWAITING, location->call.enter_ticks);
        return true;
    case ITEM_LANE:
        location->call.lane = fields[0];
        return true;
    case ITEM_SOURCES:
        location->call.sources = fields[0] + 1;
        return true;
    case ITEM_ICOLLECTIVE:
        WRITE_AT_ENTRY(location, NonBlockingCollectiveRequest, fields[0]);
        return true;
    case ITEM_ICOLLECTIVE_DONE:
        return write_collective(location, fields + 1, &fields[0]);
    case ITEM_OUTSIDE_BYTES:
        location->definitions->facts.hidden = true;
        if (location->call.leave_attributes & 1U << ID_OUTSIDE_BYTES)
            location->leave_values[ID_OUTSIDE_BYTES] += fields[0];
        else
            emit_attach_to_leave(location, ID_OUTSIDE_BYTES, fields[0]);
        return true;
    default:
        return convert_comm_item(location, kind, fields[0]);
    }
}
