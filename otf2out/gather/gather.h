/* Brings journals from the nodes' own disks into the output directory of a team's first process,
 * for the library's end and for mpitrace-recover. Nothing here prints or exits.
 *
 * Both ways to gather are collective over `team`, which carries no other messages. It is null for
 * a process on its own. */
#ifndef MPITRACE_GATHER_GATHER_H
#define MPITRACE_GATHER_GATHER_H

#include "otf2out/common/peers.h"
#include "otf2out/output/folder.h"

/* The same on all processes. */
struct gathering {
    struct failure failure;
    struct path folder; /* where journals were looked for; empty if nowhere */
    uint64_t journals;  /* how many were gathered */
    bool unshared;      /* some process does not see the directory, */
    int sharers;        /* but the first so many do */
};

/* Each rank brings its closed journal, or null if that is in place. */
void gather_own(struct gathering *gathering, const char *directory, bool sees_directory,
                const char *journal_path, const struct peers *team);

/* Takes what each node has in the folder `from`, or if that is null, where the run has put it. Only
 * in that case do the journals of ended ranks leave their nodes. */
void gather_from_nodes(struct gathering *gathering, const char *directory, const char *from,
                       const struct peers *team);

/* The team of those that see the directory, for one of them. */
static inline struct peers gathering_sharers(const struct gathering *gathering,
                                             const struct peers *team)
{
    struct peers sharers = *team;
    sharers.size = gathering->sharers;
    return sharers;
}

#endif
