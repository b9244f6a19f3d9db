#include "otf2out/events/emit.h"

#include "otf2out/journal/definitions.h"

#include <stdlib.h>
#include <string.h>

bool pause_queue_push(struct pause_queue *queue, struct pause pause)
{
    size_t waiting = queue->pauses.count - queue->next;
    if (queue->next > waiting) {
        memcpy(queue->pauses.at, queue->pauses.at + queue->next, waiting * sizeof pause);
        queue->pauses.count = waiting;
        queue->next = 0;
    }
    return VECTOR_APPEND(&queue->pauses, pause);
}

void emit_location_begin(struct location *location, uint64_t ticks)
{
    location->first_ticks = ticks;
    uint32_t count = location->thread == 0 ? command_settle(location->definitions) : 0;
    OTF2_StringRef *words = count ? calloc(count, sizeof *words) : NULL;
    if (!words) {
        allocated(location->failure, count == 0);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        words[i] = i;
    LIBRARY_CALL(location->failure,
                 OTF2_EvtWriter_ProgramBegin(location->handle->events, NULL, ticks, words[0],
                                             count - 1, words + 1));
    free(words);
}

/* Scalasca takes a stretch in which recording is off for a region, so every OFF needs its
 * ON, and the two must nest with the regions around them. */
void recording_switch(struct location *location, bool on, uint64_t ticks)
{
    if (on == (location->recording == RECORDING_OFF))
        WRITE_EVENT(location, MeasurementOnOff, ticks,
                    on ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
    location->recording = on ? RECORDING_ON : RECORDING_OFF;
}

void recording_interrupt(struct location *location, uint64_t ticks)
{
    if (location->recording != RECORDING_OFF)
        return;
    recording_switch(location, true, ticks);
    location->recording = RECORDING_OFF_INTERRUPTED;
}

void emit_location_end(struct location *location)
{
    recording_switch(location, true, location->written_ticks);
    /* A program's status is not known yet in MPI_Finalize. */
    if (location->thread == 0 && location->first_ticks) {
        samples_write_counters(location);
        WRITE_EVENT(location, ProgramEnd, location->written_ticks, OTF2_UNDEFINED_INT64);
    }
}

static const struct pause *first_pause(const struct pause_queue *queue)
{
    return queue->next < queue->pauses.count ? &queue->pauses.at[queue->next] : NULL;
}

/* A pause is written before the first event after this time. An event in the first half of an
 * estimated pause shows that the thread still ran, so that pause begins after it. */
static uint64_t due_ticks(const struct pause *pause)
{
    if (!pause)
        return UINT64_MAX;
    return ticks_after(pause->start_ticks,
                       pause->cause == PAUSE_FLUSHER_CPU ? pause->length_ticks / 2 : 0);
}

/* Between two events. A BUFFER_FLUSH must lie within one, or Scalasca aborts. */
struct gap {
    uint64_t from_ticks, to_ticks;
};

/* A pause that begins too early moves, but keeps its length: that is what the thread lost. Time in
 * which two pauses overlap is lost only once. */
static void write_pause(struct location *location, struct pause pause, struct gap gap)
{
    uint64_t start_ticks = later_ticks(pause.start_ticks, gap.from_ticks);
    uint64_t end_ticks = ticks_after(start_ticks, pause.length_ticks);
    if (end_ticks <= location->paused_until_ticks)
        return;
    location->paused_until_ticks = end_ticks;
    samples_write(location, gap.from_ticks, start_ticks);
    start_ticks = later_ticks(start_ticks, location->written_ticks);
    location->written_ticks = earlier_ticks(end_ticks, gap.to_ticks);
    if (!location->first_ticks)
        emit_location_begin(location, start_ticks);

    struct failure *failure = location->failure;
    OTF2_AttributeList *list = location->between_attributes;
    LIBRARY_CALL(failure, OTF2_AttributeList_AddUint8(list, ID_PAUSE_CAUSE, pause.cause));
    if (location->written_ticks < end_ticks)
        LIBRARY_CALL(failure,
                     OTF2_AttributeList_AddUint64(list, ID_PAUSE_TICKS, end_ticks - start_ticks));
    LIBRARY_CALL(failure, OTF2_EvtWriter_BufferFlush(location->handle->events, list, start_ticks,
                                                     location->written_ticks));
}

void emit_due(struct location *location, uint64_t ticks)
{
    if (ticks <= location->written_ticks) /* there is no room before this event */
        return;
    struct gap gap = {location->written_ticks, ticks};
    for (;;) {
        const struct pause *own = first_pause(&location->own_pauses);
        const struct pause *flusher = first_pause(&location->sources->flusher_pauses);
        bool own_is_due = due_ticks(own) < ticks;
        if (due_ticks(flusher) < ticks &&
            (!own_is_due || flusher->start_ticks < own->start_ticks)) {
            location->sources->flusher_pauses.next++;
            write_pause(location, *flusher, gap);
        } else if (own_is_due) {
            location->own_pauses.next++;
            write_pause(location, *own, gap);
        } else {
            samples_write(location, gap.from_ticks, ticks);
            samples_end_stack(location, ticks);
            location->next_due_ticks =
                earlier_ticks(earlier_ticks(due_ticks(own), due_ticks(flusher)),
                              sample_queue_first_ticks(&location->sources->samples));
            return;
        }
    }
}

void emit_leave_attributes(struct location *location)
{
    for (uint32_t left = location->call.leave_attributes; left; left &= left - 1) {
        enum attribute_id attribute = (enum attribute_id)__builtin_ctz(left);
        emit_attach(location, attribute, location->leave_values[attribute]);
    }
}

void emit_marker(struct location *location, uint32_t marker, uint64_t ticks)
{
    WRITE_EVENT(location, Enter, ticks, marker);
    WRITE_EVENT(location, Leave, ticks, marker);
}
