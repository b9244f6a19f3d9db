/* Moves what the threads have published into the journal. Whoever holds its lock is the drainer:
 * usually the flusher, else a thread that is out of blocks, or one that sees the process die. */
#ifndef MPITRACE_FLUSH_DRAIN_H
#define MPITRACE_FLUSH_DRAIN_H

#include "otf2out/journal/writer.h"
#include "pmpi/flush/pool.h"
#include "pmpi/record/definitions.h"

struct converter;
struct thread;

enum { SYNC_PERIOD_NS = 900000000 };

struct drain {
    pthread_mutex_t lock;
    struct journal_writer *writer; /* null before it is opened and after it is closed */
    bool halted;                   /* by a write error or the size limit */
    struct converter *live;        /* null unless OTF2 is written during the run */
    uint64_t budget_bytes;         /* left of MPITRACE_MAX_SIZE, or UINT64_MAX */
    uint64_t sampled_ticks;
    struct byte_buffer definitions; /* swapped with the queue, so that draining never allocates */
    uint64_t first_pause_ticks;
    size_t pause_bytes;
    uint8_t pauses[1024];
};

/* Takes over `writer` and writes `opening`, the journal's first definitions. */
void drain_open(struct journal_writer *writer, uint64_t budget_bytes,
                const struct definition *opening, size_t count);

/* Writes the thread's oldest block if it is full. */
bool drain_full_block(struct thread *thread);

/* Writes the partly filled blocks and calls in progress of the threads that have no backlog. */
void drain_checkpoint(void);

/* Profile mode: writes the totals so far. */
void drain_totals(void);

void drain_everything(void);

/* drain_everything, then frees exited threads. For runs without a flusher. */
void drain_and_reap(void);

/* For a thread whose block is full when none is free. Writes its oldest block, or `all` there is,
 * and returns a free block, or its own emptied. Null once the recording has ended. */
struct block *drain_for_block(struct thread *thread, bool all);

/* Notes that the flusher held a thread's CPU. */
void drain_add_pause(uint32_t thread, uint64_t start_ticks, uint64_t length_ticks);

/* Whether nothing of an exited thread is left to write. Under the lock. */
bool drain_is_done_with(const struct thread *thread);

/* Writes everything and why the process seems to end, and carries on. Safe in a signal handler:
 * it gives up if a lock is not free in time. */
void drain_for_ending(enum ending ending, int detail);

/* The same for good: closes the journal. */
void drain_close(enum ending ending);

void drain_disown(struct drain *drain);

#endif
