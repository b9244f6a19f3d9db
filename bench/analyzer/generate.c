/* Writes a large archive of a program that never ran, to measure the analyzer with.
 *
 *   generate DIRECTORY pingpong|halo RANKS STEPS
 *
 * pingpong: pairs of ranks, 6 events per rank and step. halo: a ring, with an MPI_Allreduce in each
 * step that a different rank is last to enter, 22 events per rank and step. Both have call sites, a
 * cost per call and a pause of all ranks every 1,000 steps, so that there is something to correct.
 */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "otf2out/format/archive.h"

enum { INIT, FINALIZE, SEND, RECV, ISEND, IRECV, WAITALL, ALLREDUCE, ROUTINES, MAIN = ROUTINES };
enum { SOURCE = MAIN + 1, CALL_SITE, CALL_COST, CALL_COST_INSIDE, NAME, STRINGS };
static const char *const strings[STRINGS] = {"MPI_Init",
                                             "MPI_Finalize",
                                             "MPI_Send",
                                             "MPI_Recv",
                                             "MPI_Isend",
                                             "MPI_Irecv",
                                             "MPI_Waitall",
                                             "MPI_Allreduce",
                                             "main",
                                             "generated.c",
                                             ATTRIBUTE_CALL_SITE,
                                             RANK_CALL_COST_S,
                                             RANK_CALL_COST_INSIDE_S,
                                             "generated"};

enum { STEP_NS = 10000, PAUSE_NS = 100000, STEPS_PER_PAUSE = 1000, BYTES = 8 };

struct rank {
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    uint32_t self;
    uint32_t ranks;
};

static void enter(const struct rank *rank, uint64_t time, uint32_t routine)
{
    OTF2_AttributeList_AddCallingContextRef(rank->attributes, 0, routine);
    OTF2_EvtWriter_Enter(rank->writer, rank->attributes, time, routine);
}

static void leave(const struct rank *rank, uint64_t time, uint32_t routine)
{
    OTF2_EvtWriter_Leave(rank->writer, NULL, time, routine);
}

static void pingpong(const struct rank *rank, uint64_t start)
{
    uint32_t peer = rank->self ^ 1;
    for (uint32_t half = 0; peer < rank->ranks && half < 2; half++) {
        uint64_t sent = start + half * STEP_NS / 2 + 4000;
        if (half == rank->self % 2) {
            enter(rank, sent, SEND);
            OTF2_EvtWriter_MpiSend(rank->writer, NULL, sent, peer, 0, 0, BYTES);
            leave(rank, sent + 200, SEND);
        } else {
            enter(rank, sent - 3000, RECV);
            OTF2_EvtWriter_MpiRecv(rank->writer, NULL, sent + 500, peer, 0, 0, BYTES);
            leave(rank, sent + 500, RECV);
        }
    }
}

static void halo(const struct rank *rank, uint64_t start, uint64_t step)
{
    uint32_t peers[2] = {(rank->self + rank->ranks - 1) % rank->ranks,
                         (rank->self + 1) % rank->ranks};
    uint64_t time = start + (rank->self * 7919ULL + step * 104729) % 3000;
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
    enter(rank, time, ALLREDUCE);
    OTF2_EvtWriter_MpiCollectiveBegin(rank->writer, NULL, time);
    OTF2_EvtWriter_MpiCollectiveEnd(rank->writer, NULL, start + 9000, OTF2_COLLECTIVE_OP_ALLREDUCE,
                                    0, OTF2_COLLECTIVE_ROOT_NONE, BYTES, BYTES);
    leave(rank, start + 9000, ALLREDUCE);
}

static uint64_t write_rank(const struct rank *rank, int is_halo, uint64_t steps)
{
    uint64_t time = STEP_NS;
    enter(rank, 0, INIT);
    leave(rank, time, INIT);
    for (uint64_t step = 0; step < steps; step++, time += STEP_NS) {
        if (step % STEPS_PER_PAUSE == 0) {
            OTF2_EvtWriter_BufferFlush(rank->writer, NULL, time, time + PAUSE_NS);
            time += PAUSE_NS;
        }
        if (is_halo)
            halo(rank, time, step);
        else
            pingpong(rank, time);
    }
    enter(rank, time, FINALIZE);
    leave(rank, time + STEP_NS, FINALIZE);
    return time + STEP_NS;
}

static void define(OTF2_GlobalDefWriter *writer, uint32_t ranks, uint64_t *events, uint64_t length)
{
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, length,
                                              OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i < STRINGS; i++)
        OTF2_GlobalDefWriter_WriteString(writer, i, strings[i]);
    OTF2_GlobalDefWriter_WriteAttribute(writer, 0, CALL_SITE, CALL_SITE, OTF2_TYPE_CALLING_CONTEXT);
    for (uint32_t i = 0; i <= MAIN; i++)
        OTF2_GlobalDefWriter_WriteRegion(writer, i, i, i, NAME, OTF2_REGION_ROLE_FUNCTION,
                                         i == MAIN ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_MPI,
                                         OTF2_REGION_FLAG_NONE, SOURCE, 0, 0);
    for (uint32_t i = 0; i < ROUTINES; i++) {
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer, i, SOURCE, 10 + i);
        OTF2_GlobalDefWriter_WriteCallingContext(writer, i, MAIN, i,
                                                 OTF2_UNDEFINED_CALLING_CONTEXT);
    }
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, NAME, NAME,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, rank, NAME, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, rank, CALL_COST, OTF2_TYPE_DOUBLE,
                                                        (OTF2_AttributeValue){.float64 = 40e-9});
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, rank, CALL_COST_INSIDE,
                                                        OTF2_TYPE_DOUBLE,
                                                        (OTF2_AttributeValue){.float64 = 15e-9});
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, NAME, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           events[rank], rank);
    }
    uint64_t *members = events;
    for (uint32_t rank = 0; rank < ranks; rank++)
        members[rank] = rank;
    for (uint32_t group = 0; group < 2; group++)
        OTF2_GlobalDefWriter_WriteGroup(writer, group, NAME,
                                        group ? OTF2_GROUP_TYPE_COMM_GROUP
                                              : OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks, members);
    OTF2_GlobalDefWriter_WriteComm(writer, 0, NAME, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool closing)
{
    (void)data, (void)type, (void)location, (void)caller, (void)closing;
    return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
    uint32_t ranks = argc == 5 ? (uint32_t)strtoul(argv[3], NULL, 10) : 0;
    if (ranks < 2 || (strcmp(argv[2], "halo") != 0 && strcmp(argv[2], "pingpong") != 0)) {
        fprintf(stderr, "usage: generate DIRECTORY pingpong|halo RANKS STEPS\n");
        return 2;
    }
    OTF2_Archive *archive = OTF2_Archive_Open(
        argv[1], "trace", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    if (!archive || OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL) != OTF2_SUCCESS ||
        OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS)
        return 1;
    OTF2_Archive_SetProperty(archive, ARCHIVE_FORMAT, ARCHIVE_FORMAT_VERSION, false);
    OTF2_Archive_OpenEvtFiles(archive);

    uint64_t *events = calloc(ranks, sizeof *events), length = 0;
    struct rank rank = {.attributes = OTF2_AttributeList_New(), .ranks = ranks};
    for (; events && rank.self < ranks; rank.self++) {
        rank.writer = OTF2_Archive_GetEvtWriter(archive, rank.self);
        length = write_rank(&rank, strcmp(argv[2], "halo") == 0, strtoull(argv[4], NULL, 10));
        OTF2_EvtWriter_GetNumberOfEvents(rank.writer, &events[rank.self]);
        OTF2_Archive_CloseEvtWriter(archive, rank.writer);
    }
    if (!events)
        return 1;
    OTF2_Archive_CloseEvtFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive), ranks, events, length);
    OTF2_AttributeList_Delete(rank.attributes);
    free(events);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
