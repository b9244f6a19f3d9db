/* What the files of this folder share: a location's state, and the one way to write an event. */
#ifndef MPITRACE_EVENTS_EMIT_H
#define MPITRACE_EVENTS_EMIT_H

#include "otf2out/events/location.h"
#include "otf2out/format/archive.h"
#include "otf2out/format/journal.h"
#include "otf2out/output/library.h"

struct open_region {
    uint32_t region; /* NO_ID for a call whose site is not defined */
    bool is_call;    /* or OpenMP's: a phase cannot reach out of it */
    uint64_t enter_ticks;
    enum { OPEN_OTHER, OPEN_FORK, OPEN_TEAM, OPEN_CONSTRUCT } openmp;
    uint32_t team;
};

/* The call that details belong to. Its LEAVE waits until they are over. */
struct current_call {
    enum { CALL_NONE, CALL_ENTERED, CALL_RETURNED } state;
    uint32_t region;
    uint64_t enter_ticks, leave_ticks;
    uint32_t leave_attributes; /* a bit for each of leave_values */
    uint64_t lane;             /* these three are for the next detail that takes them */
    uint64_t sources;          /* group + 1 */
    uint64_t rma_id;
};

/* The one-sided operations on one target that no synchronisation has completed. */
struct rma_target {
    uint64_t id;   /* 0 if there are none */
    uint32_t next; /* the window's next listed target, plus 1 */
    bool listed, complete_here, changes_target;
};

struct location {
    struct failure *failure;
    struct definitions *definitions;
    struct handle *handle;
    OTF2_AttributeList *attributes;         /* of the next event */
    OTF2_AttributeList *between_attributes; /* of a pause or a sample before it */

    uint64_t clock_ticks; /* the journal's clock for this thread */
    uint64_t first_ticks, written_ticks, paused_until_ticks;
    uint64_t next_due_ticks; /* of a pause or a sample */
    struct pause_queue own_pauses;
    struct side_sources *sources;
    uint32_t sampled_frame; /* the entry of the last sample's stack, until that is ended */

    uint64_t cost_before_ticks, cost_inside_ticks; /* for the next call or phase */

    struct pattern {
        uint64_t site_plus_1; /* 0 until the block defines it */
        byte_vector details;
    } patterns[JOURNAL_PATTERNS];

    uint64_t request;    /* the last one in the block */
    uint64_t operations; /* RMA and I/O operations without a request */
    bool marked_lost;
    enum { RECORDING_ON, RECORDING_OFF, RECORDING_OFF_INTERRUPTED } recording;
    VECTOR(struct open_region) open;
    struct current_call call;
    uint64_t leave_values[ATTRIBUTE_IDS];

    uint32_t thread;
    uint64_t team_id_plus_1; /* the journal's, of the team that it last joined */
    struct team_member membership;

    struct dictionary rma_keys; /* (window, target) */
    VECTOR(struct rma_target) rma_targets;
};

/* Before a location's first event, and after its last. A rank's first thread has PROGRAM_BEGIN and
 * PROGRAM_END there, since Scalasca needs a region around all else. */
void emit_location_begin(struct location *location, uint64_t ticks);
void emit_location_end(struct location *location);

/* Writes the pauses and samples that belong before an event at `ticks`, and finds the next. */
void emit_due(struct location *location, uint64_t ticks);

/* The time to write an event with, which is `ticks` unless that would go back. */
static inline uint64_t emit_advance(struct location *location, uint64_t ticks)
{
    if (RARELY(ticks > location->next_due_ticks))
        emit_due(location, ticks);
    location->written_ticks = later_ticks(ticks, location->written_ticks);
    if (RARELY(!location->first_ticks))
        emit_location_begin(location, location->written_ticks);
    return location->written_ticks;
}

#define WRITE_EVENT(location, Record, ticks, ...)                                                  \
    (emit_advance(location, ticks),                                                                \
     LIBRARY_CALL((location)->failure,                                                             \
                  OTF2_EvtWriter_##Record((location)->handle->events, (location)->attributes,      \
                                          (location)->written_ticks, ##__VA_ARGS__)))

#define WRITE_AT_ENTRY(location, Record, ...)                                                      \
    WRITE_EVENT(location, Record, (location)->call.enter_ticks, ##__VA_ARGS__)
#define WRITE_AT_EXIT(location, Record, ...)                                                       \
    WRITE_EVENT(location, Record, (location)->call.leave_ticks, ##__VA_ARGS__)

/* Gives the next event an attribute. */
static inline void emit_attach(struct location *location, enum attribute_id attribute,
                               uint64_t value)
{
    static const OTF2_Type types[] = {
#define X(name, type, description) OTF2_TYPE_##type,
        ARCHIVE_ATTRIBUTES(X)
#undef X
    };
    OTF2_Type type = types[attribute];
    OTF2_AttributeValue typed = {.uint64 = value};
    if (type == OTF2_TYPE_UINT8)
        typed.uint8 = (uint8_t)value;
    else if (type != OTF2_TYPE_UINT64) /* references have 32 bits too */
        typed.uint32 = (uint32_t)value;
    LIBRARY_CALL(location->failure,
                 OTF2_AttributeList_AddAttribute(location->attributes, attribute, type, typed));
}

/* Gives one to the current call's LEAVE. */
static inline void emit_attach_to_leave(struct location *location, enum attribute_id attribute,
                                        uint64_t value)
{
    location->call.leave_attributes |= 1U << attribute;
    location->leave_values[attribute] = value;
}

void emit_marker(struct location *location, uint32_t marker, uint64_t ticks);

/* A region that has others inside is entered and left only after an interruption,
 * which the next emit_call_end ends. Neither may come after the event's attributes. */
void recording_switch(struct location *location, bool on, uint64_t ticks);
void recording_interrupt(struct location *location, uint64_t ticks);

void emit_leave_attributes(struct location *location);

/* Writes the current call's LEAVE, if it has returned, and ends its details. */
static inline void emit_call_end(struct location *location)
{
    struct current_call *call = &location->call;
    if (call->state == CALL_RETURNED) {
        if (RARELY(call->leave_attributes))
            emit_leave_attributes(location);
        WRITE_AT_EXIT(location, Leave, call->region);
    }
    call->state = CALL_NONE;
    if (RARELY(location->recording == RECORDING_OFF_INTERRUPTED))
        recording_switch(location, false, location->written_ticks);
}

/* samples.c. Writes the samples before `to_ticks`; the last event was at `from_ticks`. One that
 * fell inside a pause moves to its end. */
void samples_write(struct location *location, uint64_t from_ticks, uint64_t to_ticks);
/* Before an event at `ticks`, or with UINT64_MAX after the last. */
void samples_end_stack(struct location *location, uint64_t ticks);
void samples_write_counters(struct location *location);

/* RMA and I/O operations with a request have odd ids, and the others even ones. */
static inline uint64_t operation_id_of_request(uint64_t request)
{
    return request << 1 | 1;
}

static inline uint64_t operation_id_new(struct location *location)
{
    return ++location->operations << 1;
}

/* One family of details each. In `fields`, a request is the id itself. They return false for an
 * item that names something undefined or out of range. */
bool convert_window_item(struct location *location, enum item_kind kind, const uint64_t *fields);
bool convert_file_item(struct location *location, enum item_kind kind, const uint64_t *fields);

/* No details. They move the clock by `gap_ticks`. */
bool convert_openmp_item(struct location *location, enum item_kind kind, const uint64_t *fields,
                         uint64_t gap_ticks);
void leave_openmp(struct location *location, struct open_region open, uint64_t ticks);

/* Leaves the open regions until `depth` remain. */
void location_leave_down_to(struct location *location, size_t depth, uint64_t ticks,
                            bool unfinished);

/* Not a detail, but it names a channel as they do. */
bool convert_skipped(struct location *location, const uint64_t *fields);

#endif
