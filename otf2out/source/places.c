#include "otf2out/source/places.h"

#include "otf2out/common/text.h"
#include "otf2out/source/module.h"
#include "otf2out/source/names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct resolver {
    const struct catalog *catalog;
    struct places *places;
    struct demangler demangler;
    bool packaged;
    /* The entries of each module's places, as a list. Module 0 holds those outside any. */
    id_vector first_of_module, next_of_place;
};

static char *keep(const struct resolver *resolver, const char *text)
{
    char *kept = text_printable(text);
    allocated(resolver->catalog->failure, kept);
    return kept;
}

static char *keep_path(const struct resolver *resolver, const char *directory, const char *file)
{
    char text[2 * PATH_MAX];
    bool relative = file[0] != '/' && directory;
    snprintf(text, sizeof text, "%s%s%s", relative ? directory : "", relative ? "/" : "", file);
    return keep(resolver, text);
}

/* Where a place lies. The path is empty outside any module. */
struct origin {
    const char *path;
    enum owner owner;
    uint64_t offset;
};

static char *keep_address(const struct resolver *resolver, struct origin origin, const char *nearby)
{
    char text[PATH_MAX] = "";
    text_append(text, sizeof text, "%s%s0x%" PRIx64, basename(origin.path), *origin.path ? "+" : "",
                origin.offset);
    if (nearby)
        text_append(text, sizeof text, " (near %.1000s)", nearby);
    return keep(resolver, text);
}

static char *keep_function(struct resolver *resolver, struct origin origin,
                           const struct source_line *found)
{
    const char *symbol = found->function ? found->function : found->nearby_symbol;
    char *name =
        symbol && !found->is_as_written ? name_of_symbol(&resolver->demangler, symbol) : NULL;
    if (found->function_start)
        origin.offset = found->function_start;
    char *kept = found->function ? keep(resolver, name ? name : symbol)
                                 : keep_address(resolver, origin, name);
    free(name);
    return kept;
}

static void describe(struct resolver *resolver, struct place *place, struct origin origin,
                     const struct source_line *found)
{
    if (found->file) {
        place->file = keep_path(resolver, found->directory, found->file);
        place->line = found->line;
        place->approximate = found->approximate;
    } else {
        place->address = keep_address(resolver, origin, NULL);
    }
    place->function = keep_function(resolver, origin, found);
    const char *home = found->function_file ? found->function_file : found->file;
    if (home)
        place->function_file = keep_path(resolver, found->directory, home);
    place->function_line = found->function_line;
    place->module = *origin.path ? keep(resolver, origin.path) : NULL;
    place->owner = origin.owner == OWNED_BY_APPLICATION && home && is_system_header(home)
                       ? OWNED_BY_LIBRARY
                       : origin.owner;
}

static void describe_inlined(struct resolver *resolver, struct place *place, struct origin origin,
                             const struct source_lines *found)
{
    describe(resolver, place, origin, &found->at[0]);
    for (size_t i = 1; i < found->count; i++) {
        place = place->inlined_into = calloc(1, sizeof *place);
        if (!allocated(resolver->catalog->failure, place))
            return;
        describe(resolver, place, origin, &found->at[i]);
    }
}

/* A place that the journal names itself: a line of Python, or a stand-in for unknown frames. */
static void describe_named(struct resolver *resolver, struct place *place, struct entry entry)
{
    place->function = keep(resolver, catalog_data(resolver->catalog, entry.refs[1]));
    if (!entry.refs[2])
        return;
    const char *file = catalog_data(resolver->catalog, entry.refs[2]);
    place->file = keep(resolver, file);
    place->line = (uint32_t)entry.numbers[0];
    place->function_file = keep(resolver, file);
    place->module = keep(resolver, file);
    place->owner = owner_of_python_file(file);
}

static uint32_t *first_of_module(const struct resolver *resolver, uint32_t module)
{
    return &resolver->first_of_module
                .at[module ? catalog_ordinal(resolver->catalog, module) + 1 : 0];
}

#define FOR_EACH_PLACE(index, resolver, module)                                                    \
    for (uint32_t index = *first_of_module(resolver, module); index;                               \
         (index) = (resolver)->next_of_place.at[catalog_ordinal((resolver)->catalog, index)])

static struct place *place_of(const struct resolver *resolver, uint32_t entry)
{
    return &resolver->places->at[catalog_ordinal(resolver->catalog, entry)];
}

static void list_forks(const struct resolver *resolver, uint32_t module, number_vector *addresses)
{
    const struct catalog *catalog = resolver->catalog;
    FOR_EACH_PLACE (index, resolver, module)
        if (place_of(resolver, index)->forks)
            allocated(catalog->failure,
                      VECTOR_APPEND(addresses, catalog_entry(catalog, index).numbers[0] - 1));
    VECTOR_QSORT(addresses, ascending_numbers);
}

/* Entry 0 stands for the places outside any module. Returns false if it is not the one that ran. */
static bool resolve_module(struct resolver *resolver, uint32_t index)
{
    const struct catalog *catalog = resolver->catalog;
    const char *path = catalog_data(catalog, catalog_entry(catalog, index).refs[0]);
    enum owner owner = owner_of_module(path, resolver->packaged);
    /* Nobody tunes a line of the C library or of MPI, and their debug information is the largest.
     */
    enum module_detail detail =
        owner == OWNED_BY_APPLICATION || owner == OWNED_BY_LIBRARY ? WITH_LINES : SYMBOLS_ONLY;
    struct module *module = NULL;
    bool tried = index == 0;
    number_vector addresses = {0};
    list_forks(resolver, index, &addresses);
    struct forks forks = {addresses.at, addresses.count};
    FOR_EACH_PLACE (at, resolver, index) {
        if (failed(catalog->failure))
            break;
        struct entry entry = catalog_entry(catalog, at);
        struct place *place = place_of(resolver, at);
        if (entry.refs[1]) {
            describe_named(resolver, place, entry);
            continue;
        }
        if (!tried)
            module = module_open(path, catalog_data(catalog, index),
                                 catalog_data_bytes(catalog, index), detail);
        tried = true;
        struct source_lines found = {.count = 1};
        if (module) /* the return address may be the first of the next line */
            module_look_up(module, entry.numbers[0] - 1, place->forks ? &forks : NULL, &found);
        describe_inlined(resolver, place, (struct origin){path, owner, entry.numbers[0]}, &found);
    }
    bool as_it_ran = module || !tried || !strchr(path, '/');
    module_close(module);
    VECTOR_FREE(&addresses);
    return as_it_ran;
}

/* Also if no executable is among the modules: then all that was seen to run is in libraries. */
static bool is_packaged_job(const struct catalog *catalog)
{
    FOR_EACH_ENTRY (index, catalog, ENTRY_MODULE) {
        const char *path = catalog_data(catalog, catalog_entry(catalog, index).refs[0]);
        if (!is_shared_library(path) && !is_packaged_program(path))
            return false;
    }
    FOR_EACH_ENTRY (index, catalog, ENTRY_PLACE)
        if (catalog_entry(catalog, index).refs[2]) /* Python's */
            return false;
    return true;
}

void places_resolve(struct places *places, const struct catalog *catalog, char *notes,
                    size_t capacity)
{
    struct resolver resolver = {
        .catalog = catalog, .places = places, .packaged = is_packaged_job(catalog)};
    uint32_t count = catalog->counts[ENTRY_PLACE];
    places->at = calloc((size_t)count + 1, sizeof *places->at);
    if (allocated(catalog->failure, places->at && VECTOR_REACH(&resolver.next_of_place, count) &&
                                        VECTOR_REACH(&resolver.first_of_module,
                                                     (size_t)catalog->counts[ENTRY_MODULE] + 1))) {
        places->count = count;
        FOR_EACH_ENTRY (index, catalog, ENTRY_PLACE) {
            uint32_t *first = first_of_module(&resolver, catalog_entry(catalog, index).refs[0]);
            resolver.next_of_place.at[catalog_ordinal(catalog, index)] = *first;
            *first = index;
        }
        FOR_EACH_ENTRY (index, catalog, ENTRY_FORK)
            place_of(&resolver, catalog_entry(catalog, index).refs[0])->forks = true;
        resolve_module(&resolver, 0);
    }

    uint32_t first_changed = 0, changed = 0;
    FOR_EACH_ENTRY (index, catalog, ENTRY_MODULE)
        if (!resolve_module(&resolver, index) && changed++ == 0)
            first_changed = catalog_entry(catalog, index).refs[0];
    char *path = changed ? keep(&resolver, catalog_data(catalog, first_changed)) : NULL;
    if (path)
        text_append(notes, capacity,
                    "no source lines for %.200s%s: gone or rebuilt since the run, or only on "
                    "another node\n",
                    path, changed > 1 ? " and others" : "");
    free(path);
    VECTOR_FREE(&resolver.first_of_module);
    VECTOR_FREE(&resolver.next_of_place);
    demangler_close(&resolver.demangler);
}

static void free_place(struct place *place)
{
    free(place->function);
    free(place->file);
    free(place->address);
    free(place->function_file);
    free(place->module);
    if (place->inlined_into)
        free_place(place->inlined_into);
    free(place->inlined_into);
}

void places_free(struct places *places)
{
    for (size_t i = 0; i < places->count; i++)
        free_place(&places->at[i]);
    free(places->at);
}
