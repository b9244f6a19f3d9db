/* Turns ENTER and LEAVE into a flat list of calls and marks, and keeps the pauses. A call that has
 * others nested in it becomes several pieces. */
#include <string.h>

#include "analyzer/model/result.h"
#include "analyzer/read/reader.h"

/* How far down the stack a LEAVE out of order looks for its region. */
enum { MISNESTING_REACH = 64 };

void read_listed_attributes(const struct reader *reader, const OTF2_AttributeList *list,
                            uint32_t count, struct attributes *attributes)
{
    for (uint32_t i = 0; i < count; i++) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        if (OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value) != OTF2_SUCCESS)
            return;
        uint32_t kind = definitions_index(reader->definitions, REF_ATTRIBUTE, id);
        if (kind == NONE)
            continue;
        attributes->present |= 1U << kind;
        attributes->value[kind] = type == OTF2_TYPE_UINT64  ? value.uint64
                                  : type == OTF2_TYPE_UINT8 ? value.uint8
                                                            : value.uint32;
    }
}

static NOINLINE uint32_t look_up_series(struct reader *reader, uint32_t routine, uint32_t context,
                                        uint32_t stack, uint32_t comm, uint32_t outer)
{
    uint32_t *index = map_at(&reader->series_known,
                             key_of(pair_of(routine, context), pair_of(comm, outer), stack));
    if (*index != NONE)
        return *index;
    struct series series = {
        reader->location, reader->rank, routine, context, stack, NONE, comm, outer, 0, 0};
    if (routine != NONE) {
        series.traits = (uint16_t)reader->definitions->routines.at[routine].traits;
        series.class = (uint8_t)reader->definitions->routines.at[routine].class;
        reader->thread->called_mpi = true;
    }
    *index = (uint32_t)reader->series.count;
    *VECTOR_PUSH(&reader->series) = series;
    return *index;
}

ALWAYS_INLINE uint32_t find_series(struct reader *reader, uint32_t routine, uint32_t context,
                                   uint32_t stack, uint32_t comm, uint32_t outer)
{
    uint32_t *recent =
        &reader->recent_series[(routine + context + stack + comm * 16) % RECENT_SERIES];
    if (*recent >= reader->thread->first_series && *recent < reader->series.count) {
        const struct series *series = &reader->series.at[*recent];
        if (series->context == context && series->routine == routine && series->comm == comm &&
            series->outer == outer && series->stack == stack)
            return *recent;
    }
    return *recent = look_up_series(reader, routine, context, stack, comm, outer);
}

void reader_set_comm(struct reader *reader, uint32_t comm)
{
    if (reader->call == NONE)
        return;
    const struct series *series = reader_series(reader);
    reader->calls.at[reader->call].series =
        find_series(reader, series->routine, series->context, series->stack, comm, series->outer);
}

ALWAYS_INLINE uint32_t add_call(struct reader *reader, uint32_t series, uint32_t flags,
                                uint32_t detail)
{
    *VECTOR_PUSH(&reader->calls) =
        (struct call){.series = series, .detail = detail, .flags = flags};
    *VECTOR_PUSH(&reader->spans) = (struct span){reader->now, reader->now};
    return (uint32_t)reader->calls.count - 1;
}

/* Returns the series of the piece that was open, or NONE. */
ALWAYS_INLINE uint32_t close_piece(struct reader *reader)
{
    uint32_t call = reader->call;
    if (call == NONE)
        return NONE;
    reader->spans.at[call].leave = reader->now;
    reader->call = NONE;
    return reader->calls.at[call].series;
}

static void resume(struct reader *reader, uint32_t series)
{
    if (series != NONE)
        reader->call = add_call(reader, series, CALL_CONTINUED, 0);
}

uint32_t reader_mark(struct reader *reader, uint32_t flags, uint32_t detail)
{
    uint32_t interrupted = close_piece(reader);
    uint32_t mark = add_call(reader, find_series(reader, NONE, NONE, NONE, NONE, NONE),
                             CALL_MARK | flags, detail);
    resume(reader, interrupted);
    return mark;
}

static void enter_call(struct reader *reader, OTF2_RegionRef id, uint32_t routine, uint32_t context,
                       const struct attributes *attributes)
{
    size_t depth = reader->regions.count;
    if (context == NONE && depth)
        context = reader->regions.at[depth - 1].context;
    if (has(attributes, ID_CALL_SITE))
        context =
            definitions_index(reader->definitions, REF_CONTEXT, attributes->value[ID_CALL_SITE]);
    uint32_t stack = NONE;
    if (has(attributes, ID_CALL_STACK))
        stack = definitions_index(reader->definitions, REF_STACK, attributes->value[ID_CALL_STACK]);
    uint32_t index = find_series(reader, routine, context, stack, NONE, close_piece(reader));
    const struct series *series = &reader->series.at[index];
    bool polls = series->class == ROUTINE_POLL || (series->traits & TRAIT_WIN_TEST);
    /* Other tools do not say that a poll was empty, so it is until it completes something. */
    uint32_t flags = !polls                         ? 0
                     : reader->definitions->is_ours ? CALL_POLL
                                                    : CALL_POLL | CALL_EMPTY_POLL;
    reader->call = add_call(reader, index, flags, 0);
    *VECTOR_PUSH(&reader->open_calls) =
        (struct open_call){id, reader->call, reader->operations.count};

    if (series->class == ROUTINE_SHUTDOWN && reader->own->shutdown == NONE) {
        reader->own->shutdown = reader->call;
        reader_add(reader, OP_FINALIZE)->comm = reader->definitions->everyone;
    }
}

ticks from_own_ticks(const struct reader *reader, uint64_t own_ticks)
{
    const struct definitions *definitions = reader->definitions;
    double own_rate =
        reader->rank == NONE ? 0 : definitions->ranks.at[reader->rank].ticks_per_second;
    return ticks_within_range((double)own_ticks *
                              (own_rate > 0 ? definitions->ticks_per_second / own_rate : 1));
}

struct call_extra *reader_extra(struct reader *reader, uint32_t call)
{
    struct call *entry = &reader->calls.at[call];
    if (!(entry->flags & CALL_EXTRA)) {
        entry->flags |= CALL_EXTRA;
        entry->detail = (uint32_t)reader->extras.count;
        *VECTOR_PUSH(&reader->extras) = (struct call_extra){0};
    }
    return &reader->extras.at[entry->detail];
}

static void keep_merged(struct reader *reader, const struct attributes *attributes)
{
    ticks length = reader->now - reader->spans.at[reader->call].enter;
    ticks inside = from_own_ticks(reader, value_or(attributes, ID_CALL_TICKS, (uint64_t)MAX_TICKS));
    reader->calls.at[reader->call].flags |= CALL_MERGED;
    struct call_extra *extra = reader_extra(reader, reader->call);
    extra->calls = capped_amount(attributes->value[ID_CALLS]);
    extra->inside = earlier_of(length, inside);
}

/* The tracer's time before this event lies in the open call, or else before `next`. It cannot be
 * more than has passed. It includes that for OpenMP's events, of which their marks have a part. */
static NOINLINE void keep_cost(struct reader *reader, uint32_t open, uint32_t next,
                               const struct attributes *attributes)
{
    ticks cost = from_own_ticks(reader, attributes->value[ID_COST_TICKS]);
    cost = later_of(0, cost - reader->events_cost_taken);
    reader->events_cost_owed = reader->events_cost_taken = 0;
    if (open != NONE)
        reader_extra(reader, open)->cost_within =
            earlier_of(cost, reader->now - reader->spans.at[open].enter);
    else
        reader_extra(reader, next)->cost_before =
            earlier_of(cost, reader->now - reader->spans.at[next - 1].leave);
}

/* A phase's own mark needs its detail for the phase, so the cost gets another. */
static void keep_cost_before_phase(struct reader *reader, const struct attributes *attributes)
{
    if (!has(attributes, ID_COST_TICKS) && !follows_costly_sample(reader))
        return;
    uint32_t open = reader->call;
    if (open == NONE)
        reader_mark(reader, 0, 0);
    if (has(attributes, ID_COST_TICKS))
        keep_cost(reader, open, (uint32_t)reader->calls.count - 1, attributes);
}

ALWAYS_INLINE void leave_call(struct reader *reader, const struct attributes *attributes)
{
    if (attributes->present) {
        if (has(attributes, ID_EMPTY_POLL))
            reader->calls.at[reader->call].flags |= CALL_EMPTY_POLL;
        if (has(attributes, ID_UNFINISHED))
            reader->calls.at[reader->call].flags |= CALL_UNFINISHED;
        if (has(attributes, ID_CALLS))
            keep_merged(reader, attributes);
        if (has(attributes, ID_COST_TICKS))
            keep_cost(reader, reader->call, NONE, attributes);
        read_call_results(reader, attributes);
    }
    const struct series *series = reader_series(reader);
    if (series->class == ROUTINE_STARTUP && reader->own->startup == NONE) {
        reader->own->startup = reader->call;
        reader->own->main_location = reader->location;
    }
    close_piece(reader);
    reader->open_calls.count--;
    resume(reader, series->outer);
}

static const struct attributes no_attributes;

static void leave_calls_until(struct reader *reader, OTF2_RegionRef id,
                              const struct attributes *attributes)
{
    size_t count = reader->open_calls.count, above = 0;
    while (above < count && above < MISNESTING_REACH &&
           reader->open_calls.at[count - 1 - above].id != id)
        above++;
    bool found = above < count && above < MISNESTING_REACH;
    reader->problems[PROBLEM_MISNESTED] += above > 0 || !found;
    if (!found)
        return;
    while (above--)
        leave_call(reader, &no_attributes);
    leave_call(reader, attributes);
}

/* A phase that is entered again inside itself counts once. */
static void cross_region(struct reader *reader, uint32_t region, enum call_flag edge)
{
    const struct region_def *def = &reader->definitions->regions.at[region];
    if (def->is_watched)
        *VECTOR_PUSH(&reader->trace->crossings[reader->location]) =
            (struct crossing){reader->now, region, edge == CALL_PHASE_BEGIN};
    if (def->kind != REGION_IS_PHASE || reader->rank == NONE)
        return;
    uint32_t *inner = map_at(&reader->phase_depths, key_of(def->index, 0, 0));
    if (edge == CALL_PHASE_BEGIN ? (*inner)++ == NONE : --*inner == NONE)
        reader_mark(reader, edge, def->index);
}

static void enter_region(struct reader *reader, OTF2_RegionRef id, uint32_t region)
{
    uint32_t context = reader->definitions->regions.at[region].context;
    if (context == NONE && reader->regions.count)
        context = reader->regions.at[reader->regions.count - 1].context;
    *VECTOR_PUSH(&reader->regions) = (struct open_region){id, region, context};
    cross_region(reader, region, CALL_PHASE_BEGIN);
}

/* Regions may overlap, so one that is left early does not take those inside it along. */
static void leave_region(struct reader *reader, OTF2_RegionRef id)
{
    size_t count = reader->regions.count;
    for (size_t above = 0; above < count && above < MISNESTING_REACH; above++) {
        struct open_region *open = &reader->regions.at[count - 1 - above];
        if (open->id != id)
            continue;
        cross_region(reader, open->region, CALL_PHASE_END);
        memmove(open, open + 1, above * sizeof *open);
        reader->regions.count--;
        reader->problems[PROBLEM_MISNESTED] += above > 0;
        return;
    }
    reader->problems[PROBLEM_MISNESTED]++;
}

/* NULL for a region that does not concern the analysis. */
ALWAYS_INLINE const struct region_def *find_region(struct reader *reader, OTF2_RegionRef id)
{
    uint32_t region = definitions_index(reader->definitions, REF_REGION, id);
    reader->problems[PROBLEM_UNDEFINED] += region == NONE;
    return region == NONE || reader->rank == NONE ? NULL : &reader->definitions->regions.at[region];
}

/* Short threads may follow each other in one location. */
static void end_thread(struct reader *reader)
{
    size_t call = reader->first_call_of_thread;
    while (call < reader->calls.count && reader->calls.at[call].flags & CALL_MARK)
        call++;
    reader->mpi_threads += call < reader->calls.count;
    reader->first_call_of_thread = reader->calls.count;
}

/* `caller` is the context that a call is made from, or NONE for the region around it. */
ALWAYS_INLINE OTF2_CallbackCode enter(struct reader *reader, OTF2_TimeStamp time,
                                      const OTF2_AttributeList *list, OTF2_RegionRef id,
                                      uint32_t caller)
{
    if (!reader_advance(reader, time))
        return OTF2_CALLBACK_INTERRUPT;
    const struct region_def *region = find_region(reader, id);
    if (!region)
        return OTF2_CALLBACK_SUCCESS;
    if (reader->regions.count + reader->open_calls.count + reader->constructs.count >=
        MAX_NESTING) {
        reader->too_deep = true;
        return OTF2_CALLBACK_INTERRUPT;
    }
    struct attributes attributes;
    read_attributes(reader, list, &attributes);
    if (region->kind == REGION_IS_MPI) {
        uint32_t outer = reader->call;
        enter_call(reader, id, region->index, caller, &attributes);
        if (has(&attributes, ID_COST_TICKS))
            keep_cost(reader, outer, reader->call, &attributes);
    } else if (region->kind == REGION_IS_CODE || region->kind == REGION_IS_PHASE) {
        keep_cost_before_phase(reader, &attributes);
        enter_region(reader, id, (uint32_t)(region - reader->definitions->regions.at));
    } else if (region->kind == REGION_IS_CONSTRUCT) {
        enter_construct(reader, region->index, &attributes);
    } else if (region->kind == REGION_IS_NEXT_THREAD) {
        end_thread(reader);
    } else if (region->kind != REGION_IS_STACK_END) {
        read_marker(reader, region->kind, &attributes);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef id)
{
    return enter(data, time, list, id, NONE);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef id)
{
    struct reader *reader = data;
    if (!reader_advance(reader, time))
        return OTF2_CALLBACK_INTERRUPT;
    const struct region_def *region = find_region(reader, id);
    if (!region)
        return OTF2_CALLBACK_SUCCESS;
    struct attributes attributes;
    read_attributes(reader, list, &attributes);
    if (region->kind == REGION_IS_MPI) {
        leave_calls_until(reader, id, &attributes);
    } else if (region->kind == REGION_IS_CODE || region->kind == REGION_IS_PHASE) {
        keep_cost_before_phase(reader, &attributes);
        leave_region(reader, id);
    } else if (region->kind == REGION_IS_CONSTRUCT) {
        leave_construct(reader);
    } else if (region->kind == REGION_IS_HIDDEN) {
        reader->in_hidden_call = false;
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* Tracers that unwind the stack enter a region as a calling context, whose parent is its caller. */
static OTF2_CallbackCode on_context_enter(EVENT, OTF2_CallingContextRef id,
                                          uint32_t unwind_distance)
{
    (void)unwind_distance;
    const struct definitions *definitions = ((struct reader *)data)->definitions;
    uint32_t context = definitions_index(definitions, REF_CONTEXT, id);
    return enter(data, time, list, definitions_index(definitions, REF_CONTEXT_REGION, id),
                 context == NONE ? NONE : definitions->contexts.at[context].caller);
}

static OTF2_CallbackCode on_context_leave(EVENT, OTF2_CallingContextRef id)
{
    const struct definitions *definitions = ((struct reader *)data)->definitions;
    return on_leave(location, time, position, data, list,
                    definitions_index(definitions, REF_CONTEXT_REGION, id));
}

static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp stop)
{
    struct reader *reader = data;
    if (!reader_advance(reader, time))
        return OTF2_CALLBACK_INTERRUPT;
    if (stop < time || stop >= MAX_TICKS)
        return OTF2_CALLBACK_SUCCESS;
    struct attributes attributes;
    read_attributes(reader, list, &attributes);
    uint64_t cause = value_or(&attributes, ID_PAUSE_CAUSE, 0);
    struct pause pause = {.start = reader->now,
                          .end = (ticks)stop + 1,
                          .cause = cause < PAUSE_CAUSES ? (uint8_t)cause : 0};
    if (has(&attributes, ID_PAUSE_TICKS))
        pause.end = earlier_of(
            MAX_TICKS, pause.start + from_own_ticks(reader, attributes.value[ID_PAUSE_TICKS]));
    if (reader->pauses.count > reader->thread->first_pause) {
        const struct pause *previous = &reader->pauses.at[reader->pauses.count - 1];
        pause.start = later_of(pause.start, previous->end);
        pause.paused_before = previous->paused_before + (previous->end - previous->start);
    }
    pause.end = later_of(pause.end, pause.start);
    pause.measured_start = pause.start;
    *VECTOR_PUSH(&reader->pauses) = pause;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_recording(EVENT, OTF2_MeasurementMode mode)
{
    /* Our archives interrupt a stretch, for no time, at the edge of a region. */
    struct reader *reader = data;
    if (mode == OTF2_MEASUREMENT_OFF)
        reader->problems[PROBLEM_RECORDING_OFF] += time != reader->switched_on_at;
    else
        reader->switched_on_at = time;
    if (!reader_advance(reader, time))
        return OTF2_CALLBACK_INTERRUPT;
    if (reader->definitions->has_openmp && reader->rank != NONE &&
        reader->location == reader->own->main_location)
        note_in_construct(reader,
                          mode == OTF2_MEASUREMENT_OFF ? EDGE_RECORDING_OFF : EDGE_RECORDING_ON);
    return OTF2_CALLBACK_SUCCESS;
}

void set_call_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_recording);
}

void reader_finish_location(struct reader *reader)
{
    reader->problems[PROBLEM_UNCLOSED] +=
        reader->open_calls.count + reader->regions.count + reader->constructs.count;
    while (reader->open_calls.count) {
        reader->calls.at[reader->call].flags |= CALL_UNFINISHED;
        leave_call(reader, &no_attributes);
    }
    while (reader->constructs.count)
        leave_construct(reader);
    while (reader->regions.count)
        cross_region(reader, reader->regions.at[--reader->regions.count].region, CALL_PHASE_END);
    if (reader->now)
        reader_mark(reader, 0, 0);
    end_thread(reader);
    map_free(&reader->series_known);
    map_free(&reader->phase_depths);
    map_free(&reader->counters_read);
    VECTOR_FREE(&reader->totals_read);
    VECTOR_FREE(&reader->regions);
    VECTOR_FREE(&reader->constructs);
    VECTOR_FREE(&reader->open_calls);
}
