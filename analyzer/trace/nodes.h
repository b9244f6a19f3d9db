/* Outer nodes: how a process comes to hold copies of other processes' calls, and joins. Only the
 * main thread may call these. */
#ifndef MPITRACE_TRACE_NODES_H
#define MPITRACE_TRACE_NODES_H

#include "analyzer/trace/trace.h"

/* A node as it travels between processes. */
struct node_copy {
    struct outer_node home; /* home.node is NONE for no node */
    struct origin origin;
    uint32_t flags;
    struct span span;
};

struct node_copy node_pack(const struct trace *trace, uint32_t node);
/* The node itself if it is this process's, else its ghost. */
uint32_t node_unpack(struct trace *trace, const struct node_copy *copy);
/* A join whose latest input, as measured, is that node. The caller adds its dependencies. */
uint32_t node_add_join(struct trace *trace, uint32_t latest);

static inline bool is_ghost(const struct trace *trace, uint32_t node)
{
    return node >= trace->call_count && !(trace->calls.at[node].flags & CALL_JOIN);
}

/* Both need all processes, and the dependencies. The first has each process tell the others which
 * of their nodes it depends on; the second fetches the pauses of those nodes' locations. */
void nodes_subscribe(struct trace *trace);
void nodes_fetch_pauses(struct trace *trace);

#endif
