/* Records the OpenMP constructs that a thread passes through. Each thread calls these for itself,
 * from the runtime's callbacks. Whether a region is recorded is decided at its fork, for the whole
 * team. With known addresses and room in the block, none of this locks or enters the kernel. */
#ifndef MPITRACE_OPENMP_CONSTRUCTS_H
#define MPITRACE_OPENMP_CONSTRUCTS_H

#include "otf2out/format/journal.h"

#include <stdbool.h>
#include <stddef.h>

struct thread;
struct openmp_team;
struct fork_note;

enum { MAX_CONSTRUCT_DEPTH = 64 };

struct open_construct {
    uint8_t kind;             /* enum construct, or a fork */
    bool leads;               /* this thread forked the innermost parallel region, */
    uint32_t frame;           /* which has this source line */
    struct openmp_team *team; /* and this team */
    const void *resumes;      /* of a task: the one that it interrupted */
};

struct openmp_thread {
    uint32_t depth;
    uint32_t unrecorded; /* constructs that are open above the recorded ones */
    uint64_t acquire_ticks;
    struct openmp_team *teams;  /* that it forks */
    struct openmp_team *serves; /* as a worker, for the drainer to see */
    uint64_t served_fork;
    struct open_construct open[MAX_CONSTRUCT_DEPTH];
};

/* Null if the region is not recorded. */
struct fork_note *openmp_fork(unsigned requested, const void *address);
void openmp_join(void);

void openmp_team_begin(const struct fork_note *note, unsigned size, unsigned index);
void openmp_team_end(void);
/* Writes the end of the last region that the thread was a worker in, if that is still owed. */
void openmp_end_service(struct thread *thread);

void openmp_loop_begin(enum construct kind, const void *address);
void openmp_loop_end(void);

void openmp_wait_begin(enum construct kind, const void *address);
void openmp_wait_end(bool closes_region);

/* A thread that waits runs tasks meanwhile, which is work. */
void openmp_task_switch(const void *prior, const void *next, bool prior_goes_on);

void openmp_lock_wanted(void);
void openmp_lock_acquired(enum construct kind, const void *address);

/* For the drainer. A worker is not told that its region has ended until the next one begins: this
 * gives the items that it will then write, or 0 bytes. */
size_t openmp_encode_pending(const struct thread *thread, uint8_t *items);

#endif
