/* The system tree, a location group for each rank, and a location for each thread. */
#include "otf2out/archive/writer.h"

#include "otf2out/events/location.h"
#include "otf2out/format/archive.h"

#include <stdio.h>

enum { MACHINE_NODE = 0 };

static OTF2_SystemTreeNodeRef node_of(struct global_writer *writer, struct dictionary *nodes,
                                      const struct job_rank *rank)
{
    uint32_t host = catalog_entry(writer->catalog, rank->entry).refs[0], number;
    if (writer_intern(writer, nodes, (uint32_t[2]){host}, &number)) {
        OTF2_StringRef name = host ? writer_text(writer, host) : writer_string(writer, "unknown");
        OTF2_StringRef class_name = writer_string(writer, "node");
        DEFINE(writer, SystemTreeNode, number + 1, name, class_name, MACHINE_NODE);
        DEFINE(writer, SystemTreeNodeDomain, number + 1, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    return number + 1;
}

static void write_number(struct global_writer *writer, uint32_t id, const char *name, double value)
{
    OTF2_StringRef string = writer_string(writer, name);
    DEFINE(writer, LocationGroupProperty, id, string, OTF2_TYPE_DOUBLE,
           (OTF2_AttributeValue){.float64 = value});
}

static void write_text(struct global_writer *writer, uint32_t id, const char *name,
                       const char *text)
{
    OTF2_StringRef string = writer_string(writer, name);
    OTF2_AttributeValue value = {.stringRef = writer_string(writer, text)};
    DEFINE(writer, LocationGroupProperty, id, string, OTF2_TYPE_STRING, value);
}

static void write_group(struct global_writer *writer, struct dictionary *nodes, uint32_t id)
{
    const struct job_rank *rank = &writer->job->ranks.at[id];
    const struct rank_facts *facts = &rank->facts;
    char text[64];
    snprintf(text, sizeof text, "MPI Rank %u", id);
    OTF2_StringRef name = writer_string(writer, text);
    OTF2_SystemTreeNodeRef node = node_of(writer, nodes, rank);
    DEFINE(writer, LocationGroup, id, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, node,
           OTF2_UNDEFINED_LOCATION_GROUP);

    job_name_ending(rank, text, sizeof text);
    write_text(writer, id, RANK_ENDING, text);
    if (rank->entry) {
        write_text(writer, id, RANK_PROGRAM,
                   catalog_data(writer->catalog, job_program(writer->job, rank)));
        write_number(writer, id, RANK_TICKS_PER_SECOND, rank_ticks_per_second(facts));
    }
    if (facts->call_cost_ps) {
        write_number(writer, id, RANK_CALL_COST_S, 1e-12 * (double)facts->call_cost_ps);
        write_number(writer, id, RANK_CALL_COST_INSIDE_S,
                     1e-12 * (double)facts->call_cost_inside_ps);
    }
    if (facts->merged_cost_once)
        write_number(writer, id, RANK_MERGED_COST_ONCE, 1);
    if (facts->audited_calls && facts->calls)
        write_number(writer, id, RANK_CALL_COST_ERROR_S,
                     facts->audit_excess_ticks / (double)facts->calls /
                         rank_ticks_per_second(facts));
    if (facts->offsets)
        write_number(writer, id, RANK_CLOCK_ERROR_S, rank_clock_error_s(facts));
}

static void write_location(struct global_writer *writer, uint32_t rank, uint64_t thread,
                           uint64_t events)
{
    char text[64] = "Master thread";
    if (thread)
        snprintf(text, sizeof text, "Thread %u", (unsigned)thread);
    OTF2_StringRef name = writer_string(writer, text);
    DEFINE(writer, Location, location_id(rank, thread), name, OTF2_LOCATION_TYPE_CPU_THREAD, events,
           rank);
}

void write_ranks(struct global_writer *writer)
{
    const struct job *job = writer->job;
    OTF2_StringRef machine = writer_string(writer, "machine");
    DEFINE(writer, SystemTreeNode, MACHINE_NODE, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    DEFINE(writer, SystemTreeNodeDomain, MACHINE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);

    struct dictionary nodes = {0};
    for (uint32_t id = 0; id < job->ranks.count; id++)
        write_group(writer, &nodes, id);
    dictionary_free(&nodes);

    for (uint32_t id = 0; id < job->ranks.count; id++) {
        uint32_t index = job->ranks.at[id].entry;
        if (!index) {
            write_location(writer, id, 0, 0);
            continue;
        }
        /* A rank's locations are the entries right after its own. */
        struct entry entry;
        while ((entry = catalog_entry(writer->catalog, ++index)).kind == ENTRY_LOCATION)
            write_location(writer, id, entry.numbers[0], entry.numbers[1]);
    }
}
