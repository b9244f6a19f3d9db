/* Decides whose call this is, from its return address: which call site, and whether it is the
 * application's at all. Each thread remembers its own answers. */
#ifndef MPITRACE_SITES_CALLERS_H
#define MPITRACE_SITES_CALLERS_H

#include "pmpi/record/thread.h"
#include "pmpi/sites/modules.h"

struct caller {
    struct totals *totals;
    uint32_t site;
    uint8_t keep;
    uint8_t role; /* enum module_role */
    bool direct;  /* the return address alone tells the site */
};

static inline struct key caller_key(unsigned routine, const void *return_address)
{
    return (struct key){routine + 1, (uintptr_t)return_address};
}

static inline const struct caller *callers_find(const struct thread *thread, unsigned routine,
                                                const void *return_address)
{
    return table_find(&thread->callers, caller_key(routine, return_address));
}

/* KEEP_NOTHING for a call that MPI or a binding makes for itself. */
struct caller callers_resolve(struct thread *thread, unsigned routine, const void *return_address);

/* What the filters make of a call from a known site. */
struct caller callers_at_site(struct thread *thread, unsigned routine, uint32_t site);

#endif
