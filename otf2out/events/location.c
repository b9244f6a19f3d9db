#include "otf2out/events/messages.h"

#include <stdlib.h>

/* Fields plus 1, so that 0 is an unknown kind. */
static const uint8_t item_lengths[ITEM_CALL] = {
#define X(name, number, fields) [number] = (fields) + 1,
    JOURNAL_ITEMS(X)
#undef X
};

#define BIT(name) (UINT64_C(1) << ITEM_##name)
static const uint64_t items_with_request = BIT(ISEND) | BIT(ISEND_DONE) | BIT(IRECV) |
                                           BIT(IRECV_DONE) | BIT(CANCELLED) | BIT(ICOLLECTIVE) |
                                           BIT(ICOLLECTIVE_DONE) | BIT(RMA_REQUEST) |
                                           BIT(RMA_DONE) | BIT(IO_START) | BIT(IO_DONE);

struct location *location_open(const char *folder, uint32_t thread, struct definitions *definitions,
                               struct side_sources *sources)
{
    struct failure *failure = definitions->catalog.failure;
    struct location *location = malloc(sizeof *location);
    if (!allocated(failure, location))
        return NULL;
    *location = (struct location){
        .failure = failure,
        .definitions = definitions,
        .thread = thread,
        .handle = handle_open(folder, HANDLE_EVENTS, location_id(definitions->facts.rank, thread),
                              0, failure),
        .attributes = OTF2_AttributeList_New(),
        .between_attributes = OTF2_AttributeList_New(),
        .written_ticks = 1, /* 0 stands for "never" */
        .sources = sources,
    };
    if (allocated(failure,
                  location->handle && location->attributes && location->between_attributes))
        return location;
    location_close(location);
    return NULL;
}

static uint64_t pass_time(struct location *location, uint64_t gap_ticks)
{
    location->clock_ticks = ticks_after(location->clock_ticks, gap_ticks);
    return location->clock_ticks;
}

/* An item could not be used. One marker is enough: nothing after it can be matched by order. */
static COLD void drop_item(struct location *location)
{
    location->definitions->facts.lost = true;
    /* Before any event, the rank's first clock reading stands in for the time. */
    uint64_t ticks = location->first_ticks ? location->written_ticks
                                           : location->definitions->facts.first_sample.ticks;
    if (!location->marked_lost)
        emit_marker(location, MARKER_LOST, ticks);
    location->marked_lost = true;
}

/* An event must follow. */
static void attach_cost_before(struct location *location)
{
    if (!RARELY(location->cost_before_ticks))
        return;
    emit_attach(location, ID_COST_TICKS, location->cost_before_ticks);
    location->cost_before_ticks = 0;
}

/* Returns the call's region, or NO_ID. */
static uint32_t enter_call(struct location *location, uint64_t site_id, uint64_t ticks)
{
    const struct definitions *definitions = location->definitions;
    if (!DEFINED(definitions->sites, site_id, region)) {
        drop_item(location);
        return NO_ID;
    }
    struct site site = definitions->sites.at[site_id];
    if (RARELY(site.region == definitions->finalize_region))
        recording_switch(location, true, ticks);
    if (site.frame != NO_ID)
        emit_attach(location, ID_CALL_SITE, context_of_frame(site.frame));
    if (site.stack != NO_ID)
        emit_attach(location, ID_CALL_STACK, context_of_frame(site.stack));
    attach_cost_before(location);
    location->definitions->facts.calls++;
    WRITE_EVENT(location, Enter, ticks, site.region);
    return site.region;
}

static void expect_details(struct location *location, uint32_t region, uint64_t enter_ticks,
                           bool returned)
{
    if (region != NO_ID)
        location->call = (struct current_call){.state = returned ? CALL_RETURNED : CALL_ENTERED,
                                               .region = region,
                                               .enter_ticks = enter_ticks,
                                               .leave_ticks = location->clock_ticks};
    if (RARELY(region != NO_ID && location->cost_inside_ticks))
        emit_attach_to_leave(location, ID_COST_TICKS, location->cost_inside_ticks);
    location->cost_inside_ticks = 0;
}

static void push_region(struct location *location, uint32_t region, bool is_call)
{
    struct open_region open = {
        .region = region, .is_call = is_call, .enter_ticks = location->clock_ticks};
    allocated(location->failure, VECTOR_APPEND(&location->open, open));
}

void location_leave_down_to(struct location *location, size_t depth, uint64_t ticks,
                            bool unfinished)
{
    while (location->open.count > depth) {
        struct open_region open = location->open.at[--location->open.count];
        recording_interrupt(location, ticks);
        if (open.openmp)
            leave_openmp(location, open, ticks);
        if (open.openmp || open.region == NO_ID)
            continue;
        if (unfinished && open.is_call)
            emit_attach(location, ID_UNFINISHED, 1);
        WRITE_EVENT(location, Leave, ticks, open.region);
    }
}

static void close_call(struct location *location, uint64_t ticks)
{
    size_t depth = location->open.count;
    const struct open_region *items = location->open.at;
    while (depth > 0 && (!items[depth - 1].is_call || items[depth - 1].openmp))
        depth--;
    if (depth == 0)
        return;
    location_leave_down_to(location, depth, ticks, false);
    recording_interrupt(location, ticks);
    struct open_region open = location->open.at[--location->open.count];
    expect_details(location, open.region, open.enter_ticks, true);
}

static void begin_phase(struct location *location, uint32_t region, uint64_t ticks)
{
    if (!region)
        return;
    recording_interrupt(location, ticks);
    attach_cost_before(location);
    WRITE_EVENT(location, Enter, ticks, region);
    push_region(location, region, false);
}

/* Phases that began inside it go on: they are left with it and entered again. An end without a
 * beginning in the same call is ignored. */
static void end_phase(struct location *location, uint32_t region, uint64_t ticks)
{
    struct open_region *open = location->open.at;
    size_t count = location->open.count, depth = count;
    while (depth > 0 && !open[depth - 1].is_call && open[depth - 1].region != region)
        depth--;
    if (depth == 0 || open[depth - 1].is_call)
        return;
    recording_interrupt(location, ticks);
    attach_cost_before(location);
    location_leave_down_to(location, depth - 1, ticks, false);
    for (; depth < count; depth++) {
        open[location->open.count++] = open[depth];
        WRITE_EVENT(location, Enter, ticks, open[depth].region);
    }
}

static void add_pause(struct location *location, const uint64_t *fields)
{
    struct pause pause = {ticks_after(0, fields[1]), fields[2], (uint8_t)fields[0]};
    allocated(location->failure, pause_queue_push(&location->own_pauses, pause));
    location->next_due_ticks = 0;
}

static void add_audit(struct rank_facts *facts, const uint64_t *fields)
{
    facts->audited_calls += fields[0];
    facts->audit_excess_ticks += (double)fields[0] * (double)journal_unzigzag(fields[1]);
}

static uint64_t last_sign_of_life_ticks(const struct location *location)
{
    const struct rank_facts *facts = &location->definitions->facts;
    /* Past the last sample, which then still lies in the call that it was taken in. */
    uint64_t sampled = facts->sampling.samples ? ticks_after(facts->sampling.last_ticks, 1) : 0;
    return later_ticks(later_ticks(facts->last_sample.ticks, sampled), location->clock_ticks);
}

/* The items that are no detail of a call, and so end the one before. */
static bool convert_structure(struct location *location, enum item_kind kind,
                              const uint64_t *fields)
{
    const id_vector *phases = &location->definitions->phases;
    emit_call_end(location);
    switch (kind) {
    case ITEM_OPEN: {
        recording_interrupt(location, pass_time(location, fields[1]));
        uint32_t region = enter_call(location, fields[0], location->clock_ticks);
        push_region(location, region, true);
        expect_details(location, region, location->clock_ticks, false);
        return true;
    }
    case ITEM_CLOSE:
        close_call(location, pass_time(location, fields[0]));
        return true;
    case ITEM_PHASE_BEGIN:
        begin_phase(location, defined_id(phases, fields[0]), pass_time(location, fields[1]));
        return true;
    case ITEM_PHASE_END:
        end_phase(location, defined_id(phases, fields[0]), pass_time(location, fields[1]));
        return true;
    case ITEM_RECORDING:
        recording_switch(location, fields[0], pass_time(location, fields[1]));
        return true;
    case ITEM_HIDDEN:
        WRITE_EVENT(location, Enter, pass_time(location, fields[0]), MARKER_HIDDEN);
        expect_details(location, MARKER_HIDDEN, location->clock_ticks, true);
        return true;
    default:
        return convert_skipped(location, fields);
    }
}

static bool convert_detail(struct location *location, enum item_kind kind, const uint64_t *fields)
{
    if (location->call.state == CALL_NONE) /* its call was lost */
        return false;
    switch (kind) {
    case ITEM_MERGED:
        location->definitions->facts.calls += fields[0] - 1;
        emit_attach_to_leave(location, ID_CALLS, fields[0]);
        emit_attach_to_leave(location, ID_CALL_TICKS, fields[1]);
        return true;
    case ITEM_EMPTY_POLL:
        emit_attach_to_leave(location, ID_EMPTY_POLL, 1);
        return true;
    case ITEM_ANY_SOURCE:
        emit_attach_to_leave(location, ID_ANY_SOURCE, 1);
        return true;
    case ITEM_UNFINISHED:
        emit_attach_to_leave(location, ID_UNFINISHED, 1);
        return true;
    default:
        if (kind >= ITEM_FILE_OPEN)
            return convert_file_item(location, kind, fields);
        if (kind >= ITEM_WIN_CREATE)
            return convert_window_item(location, kind, fields);
        return convert_message_item(location, kind, fields);
    }
}

static void convert_call(struct location *location, uint64_t site_id, uint64_t gap_ticks,
                         uint64_t length_ticks)
{
    emit_call_end(location);
    uint64_t enter_ticks = pass_time(location, gap_ticks);
    pass_time(location, length_ticks);
    expect_details(location, enter_call(location, site_id, enter_ticks), enter_ticks, true);
}

static void convert_item(struct location *location, uint64_t kind, uint64_t *fields)
{
    if (kind == ITEM_SYNC) {
        location->clock_ticks = ticks_after(0, fields[0]);
        location->request = 0;
        FOR_EACH (pattern, &location->patterns[0], JOURNAL_PATTERNS)
            pattern->site_plus_1 = pattern->details.count = 0;
    } else if (kind == ITEM_PAUSE) {
        add_pause(location, fields);
    } else if (kind == ITEM_COST) {
        location->cost_before_ticks = ticks_after(location->cost_before_ticks, fields[0]);
        location->cost_inside_ticks = fields[1];
    } else if (kind == ITEM_AUDIT) {
        add_audit(&location->definitions->facts, fields);
    } else if (kind >= ITEM_OMP_FORK && kind <= ITEM_OMP_LEAVE) { /* each ends with its gap */
        if (!convert_openmp_item(location, (enum item_kind)kind, fields,
                                 fields[item_lengths[kind] - 2]))
            drop_item(location);
    } else {
        if (items_with_request >> kind & 1)
            fields[0] = location->request += (uint64_t)journal_unzigzag(fields[0]);
        if (!(kind <= ITEM_SKIPPED ? convert_structure(location, (enum item_kind)kind, fields)
                                   : convert_detail(location, (enum item_kind)kind, fields)))
            drop_item(location);
    }
}

/* False if the item is of no known kind, or cut short. */
static inline bool read_fields(struct cursor *items, uint64_t kind, uint64_t *fields)
{
    int count = kind >= ITEM_CALL ? 2 : item_lengths[kind] - 1;
#pragma GCC unroll 6
    for (int i = 0; i < count; i++)
        fields[i] = cursor_number(items);
    return count >= 0 && !items->broken;
}

static inline void take_item(struct location *location, uint64_t kind, struct cursor *items)
{
    uint64_t fields[JOURNAL_MAX_FIELDS] = {0};
    if (read_fields(items, kind, fields))
        convert_item(location, kind, fields);
    else
        items->broken = true;
}

/* False if anything but details follows its fields. */
static bool keep_pattern(struct location *location, struct cursor *items)
{
    uint64_t number = cursor_number(items), site_id = cursor_number(items);
    uint64_t details = cursor_number(items), fields[JOURNAL_MAX_FIELDS];
    if (items->broken || number >= JOURNAL_PATTERNS || details > JOURNAL_PATTERN_DETAILS)
        return false;
    const uint8_t *start = items->at;
    while (details-- > 0) {
        uint64_t kind = cursor_number(items);
        if (kind <= ITEM_SKIPPED || kind >= ITEM_PATTERN || !read_fields(items, kind, fields))
            return false;
    }
    struct pattern *pattern = &location->patterns[number];
    pattern->site_plus_1 = site_id + 1;
    pattern->details.count = 0;
    return allocated(location->failure,
                     bytes_append(&pattern->details, start, (size_t)(items->at - start)));
}

/* Returns where the next item begins, or null if this one cannot be read. */
static NOINLINE const uint8_t *take_rare_item(struct location *location, uint64_t kind,
                                              const uint8_t *at, const uint8_t *end)
{
    struct cursor items = {at, end, false};
    if (kind == ITEM_PATTERN)
        return keep_pattern(location, &items) ? items.at : NULL;
    take_item(location, kind, &items);
    return items.broken ? NULL : items.at;
}

/* Each of these gets its own copy of take_item, in which nothing is left to decide. */
#define FREQUENT_ITEMS(X)                                                                          \
    X(SEND) X(RECV) X(ISEND) X(ISEND_DONE) X(IRECV) X(IRECV_DONE) X(COLLECTIVE)

HOT bool location_convert(struct location *location, struct cursor items, unsigned version)
{
    uint64_t first_site_kind =
        ITEM_CALL + (version >= FIRST_VERSION_WITH_PATTERNS ? JOURNAL_PATTERNS : 0);
    struct cursor rest = {0};     /* of the items, while a pattern's details are read */
    location->next_due_ticks = 0; /* the side sources may have grown */
    while ((cursor_left(&items) || cursor_resume(&items, &rest)) && !failed(location->failure)) {
        uint64_t kind = cursor_number(&items);
        if (kind >= ITEM_CALL) {
            uint64_t gap_ticks = cursor_duration(&items), length_ticks = cursor_duration(&items);
            if (RARELY(items.broken))
                return false;
            uint64_t site_id = kind - first_site_kind;
            if (kind < first_site_kind) {
                const struct pattern *pattern = &location->patterns[kind - ITEM_CALL];
                site_id = pattern->site_plus_1 - 1;
                rest = items;
                items.at = pattern->details.at;
                items.end = items.at ? items.at + pattern->details.count : NULL;
            }
            convert_call(location, site_id, gap_ticks, length_ticks);
            continue;
        }
        switch (kind) {
#define X(name)                                                                                    \
    case ITEM_##name:                                                                              \
        take_item(location, ITEM_##name, &items);                                                  \
        break;
            FREQUENT_ITEMS(X)
#undef X
        default: /* a kind that was cut short reads as ITEM_SYNC, whose field is then missing */
            items.at = take_rare_item(location, kind, items.at, items.end);
            items.broken = !items.at;
        }
        if (RARELY(items.broken))
            return false;
    }
    return true;
}

uint64_t items_first_ticks(struct cursor items)
{
    static const uint64_t ending_in_gap = BIT(OPEN) | BIT(PHASE_BEGIN) | BIT(RECORDING) |
                                          BIT(HIDDEN) | BIT(OMP_FORK) | BIT(OMP_TEAM_BEGIN) |
                                          BIT(OMP_ENTER);
    uint64_t fields[JOURNAL_MAX_FIELDS] = {0}, clock_ticks = 0;
    while (cursor_left(&items)) {
        uint64_t kind = cursor_number(&items);
        if (!read_fields(&items, kind, fields))
            break;
        if (kind == ITEM_SYNC)
            clock_ticks = ticks_after(0, fields[0]);
        else if (kind >= ITEM_CALL)
            return ticks_after(clock_ticks, fields[0]);
        else if (ending_in_gap >> kind & 1)
            return ticks_after(clock_ticks, fields[item_lengths[kind] - 2]);
    }
    return 0;
}

void location_note_gap(struct location *location)
{
    emit_call_end(location);
    /* A call is short and has probably ended in the gap, while a phase may well go on. */
    size_t depth = 0;
    while (depth < location->open.count && !location->open.at[depth].is_call)
        depth++;
    location_leave_down_to(location, depth, location->written_ticks, false);
    location->marked_lost = false;
    drop_item(location);
}

static void write_last_events(struct location *location)
{
    struct current_call *call = &location->call;
    uint64_t end_ticks = last_sign_of_life_ticks(location);
    location->next_due_ticks = 0;
    if (call->state == CALL_ENTERED) { /* keep what its details said for the LEAVE */
        location->open.count--;
        call->state = CALL_RETURNED;
        emit_attach_to_leave(location, ID_UNFINISHED, 1);
    }
    if (call->state == CALL_RETURNED && call->leave_attributes & 1U << ID_UNFINISHED)
        call->leave_ticks = end_ticks;
    emit_call_end(location);
    location_leave_down_to(location, 0, end_ticks, true);

    /* The flusher's later pauses delayed nothing that the trace shows. */
    location->sources->flusher_pauses.next = location->sources->flusher_pauses.pauses.count;
    emit_due(location, UINT64_MAX);
    emit_location_end(location);
}

uint64_t location_end_thread(struct location *location)
{
    write_last_events(location);
    return later_ticks(location->written_ticks, location->paused_until_ticks);
}

void location_begin_next_thread(struct location *location, uint64_t ticks,
                                struct side_sources *sources)
{
    struct pause_queue *flusher_pauses = &sources->flusher_pauses;
    /* Its pauses before its first event delayed nothing that the trace shows. */
    while (flusher_pauses->next < flusher_pauses->pauses.count &&
           flusher_pauses->pauses.at[flusher_pauses->next].start_ticks < ticks)
        flusher_pauses->next++;
    location->sources = sources;
    location->next_due_ticks = location->cost_before_ticks = location->cost_inside_ticks = 0;
    location->marked_lost = false;
    uint32_t marker = definitions_next_thread_marker(location->definitions);
    emit_marker(location, marker, ticks);
}

static void widen_span(struct rank_facts *facts, uint64_t first_ticks, uint64_t last_ticks)
{
    if (!facts->first_ticks || first_ticks < facts->first_ticks)
        facts->first_ticks = first_ticks;
    if (last_ticks > facts->last_ticks)
        facts->last_ticks = last_ticks;
}

uint64_t location_close(struct location *location)
{
    uint64_t events = 0;
    if (!failed(location->failure))
        write_last_events(location);
    LIBRARY_CALL(location->failure,
                 OTF2_EvtWriter_GetNumberOfEvents(location->handle->events, &events));
    if (events) {
        widen_span(&location->definitions->facts, location->first_ticks, location->written_ticks);
        widen_span(&location->definitions->facts, TICKS_MAX, location->paused_until_ticks);
    }
    handle_close(location->handle);
    if (location->attributes)
        OTF2_AttributeList_Delete(location->attributes);
    if (location->between_attributes)
        OTF2_AttributeList_Delete(location->between_attributes);
    dictionary_free(&location->rma_keys);
    VECTOR_FREE(&location->rma_targets);
    VECTOR_FREE(&location->own_pauses.pauses);
    VECTOR_FREE(&location->open);
    FOR_EACH (pattern, &location->patterns[0], JOURNAL_PATTERNS)
        VECTOR_FREE(&pattern->details);
    free(location);
    return events;
}
