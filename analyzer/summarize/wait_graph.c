#include "analyzer/summarize/wait_graph.h"

#include "analyzer/base/index.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"

uint32_t wait_graph_add(struct wait_graph *graph, enum vertex_kind kind)
{
    *VECTOR_PUSH(&graph->kinds) = kind;
    return (uint32_t)graph->kinds.count - 1;
}

void wait_graph_link(struct wait_graph *graph, uint32_t from, uint32_t to)
{
    *VECTOR_PUSH(&graph->edges) = (struct wait_edge){from, to};
}

/* By vertex, how many of its needs are never met. Free them. */
static uint32_t *unmet_needs(struct wait_graph *graph, bool with_choices)
{
    VECTOR_SORT(&graph->edges, to, 1);
    const struct wait_edge *edges = graph->edges.at;
    size_t count = graph->edges.count;
    uint32_t *unmet = allocate(graph->kinds.count, sizeof *unmet);
    FOR_EACH (edge, edges, count) {
        enum vertex_kind kind = graph->kinds.at[edge->from];
        unmet[edge->from] =
            kind == VERTEX_CALL ? unmet[edge->from] + 1 : kind == VERTEX_RANK || with_choices;
    }
    id_vector freed = {0};
    for (uint32_t vertex = 0; vertex < graph->kinds.count; vertex++)
        if (!unmet[vertex])
            *VECTOR_PUSH(&freed) = vertex;
    while (freed.count) {
        uint32_t vertex = freed.at[--freed.count];
        for (size_t i = FIRST_WHERE(k, 0, count, edges[k].to >= vertex);
             i < count && edges[i].to == vertex; i++)
            if (unmet[edges[i].from] && --unmet[edges[i].from] == 0)
                *VECTOR_PUSH(&freed) = edges[i].from;
    }
    VECTOR_FREE(&freed);
    return unmet;
}

/* A rank that is not free either. It is the rank itself only if there is no other on its way. */
static uint32_t awaited_rank(const struct wait_graph *graph, const uint32_t *unmet, uint32_t rank)
{
    const struct wait_edge *edges = graph->edges.at;
    uint32_t vertex = rank;
    do {
        size_t i = FIRST_WHERE(k, 0, graph->edges.count, edges[k].from >= vertex);
        while (i < graph->edges.count && edges[i].from == vertex &&
               (!unmet[edges[i].to] || edges[i].to == rank))
            i++;
        vertex = i < graph->edges.count && edges[i].from == vertex ? edges[i].to : rank;
    } while (graph->kinds.at[vertex] != VERTEX_RANK);
    return vertex;
}

static id_vector find_cycle(struct wait_graph *graph, bool with_choices)
{
    uint32_t *unmet = unmet_needs(graph, with_choices), rank = 0;
    id_vector cycle = {0};
    while (rank < graph->kinds.count && !(unmet[rank] && graph->kinds.at[rank] == VERTEX_RANK))
        rank++;
    if (rank < graph->kinds.count) {
        VECTOR_SORT(&graph->edges, from, 2);
        bool *passed = allocate(graph->kinds.count, sizeof *passed);
        for (; !passed[rank]; rank = awaited_rank(graph, unmet, rank))
            passed[rank] = true;
        for (; !cycle.count || rank != cycle.at[0]; rank = awaited_rank(graph, unmet, rank))
            *VECTOR_PUSH(&cycle) = rank;
        free(passed);
    }
    free(unmet);
    return cycle;
}

/* Receives from any source are likelier to be the victims of another cycle than the cause. */
id_vector wait_graph_deadlock(struct wait_graph *graph)
{
    id_vector cycle = find_cycle(graph, false);
    return cycle.count ? cycle : find_cycle(graph, true);
}

void wait_graph_free(struct wait_graph *graph)
{
    VECTOR_FREE(&graph->kinds);
    VECTOR_FREE(&graph->edges);
}
