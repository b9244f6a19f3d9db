/* Assembles each communicator's groups from what its members say about themselves. */
#ifndef MPITRACE_UNIFY_COMMUNICATORS_H
#define MPITRACE_UNIFY_COMMUNICATORS_H

#include "otf2out/unify/job.h"

enum predefined_comm { NOT_PREDEFINED, PREDEFINED_WORLD, PREDEFINED_SELF };

/* All but `predefined` are entries, or 0. */
struct communicator {
    uint32_t groups[2]; /* none like MPI_COMM_SELF, and two for an intercommunicator */
    uint32_t parent;    /* an earlier one that all members name */
    uint32_t name;      /* of the lowest rank that gave it one */
    enum predefined_comm predefined;
    uint32_t last_member;
};

/* Adds the groups to the catalog. Returns an array in order of ordinal, or null on failure. */
struct communicator *communicators_assemble(const struct job *job);

#endif
