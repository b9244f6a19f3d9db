/* The rank's buffer memory, as blocks that threads fill and the drainer gives back. Any thread
 * takes without a lock.
 *
 * A block takes up memory only once it is needed, and is then used again before any other. Its
 * pages are touched before it is handed out, so that no page fault falls into a usual call. */
#ifndef MPITRACE_RECORD_POOL_H
#define MPITRACE_RECORD_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
    /* A cache line each, or threads would slow each other at every call. */
    _Alignas(64) uint8_t *data;
    uint32_t capacity;
    uint32_t published; /* bytes of whole items */
    uint32_t written;   /* of those, in the journal */
    uint32_t number;    /* in its thread */
    struct block *next; /* set once it is full */
    uint64_t closed_ticks;
    uint32_t next_free; /* index+1 */
    bool extra;         /* not from the pool */
};

/* False if the memory cannot be had. */
bool pool_create(size_t bytes);

uint32_t pool_block_count(void);

/* Null if none is free. If the flusher has not kept ahead, this has to touch the block's pages. */
struct block *pool_take(void);

/* For the flusher: touches a few more blocks if few are ready, and returns whether it did. */
bool pool_touch_ahead(void);

/* A small block from the heap, for a thread's first when there are more threads than blocks. */
struct block *pool_extra_block(void);

/* For the drainer. Giving back is safe in a signal handler, and freeing is not. */
void pool_give_back(struct block *block);
void pool_free_spent(void);

/* Whether the flusher should not wait for its next round. */
bool pool_is_filling(void);

/* Returns the pages to the system. They stay mapped for threads that are still in a call. */
void pool_shrink(void);

#endif
