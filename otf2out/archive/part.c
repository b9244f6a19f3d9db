#include "otf2out/archive/part.h"

#include "otf2out/format/archive.h"
#include "otf2out/journal/sampling.h"
#include "otf2out/output/folder.h"
#include "otf2out/output/library.h"
#include "otf2out/profile/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void push(struct catalog *catalog, id_vector *map, uint32_t entry)
{
    allocated(catalog->failure, VECTOR_APPEND(map, entry));
}

static void take(id_vector *map, id_vector *entries)
{
    *map = *entries;
    *entries = (id_vector){0};
}

static void add_contexts(struct part *part, struct definitions *definitions)
{
    for (int own = 0; own < OWN_CONTEXTS; own++)
        push(&definitions->catalog, &part->maps[MAP_FRAMES],
             definitions->sampling.own_contexts[own]);
    for (size_t id = 0; id < definitions->frames.count; id++)
        push(&definitions->catalog, &part->maps[MAP_FRAMES], definitions->frames.at[id]);
}

/* Names can change until the end, so these entries are made last. */
static void add_handles(struct part *part, struct definitions *definitions)
{
    struct catalog *catalog = &definitions->catalog;
    for (size_t id = 0; id < definitions->comms.count; id++) {
        struct local_comm comm = definitions->comms.at[id];
        push(catalog, &part->maps[MAP_COMMS], comm.entry);
        if (comm.entry)
            catalog_add(catalog, (struct entry){ENTRY_MEMBER,
                                                {comm.entry, comm.parent_entry, comm.name_entry},
                                                {part->rank, comm.position, id < 2 ? id + 1 : 0}});
    }
    FOR_EACH (window, definitions->windows.at, definitions->windows.count) {
        struct entry naming = {ENTRY_WINDOW_NAME, {window->entry, window->name_entry}, {0}};
        push(catalog, &part->maps[MAP_WINDOWS], window->entry);
        if (window->name_entry)
            catalog_add(catalog, naming);
    }
    FOR_EACH (file, definitions->files.at, definitions->files.count) {
        struct entry handle = {ENTRY_FILE, {file->path_entry, file->comm_entry}, {file->key}};
        push(catalog, &part->maps[MAP_PATHS], file->path_entry);
        push(catalog, &part->maps[MAP_FILES], file->opened ? catalog_add(catalog, handle) : 0);
    }
}

static struct entry location_entry(uint32_t rank, const struct thread_stream *thread)
{
    return (struct entry){ENTRY_LOCATION, {rank}, {thread->thread, thread->events}};
}

static void add_teams(struct part *part, struct stream *stream, uint32_t rank)
{
    struct definitions *definitions = &stream->definitions;
    struct catalog *catalog = &definitions->catalog;
    id_vector *teams = &part->maps[MAP_TEAMS];
    for (uint32_t number = 0; number < definitions->teams.keys.count; number++)
        push(catalog, teams, catalog_add(catalog, (struct entry){ENTRY_TEAM, {rank}, {number}}));
    for (uint32_t number = 0; number < definitions->team_members.keys.count; number++) {
        const struct team_member *member = dictionary_key(&definitions->team_members, number);
        uint32_t thread =
            dictionary_intern(&stream->thread_ids, &member->thread, sizeof member->thread);
        if (!allocated(catalog->failure, thread != DICTIONARY_NO_MEMORY) ||
            failed(catalog->failure))
            return;
        uint32_t location = catalog_add(catalog, location_entry(rank, stream->threads.at[thread]));
        catalog_add(catalog, (struct entry){ENTRY_TEAM_MEMBER,
                                            {teams->at[member->team], location},
                                            {member->index}});
    }
}

static void add_rank(struct part *part, struct stream *stream)
{
    struct definitions *definitions = &stream->definitions;
    struct catalog *catalog = &definitions->catalog;
    struct rank_facts *facts = &definitions->facts;
    for (int map = 0; map < PART_MAPS; map++)
        if (part->maps[map].count > facts->largest_list)
            facts->largest_list = part->maps[map].count;
    /* A sparse mapping table has two numbers for each id. */
    uint64_t sparse = 2 * (part->maps[MAP_COMMS].count + definitions->teams.keys.count);
    if (definitions->teams.keys.count && sparse > facts->largest_list)
        facts->largest_list = sparse;
    struct entry described = {
        ENTRY_RANK, {definitions->host_entry, definitions->program_entry}, {0}};
    uint32_t rank = catalog_add_data(catalog, described, facts, sizeof *facts);
    for (size_t i = 0; i < stream->threads.count; i++) {
        const struct thread_stream *thread = stream->threads.at[i];
        if (!thread->has_location)
            continue;
        catalog_add(catalog, location_entry(rank, thread));
        push(catalog, &part->threads, thread->thread);
    }
    add_teams(part, stream, rank);
    uint64_t first = facts->first_ticks ? facts->first_ticks : facts->first_sample.ticks;
    uint64_t ticks[] = {first, facts->last_ticks > first ? facts->last_ticks : first + 1};
    for (int i = 0; i < 2; i++)
        part->offset_entries[i] =
            catalog_add(catalog, (struct entry){ENTRY_OFFSET, {rank}, {ticks[i]}});
    part->clock_error_ticks = rank_clock_error_s(facts) * rank_ticks_per_second(facts);
}

void part_contribute(struct part *part, struct stream *stream, struct catalog *catalog)
{
    struct definitions *definitions = &stream->definitions;
    part->rank = (uint32_t)definitions->facts.rank;
    part->journal_path = strdup(stream->reader.path);
    allocated(catalog->failure, part->journal_path);
    profile_contribute(definitions);
    profile_contribute_stacks(definitions);
    sampling_contribute_counters(definitions);
    add_contexts(part, definitions);
    take(&part->maps[MAP_METRICS], &definitions->sampling.metrics);
    take(&part->maps[MAP_STRINGS], &definitions->words);
    take(&part->maps[MAP_REGIONS], &definitions->regions);
    take(&part->maps[MAP_GROUPS], &definitions->groups);
    if (!definitions->facts.profile)
        add_handles(part, definitions);
    add_rank(part, stream);

    byte_vector packed = {0};
    id_vector moved = {0};
    catalog_pack(&definitions->catalog, &packed);
    catalog_merge(catalog, packed.at, packed.count, &moved);
    if (!failed(catalog->failure)) {
        for (int map = 0; map < PART_MAPS; map++)
            for (size_t id = 0; id < part->maps[map].count; id++)
                part->maps[map].at[id] = moved.at[part->maps[map].at[id]];
        for (int i = 0; i < 2; i++)
            part->offset_entries[i] = moved.at[part->offset_entries[i]];
    }
    VECTOR_FREE(&packed);
    VECTOR_FREE(&moved);
}

/* Null for an empty map, which OTF2 does not take. */
static OTF2_IdMap *make_id_map(const struct part *part, int kind, const uint64_t *answers,
                               struct failure *failure)
{
    const id_vector *entries = &part->maps[kind], *teams = &part->maps[MAP_TEAMS];
    size_t team_count = kind == MAP_COMMS ? teams->count : 0;
    if (entries->count + team_count == 0 || kind == MAP_TEAMS || failed(failure))
        return NULL;
    OTF2_IdMap *map = OTF2_IdMap_Create(team_count ? OTF2_ID_MAP_SPARSE : OTF2_ID_MAP_DENSE,
                                        entries->count + team_count);
    allocated(failure, map);
    for (size_t id = 0; id < entries->count; id++)
        LIBRARY_CALL(failure, OTF2_IdMap_AddIdPair(map, id, answers[entries->at[id]]));
    for (size_t id = 0; id < team_count; id++)
        LIBRARY_CALL(failure,
                     OTF2_IdMap_AddIdPair(map, FIRST_LOCAL_TEAM + id, answers[teams->at[id]]));
    return map;
}

static struct path location_path(const char *draft, uint64_t location, const char *suffix,
                                 struct failure *failure)
{
    char name[64];
    snprintf(name, sizeof name, ARCHIVE_NAME "/%" PRIu64 ".%s", location, suffix);
    return path_join(draft, name, failure);
}

/* All threads of a rank have the same definitions, which grow with the whole rank's work. */
static bool link_definitions(const char *draft, uint64_t written, uint64_t location,
                             struct failure *failure)
{
    struct path from = location_path(draft, written, "def", failure);
    struct path to = location_path(draft, location, "def", failure);
    return link(from.text, to.text) == 0;
}

static uint64_t written_bytes(const char *draft, uint64_t location, const char *suffix,
                              struct failure *failure)
{
    struct path path = location_path(draft, location, suffix, failure);
    uint64_t bytes = file_bytes(path.text);
    if (bytes == 0)
        fail(failure, "%.400s has disappeared", path.text);
    return bytes;
}

uint64_t part_write_definitions(const struct part *part, const struct catalog *catalog,
                                const uint64_t *answers, const char *draft, uint64_t largest_list)
{
    static const OTF2_MappingType types[PART_MAPS] = {
        [MAP_REGIONS] = OTF2_MAPPING_REGION,  [MAP_FRAMES] = OTF2_MAPPING_CALLING_CONTEXT,
        [MAP_GROUPS] = OTF2_MAPPING_GROUP,    [MAP_COMMS] = OTF2_MAPPING_COMM,
        [MAP_WINDOWS] = OTF2_MAPPING_RMA_WIN, [MAP_PATHS] = OTF2_MAPPING_IO_FILE,
        [MAP_FILES] = OTF2_MAPPING_IO_HANDLE, [MAP_STRINGS] = OTF2_MAPPING_STRING,
        [MAP_METRICS] = OTF2_MAPPING_METRIC,
    };
    struct failure *failure = catalog->failure;
    OTF2_IdMap *maps[PART_MAPS];
    for (int map = 0; map < PART_MAPS; map++)
        maps[map] = make_id_map(part, map, answers, failure);

    uint64_t bytes = 0, written = 0, definition_bytes = 0;
    for (size_t i = 0; i < part->threads.count; i++) {
        uint64_t location = location_id(part->rank, part->threads.at[i]);
        bytes += written_bytes(draft, location, "evt", failure);
        if (i > 0 && link_definitions(draft, written, location, failure)) {
            bytes += definition_bytes;
            continue;
        }
        written = location;
        struct handle *handle =
            handle_open(draft, HANDLE_LOCAL_DEFINITIONS, location, largest_list, failure);
        if (!handle)
            break;
        OTF2_DefWriter *writer = handle->local_definitions;
        for (int map = 0; map < PART_MAPS; map++)
            if (maps[map])
                LIBRARY_CALL(failure,
                             OTF2_DefWriter_WriteMappingTable(writer, types[map], maps[map]));
        for (int end = 0; end < 2; end++) {
            uint32_t entry = part->offset_entries[end];
            LIBRARY_CALL(failure, OTF2_DefWriter_WriteClockOffset(
                                      writer, catalog_entry(catalog, entry).numbers[0],
                                      (int64_t)answers[entry], part->clock_error_ticks));
        }
        handle_close(handle);
        definition_bytes = written_bytes(draft, location, "def", failure);
        bytes += definition_bytes;
    }
    for (int map = 0; map < PART_MAPS; map++)
        if (maps[map])
            OTF2_IdMap_Free(maps[map]);
    return bytes;
}

uint64_t part_write_missing(uint32_t rank, const char *draft, uint64_t largest_list,
                            struct failure *failure)
{
    handle_close(handle_open(draft, HANDLE_EVENTS, rank, 0, failure));
    handle_close(handle_open(draft, HANDLE_LOCAL_DEFINITIONS, rank, largest_list, failure));
    return written_bytes(draft, rank, "evt", failure) + written_bytes(draft, rank, "def", failure);
}

void part_free(struct part *part)
{
    free(part->journal_path);
    VECTOR_FREE(&part->threads);
    for (int map = 0; map < PART_MAPS; map++)
        VECTOR_FREE(&part->maps[map]);
}
