#include "otf2out/events/timeline.h"

#include <string.h>

bool pause_queue_push(struct pause_queue *queue, struct pause pause)
{
    size_t waiting = queue->pauses.count - queue->next;
    if (queue->next > waiting) {
        memcpy(queue->pauses.items, queue->pauses.items + queue->next, waiting * sizeof pause);
        queue->pauses.count = waiting;
        queue->next = 0;
    }
    return VECTOR_PUSH(&queue->pauses, pause);
}

static uint64_t first_start_ticks(const struct pause_queue *queue)
{
    return queue->next < queue->pauses.count ? queue->pauses.items[queue->next].start_ticks
                                             : UINT64_MAX;
}

/* A pause that is known too late moves, but keeps its length: that is what the thread lost. */
static void write_pause(struct location *location, struct pause pause)
{
    if (pause.start_ticks > location->written_ticks)
        location->written_ticks = pause.start_ticks;
    if (!location->first_ticks)
        location->first_ticks = location->written_ticks;
    uint64_t stop_ticks = ticks_after(location->written_ticks, pause.length_ticks);
    if (stop_ticks > location->paused_until_ticks)
        location->paused_until_ticks = stop_ticks;
    OTF2_AttributeList *cause = location->pause_attributes;
    LIBRARY_CALL(location->failure,
                 OTF2_AttributeList_AddUint8(cause, ID_PAUSE_CAUSE, pause.cause));
    LIBRARY_CALL(location->failure,
                 OTF2_EvtWriter_BufferFlush(location->handle->events, cause,
                                            location->written_ticks, stop_ticks));
}

void timeline_write_pauses(struct location *location, uint64_t ticks)
{
    for (;;) {
        struct pause_queue *queue = &location->own_pauses;
        if (first_start_ticks(location->flusher_pauses) < first_start_ticks(queue))
            queue = location->flusher_pauses;
        location->next_pause_ticks = first_start_ticks(queue);
        if (location->next_pause_ticks >= ticks)
            return;
        write_pause(location, queue->pauses.items[queue->next++]);
    }
}

void timeline_attach(struct location *location, enum attribute_id attribute, uint64_t value)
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

void timeline_end_call(struct location *location)
{
    struct current_call *call = &location->call;
    if (call->state == CALL_RETURNED) {
        for (uint32_t left = call->leave_attributes; left; left &= left - 1) {
            enum attribute_id attribute = (enum attribute_id)__builtin_ctz(left);
            timeline_attach(location, attribute, location->leave_values[attribute]);
        }
        WRITE_AT_EXIT(location, Leave, call->region);
    }
    call->state = CALL_NONE;
}

void timeline_write_marker(struct location *location, enum marker marker, uint64_t ticks)
{
    WRITE_EVENT(location, Enter, ticks, marker);
    WRITE_EVENT(location, Leave, ticks, marker);
}
