#include "bench/analyzer/patterns.h"

enum { BYTES = 8, TURN_NS = 1000 };

static void enter_at(const struct rank *rank, uint64_t time, enum routine routine, uint32_t site)
{
    OTF2_AttributeList_AddCallingContextRef(rank->attributes, CALL_SITE_ATTRIBUTE, site);
    OTF2_EvtWriter_Enter(rank->writer, rank->attributes, time, routine);
}

void enter(const struct rank *rank, uint64_t time, enum routine routine)
{
    enter_at(rank, time, routine, routine);
}

void leave(const struct rank *rank, uint64_t time, enum routine routine)
{
    OTF2_EvtWriter_Leave(rank->writer, NULL, time, routine);
}

static void send_to(const struct rank *rank, uint32_t peer, uint64_t time, enum routine routine,
                    uint32_t site)
{
    enter_at(rank, time, routine, site);
    OTF2_EvtWriter_MpiSend(rank->writer, NULL, time, peer, WORLD, 0, BYTES);
    leave(rank, time + 200, routine);
}

static void receive_from(const struct rank *rank, uint32_t peer, uint64_t start, uint64_t end,
                         uint32_t site)
{
    enter_at(rank, start, RECV, site);
    OTF2_EvtWriter_MpiRecv(rank->writer, NULL, end, peer, WORLD, 0, BYTES);
    leave(rank, end, RECV);
}

static void meet(const struct rank *rank, enum routine routine, uint32_t comm, uint64_t start,
                 uint64_t end)
{
    OTF2_CollectiveOp operation = routine == ALLREDUCE  ? OTF2_COLLECTIVE_OP_ALLREDUCE
                                  : routine == ALLTOALL ? OTF2_COLLECTIVE_OP_ALLTOALL
                                  : routine == COMM_DUP ? OTF2_COLLECTIVE_OP_CREATE_HANDLE
                                                        : OTF2_COLLECTIVE_OP_DESTROY_HANDLE;
    uint64_t bytes = routine == ALLREDUCE ? BYTES : routine == ALLTOALL ? BYTES * rank->ranks : 0;
    enter(rank, start, routine);
    OTF2_EvtWriter_MpiCollectiveBegin(rank->writer, NULL, start);
    if (routine == COMM_DUP)
        OTF2_EvtWriter_CommCreate(rank->writer, NULL, end, comm);
    OTF2_EvtWriter_MpiCollectiveEnd(rank->writer, NULL, end, operation,
                                    routine == COMM_DUP ? WORLD : comm, OTF2_COLLECTIVE_ROOT_NONE,
                                    bytes, bytes);
    leave(rank, end, routine);
}

/* Differs from rank to rank and from step to step. */
static uint64_t delay_of(const struct rank *rank, uint64_t step, uint64_t limit_ns)
{
    return (rank->self * 7919ULL + step * 104729) % limit_ns;
}

static void bounce(const struct rank *rank, uint64_t start, bool waits, uint32_t send_site,
                   uint32_t receive_site)
{
    uint32_t peer = rank->self ^ 1;
    for (uint32_t half = 0; peer < rank->ranks && half < 2; half++) {
        uint64_t sent = start + half * STEP_NS / 2 + 4000;
        if (half == rank->self % 2)
            send_to(rank, peer, sent, SEND, send_site);
        else
            receive_from(rank, peer, waits ? sent - 3000 : sent + 300, sent + 500, receive_site);
    }
}

/* Pairs of ranks; 6 events per rank and step. */
static void pingpong(const struct rank *rank, uint64_t start, uint64_t step)
{
    (void)step;
    bounce(rank, start, true, SEND, RECV);
}

/* The same, from two new call sites in each step. Not all wait, so advice has to list those that
 * do. */
static void sites(const struct rank *rank, uint64_t start, uint64_t step)
{
    bounce(rank, start, step % 4 != 3, ROUTINES + 2 * (uint32_t)step,
           ROUTINES + 2 * (uint32_t)step + 1);
}

/* Each rank passes an item to the next, and waits until that is ready for it. */
static void pipeline(const struct rank *rank, uint64_t start, uint64_t step)
{
    (void)step;
    for (uint32_t half = 0; half < 2; half++) {
        uint64_t sent = start + half * STEP_NS / 2 + 4000;
        if (half == rank->self % 2 && rank->self + 1 < rank->ranks)
            send_to(rank, rank->self + 1, sent, SSEND, SSEND);
        else if (half != rank->self % 2 && rank->self > 0)
            receive_from(rank, rank->self - 1, sent - 3000, sent + 500, RECV);
    }
}

/* A ring, and an MPI_Allreduce that another rank is last to enter in each step; 22 events. */
static void halo(const struct rank *rank, uint64_t start, uint64_t step)
{
    uint32_t peers[2] = {(rank->self + rank->ranks - 1) % rank->ranks,
                         (rank->self + 1) % rank->ranks};
    uint64_t time = start + delay_of(rank, step, 3000);
    for (uint32_t side = 0; side < 2; side++, time += 400) {
        enter(rank, time, IRECV);
        OTF2_EvtWriter_MpiIrecvRequest(rank->writer, NULL, time, 4 * step + side);
        leave(rank, time + 100, IRECV);
        enter(rank, time + 200, ISEND);
        OTF2_EvtWriter_MpiIsend(rank->writer, NULL, time + 200, peers[side], 0, side, BYTES,
                                4 * step + 2 + side);
        leave(rank, time + 300, ISEND);
    }
    enter(rank, time, WAITALL);
    time = start + 4500;
    for (uint32_t side = 0; side < 2; side++) {
        OTF2_EvtWriter_MpiIrecv(rank->writer, NULL, time, peers[side], 0, 1 - side, BYTES,
                                4 * step + side);
        OTF2_EvtWriter_MpiIsendComplete(rank->writer, NULL, time, 4 * step + 2 + side);
    }
    leave(rank, time, WAITALL);

    time += step % rank->ranks == rank->self ? 3000 : 500;
    meet(rank, ALLREDUCE, WORLD, time, start + 9000);
}

/* All to all, by MPI_Irecv, MPI_Isend and one MPI_Waitall; 8 events per message. */
static void transpose(const struct rank *rank, uint64_t start, uint64_t step)
{
    uint64_t time = start + delay_of(rank, step, 3000);
    for (uint64_t shift = 1; shift < rank->ranks; shift++, time += 400) {
        enter(rank, time, IRECV);
        OTF2_EvtWriter_MpiIrecvRequest(rank->writer, NULL, time, 2 * shift);
        leave(rank, time + 100, IRECV);
        enter(rank, time + 200, ISEND);
        OTF2_EvtWriter_MpiIsend(rank->writer, NULL, time + 200, (rank->self + shift) % rank->ranks,
                                WORLD, 0, BYTES, 2 * shift + 1);
        leave(rank, time + 300, ISEND);
    }
    enter(rank, time, WAITALL);
    time = start + 4000 + 400ULL * rank->ranks;
    for (uint64_t shift = 1; shift < rank->ranks; shift++) {
        OTF2_EvtWriter_MpiIrecv(rank->writer, NULL, time,
                                (rank->self + rank->ranks - shift) % rank->ranks, WORLD, 0, BYTES,
                                2 * shift);
        OTF2_EvtWriter_MpiIsendComplete(rank->writer, NULL, time, 2 * shift + 1);
    }
    leave(rank, time, WAITALL);
}

/* All to all, by an MPI_Sendrecv for each distance. Half of all pairs of ranks have a wait. */
static void shifts(const struct rank *rank, uint64_t start, uint64_t step)
{
    for (uint32_t shift = 1; shift < rank->ranks; shift++, start += TURN_NS) {
        uint64_t time = start + delay_of(rank, step + shift, 500);
        enter(rank, time, SENDRECV);
        OTF2_EvtWriter_MpiSend(rank->writer, NULL, time, (rank->self + shift) % rank->ranks, WORLD,
                               0, BYTES);
        OTF2_EvtWriter_MpiRecv(rank->writer, NULL, start + 800,
                               (rank->self + rank->ranks - shift) % rank->ranks, WORLD, 0, BYTES);
        leave(rank, start + 800, SENDRECV);
    }
}

/* All to all as a collective, which another rank is last to enter in each step. */
static void alltoall(const struct rank *rank, uint64_t start, uint64_t step)
{
    uint64_t delay = step % rank->ranks == rank->self ? 4000 : delay_of(rank, step, 3000);
    meet(rank, ALLTOALL, WORLD, start + delay, start + 9000);
}

/* Rank 0 takes a request from any rank, and answers it. Each worker asks once in a step. */
static void master(const struct rank *rank, uint64_t start, uint64_t step)
{
    if (rank->self) {
        uint64_t turn = start + 3000 + (uint64_t)rank->self * TURN_NS;
        uint64_t asked = turn + 200 - delay_of(rank, step, 3000);
        send_to(rank, 0, asked, SEND, SEND);
        receive_from(rank, 0, asked + 300, turn + 900, RECV);
    }
    for (uint32_t worker = 1; rank->self == 0 && worker < rank->ranks; worker++) {
        uint64_t turn = start + 3000 + (uint64_t)worker * TURN_NS;
        enter(rank, turn, RECV);
        OTF2_EvtWriter_MpiRecv(rank->writer, NULL, turn + 500, worker, WORLD, 0, BYTES);
        OTF2_AttributeList_AddUint8(rank->attributes, ANY_SOURCE_ATTRIBUTE, 1);
        OTF2_EvtWriter_Leave(rank->writer, rank->attributes, turn + 500, RECV);
        send_to(rank, worker, turn + 600, SEND, SEND);
    }
}

/* Each step makes a communicator, reduces over it and frees it; 13 events. */
static void comms(const struct rank *rank, uint64_t start, uint64_t step)
{
    uint32_t comm = WORLD + 1 + (uint32_t)step;
    meet(rank, COMM_DUP, comm, start + delay_of(rank, step, 2000), start + 3000);
    meet(rank, ALLREDUCE, comm, start + 4000 + delay_of(rank, step + 1, 3000), start + 8000);
    meet(rank, COMM_FREE, comm, start + 9000, start + 9200);
}

const struct pattern patterns[] = {
    {"pingpong", .write_step = pingpong},
    {"halo", .write_step = halo},
    {"pipeline", .write_step = pipeline},
    {"transpose", transpose, .has_local_definitions = true, .ns_per_rank = 400},
    {"shifts", shifts, .has_local_definitions = true, .ns_per_rank = TURN_NS},
    {"alltoall", alltoall, .has_local_definitions = true},
    {"master", master, .has_local_definitions = true, .ns_per_rank = TURN_NS},
    {"comms", comms, .has_local_definitions = true, .comms_per_step = 1},
    {"sites", sites, .has_local_definitions = true, .sites_per_step = 2},
    {0}};
