/* What libotf2 alone takes to write the events of one of callcost.c's kernels.
 *
 *   mpirun -n 2 bench/otf2/floor null|pingpong|halo|allreduce ITERATIONS posix|none
 *
 * Each rank writes an archive of its own, with the converter's chunk size and one chunk of memory.
 * With `none` the events are encoded and thrown away. Rank 0 prints the slowest rank's time.
 */
#include "bench/programs/work.h"

#include <mpi.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libotf2 fixes the callbacks' parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { REGION = 20, SITE = 5, BYTES = sizeof(double) };

static OTF2_EvtWriter *writer;
static OTF2_AttributeList *attributes;
static uint64_t clock_ticks, requests;
static uint32_t peer;

static void enter(void)
{
    OTF2_AttributeList_AddAttribute(attributes, 0, OTF2_TYPE_CALLING_CONTEXT,
                                    (OTF2_AttributeValue){.callingContextRef = SITE});
    OTF2_EvtWriter_Enter(writer, attributes, ++clock_ticks, REGION);
}

static void leave(void)
{
    OTF2_EvtWriter_Leave(writer, NULL, clock_ticks, REGION);
}

static void null_send(void)
{
    enter();
    clock_ticks++;
    leave();
}

static void pingpong(void)
{
    enter();
    OTF2_EvtWriter_MpiSend(writer, NULL, clock_ticks++, peer, 0, 0, BYTES);
    leave();
    enter();
    OTF2_EvtWriter_MpiRecv(writer, NULL, ++clock_ticks, peer, 0, 0, BYTES);
    leave();
}

static void halo(void)
{
    requests += 2;
    enter();
    OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, clock_ticks++, requests - 1);
    leave();
    enter();
    OTF2_EvtWriter_MpiIsend(writer, NULL, clock_ticks++, peer, 0, 0, BYTES, requests);
    leave();
    enter();
    OTF2_EvtWriter_MpiIrecv(writer, NULL, ++clock_ticks, peer, 0, 0, BYTES, requests - 1);
    OTF2_EvtWriter_MpiIsendComplete(writer, NULL, clock_ticks, requests);
    leave();
}

static void allreduce(void)
{
    enter();
    OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, clock_ticks++);
    OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, clock_ticks, OTF2_COLLECTIVE_OP_ALLREDUCE, 0,
                                    OTF2_COLLECTIVE_ROOT_NONE, BYTES, BYTES);
    leave();
}

static const struct kernel {
    const char *name;
    void (*step)(void);
} kernels[] = {{"null", null_send},
               {"pingpong", pingpong},
               {"halo", halo},
               {"allreduce", allreduce},
               {NULL, NULL}};

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes libotf2 flush the first. */
static void *lend_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **state,
                        uint64_t bytes)
{
    static char chunk[OTF2_CHUNK_SIZE_MIN];
    return *state ? NULL : (*state = chunk);
}

static void take_chunk_back(void *data, OTF2_FileType type, OTF2_LocationRef location, void **state,
                            bool final)
{
    *state = NULL;
}

static OTF2_ErrorCode give_up(void *data, const char *file, uint64_t line, const char *function,
                              OTF2_ErrorCode code, const char *format, va_list arguments)
{
    fprintf(stderr, "%s: %s\n", function, OTF2_Error_GetDescription(code));
    exit(EXIT_FAILURE);
}

static OTF2_Archive *open_archive(int rank, OTF2_FileSubstrate substrate)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    char folder[32];
    snprintf(folder, sizeof folder, "floor-%d", rank);
    OTF2_Error_RegisterCallback(give_up, NULL);
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, "trace", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, substrate, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    return archive;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = (uint32_t)rank ^ 1;
    const struct kernel *kernel = kernels;
    while (kernel->name && (argc != 4 || strcmp(kernel->name, argv[1]) != 0))
        kernel++;
    if (!kernel->name)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    OTF2_Archive *archive =
        open_archive(rank, strcmp(argv[3], "none") ? OTF2_SUBSTRATE_POSIX : OTF2_SUBSTRATE_NONE);
    attributes = OTF2_AttributeList_New();

    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    writer = OTF2_Archive_GetEvtWriter(archive, 0);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        kernel->step();
    OTF2_Archive_CloseEvtWriter(archive, writer);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("writing_s=%.4f\n", now() - start);

    OTF2_AttributeList_Delete(attributes);
    OTF2_Archive_Close(archive);
    MPI_Finalize();
    return 0;
}
