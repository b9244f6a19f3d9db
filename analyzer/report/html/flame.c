/* The flame graph's data: the call tree without the lines of the calls, with each node's time and
 * the waiting that goes back to it. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/index.h"
#include "analyzer/base/order.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/report/json/json.h"
#include "analyzer/words/names.h"

enum { MOST_NODES = 3000 };
/* Of a function's time. Callers with less, often a few stacks that were cut short, are passed over
 * in placing the waiting that it caused. */
#define STRAY_SHARE 0.02

/* As in flame-tree.js. */
enum look { LOOK_APPLICATION, LOOK_LIBRARY, LOOK_MPI, LOOK_WAITING, LOOK_OTHER };

struct node {
    const char *name;
    uint32_t parent;
    enum look look;
    double time_s, caused_s; /* with those of its callees */
};

struct flame {
    VECTOR(struct node) nodes; /* a parent comes before its children */
    struct map children;
    uint32_t *node_of; /* by call node */
};

static uint32_t child_of(struct flame *flame, uint32_t parent, const char *name, enum look look)
{
    uint32_t *index = map_at(&flame->children, key_of(parent, hash_text(0, name, strlen(name)), 0));
    if (*index == NONE) {
        *index = (uint32_t)flame->nodes.count;
        *VECTOR_PUSH(&flame->nodes) = (struct node){name, parent, .look = look};
    }
    return *index;
}

static enum look look_of(enum code_owner owner)
{
    return owner == CODE_OF_APPLICATION ? LOOK_APPLICATION
           : owner == CODE_OF_LIBRARY   ? LOOK_LIBRARY
           : owner == CODE_OF_MPI       ? LOOK_MPI
                                        : LOOK_OTHER;
}

static uint32_t add_time(struct flame *flame, uint32_t parent, const char *name, enum look look,
                         double time_s)
{
    uint32_t index = child_of(flame, parent, name, look);
    flame->nodes.at[index].time_s += time_s;
    return index;
}

static void add_call_nodes(struct flame *flame, const struct sampled *sampled)
{
    for (size_t i = 0; i < sampled->call_node_count; i++) {
        const struct call_node *call = &sampled->call_tree[i];
        uint32_t parent = call->parent == NONE ? NONE : flame->node_of[call->parent];
        uint32_t node = flame->node_of[i] =
            add_time(flame, parent, call->function, look_of(call->owner), call->total_s);
        if (call->own_blocked_s > 0)
            add_time(flame, node, "[blocked]", LOOK_OTHER, call->own_blocked_s);
        if (call->owner == CODE_OF_MPI && call->wait_s > 0)
            add_time(flame, node, "[waiting]", LOOK_WAITING, fmin(call->wait_s, call->own_s));
    }
}

/* NONE if they have none. */
static uint32_t common_caller(const struct flame *flame, uint32_t a, uint32_t b)
{
    while (a != b && a != NONE && b != NONE)
        if (a > b)
            a = flame->nodes.at[a].parent;
        else
            b = flame->nodes.at[b].parent;
    return a == b ? a : NONE;
}

/* The analysis blames a function and not one of its stacks. So one with several goes under the
 * callers that they all share, rather than being split by a guess. */
static uint32_t node_to_blame(struct flame *flame, const struct sampled *sampled,
                              const struct function_time *function)
{
    double all_s = 0;
    FOR_EACH (call, sampled->call_tree, sampled->call_node_count)
        all_s += call->index == function->index ? call->total_s : 0;
    uint32_t shared = NONE, any = NONE;
    for (size_t i = 0; i < sampled->call_node_count; i++) {
        uint32_t node = flame->node_of[i];
        if (sampled->call_tree[i].index != function->index ||
            flame->nodes.at[node].time_s < STRAY_SHARE * all_s)
            continue;
        shared = any == NONE ? node : common_caller(flame, shared, node);
        any = node;
    }
    if (shared != NONE && strcmp(flame->nodes.at[shared].name, function->function) == 0)
        return shared;
    return child_of(flame, child_of(flame, shared, "[several callers]", LOOK_OTHER),
                    function->function, any == NONE ? LOOK_OTHER : flame->nodes.at[any].look);
}

static void blame(struct flame *flame, uint32_t node, double caused_s)
{
    for (; node != NONE; node = flame->nodes.at[node].parent)
        flame->nodes.at[node].caused_s += caused_s;
}

static void add_waiting_caused(struct flame *flame, const struct figures *figures)
{
    const struct sampled *sampled = figures->sampled;
    double in_calls_s = 0;
    FOR_EACH (cause, figures->causes, figures->cause_count)
        in_calls_s += cause->in_call ? cause->total_s : 0;
    FOR_EACH (function, sampled->functions, sampled->function_count)
        if (function->waiting_caused_s > 0)
            blame(flame, node_to_blame(flame, sampled, function), function->waiting_caused_s);
    blame(flame, child_of(flame, NONE, TIME_PREEMPTED, LOOK_OTHER),
          sampled->preempted.waiting_caused_s);
    blame(flame, child_of(flame, NONE, "[inside MPI calls]", LOOK_MPI), in_calls_s);
    blame(flame, child_of(flame, NONE, "[no function stands out]", LOOK_OTHER),
          sampled->unexplained_wait_s);
}

static json_t *node_data(const struct node *node, uint32_t parent)
{
    char *name = printable(function_text(node->name).text), *whole = whole_name_text(node->name);
    json_t *data = json_pack("[I s s i o o]", parent == NONE ? -1 : (json_int_t)parent, name,
                             strcmp(name, whole) == 0 ? "" : whole, (int)node->look,
                             json_figure(node->time_s), json_figure(node->caused_s));
    free(name);
    free(whole);
    return data;
}

/* Keeps the longest nodes and those that cause waiting, and numbers them anew. */
static json_t *kept_nodes(const struct flame *flame)
{
    size_t count = flame->nodes.count, left_out = 0;
    size_t *order = LARGEST_FIRST(flame->nodes.at, count, time_s);
    bool *is_long = allocate(count, sizeof *is_long);
    uint32_t *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count && i < MOST_NODES; i++)
        is_long[order[i]] = flame->nodes.at[order[i]].time_s > 0;
    json_t *kept = json_array();
    double all_s = 0;
    for (size_t i = 0; i < count; i++) {
        const struct node *node = &flame->nodes.at[i];
        bool is_top = node->parent == NONE;
        uint32_t parent = is_top ? NONE : numbers[node->parent];
        bool is_kept = (is_long[i] || node->caused_s > 0) && (is_top || parent != NONE);
        numbers[i] = is_kept ? (uint32_t)json_array_size(kept) : NONE;
        if (is_kept)
            json_array_append_new(kept, node_data(node, parent));
        left_out += !is_kept && node->time_s > 0;
        all_s += is_top ? node->time_s : 0;
    }
    free(order);
    free(is_long);
    free(numbers);
    return json_pack("{so so sI}", "nodes", kept, "time", json_figure(all_s), "leftOut",
                     (json_int_t)left_out);
}

json_t *flame_data(const struct figures *figures)
{
    struct flame flame = {.node_of = allocate(figures->sampled->call_node_count, sizeof(uint32_t))};
    add_call_nodes(&flame, figures->sampled);
    add_waiting_caused(&flame, figures);
    json_t *data = kept_nodes(&flame);
    VECTOR_FREE(&flame.nodes);
    map_free(&flame.children);
    free(flame.node_of);
    return data;
}
