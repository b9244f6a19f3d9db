#include "otf2out/journal/definitions.h"

#include "otf2out/format/archive.h"
#include "otf2out/journal/sampling.h"

#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <string.h>

enum { SPARE_IDS = 1 << 16, SURVIVED_AFTER_NS = 1000000000 };

/* Whether `id` may be defined now, in which case the vector reaches it. */
#define MAKE_ROOM(definitions, vector, id, fields)                                                 \
    (!(fields)->broken && (id) < (definitions)->id_limit &&                                        \
     allocated((definitions)->catalog.failure, VECTOR_REACH(&(definitions)->vector, (id) + 1)))

static uint32_t read_text(struct definitions *definitions, struct cursor *fields)
{
    struct cursor text = cursor_string(fields);
    return catalog_add_data(&definitions->catalog, (struct entry){.kind = ENTRY_TEXT}, text.at,
                            cursor_left(&text));
}

/* Returns its local id. */
static uint32_t add_region(struct definitions *definitions, uint32_t name, uint32_t family,
                           uint64_t role, OTF2_Paradigm paradigm)
{
    struct catalog *catalog = &definitions->catalog;
    if (role > OTF2_REGION_ROLE_FILE_IO_METADATA)
        role = OTF2_REGION_ROLE_UNKNOWN;
    uint32_t entry =
        catalog_add(catalog, (struct entry){ENTRY_REGION, {name, family}, {role, paradigm}});
    if (!allocated(catalog->failure, VECTOR_APPEND(&definitions->regions, entry)))
        return 0;
    return (uint32_t)definitions->regions.count - 1;
}

void definitions_init(struct definitions *definitions, struct failure *failure)
{
    static const char *const names[MARKERS] = {REGION_SKIPPED, REGION_AWAITING, REGION_HIDDEN,
                                               REGION_LOST};
    *definitions = (struct definitions){.id_limit = SPARE_IDS};
    catalog_init(&definitions->catalog, failure);
    for (int i = 0; i < MARKERS; i++)
        add_region(definitions, catalog_add_text(&definitions->catalog, names[i]), 0,
                   OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM);
}

uint32_t definitions_construct(struct definitions *definitions, enum construct construct)
{
    static const struct {
        const char *name;
        OTF2_RegionRole role;
    } known[CONSTRUCTS] = {
        [CONSTRUCT_PARALLEL] = {"!$omp parallel", OTF2_REGION_ROLE_PARALLEL},
        [CONSTRUCT_LOOP] = {"!$omp for", OTF2_REGION_ROLE_LOOP},
        [CONSTRUCT_SECTIONS] = {"!$omp sections", OTF2_REGION_ROLE_SECTIONS},
        [CONSTRUCT_BARRIER] = {"!$omp barrier", OTF2_REGION_ROLE_BARRIER},
        [CONSTRUCT_IMPLICIT_BARRIER] = {"!$omp implicit barrier",
                                        OTF2_REGION_ROLE_IMPLICIT_BARRIER},
        [CONSTRUCT_TASKWAIT] = {"!$omp taskwait", OTF2_REGION_ROLE_TASK_WAIT},
        [CONSTRUCT_TASK] = {"!$omp task", OTF2_REGION_ROLE_TASK},
        [CONSTRUCT_LOCK] = {"omp_set_lock", OTF2_REGION_ROLE_WRAPPER},
        [CONSTRUCT_CRITICAL] = {"!$omp critical", OTF2_REGION_ROLE_CRITICAL},
        [CONSTRUCT_ATOMIC] = {"!$omp atomic", OTF2_REGION_ROLE_ATOMIC},
        [CONSTRUCT_ORDERED] = {"!$omp ordered", OTF2_REGION_ROLE_ORDERED},
    };
    if (!definitions->constructs[construct])
        definitions->constructs[construct] =
            add_region(definitions, catalog_add_text(&definitions->catalog, known[construct].name),
                       0, known[construct].role, OTF2_PARADIGM_OPENMP);
    return definitions->constructs[construct];
}

uint32_t definitions_next_thread_marker(struct definitions *definitions)
{
    if (!definitions->next_thread_marker)
        definitions->next_thread_marker =
            add_region(definitions, catalog_add_text(&definitions->catalog, REGION_NEXT_THREAD), 0,
                       OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM);
    return definitions->next_thread_marker;
}

/* Each of these returns whether the definition made sense. An id keeps its first meaning, since
 * events may have been written with it. */

static bool define_rank(struct definitions *definitions, struct cursor *fields)
{
    struct rank_facts facts = definitions->facts;
    facts.rank = cursor_number(fields);
    facts.ranks = cursor_number(fields);
    facts.job = cursor_number(fields);
    cursor_number(fields); /* the pid */
    facts.profile = cursor_number(fields) != 0;
    facts.clock_domain = cursor_number(fields);
    uint32_t host = read_text(definitions, fields);
    uint32_t program = read_text(definitions, fields);
    if (fields->broken || definitions->facts.ranks || facts.rank >= facts.ranks)
        return false;
    if (facts.ranks > MAX_RANKS)
        fail(definitions->catalog.failure, "an OTF2 archive cannot hold more than %d ranks",
             MAX_RANKS);
    definitions->facts = facts;
    definitions->host_entry = host;
    definitions->program_entry = program;
    return true;
}

static bool define_setting(struct definitions *definitions, struct cursor *fields)
{
    uint32_t name = read_text(definitions, fields);
    uint32_t value = read_text(definitions, fields);
    return !fields->broken &&
           catalog_add(&definitions->catalog, (struct entry){ENTRY_SETTING, {name, value}, {0}});
}

static bool define_clock_sample(struct definitions *definitions, struct cursor *fields)
{
    struct clock_sample sample;
    sample.ticks = cursor_ticks(fields);
    sample.monotonic_ns = cursor_ticks(fields);
    sample.unix_ns = cursor_ticks(fields);
    if (fields->broken)
        return false;
    if (definitions->facts.samples++ == 0)
        definitions->facts.first_sample = sample;
    definitions->facts.last_sample = sample;
    return true;
}

static bool define_clock_offset(struct definitions *definitions, struct cursor *fields)
{
    struct clock_offset offset;
    offset.own_ticks = cursor_ticks(fields);
    offset.root_ticks = cursor_ticks(fields);
    offset.error_ns = cursor_number(fields);
    offset.root_ticks_per_second = cursor_ticks(fields);
    if (fields->broken)
        return false;
    if (definitions->facts.offsets++ == 0)
        definitions->facts.first_offset = offset;
    definitions->facts.last_offset = offset;
    return true;
}

static bool define_call_cost(struct definitions *definitions, struct cursor *fields)
{
    definitions->facts.call_cost_ps = cursor_number(fields);
    definitions->facts.call_cost_inside_ps = cursor_number(fields);
    definitions->facts.merged_cost_once = cursor_left(fields) && cursor_number(fields) == 1;
    return !fields->broken;
}

static bool define_routine(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t role = cursor_number(fields);
    uint32_t name = read_text(definitions, fields);
    uint32_t family = read_text(definitions, fields);
    if (!MAKE_ROOM(definitions, routines, id, fields))
        return false;
    if (!definitions->routines.at[id])
        definitions->routines.at[id] =
            add_region(definitions, name, family, role, OTF2_PARADIGM_MPI);
    if (strcmp(catalog_data(&definitions->catalog, name), "MPI_Finalize") == 0)
        definitions->finalize_region = definitions->routines.at[id];
    return true;
}

static bool define_phase(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint32_t name = read_text(definitions, fields);
    if (!MAKE_ROOM(definitions, phases, id, fields))
        return false;
    if (!definitions->phases.at[id])
        definitions->phases.at[id] =
            add_region(definitions, name, 0, OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER);
    return true;
}

static bool define_module(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    struct entry module = {ENTRY_MODULE, {read_text(definitions, fields)}, {0}};
    struct cursor build_id = cursor_string(fields);
    if (!MAKE_ROOM(definitions, modules, id, fields) || definitions->modules.at[id])
        return false;
    definitions->modules.at[id] =
        catalog_add_data(&definitions->catalog, module, build_id.at, cursor_left(&build_id));
    return true;
}

static bool add_frame(struct definitions *definitions, const struct cursor *fields, uint64_t id,
                      uint64_t caller, struct entry place)
{
    struct catalog *catalog = &definitions->catalog;
    if (!MAKE_ROOM(definitions, frames, id, fields) || definitions->frames.at[id])
        return false;
    uint32_t outer = defined_id(&definitions->frames, caller);
    if (!outer && caller != UINT64_MAX) /* its definition was lost */
        outer = sampling_named_frame(definitions, FUNCTION_CUT);
    struct entry frame = {ENTRY_FRAME, {catalog_add(catalog, place), outer}, {0}};
    definitions->frames.at[id] = catalog_add(catalog, frame);
    return true;
}

static bool define_frame(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t caller = cursor_number(fields) - 1;
    struct entry place = {.kind = ENTRY_PLACE};
    place.refs[0] = defined_id(&definitions->modules, cursor_number(fields) - 1);
    place.numbers[0] = cursor_number(fields);
    return add_frame(definitions, fields, id, caller, place);
}

static bool define_source_frame(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t caller = cursor_number(fields) - 1;
    struct entry place = {ENTRY_PLACE, {0}, {cursor_number(fields)}};
    place.refs[1] = read_text(definitions, fields);
    place.refs[2] = read_text(definitions, fields);
    return add_frame(definitions, fields, id, caller, place);
}

static bool define_cut_frame(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    if (!MAKE_ROOM(definitions, frames, id, fields) || definitions->frames.at[id])
        return false;
    definitions->frames.at[id] = sampling_named_frame(definitions, FUNCTION_CUT);
    return true;
}

static uint32_t frame_if_defined(const struct definitions *definitions, uint64_t frame)
{
    return defined_id(&definitions->frames, frame) ? (uint32_t)frame : NO_ID;
}

static bool define_site(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint32_t region = defined_id(&definitions->routines, cursor_number(fields));
    uint64_t frame = cursor_number(fields) - 1;
    uint64_t stack = (cursor_left(fields) ? cursor_number(fields) : 0) - 1;
    if (!region || !MAKE_ROOM(definitions, sites, id, fields) || definitions->sites.at[id].region)
        return false;
    definitions->sites.at[id] = (struct site){region, frame_if_defined(definitions, frame),
                                              frame_if_defined(definitions, stack)};
    return true;
}

static bool define_comm(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t key = cursor_number(fields);
    uint64_t parent = cursor_number(fields) - 1;
    uint64_t shape = cursor_number(fields);
    uint64_t rank = cursor_number(fields);
    uint64_t size = cursor_number(fields);
    uint64_t remote = cursor_number(fields);
    bool inter = shape == COMM_INTER_SIDE_A || shape == COMM_INTER_SIDE_B;
    uint64_t ranks = definitions->facts.ranks;
    if (shape > COMM_INTER_SIDE_B || rank >= size || size > ranks ||
        (inter && (remote == 0 || remote > ranks - size)) ||
        !MAKE_ROOM(definitions, comms, id, fields) || definitions->comms.at[id].entry)
        return false;

    struct entry comm = {ENTRY_COMM, {0}, {key, size, inter ? remote : 0}};
    uint64_t peers = inter ? remote : size;
    if (shape == COMM_SELF) {
        comm.numbers[1] = 0;
        peers = 1;
    } else if (shape == COMM_INTER_SIDE_B) {
        comm.numbers[1] = remote;
        comm.numbers[2] = size;
        rank += remote;
    }
    definitions->comms.at[id] = (struct local_comm){
        .entry = catalog_add(&definitions->catalog, comm),
        .parent_entry = DEFINED(definitions->comms, parent, entry),
        .position = (uint32_t)rank,
        .peers = (uint32_t)peers,
    };
    return true;
}

static bool define_comm_name(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint32_t name = read_text(definitions, fields);
    if (fields->broken || !DEFINED(definitions->comms, id, entry))
        return false;
    definitions->comms.at[id].name_entry = name;
    return true;
}

static bool define_group(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t size = cursor_number(fields);
    id_vector ranks = {0};
    /* A rank can be a neighbour several times, so only the record's size limits the list. */
    bool sound = size <= cursor_left(fields) && size <= MAX_RANKS &&
                 allocated(definitions->catalog.failure, VECTOR_REACH(&ranks, size));
    for (size_t i = 0; sound && i < size; i++) {
        uint64_t rank = cursor_number(fields);
        ranks.at[i] = (uint32_t)rank;
        sound = rank < definitions->facts.ranks;
    }
    sound = sound && MAKE_ROOM(definitions, groups, id, fields) && !definitions->groups.at[id];
    if (sound && size > definitions->facts.largest_list)
        definitions->facts.largest_list = size;
    if (sound)
        definitions->groups.at[id] =
            catalog_add_data(&definitions->catalog, (struct entry){.kind = ENTRY_GROUP}, ranks.at,
                             size * sizeof *ranks.at);
    VECTOR_FREE(&ranks);
    return sound;
}

static bool define_window(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t key = cursor_number(fields);
    uint64_t comm = cursor_number(fields);
    struct entry window = {ENTRY_WINDOW, {DEFINED(definitions->comms, comm, entry)}, {key}};
    if (!window.refs[0] || !MAKE_ROOM(definitions, windows, id, fields) ||
        definitions->windows.at[id].entry)
        return false;
    definitions->windows.at[id] =
        (struct local_window){.entry = catalog_add(&definitions->catalog, window),
                              .peers = definitions->comms.at[comm].peers};
    return true;
}

static bool define_window_name(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint32_t name = read_text(definitions, fields);
    if (fields->broken || !DEFINED(definitions->windows, id, entry))
        return false;
    definitions->windows.at[id].name_entry = name;
    return true;
}

static bool define_file(struct definitions *definitions, struct cursor *fields)
{
    uint64_t id = cursor_number(fields);
    uint64_t key = cursor_number(fields);
    uint64_t comm = cursor_number(fields) - 1;
    struct entry path = {ENTRY_PATH, {read_text(definitions, fields)}, {0}};
    if (!MAKE_ROOM(definitions, files, id, fields) || definitions->files.at[id].path_entry)
        return false;
    definitions->files.at[id] =
        (struct local_file){.path_entry = catalog_add(&definitions->catalog, path),
                            .comm_entry = DEFINED(definitions->comms, comm, entry),
                            .key = key};
    return true;
}

static bool define_totals(struct definitions *definitions, struct cursor *fields)
{
    struct failure *failure = definitions->catalog.failure;
    uint64_t key[2] = {cursor_number(fields)};
    struct cursor rest = *fields;
    key[1] = cursor_number(fields);
    if (fields->broken || !DEFINED(definitions->sites, key[1], region))
        return false;
    uint32_t number = dictionary_intern(&definitions->totals_keys, key, sizeof key);
    if (!allocated(failure, number != DICTIONARY_NO_MEMORY &&
                                VECTOR_REACH(&definitions->totals, number + 1)))
        return false;
    byte_vector *latest = &definitions->totals.at[number];
    latest->count = 0;
    return allocated(failure, bytes_append(latest, rest.at, cursor_left(&rest)));
}

static bool define_span(struct definitions *definitions, struct cursor *fields)
{
    struct rank_facts *facts = &definitions->facts;
    if (!facts->profile)
        return true;
    facts->first_ticks = cursor_ticks(fields);
    facts->init_ticks = cursor_ticks(fields);
    facts->finalize_ticks = cursor_ticks(fields);
    facts->last_ticks = cursor_ticks(fields);
    return !fields->broken;
}

static bool define_ending(struct definitions *definitions, struct cursor *fields)
{
    uint64_t ending = cursor_number(fields);
    uint64_t detail = cursor_number(fields);
    if (fields->broken || ending > ENDING_NO_MEMORY)
        return false;
    definitions->facts.ending = ending;
    definitions->facts.ending_detail = detail;
    return true;
}

static bool define_thread_usage(struct definitions *definitions, struct cursor *fields)
{
    enum { MOST_CPUS_BYTES = 4096, MOST_NAME_BYTES = 64 };
    uint64_t numbers[5];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = cursor_ticks(fields);
    struct cursor cpus = cursor_string(fields), name = cursor_string(fields);
    if (fields->broken || !definitions->facts.ranks || cursor_left(&cpus) > MOST_CPUS_BYTES ||
        cursor_left(&name) > MOST_NAME_BYTES)
        return false;
    char text[MOST_CPUS_BYTES + MOST_NAME_BYTES + 256];
    snprintf(text, sizeof text,
             "thread=%" PRId64 " wall_ns=%" PRIu64 " cpu_ns=%" PRIu64 " cpu_wait_ns=%" PRIu64
             " preemptions=%" PRIu64 " cpus=%.*s name=%.*s",
             (int64_t)numbers[0] - 1, numbers[1], numbers[2], numbers[3], numbers[4],
             (int)cursor_left(&cpus), (const char *)cpus.at, (int)cursor_left(&name),
             (const char *)name.at);
    if (numbers[0])
        allocated(definitions->catalog.failure,
                  VECTOR_APPEND(&definitions->living_threads, (uint32_t)numbers[0] - 1));
    struct entry usage = {ENTRY_THREAD_USAGE,
                          {catalog_add_text(&definitions->catalog, text)},
                          {definitions->facts.rank, definitions->thread_usages++}};
    return catalog_add(&definitions->catalog, usage);
}

static bool (*const define[])(struct definitions *, struct cursor *) = {
    [DEFINE_RANK] = define_rank,
    [DEFINE_SETTING] = define_setting,
    [DEFINE_CLOCK_SAMPLE] = define_clock_sample,
    [DEFINE_CLOCK_OFFSET] = define_clock_offset,
    [DEFINE_CALL_COST] = define_call_cost,
    [DEFINE_ROUTINE] = define_routine,
    [DEFINE_MODULE] = define_module,
    [DEFINE_FRAME] = define_frame,
    [DEFINE_SOURCE_FRAME] = define_source_frame,
    [DEFINE_SITE] = define_site,
    [DEFINE_COMM] = define_comm,
    [DEFINE_COMM_NAME] = define_comm_name,
    [DEFINE_GROUP] = define_group,
    [DEFINE_WINDOW] = define_window,
    [DEFINE_WINDOW_NAME] = define_window_name,
    [DEFINE_FILE] = define_file,
    [DEFINE_PHASE] = define_phase,
    [DEFINE_TOTALS] = define_totals,
    [DEFINE_SPAN] = define_span,
    [DEFINE_ENDING] = define_ending,
    [DEFINE_THREAD_USAGE] = define_thread_usage,
    [DEFINE_COMMAND] = command_define,
    [DEFINE_SAMPLING] = sampling_define,
    [DEFINE_CUT_FRAME] = define_cut_frame,
    [DEFINE_STACK_TOTALS] = sampling_define_stack_totals,
    [DEFINE_COUNTER] = sampling_define_counter,
};

void definitions_read(struct definitions *definitions, struct cursor payload)
{
    bool ended = false;
    definitions->id_limit += cursor_left(&payload);
    while (cursor_left(&payload) && !failed(definitions->catalog.failure)) {
        uint64_t kind = cursor_number(&payload);
        struct cursor fields = cursor_string(&payload);
        bool known = kind < COUNT_OF(define) && define[kind];
        /* Other definitions are missed only when an event needs them. */
        if (payload.broken || (known && !define[kind](definitions, &fields) &&
                               (fields.broken || kind == DEFINE_TOTALS)))
            definitions->facts.lost = true;
        ended |= kind == DEFINE_ENDING;
    }
    if (ended)
        definitions->ending_ns = definitions->facts.last_sample.monotonic_ns;
}

void definitions_note_events(struct definitions *definitions)
{
    struct rank_facts *facts = &definitions->facts;
    if (facts->last_sample.monotonic_ns > definitions->ending_ns + SURVIVED_AFTER_NS)
        facts->ending = facts->ending_detail = 0;
}

void definitions_free(struct definitions *definitions)
{
    catalog_free(&definitions->catalog);
    sampling_definitions_free(&definitions->sampling);
    dictionary_free(&definitions->totals_keys);
    dictionary_free(&definitions->teams);
    dictionary_free(&definitions->team_members);
    for (size_t i = 0; i < definitions->totals.count; i++)
        VECTOR_FREE(&definitions->totals.at[i]);
    struct vector *vectors[] = {
        &definitions->regions.raw,        &definitions->modules.raw,  &definitions->frames.raw,
        &definitions->groups.raw,         &definitions->routines.raw, &definitions->phases.raw,
        &definitions->sites.raw,          &definitions->comms.raw,    &definitions->windows.raw,
        &definitions->files.raw,          &definitions->totals.raw,   &definitions->words.raw,
        &definitions->living_threads.raw,
    };
    for (size_t i = 0; i < sizeof vectors / sizeof(struct vector *); i++)
        vector_free(vectors[i]);
}
