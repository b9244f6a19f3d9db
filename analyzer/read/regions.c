/* Sorts regions into MPI routines, phases and other code, and resolves places in the program. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/model/openmp.h"
#include "analyzer/read/records.h"
#include "otf2out/format/archive.h"

static const struct {
    const char *name;
    enum region_kind kind;
} markers[] = {
    {REGION_SKIPPED, REGION_IS_SKIPPED},         {REGION_AWAITING, REGION_IS_AWAITING},
    {REGION_HIDDEN, REGION_IS_HIDDEN},           {REGION_LOST, REGION_IS_LOST},
    {REGION_NEXT_THREAD, REGION_IS_NEXT_THREAD}, {REGION_STACK_END, REGION_IS_STACK_END},
};

static const struct {
    OTF2_RegionRole role;
    enum openmp_kind kind;
} constructs[] = {
    {OTF2_REGION_ROLE_PARALLEL, OPENMP_PARALLEL},
    {OTF2_REGION_ROLE_LOOP, OPENMP_LOOP},
    {OTF2_REGION_ROLE_SECTIONS, OPENMP_SECTIONS},
    {OTF2_REGION_ROLE_BARRIER, OPENMP_BARRIER},
    {OTF2_REGION_ROLE_IMPLICIT_BARRIER, OPENMP_BARRIER},
    {OTF2_REGION_ROLE_TASK_WAIT, OPENMP_TASKWAIT},
    {OTF2_REGION_ROLE_TASK, OPENMP_TASK},
    {OTF2_REGION_ROLE_WRAPPER, OPENMP_LOCK},
    {OTF2_REGION_ROLE_CRITICAL, OPENMP_CRITICAL},
    {OTF2_REGION_ROLE_ATOMIC, OPENMP_ATOMIC},
    {OTF2_REGION_ROLE_ORDERED, OPENMP_ORDERED},
};

struct resolver {
    struct records *records;
    struct definitions *definitions;
    bool paradigms_tell; /* EZTrace gives MPI calls the paradigm USER */
    struct map routines, phases, contexts, lines;
    name_vector region_names;
};

/* "mpi_barrier_" and "MPI_BARRIER" are MPI_Barrier. */
static const char *c_name_of(struct definitions *definitions, const char *name)
{
    if (name[0] == 'M' && strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
        return name;
    char *copy = format_text("%s", name);
    size_t capitals = strcspn(copy, "_") + 2, length = strlen(copy);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(i < capitals ? toupper : tolower)((unsigned char)copy[i]);
    while (copy[length - 1] == '_')
        copy[--length] = '\0';
    name = intern(definitions, copy);
    free(copy);
    return name;
}

static uint32_t routine_index(struct resolver *resolver, const char *name)
{
    struct definitions *definitions = resolver->definitions;
    name = c_name_of(definitions, name);
    uint32_t *index = map_at(&resolver->routines, key_of((uintptr_t)name, 0, 0));
    if (*index != NONE)
        return *index;
    struct routine_kind kind = routine_kind_of(name);
    *index = (uint32_t)definitions->routines.count;
    *VECTOR_PUSH(&definitions->routines) = (struct routine_def){name, kind.class, kind.traits};
    return *index;
}

/* Contexts that read the same are one, unless their line is a guess and may hide two places. */
static uint32_t context_index(struct resolver *resolver, struct context_def context, bool distinct)
{
    struct definitions *definitions = resolver->definitions;
    uint32_t fresh = (uint32_t)definitions->contexts.count;
    const char *place = context.address ? context.address : context.file;
    struct index_key key = key_of((uintptr_t)context.function, (uintptr_t)place,
                                  pair_of(context.line, context.caller));
    uint32_t *index = map_at(&resolver->contexts, key);
    if (*index == NONE || distinct) {
        *index = fresh;
        const char *file = context.file ? context.file : context.address;
        uint32_t *first = map_at(
            &resolver->lines, key_of((uintptr_t)context.function, (uintptr_t)file, context.line));
        context.first_alike = *first = *first == NONE ? fresh : *first;
        context.stack = NONE;
        *VECTOR_PUSH(&definitions->contexts) = context;
    }
    return *index;
}

static struct region_def resolve_region(struct resolver *resolver,
                                        const struct region_record *record, const char *name)
{
    struct region_def region = {REGION_IS_CODE, NONE, .context = NONE};
    if (!name)
        return region;
    if ((record->paradigm == OTF2_PARADIGM_MPI || !resolver->paradigms_tell) &&
        fnmatch("MPI?(X)_[a-z]*", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return (struct region_def){REGION_IS_MPI, routine_index(resolver, name), .context = NONE};
    if (record->paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM) {
        for (size_t i = 0; i < COUNT_OF(markers); i++)
            if (strcmp(name, markers[i].name) == 0)
                region.kind = markers[i].kind;
        return region;
    }
    if (record->paradigm == OTF2_PARADIGM_USER && record->role == OTF2_REGION_ROLE_CODE) {
        region.kind = REGION_IS_PHASE;
        region.index = name_index(&resolver->definitions->phases, &resolver->phases, name);
    }
    if (record->paradigm == OTF2_PARADIGM_OPENMP && resolver->definitions->is_ours) {
        resolver->definitions->has_openmp = true;
        for (size_t i = 0; i < COUNT_OF(constructs); i++)
            if (record->role == constructs[i].role)
                region =
                    (struct region_def){REGION_IS_CONSTRUCT, constructs[i].kind, .context = NONE};
    }
    bool is_of_program =
        region.kind == REGION_IS_CODE && record->role != OTF2_REGION_ROLE_ARTIFICIAL;
    region.name = is_of_program ? name : NULL;
    if (!resolver->definitions->is_ours) {
        const char *file = record->line ? string_of(resolver->records, record->file) : NULL;
        struct context_def context = {name, file, NULL, file ? record->line : 0,
                                      file, NONE, NONE, NONE};
        region.context = context_index(resolver, context, false);
    }
    return region;
}

static void apply_properties(const struct records *records, const struct map *positions,
                             struct context_def *contexts)
{
    FOR_EACH (property, records->context_properties.at, records->context_properties.count) {
        uint32_t position = map_index(positions, key_of(property->owner, 0, 0));
        const char *name = string_of(records, property->name);
        if (position == NONE || !name)
            continue;
        if (strcmp(name, CONTEXT_ADDRESS) == 0 && property->type == OTF2_TYPE_STRING)
            contexts[position].address = string_of(records, property->value.stringRef);
        if (strcmp(name, CONTEXT_APPROXIMATE_LINE) == 0)
            contexts[position].approximate_line = true;
    }
}

static void resolve_contexts(struct resolver *resolver)
{
    const struct records *records = resolver->records;
    struct definitions *definitions = resolver->definitions;
    for (size_t i = 0; i < records->source_lines.count; i++)
        define(definitions, REF_SOURCE_LINE, records->source_lines.at[i].id, i);
    struct map positions = {0};
    for (size_t i = 0; i < records->contexts.count; i++)
        *map_at(&positions, key_of(records->contexts.at[i].id, 0, 0)) = (uint32_t)i;
    struct context_def *contexts = allocate(records->contexts.count, sizeof *contexts);
    apply_properties(records, &positions, contexts);
    map_free(&positions);

    for (size_t i = 0; i < records->contexts.count; i++) {
        const struct context_record *record = &records->contexts.at[i];
        struct context_def context = contexts[i];
        uint32_t region = definitions_index(definitions, REF_REGION, record->region);
        uint32_t line = definitions_index(definitions, REF_SOURCE_LINE, record->source_line);
        if (region != NONE) {
            context.function = resolver->region_names.at[region];
            define(definitions, REF_CONTEXT_REGION, record->id, record->region);
        }
        if (line != NONE) {
            context.file = string_of(records, records->source_lines.at[line].name);
            context.line = records->source_lines.at[line].detail;
        }
        context.caller = definitions_index(definitions, REF_CONTEXT, record->parent);
        define(definitions, REF_CONTEXT, record->id,
               context_index(resolver, context, context.approximate_line));
    }
    free(contexts);
}

void resolve_regions(struct records *records)
{
    struct definitions *definitions = records->definitions;
    struct resolver resolver = {.records = records, .definitions = definitions};
    for (size_t i = 0; i < records->regions.count; i++)
        resolver.paradigms_tell |= records->regions.at[i].paradigm == OTF2_PARADIGM_MPI;
    FOR_EACH (record, records->regions.at, records->regions.count) {
        if (!define(definitions, REF_REGION, record->id, definitions->regions.count))
            continue;
        const char *name = string_of(records, record->name);
        *VECTOR_PUSH(&resolver.region_names) = name;
        *VECTOR_PUSH(&definitions->regions) = resolve_region(&resolver, record, name);
    }
    resolve_contexts(&resolver);
    map_free(&resolver.routines);
    map_free(&resolver.phases);
    map_free(&resolver.contexts);
    map_free(&resolver.lines);
    VECTOR_FREE(&resolver.region_names);
}
