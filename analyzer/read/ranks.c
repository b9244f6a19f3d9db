/* Works out which locations make up which rank, and who belongs to each communicator. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/read/records.h"
#include "otf2out/format/archive.h"

struct ranked_location {
    struct location_def def;
    bool leads; /* stands for its rank */
    uint32_t process;
};

struct resolver {
    const struct records *records;
    struct definitions *definitions;
    VECTOR(struct ranked_location) locations;
    uint32_t *rank_of_process;
};

static void add_rank(struct resolver *resolver, uint32_t location_index)
{
    struct definitions *definitions = resolver->definitions;
    uint32_t rank = (uint32_t)definitions->ranks.count;
    *VECTOR_PUSH(&definitions->ranks) = (struct rank_def){.node = NONE};
    if (location_index == NONE || resolver->locations.at[location_index].leads)
        return;
    struct ranked_location *location = &resolver->locations.at[location_index];
    location->def.rank = rank;
    location->leads = true;
    if (location->process != NONE && resolver->rank_of_process[location->process] == NONE)
        resolver->rank_of_process[location->process] = rank;
}

static void find_ranks(struct resolver *resolver)
{
    const struct records *records = resolver->records;
    FOR_EACH (group, records->groups.at, records->groups.count) {
        if (group->type != OTF2_GROUP_TYPE_COMM_LOCATIONS || group->size == 0)
            continue;
        for (uint32_t k = 0; k < group->size; k++)
            add_rank(resolver, definitions_index(resolver->definitions, REF_LOCATION,
                                                 records->members.at[group->first_member + k]));
        return;
    }
    /* MPI calls without an MPI group still have times: each process is a rank. */
    for (uint32_t i = 0; resolver->definitions->routines.count && i < resolver->locations.count;
         i++) {
        uint32_t process = resolver->locations.at[i].process;
        if (process == NONE || resolver->rank_of_process[process] == NONE)
            add_rank(resolver, i);
    }
}

static int compare_locations(const void *left, const void *right)
{
    const struct ranked_location *a = left, *b = right;
    return COMPARE(a->def.rank, b->def.rank) ?: COMPARE(b->leads, a->leads) ?: COMPARE(a->def.id, b->def.id);
}

static void order_locations(struct resolver *resolver)
{
    struct definitions *definitions = resolver->definitions;
    struct ranked_location *locations = resolver->locations.at;
    size_t count = resolver->locations.count;
    for (size_t i = 0; i < count; i++)
        if (!locations[i].leads && locations[i].process != NONE)
            locations[i].def.rank = resolver->rank_of_process[locations[i].process];
    VECTOR_QSORT(&resolver->locations, compare_locations);
    for (size_t i = 0; i < count; i++)
        *VECTOR_PUSH(&definitions->locations) = locations[i].def;

    uint32_t next = 0;
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++) {
        definitions->ranks.at[rank].first_location = next;
        while (next < count && locations[next].def.rank == rank)
            next++;
        definitions->ranks.at[rank].end_location = next;
    }
}

/* Nothing says where a rank without a journal ran, so it is on no node. */
static void assign_nodes(const struct resolver *resolver)
{
    const struct records *records = resolver->records;
    struct definitions *definitions = resolver->definitions;
    for (size_t i = 0; i < records->nodes.count; i++)
        define(definitions, REF_NODE, records->nodes.at[i].id, i);
    struct map known = {0};
    FOR_EACH (rank, definitions->ranks.at, definitions->ranks.count) {
        if (rank->ending && strcmp(rank->ending, "missing") == 0)
            continue;
        uint32_t process = NONE, node = NONE;
        if (rank->first_location < rank->end_location)
            process = resolver->locations.at[rank->first_location].process;
        if (process != NONE)
            node = definitions_index(definitions, REF_NODE, records->processes.at[process].detail);
        const char *name = node == NONE ? NULL : string_of(records, records->nodes.at[node].name);
        rank->node = name_index(&definitions->nodes, &known, name ? name : "(unnamed)");
    }
    map_free(&known);
}

static void apply_sampling_property(const struct records *records, const char *name,
                                    const struct property_record *property, struct rank_def *rank)
{
    struct definitions *definitions = records->definitions;
    const char *text =
        property->type == OTF2_TYPE_STRING ? string_of(records, property->value.stringRef) : NULL;
    double value = property->type == OTF2_TYPE_DOUBLE ? property->value.float64 : 0;
    if (strcmp(name, RANK_SAMPLING) == 0)
        rank->sampling = text;
    if (strcmp(name, RANK_SAMPLE_RATE_HZ) == 0 && value > 0 && value < 1e9)
        rank->sample_rate_hz = value;
    if (strcmp(name, RANK_SAMPLE_COST_S) == 0 && value > 0 && value < 1)
        rank->sample_cost_s = value;
    if (strcmp(name, RANK_LOST_SAMPLES) == 0 && property->type == OTF2_TYPE_UINT64)
        rank->lost_samples = property->value.uint64;
    rank->sampling_stopped |= strcmp(name, RANK_SAMPLING_STOPPED) == 0;
    if (text && strncmp(name, RANK_COUNTER_PREFIX, strlen(RANK_COUNTER_PREFIX)) == 0)
        *VECTOR_PUSH(&definitions->counts) =
            (struct count_def){(uint32_t)(rank - definitions->ranks.at), text};
}

static void apply_property(const struct records *records, const struct property_record *property,
                           struct rank_def *rank)
{
    const char *name = string_of(records, property->name);
    if (name)
        apply_sampling_property(records, name, property, rank);
    if (name && property->type == OTF2_TYPE_STRING && strcmp(name, RANK_ENDING) == 0)
        rank->ending = string_of(records, property->value.stringRef);
    if (name && property->type == OTF2_TYPE_STRING && strcmp(name, RANK_PROGRAM) == 0)
        rank->program = string_of(records, property->value.stringRef);
    if (name && property->type == OTF2_TYPE_STRING &&
        string_of(records, property->value.stringRef) &&
        strncmp(name, RANK_THREAD_PREFIX, strlen(RANK_THREAD_PREFIX)) == 0)
        *VECTOR_PUSH(&records->definitions->usages) =
            (struct usage_def){(uint32_t)(rank - records->definitions->ranks.at),
                               string_of(records, property->value.stringRef)};
    if (!name || property->type != OTF2_TYPE_DOUBLE)
        return;
    double value = property->value.float64;
    if (strcmp(name, RANK_TICKS_PER_SECOND) == 0 && value >= 1 && value < 1e18)
        rank->ticks_per_second = value;
    if (strcmp(name, RANK_CALL_COST_ERROR_S) == 0 && value > -1 && value < 1)
        rank->call_cost_error_s = value < 0 ? -value : value;
    if (strcmp(name, RANK_MERGED_COST_ONCE) == 0)
        rank->merged_cost_once = value == 1;
    if (!(value >= 0 && value < 1))
        return;
    if (strcmp(name, RANK_CALL_COST_S) == 0)
        rank->call_cost_s = value;
    if (strcmp(name, RANK_CALL_COST_INSIDE_S) == 0)
        rank->call_cost_inside_s = value;
    if (strcmp(name, RANK_CLOCK_ERROR_S) == 0)
        rank->clock_error_s = value;
}

static void apply_properties(const struct resolver *resolver)
{
    const struct records *records = resolver->records;
    FOR_EACH (property, records->process_properties.at, records->process_properties.count) {
        uint32_t process = definitions_index(resolver->definitions, REF_PROCESS, property->owner);
        if (process != NONE && resolver->rank_of_process[process] != NONE)
            apply_property(records, property,
                           &resolver->definitions->ranks.at[resolver->rank_of_process[process]]);
    }
}

static void resolve_group(const struct records *records, const struct group_record *record)
{
    struct definitions *definitions = records->definitions;
    struct group_def group = {definitions->members.count, record->size,
                              record->type == OTF2_GROUP_TYPE_COMM_SELF,
                              record->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS};
    if (group.is_self)
        group.size = 0;
    for (uint32_t i = 0; i < group.size; i++) {
        uint64_t member = records->members.at[record->first_member + i];
        *VECTOR_PUSH(&definitions->members) =
            member < definitions->ranks.count ? (uint32_t)member : NONE;
    }
    if (group.global_ranks && !group.is_self && group.size == 0)
        group = definitions->groups.at[0];
    if (define(definitions, REF_GROUP, record->id, definitions->groups.count))
        *VECTOR_PUSH(&definitions->groups) = group;
}

static void resolve_comms(const struct records *records)
{
    struct definitions *definitions = records->definitions;
    struct group_def everyone = {definitions->members.count, (uint32_t)definitions->ranks.count,
                                 false, true};
    for (uint32_t rank = 0; rank < everyone.size; rank++)
        *VECTOR_PUSH(&definitions->members) = rank;
    *VECTOR_PUSH(&definitions->groups) = everyone;
    FOR_EACH (group, records->groups.at, records->groups.count)
        if (group->type == OTF2_GROUP_TYPE_COMM_GROUP || group->type == OTF2_GROUP_TYPE_COMM_SELF)
            resolve_group(records, group);
    /* Some writers give MPI_COMM_WORLD the list of locations itself. */
    FOR_EACH (group, records->groups.at, records->groups.count)
        if (group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
            define(definitions, REF_GROUP, group->id, 0);

    FOR_EACH (record, records->comms.at, records->comms.count) {
        struct comm_def comm = {string_of(records, record->name), record->id,
                                definitions_index(definitions, REF_GROUP, record->group),
                                definitions_index(definitions, REF_GROUP, record->other_group)};
        bool whole = comm.group != NONE &&
                     (comm.other_group != NONE || record->other_group == OTF2_UNDEFINED_GROUP);
        if (whole && define(definitions, REF_COMM, record->id, definitions->comms.count))
            *VECTOR_PUSH(&definitions->comms) = comm;
    }
    definitions->everyone = (uint32_t)definitions->comms.count;
    *VECTOR_PUSH(&definitions->comms) = (struct comm_def){"all ranks", NONE, 0, NONE};

    FOR_EACH (window, records->windows.at, records->windows.count) {
        uint32_t comm = definitions_index(definitions, REF_COMM, window->target);
        if (comm != NONE && define(definitions, REF_WINDOW, window->id, definitions->windows.count))
            *VECTOR_PUSH(&definitions->windows) = comm;
    }
}

void resolve_ranks(struct records *records, bool has_ranks)
{
    struct definitions *definitions = records->definitions;
    struct resolver resolver = {.records = records, .definitions = definitions};
    resolver.rank_of_process = allocate(records->processes.count, sizeof(uint32_t));
    for (size_t i = 0; i < records->processes.count; i++) {
        define(definitions, REF_PROCESS, records->processes.at[i].id, i);
        resolver.rank_of_process[i] = NONE;
    }
    FOR_EACH (record, records->locations.at, records->locations.count)
        if (define(definitions, REF_LOCATION, record->id, resolver.locations.count))
            *VECTOR_PUSH(&resolver.locations) = (struct ranked_location){
                .def = {record->id, record->events, NONE},
                .process = definitions_index(definitions, REF_PROCESS, record->process)};
    if (has_ranks)
        find_ranks(&resolver);
    order_locations(&resolver);
    apply_properties(&resolver);
    assign_nodes(&resolver);
    resolve_comms(records);
    free(resolver.rank_of_process);
    VECTOR_FREE(&resolver.locations);
}
