/* Collectives: blocking, nonblocking, persistent and among neighbours. */
#ifndef MPITRACE_INTERCEPT_COLLECTIVE_H
#define MPITRACE_INTERCEPT_COLLECTIVE_H

#include "pmpi/intercept/hooks.h"

#include <otf2/OTF2_Events.h>

/* A portion for each peer: all of `count` and `type`, unless there is an array of either. */
struct portions {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    struct counts counts;
    const MPI_Datatype *types;
};

/* A routine with one count and one type has them in `receive`. */
struct collective_arguments {
    struct portions send, receive;
    int root;
    MPI_Comm comm;
    MPI_Request *request;
    OTF2_CollectiveOp op;
    bool persistent;
    bool neighbours;
    struct object on;
};

void collective_before(struct call *call, struct collective_arguments *arguments);
void collective_after(struct call *call, struct collective_arguments *arguments, int result);

/* For a routine with at most one count and one type. */
struct signature collective_signature(const struct collective_arguments *arguments, bool starts);

#endif
