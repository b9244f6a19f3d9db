/* Reads the global definitions, and has the other files resolve them. */
#include <inttypes.h>
#include <jansson.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/read/records.h"
#include "otf2out/format/archive.h"

#define X(name, type, description) ATTRIBUTE_##name,
static const char *const attribute_names[] = {ARCHIVE_ATTRIBUTES(X)};
#undef X

/* An array by id may be this long, and have so many places for each definition. */
enum { LOW_REFERENCES = 1 << 16, SPARSEST = 8 };

bool define(struct definitions *definitions, enum reference kind, uint64_t id, size_t index)
{
    if (definitions_index(definitions, kind, id) != NONE)
        return false;
    id_vector *low = &definitions->low_references[kind];
    if (id >= LOW_REFERENCES + SPARSEST * definitions->reference_counts[kind]++) {
        *map_at(&definitions->references, key_of(kind, id, 0)) = (uint32_t)index;
        return true;
    }
    VECTOR_REACH(low, id + 1);
    low->at[id] = (uint32_t)index + 1;
    return true;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *intern(struct definitions *definitions, const char *text)
{
    char *copy = format_text("%s", text);
    json_t *valid = json_string(copy);
    for (char *byte = copy; !valid && *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    json_decref(valid);

    char **kept = or_give_up(tsearch(copy, &definitions->texts, compare_texts));
    if (*kept != copy)
        free(copy);
    return *kept;
}

const char *string_of(const struct records *records, OTF2_StringRef id)
{
    uint32_t index = definitions_index(records->definitions, REF_STRING, id);
    return index != NONE && *records->strings.at[index] ? records->strings.at[index] : NULL;
}

uint32_t name_index(name_vector *names, struct map *known, const char *name)
{
    uint32_t *index = map_at(known, key_of((uintptr_t)name, 0, 0));
    if (*index == NONE) {
        *index = (uint32_t)names->count;
        *VECTOR_PUSH(names) = name;
    }
    return *index;
}

static void resolve_attributes(const struct records *records)
{
    for (size_t i = 0; i < records->attributes.count; i++) {
        const char *name = string_of(records, records->attributes.at[i].name);
        for (size_t kind = 0; name && kind < ATTRIBUTE_IDS; kind++)
            if (strcmp(name, attribute_names[kind]) == 0)
                define(records->definitions, REF_ATTRIBUTE, records->attributes.at[i].id, kind);
    }
}

static void resolve_files(const struct records *records)
{
    struct definitions *definitions = records->definitions;
    struct map known = {0};
    FOR_EACH (file, records->files.at, records->files.count) {
        const char *name = string_of(records, file->name);
        define(definitions, REF_FILE, file->id,
               name_index(&definitions->files, &known, name ? name : "(unnamed)"));
    }
    map_free(&known);
    FOR_EACH (handle, records->file_handles.at, records->file_handles.count) {
        uint32_t file = definitions_index(definitions, REF_FILE, handle->target);
        if (file != NONE)
            define(definitions, REF_FILE_HANDLE, handle->id, file);
    }
}

static void keep_property(struct definitions *definitions, const char *name, const char *value)
{
    size_t prefix = strlen(ARCHIVE_SETTING_PREFIX);
    if (strcmp(name, ARCHIVE_FORMAT) == 0) {
        definitions->is_ours = true;
    } else if (strcmp(name, ARCHIVE_PROGRAM) == 0) {
        definitions->program = intern(definitions, value);
    } else if (strcmp(name, ARCHIVE_OPENMP_STAND_IN) == 0) {
        definitions->openmp_stand_in = intern(definitions, value);
    } else if (strncmp(name, ARCHIVE_SETTING_PREFIX, prefix) == 0) {
        char *variable = format_text("MPITRACE_%s", name + prefix);
        *VECTOR_PUSH(&definitions->settings) =
            (struct setting){intern(definitions, variable), intern(definitions, value)};
        free(variable);
    }
}

static void read_anchor(struct definitions *definitions, OTF2_Reader *reader)
{
    char *creator = NULL;
    if (OTF2_Reader_GetCreator(reader, &creator) == OTF2_SUCCESS && creator && *creator)
        definitions->creator = intern(definitions, creator);
    free(creator);

    uint32_t count = 0;
    char **names = NULL;
    if (OTF2_Reader_GetPropertyNames(reader, &count, &names) != OTF2_SUCCESS)
        return;
    for (uint32_t i = 0; i < count; i++) {
        char *value = NULL;
        if (OTF2_Reader_GetProperty(reader, names[i], &value) == OTF2_SUCCESS)
            keep_property(definitions, names[i], value);
        free(value);
    }
    free(names);
}

static char *read_records(struct records *records, OTF2_Reader *reader)
{
    const struct definitions *definitions = records->definitions;
    const char *stem = definitions->archive.stem;
    uint64_t locations = 0;
    OTF2_Reader_GetNumberOfLocations(reader, &locations);
    if (locations > MAX_LOCATIONS)
        return format_text("has %" PRIu64 " locations; the limit is %d", locations, MAX_LOCATIONS);
    uint64_t bytes = archive_file_bytes(&definitions->archive, ".def");
    if (bytes == 0)
        return format_text("its definitions, %s.def, are missing or empty", stem);
    if (!records_read(records, reader, bytes))
        return format_text("its definitions, %s.def, are cut short or damaged", stem);
    if (definitions->ticks_per_second == 0)
        return format_text("its definitions do not give the clock's resolution");
    return NULL;
}

char *definitions_read(const char *path, struct definitions *definitions, bool may_call_mpi)
{
    *definitions = (struct definitions){0};
    char *refusal = archive_find(path, &definitions->archive);
    if (refusal)
        return refusal;
    OTF2_Reader *reader = archive_try_open(&definitions->archive);
    if (!reader)
        return format_text("not an OTF2 anchor file, or one that is cut short or damaged");

    struct records records = {.definitions = definitions};
    refusal = read_records(&records, reader);
    if (!refusal) {
        read_anchor(definitions, reader);
        resolve_attributes(&records);
        resolve_regions(&records);
        resolve_stacks(&records);
        resolve_metrics(&records);
        /* APEX defines MPI_COMM_WORLD even for a program without MPI. */
        resolve_ranks(&records,
                      may_call_mpi && (definitions->is_ours || definitions->routines.count));
        resolve_files(&records);
    }
    records_free(&records);
    OTF2_Reader_Close(reader);
    return refusal;
}
