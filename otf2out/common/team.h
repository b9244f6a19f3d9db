/* The processes that share the work of mpitrace-recover or mpitrace-stats. All of them must make
 * the same reductions in the same order, from the main thread. Alone, a process is a team of one
 * that never calls MPI, and any thread may make them. */
#ifndef MPITRACE_COMMON_TEAM_H
#define MPITRACE_COMMON_TEAM_H

#include "otf2out/common/peers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LEADER = 0 };

/* Starting MPI takes long, fails on many a login node, and hangs if the others never come. So this
 * loads and starts one only if a launcher runs the tool on all of its tasks. */
void team_join(int *argc, char ***argv);
void team_leave(void);

/* In between, the leader is a team of one. The others must wait for it in a reduction. */
void team_part(void);
void team_rejoin(void);

/* Null for a team of one. */
const struct peers *team_peers(void);
uint32_t team_size(void);
uint32_t team_self(void);
unsigned team_size_on_node(void);

void team_sum(uint64_t *values, size_t count);
int64_t team_max(int64_t value);
int64_t team_min(int64_t value);

/* The rest are for a team of several. Each gives each other `count` numbers. */
void team_tell_each(const uint64_t *sent, uint64_t *received, int count);

struct parcel {
    bool outgoing;
    void *data;
    int bytes, peer;
};

/* For many large transfers at once: starts them all, and then waits without resting. */
void team_deliver(const struct parcel *parcels, size_t count);

#endif
