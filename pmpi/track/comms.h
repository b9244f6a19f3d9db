/* Gives each communicator a key that all its members arrive at without a message, and defines it.
 *
 * One made from a parent is known by (the parent's key, how many were made from that before, its
 * leaders). One without a common parent is known by (its members, a tag, how many such there were
 * before). Any thread. */
#ifndef MPITRACE_TRACK_COMMS_H
#define MPITRACE_TRACK_COMMS_H

#include "otf2out/common/map.h"
#include "pmpi/track/objects.h"

#include <mpi.h>

/* A communicator as it is about to become a parent. */
struct parent {
    struct object_state state;
    uint64_t child_key;
};

/* Defines MPI_COMM_WORLD and MPI_COMM_SELF, which a run on sessions alone never uses. */
void comms_start(int rank, int ranks);

/* If that ran before MPI was loaded: Open MPI's handles are addresses, and were null. */
void comms_learn_handles(void);

/* Keeps `group` until it is dropped. `owner` is a session's handle, or 0 for MPI_Init. */
void comms_add_world(uintptr_t owner, MPI_Group group);
void comms_drop_world(uintptr_t owner);

/* Counts a collective creation. For a communicator, call it at the entry, since that is the one
 * order which all members share, and take it back if the creation fails. */
struct parent comms_next_child(MPI_Comm comm, enum object_kind kind);
void comms_take_back_child(MPI_Comm comm);

/* Each returns what it has added. A duplicate is not asked anything, so it need not be ready. */
struct object comms_add_duplicate(MPI_Comm comm, const struct parent *parent);
struct object comms_add_child(MPI_Comm comm, const struct parent *parent);
struct object comms_add_by_members(MPI_Comm comm, uint64_t tag, const struct object *parent);

/* For a valid communicator that was made behind our back, such as through PMPI. */
NOINLINE struct object comms_adopt(MPI_Comm comm);

/* Counts from 1 how often this key has been asked for. */
uint32_t comms_count(struct key key);

/* The journal's id for `count` of the group's ranks, or for all with a null `ranks`. */
uint32_t comms_group_id(MPI_Group group, const int *ranks, int count);

struct neighbours {
    int sources, destinations;
    uint32_t source_group; /* in the journal */
    int ranks[];           /* the sources, then the destinations; MPI_PROC_NULL at a grid's edge */
};

/* Lasts as long as the communicator, which must be known and have a topology. Null without memory.
 */
NOINLINE const struct neighbours *neighbours_of(MPI_Comm comm);

#endif
