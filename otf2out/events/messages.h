/* The details of point-to-point messages, collectives and communicators, for location.c. The
 * frequent ones are here, so that its loop has them inline. */
#ifndef MPITRACE_EVENTS_MESSAGES_H
#define MPITRACE_EVENTS_MESSAGES_H

#include "otf2out/events/emit.h"

static inline bool is_comm(const struct location *location, uint64_t comm)
{
    return DEFINED(location->definitions->comms, comm, entry) != 0;
}

static inline bool is_peer(const struct location *location, uint64_t comm, uint64_t peer)
{
    return peer < DEFINED(location->definitions->comms, comm, peers);
}

static inline void attach_lane(struct location *location)
{
    if (!RARELY(location->call.lane))
        return;
    emit_attach(location, ID_LANE, location->call.lane);
    location->call.lane = 0;
}

static inline void attach_sources(struct location *location)
{
    if (!RARELY(location->call.sources))
        return;
    uint64_t group = location->call.sources - 1;
    if (defined_id(&location->definitions->groups, group))
        emit_attach(location, ID_SOURCES, group);
    location->call.sources = 0;
}

/* `fields` are comm, peer, tag and bytes. */
static inline bool write_transfer(struct location *location, enum item_kind kind,
                                  const uint64_t *fields, uint64_t request)
{
    if (!is_peer(location, fields[0], fields[1]))
        return false;
    uint32_t comm = (uint32_t)fields[0], peer = (uint32_t)fields[1], tag = (uint32_t)fields[2];
    uint64_t bytes = fields[3];
    attach_lane(location);
    if (kind == ITEM_SEND)
        WRITE_AT_ENTRY(location, MpiSend, peer, comm, tag, bytes);
    else if (kind == ITEM_ISEND)
        WRITE_AT_ENTRY(location, MpiIsend, peer, comm, tag, bytes, request);
    else if (kind == ITEM_RECV)
        WRITE_AT_EXIT(location, MpiRecv, peer, comm, tag, bytes);
    else
        WRITE_AT_EXIT(location, MpiIrecv, peer, comm, tag, bytes, request);
    return true;
}

/* `fields` are operation, comm, root, bytes sent and bytes received. */
static inline bool write_collective(struct location *location, const uint64_t *fields,
                                    const uint64_t *request)
{
    OTF2_CollectiveOp operation = (OTF2_CollectiveOp)fields[0];
    uint32_t comm = (uint32_t)fields[1], root = (uint32_t)fields[2] - 3;
    if (fields[0] > OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK || !is_comm(location, fields[1]) ||
        (root < OTF2_COLLECTIVE_ROOT_THIS_GROUP && !is_peer(location, comm, root)))
        return false;
    if (!request)
        WRITE_AT_ENTRY(location, MpiCollectiveBegin);
    attach_lane(location);
    attach_sources(location);
    if (request)
        WRITE_AT_EXIT(location, NonBlockingCollectiveComplete, operation, comm, root, fields[3],
                      fields[4], *request);
    else
        WRITE_AT_EXIT(location, MpiCollectiveEnd, operation, comm, root, fields[3], fields[4]);
    return true;
}

bool convert_rare_message_item(struct location *location, enum item_kind kind,
                               const uint64_t *fields);

/* Takes and returns the same as the other families in emit.h. */
static inline bool convert_message_item(struct location *location, enum item_kind kind,
                                        const uint64_t *fields)
{
    switch (kind) {
    case ITEM_SEND:
    case ITEM_RECV:
        return write_transfer(location, kind, fields, 0);
    case ITEM_ISEND:
    case ITEM_IRECV_DONE:
        return write_transfer(location, kind, fields + 1, fields[0]);
    case ITEM_IRECV:
        WRITE_AT_ENTRY(location, MpiIrecvRequest, fields[0]);
        return true;
    case ITEM_ISEND_DONE:
        WRITE_AT_EXIT(location, MpiIsendComplete, fields[0]);
        return true;
    case ITEM_COLLECTIVE:
        return write_collective(location, fields, NULL);
    default:
        return convert_rare_message_item(location, kind, fields);
    }
}

#endif
