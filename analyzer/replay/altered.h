/* The timeline of a run in which code, calls or the network take another time. For predict/. A
 * replay is collective over the team, and several may run side by side in a team of one. */
#ifndef MPITRACE_REPLAY_ALTERED_H
#define MPITRACE_REPLAY_ALTERED_H

#include "analyzer/replay/replay.h"

/* What a trace leaves open. A replay settles one of these the other way, or none. */
enum assumption {
    ASSUME_AS_SEEN,
    ASSUME_RENDEZVOUS,       /* a send that may have needed its receiver always does */
    ASSUME_FAST_COLLECTIVES, /* they take one round */
    ASSUME_SLOW_COLLECTIVES, /* up a tree and down, and a member that may have held others does */
    ASSUME_IDLE_POLLING,     /* the code between polls only passes the time */
    ASSUME_WORKING_POLLING,  /* it has to be done, however little of it there is */
    ASSUMPTIONS
};

struct network {
    double added_latency;           /* in ticks */
    double ticks_per_byte;          /* at least */
    unsigned rendezvous_size_class; /* from here on, a message waits for its receiver */
    ticks least_hop; /* no speed-up makes a transfer between nodes shorter than this */
};

static inline bool is_other_network(const struct network *network)
{
    return network->added_latency != 0 || network->ticks_per_byte > 0;
}

/* In place of a speed-up. Such a call waits for nobody, and the second kind takes no time either.
 */
#define CALL_OVERLAPPED (-1.0f)
#define CALL_LEFT_OUT (-2.0f)

struct alterations {
    VECTOR(ticks) longer;    /* by call: what the code before it gains or loses; or empty */
    VECTOR(float) speed_ups; /* by call: of its time apart from waiting, 0 for none; or empty */
    struct network network;
};

/* Unless it is NULL, `exposure` gets for each assumption this process's ticks that hang on it. */
struct timeline replay_altered(struct replay_input input, const struct alterations *alterations,
                               enum assumption assumption, uint64_t *exposure);

/* network.c. What a transfer takes on another network. */

/* Collective, as is the next. */
unsigned learn_rendezvous_size_class(const struct trace *trace);
/* What the quickest transfers between nodes took, or 0 if there are none. */
ticks learn_least_hop(const struct trace *trace, const struct timeline *base);
bool is_between_nodes(const struct trace *trace, uint32_t call,
                      const struct dependency *dependency);
/* Whether the data moves only once the call has begun, however early its partner came. */
bool is_rendezvous(const struct trace *trace, const struct network *network, uint32_t call,
                   const struct dependency *dependency);
bool is_of_collective(const struct dependency *dependency);
ticks transfer_on(const struct trace *trace, const struct network *network,
                  enum assumption assumption, uint32_t call, const struct dependency *dependency,
                  ticks transfer);
/* Whether the call completes one-sided transfers, for which it needs no partner's call. */
bool completes_remote_access(const struct trace *trace, uint32_t call);

#endif
