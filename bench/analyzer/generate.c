/* Writes a large archive of a program that never ran, to measure the analyzer with.
 *
 *   generate DIRECTORY PATTERN RANKS STEPS
 *
 * patterns.c has the programs. All have call sites, a cost per call and a pause of all ranks every
 * 1,000 steps, so that there is something to correct.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/analyzer/patterns.h"
#include "otf2out/format/archive.h"

enum { MAIN = ROUTINES, SOURCE, CALL_SITE, ANY_SOURCE, CALL_COST, CALL_COST_INSIDE, NAME, STRINGS };
#define X(routine, name) name,
static const char *const strings[STRINGS] = {GENERATED_ROUTINES(X) "main",
                                             "generated.c",
                                             ATTRIBUTE_CALL_SITE,
                                             ATTRIBUTE_ANY_SOURCE,
                                             RANK_CALL_COST_S,
                                             RANK_CALL_COST_INSIDE_S,
                                             "generated"};
#undef X

enum { PAUSE_NS = 100000, STEPS_PER_PAUSE = 1000, SITES_PER_FUNCTION = 10, BYTES_PER_MEMBER = 5 };

static uint64_t write_rank(const struct rank *rank, const struct pattern *pattern, uint64_t steps)
{
    uint64_t time = STEP_NS, step_ns = STEP_NS + pattern->ns_per_rank * rank->ranks;
    enter(rank, 0, INIT);
    leave(rank, time, INIT);
    for (uint64_t step = 0; step < steps; step++, time += step_ns) {
        if (step % STEPS_PER_PAUSE == 0) {
            OTF2_EvtWriter_BufferFlush(rank->writer, NULL, time, time + PAUSE_NS);
            time += PAUSE_NS;
        }
        pattern->write_step(rank, time, step);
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
    OTF2_GlobalDefWriter_WriteAttribute(writer, CALL_SITE_ATTRIBUTE, CALL_SITE, CALL_SITE,
                                        OTF2_TYPE_CALLING_CONTEXT);
    OTF2_GlobalDefWriter_WriteAttribute(writer, ANY_SOURCE_ATTRIBUTE, ANY_SOURCE, ANY_SOURCE,
                                        OTF2_TYPE_UINT8);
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
    OTF2_GlobalDefWriter_WriteComm(writer, WORLD, NAME, 1, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
}

static void define_more(OTF2_GlobalDefWriter *writer, uint64_t sites, uint64_t comms)
{
    for (uint32_t i = 0; i < sites; i++) {
        uint32_t function = i / SITES_PER_FUNCTION, region = MAIN + 1 + function;
        if (i % SITES_PER_FUNCTION == 0) {
            char name[32];
            snprintf(name, sizeof name, "stage_%u", function);
            OTF2_GlobalDefWriter_WriteString(writer, STRINGS + function, name);
            OTF2_GlobalDefWriter_WriteRegion(writer, region, STRINGS + function, STRINGS + function,
                                             NAME, OTF2_REGION_ROLE_FUNCTION,
                                             OTF2_PARADIGM_COMPILER, OTF2_REGION_FLAG_NONE, SOURCE,
                                             0, 0);
        }
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer, ROUTINES + i, SOURCE, 100 + i);
        OTF2_GlobalDefWriter_WriteCallingContext(writer, ROUTINES + i, region, ROUTINES + i,
                                                 OTF2_UNDEFINED_CALLING_CONTEXT);
    }
    for (uint32_t i = 0; i < comms; i++)
        OTF2_GlobalDefWriter_WriteComm(writer, WORLD + 1 + i, NAME, 1, WORLD,
                                       OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool closing)
{
    (void)data, (void)type, (void)location, (void)caller, (void)closing;
    return OTF2_FLUSH;
}

/* Without them, otf2-print keeps a chunk of memory for each rank. */
static void write_local_definitions(OTF2_Archive *archive, uint32_t ranks)
{
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    OTF2_Archive_CloseDefFiles(archive);
}

int main(int argc, char **argv)
{
    uint32_t ranks = argc == 5 ? (uint32_t)strtoul(argv[3], NULL, 10) : 0;
    const struct pattern *pattern = patterns;
    while (ranks && pattern->name && strcmp(pattern->name, argv[2]) != 0)
        pattern++;
    if (ranks < 2 || !pattern->name) {
        fputs("usage: generate DIRECTORY PATTERN RANKS STEPS\npatterns:", stderr);
        for (pattern = patterns; pattern->name; pattern++)
            fprintf(stderr, " %s", pattern->name);
        fputc('\n', stderr);
        return 2;
    }
    uint64_t steps = strtoull(argv[4], NULL, 10);
    OTF2_Archive *archive =
        OTF2_Archive_Open(argv[1], "trace", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN + BYTES_PER_MEMBER * (uint64_t)ranks,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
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
        length = write_rank(&rank, pattern, steps);
        OTF2_EvtWriter_GetNumberOfEvents(rank.writer, &events[rank.self]);
        OTF2_Archive_CloseEvtWriter(archive, rank.writer);
    }
    if (!events)
        return 1;
    OTF2_Archive_CloseEvtFiles(archive);
    if (pattern->has_local_definitions)
        write_local_definitions(archive, ranks);
    OTF2_GlobalDefWriter *definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    define(definitions, ranks, events, length);
    define_more(definitions, steps * pattern->sites_per_step, steps * pattern->comms_per_step);
    OTF2_AttributeList_Delete(rank.attributes);
    free(events);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
