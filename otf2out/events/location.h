/* Turns one thread's items into the events of an OTF2 location. Whatever the items say, times
 * never go back, regions nest, and every id that is written is defined. */
#ifndef MPITRACE_EVENTS_LOCATION_H
#define MPITRACE_EVENTS_LOCATION_H

#include "otf2out/events/sample_queue.h"
#include "otf2out/journal/definitions.h"

struct pause {
    uint64_t start_ticks, length_ticks;
    uint8_t cause;
};

/* Pauses in order of time, which wait for the events to reach them. */
struct pause_queue {
    VECTOR(struct pause) pauses;
    size_t next;
};

bool pause_queue_push(struct pause_queue *queue, struct pause pause);

/* What others recorded of a thread, which goes between its own events. */
struct side_sources {
    struct pause_queue flusher_pauses;
    struct sample_queue samples;
};

static inline uint64_t location_id(uint64_t rank, uint64_t thread)
{
    return thread << 32 | rank;
}

struct location;

/* Null on failure. `sources` may grow meanwhile, but must not move. */
struct location *location_open(const char *folder, uint32_t thread, struct definitions *definitions,
                               struct side_sources *sources);

/* False if the items break off, so that the rest of their block cannot be read. */
bool location_convert(struct location *location, struct cursor items, unsigned version);

/* Items are missing here. */
void location_note_gap(struct location *location);

/* The time of the first event among a block's first items, or 0 if they have none. */
uint64_t items_first_ticks(struct cursor items);

/* Leaves the regions that are still open, and returns the time of the last event. */
uint64_t location_end_thread(struct location *location);

/* After that: the items of another thread follow, from `ticks` on. */
void location_begin_next_thread(struct location *location, uint64_t ticks,
                                struct side_sources *sources);

/* Leaves the regions that are still open, frees the location and returns its number of events. */
uint64_t location_close(struct location *location);

#endif
