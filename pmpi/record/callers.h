/* Decides whose call this is, from its return address: which call site, and whether it is the
 * application's at all. Each thread remembers its own answers. */
#ifndef MPITRACE_RECORD_CALLERS_H
#define MPITRACE_RECORD_CALLERS_H

#include "otf2out/common/map.h"
#include "pmpi/sites/libraries.h"

struct thread;

struct caller {
    struct totals *totals;
    uint32_t site;
    uint8_t keep;
    uint8_t role; /* enum module_role */
    bool direct;  /* the return address alone tells the site */
};

/* The Fortran call in progress, for the C wrapper that its binding reaches. */
struct fortran_note {
    const void *caller; /* null outside one */
    uint16_t routine;
    bool recorded;
};

enum { RECENT_CALLERS = 256, FROM_PYTHON = 1 << 16 };

struct callers {
    /* The hot path's: direct callers and mpi4py, each in the one slot that its address gives. */
    struct recent_caller {
        const void *return_address;
        uint32_t routine; /* with FROM_PYTHON for a traced call on the main thread */
        uint32_t
            traced_routine; /* the same with KEEP_EVENTS, else none: one comparison tells both */
        struct caller caller;
    } recent[RECENT_CALLERS];
    struct map all;
    struct stack_memos stacks;
    struct map python_steps;
    struct library_memos libraries;
    struct fortran_note fortran;
};

static inline struct recent_caller *callers_recent(struct callers *callers,
                                                   const void *return_address)
{
    return &callers->recent[(uintptr_t)return_address / 4 % RECENT_CALLERS];
}

/* All that depends on the filters, or on where libraries are mapped. */
void callers_forget(struct callers *callers);
void callers_free(struct callers *callers);

/* KEEP_NOTHING for a call that MPI or a binding makes for itself. */
struct caller callers_resolve(struct thread *thread, struct stack_start start);

/* What the filters make of a call from a known site. */
struct caller callers_at_site(struct thread *thread, unsigned routine, uint32_t site);

#endif
