#include "pmpi/intercept/collective.h"

#include "pmpi/intercept/shortcuts.h"
#include "pmpi/track/comms.h"

/* Each rule below reads only the arguments that MPI reads on this rank. A rank's portion for itself
 * counts, in place or not, so that bytes sent and received add up alike over the communicator. */

struct volume {
    uint64_t sent, received;
};

static uint64_t portion(const struct call *call, const struct portions *portions, int peer)
{
    MPI_Count count = portions->counts.values ? count_at(portions->counts, peer) : portions->count;
    if (count <= 0)
        return 0;
    return bytes_of(call, count, portions->types ? portions->types[peer] : portions->type);
}

/* `ranks`, if given, tells which of the peers do not exist. */
static uint64_t all_portions(const struct call *call, const struct portions *portions, int peers,
                             const int *ranks)
{
    if (!portions->counts.values && !ranks)
        return bytes_of(call, portions->count * peers, portions->type);
    uint64_t bytes = 0;
    MPI_Count count = 0;
    for (int i = 0; i < peers; i++) {
        if (ranks && ranks[i] == MPI_PROC_NULL)
            continue;
        if (portions->types)
            bytes += portion(call, portions, i);
        else
            count += portions->counts.values ? count_at(portions->counts, i) : portions->count;
    }
    return bytes + bytes_of(call, count, portions->type);
}

/* Between the root, which has a portion for everyone, and each rank's own portion. */
static struct volume rooted(const struct call *call, const struct collective_arguments *a,
                            const struct portions *at_root, const struct portions *own,
                            bool scatters)
{
    struct object comm = a->on;
    bool is_root = a->root == (comm.inter ? MPI_ROOT : comm.rank);
    uint64_t all = is_root ? all_portions(call, at_root, comm.peers, NULL) : 0, mine = 0;
    if (comm.inter ? a->root >= 0 : !is_root || own->buffer != MPI_IN_PLACE)
        mine = portion(call, own, 0);
    else if (!comm.inter)
        mine = portion(call, at_root, comm.rank);
    return scatters ? (struct volume){all, mine} : (struct volume){mine, all};
}

static struct volume volume_of(const struct call *call, const struct collective_arguments *a)
{
    const struct portions *send = &a->send, *receive = &a->receive;
    int rank = a->on.rank, size = a->on.size, peers = a->on.peers;
    bool in_place = send->buffer == MPI_IN_PLACE;
    uint64_t bytes;
    switch (a->op) {
    case OTF2_COLLECTIVE_OP_BCAST:
        return rooted(call, a, receive, receive, true);
    case OTF2_COLLECTIVE_OP_REDUCE:
        return rooted(call, a, receive, receive, false);
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return rooted(call, a, send, receive, true);
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return rooted(call, a, receive, send, false);
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
        bytes = in_place ? portion(call, receive, rank) : portion(call, send, 0);
        return (struct volume){bytes * (uint64_t)peers, all_portions(call, receive, peers, NULL)};
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
        bytes = all_portions(call, receive, peers, NULL);
        return (struct volume){in_place ? bytes : all_portions(call, send, peers, NULL), bytes};
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
        bytes = all_portions(call, receive, peers, NULL);
        return (struct volume){bytes, bytes};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return (struct volume){all_portions(call, receive, size, NULL),
                               portion(call, receive, rank) * (uint64_t)peers};
    case OTF2_COLLECTIVE_OP_SCAN:
        bytes = portion(call, receive, 0);
        return (struct volume){bytes * (uint64_t)(size - rank), bytes * (uint64_t)(rank + 1)};
    case OTF2_COLLECTIVE_OP_EXSCAN:
        bytes = portion(call, receive, 0);
        return (struct volume){bytes * (uint64_t)(size - rank - 1), bytes * (uint64_t)rank};
    default:
        return (struct volume){0, 0};
    }
}

static int32_t root_of(const struct collective_arguments *a)
{
    bool has_root = a->op == OTF2_COLLECTIVE_OP_REDUCE ||
                    (a->op >= OTF2_COLLECTIVE_OP_BCAST && a->op <= OTF2_COLLECTIVE_OP_SCATTERV);
    if (!has_root)
        return (int32_t)OTF2_COLLECTIVE_ROOT_NONE;
    if (a->root >= 0)
        return a->root;
    return (int32_t)(a->root == MPI_ROOT ? OTF2_COLLECTIVE_ROOT_SELF
                                         : OTF2_COLLECTIVE_ROOT_THIS_GROUP);
}

static struct transfer transfer_of(const struct collective_arguments *a)
{
    return (struct transfer){.kind = a->on.known ? TRANSFER_COLLECTIVE : TRANSFER_NONE,
                             .op = a->op,
                             .outside = a->on.outside,
                             .object = a->on.id,
                             .peer = root_of(a),
                             .tag = ANY};
}

void collective_before(struct call *call, struct collective_arguments *a)
{
    a->on = known_comm(call, a->comm);
    if (a->request)
        return;
    struct transfer transfer = transfer_of(a);
    transfer_await(call, 0, &transfer);
}

static void add_neighbours(const struct call *call, const struct collective_arguments *a,
                           struct transfer *transfer)
{
    const struct neighbours *neighbours = neighbours_of(a->comm);
    if (!neighbours)
        return;
    const int *destinations = neighbours->ranks + neighbours->sources;
    transfer->sources_plus_1 = neighbours->source_group + 1;
    transfer->sent = all_portions(call, &a->send, neighbours->destinations, destinations);
    transfer->received = all_portions(call, &a->receive, neighbours->sources, neighbours->ranks);
}

/* Persistent collectives pair up in the order of their creation; their starts may be in any. */
static uint32_t next_lane(MPI_Comm comm)
{
    struct object_state *state = objects_lock(OBJECT_COMM, (uintptr_t)comm);
    uint32_t lane = state ? ++state->persistent_collectives : 0;
    objects_unlock();
    return lane;
}

void collective_after(struct call *call, struct collective_arguments *a, int result)
{
    if (a->request ? result != MPI_SUCCESS : !took_place(result))
        return;
    a->on = accepted_comm(a->on, a->comm);
    struct transfer transfer = transfer_of(a);
    if (RARELY(transfer.peer >= a->on.peers))
        transfer.kind = TRANSFER_NONE; /* see `outcome` in the generator */
    if (transfer.kind && a->neighbours) {
        add_neighbours(call, a, &transfer);
    } else if (transfer.kind) {
        struct volume volume = volume_of(call, a);
        transfer.sent = volume.sent;
        transfer.received = volume.received;
    }
    if (a->persistent)
        transfer.lane = next_lane(a->comm);
    record_transfer(call, &transfer, a->request, a->persistent);
    shortcut_offer(call, collective_signature(a, a->request), &transfer);
}

struct signature collective_signature(const struct collective_arguments *a, bool starts)
{
    return (struct signature){(uintptr_t)a->comm,
                              (uintptr_t)a->receive.type,
                              (int32_t)a->receive.count,
                              root_of(a),
                              0,
                              TRANSFER_COLLECTIVE,
                              starts};
}
