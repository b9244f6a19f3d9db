/* The processes that share a conversion, and how to reach them. It hides MPI's types, so that the
 * converter and the tools serve any MPI. Where a pointer to it is null, the process is on its own.
 */
#ifndef MPITRACE_COMMON_PEERS_H
#define MPITRACE_COMMON_PEERS_H

#include <stdint.h>

struct peers {
    int rank, size;
    /* Each returns 0 or MPI's error code. */
    int (*send)(const struct peers *, const void *data, int bytes, int peer);
    int (*receive)(const struct peers *, void *data, int bytes, int peer);
    uintptr_t comm;
};

#endif
