/* Who waits for whom when a run ends, and which of them can never go on. Private to summarize/.
 *
 * The first vertices are the ranks. A vertex without edges is free, and so is one whose needs are.
 */
#ifndef MPITRACE_SUMMARIZE_WAIT_GRAPH_H
#define MPITRACE_SUMMARIZE_WAIT_GRAPH_H

#include "otf2out/common/vector.h"

enum vertex_kind {
    VERTEX_RANK,  /* needs one of its threads' calls */
    VERTEX_CALL,  /* needs all, and so does a collective */
    VERTEX_CHOICE /* needs one rank, as a receive from any source does */
};

struct wait_edge {
    uint32_t from, to;
};

struct wait_graph {
    VECTOR(uint8_t) kinds; /* by vertex */
    VECTOR(struct wait_edge) edges;
};

/* Returns the new vertex. */
uint32_t wait_graph_add(struct wait_graph *graph, enum vertex_kind kind);
void wait_graph_link(struct wait_graph *graph, uint32_t from, uint32_t to);
/* Ranks that are not free, each waiting for the next and the last for the first; or none. */
id_vector wait_graph_deadlock(struct wait_graph *graph);
void wait_graph_free(struct wait_graph *graph);

#endif
