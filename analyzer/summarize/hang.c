/* The last call of each thread of a run that did not end well, and the deadlock if there is one. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/model/endings.h"
#include "analyzer/summarize/summarize.h"

struct edge {
    uint32_t from;
    uint32_t to;
};

struct hang {
    const struct trace *trace;
    const struct tally *facts;
    struct result *result;
    uint32_t *routine_of_rank; /* that it is stuck in, or NONE */
    /* The wait-for graph. Its first vertices are the ranks; the others are collectives. */
    uint32_t vertices;
    VECTOR(struct edge) edges;
    struct map collectives; /* to their index in `absences` */
    VECTOR(struct awaited) absences;
};

/* Whether a message that fits a receive was sent, and no recorded receive took it. */
static bool is_pending(const struct hang *hang, uint32_t receiver, uint32_t comm, uint32_t sender,
                       uint32_t tag)
{
    FOR_ENTRIES_FROM (unreceived, message, hang->facts, .receiver = receiver, .comm = comm,
                      .sender = sender == NONE ? 0 : sender) {
        if (message->receiver != receiver || message->comm != comm ||
            (sender != NONE && message->sender != sender))
            break;
        if (tag == NONE || message->tag == tag)
            return true;
    }
    return false;
}

/* A rank has not come if it entered fewer collectives, or is stuck in another one in its stead. */
static uint32_t find_absent(struct hang *hang, const struct awaited_entry *entry, uint32_t routine)
{
    uint32_t comm = entry->comm, kind = entry->operation;
    int64_t needed = (int64_t)entry->tag + 1;
    uint32_t *index = map_at(&hang->collectives, key_of(pair_of(comm, kind), entry->tag, routine));
    if (*index != NONE)
        return *index;
    struct awaited absence = {AWAITED_COLLECTIVE, NONE, 0, NONE, comm};
    const struct definitions *definitions = &hang->trace->definitions;
    for (uint32_t i = 0, size = comm_size(definitions, comm); size > 1 && i < size; i++) {
        uint32_t rank = comm_member(definitions, comm, i);
        if (rank == NONE)
            continue;
        const struct arrivals_entry *arrivals =
            TALLY_FIND(hang->facts, arrivals, .comm = comm, .operation = kind, .rank = rank);
        bool is_elsewhere = arrivals->entered.value == needed && arrivals->unfinished &&
                            hang->routine_of_rank[rank] != NONE &&
                            hang->routine_of_rank[rank] != routine;
        if (arrivals->entered.value >= needed && !is_elsewhere)
            continue;
        absence.absent++;
        absence.peer = rank < absence.peer ? rank : absence.peer;
        *VECTOR_PUSH(&hang->edges) = (struct edge){hang->vertices, rank};
    }
    hang->vertices++;
    *index = (uint32_t)hang->absences.count;
    *VECTOR_PUSH(&hang->absences) = absence;
    return *index;
}

/* Returns the vertex that the call cannot end without, or NONE. */
static uint32_t add_awaited(struct hang *hang, struct last_call *call,
                            const struct awaited_entry *entry)
{
    const struct result *result = hang->result;
    uint32_t routine = result->sites[call->site].routine;
    uint32_t comm = entry->comm, peer = (uint32_t)entry->peer, tag = (uint32_t)entry->tag;
    enum routine_class class = result->routines[routine].class;
    bool has_requests = class == ROUTINE_COMPLETION || class == ROUTINE_POLL;
    struct awaited *awaited = &call->awaited[call->awaited_count++];
    if (entry->operation == OP_SEND) {
        *awaited = (struct awaited){AWAITED_RECEIVER, peer, 0, tag, comm};
        return !has_requests || is_pending(hang, peer, comm, call->rank, tag) ? peer : NONE;
    }
    if (entry->operation == OP_RECEIVE) {
        *awaited = (struct awaited){AWAITED_SENDER, peer, 0, tag, comm};
        return is_pending(hang, call->rank, comm, peer, tag) ? NONE : peer;
    }
    uint32_t absence = find_absent(hang, entry, routine);
    *awaited = hang->absences.at[absence];
    return result->run.ranks + absence;
}

static void list_awaited(struct hang *hang, struct last_call *call)
{
    const struct awaited_entry *first =
        tally_first_from(hang->facts, KEY_OF(awaited, .rank = call->rank, .thread = call->thread));
    const struct awaited_entry *end = tally_first_from(
        hang->facts, KEY_OF(awaited, .rank = call->rank, .thread = call->thread + 1));
    size_t count = (size_t)(end - first);
    RESULT_ARRAY(hang->result, call->awaited, count);
    const struct definitions *definitions = &hang->trace->definitions;
    bool has_choice =
        count > 1 && (definitions->routines.at[hang->trace->sites.at[call->site].routine].traits &
                      TRAIT_NEEDS_ONLY_ONE);
    FOR_EACH (entry, first, count) {
        uint32_t needed = add_awaited(hang, call, entry);
        if (needed != NONE && !has_choice && hang->routine_of_rank[call->rank] != NONE)
            *VECTOR_PUSH(&hang->edges) = (struct edge){call->rank, needed};
    }
}

static void keep_cycle(struct result *result, const uint32_t *path, size_t length, uint32_t start)
{
    size_t from = 0;
    while (path[from] != start)
        from++;
    RESULT_ARRAY(result, result->deadlock, length - from);
    for (; from < length; from++)
        if (path[from] < result->run.ranks)
            result->deadlock[result->deadlock_length++] = path[from];
}

/* Depth first. A vertex's cursor is its next edge to follow. */
static void find_cycle(struct hang *hang)
{
    enum { UNSEEN, ON_PATH, CLEAR };
    VECTOR_SORT(&hang->edges, from, 2);
    const struct edge *edges = hang->edges.at;
    size_t count = hang->edges.count;
    size_t *cursors = allocate(hang->vertices, sizeof *cursors);
    uint32_t *path = allocate(hang->vertices, sizeof *path);
    uint8_t *states = allocate(hang->vertices, sizeof *states);
    for (size_t i = count; i-- > 0;)
        cursors[edges[i].from] = i;
    for (uint32_t root = 0; root < hang->result->run.ranks && !hang->result->deadlock; root++) {
        size_t length = 0;
        if (states[root] == UNSEEN)
            path[length++] = root;
        while (length && !hang->result->deadlock) {
            uint32_t vertex = path[length - 1];
            states[vertex] = ON_PATH;
            size_t i = cursors[vertex]++;
            if (i >= count || edges[i].from != vertex)
                states[path[--length]] = CLEAR;
            else if (states[edges[i].to] == UNSEEN)
                path[length++] = edges[i].to;
            else if (states[edges[i].to] == ON_PATH)
                keep_cycle(hang->result, path, length, edges[i].to);
        }
    }
    free(cursors);
    free(path);
    free(states);
}

void summarize_hang(const struct trace *trace, const struct tally *facts, struct result *result)
{
    RESULT_ARRAY(result, result->last_calls, ENTRY_COUNT(facts, last_call));
    FOR_ENTRIES (last_call, entry, facts)
        result->last_calls[result->last_call_count++] =
            (struct last_call){.rank = entry->rank,
                               .thread = entry->thread,
                               .site = entry->site,
                               .unfinished = entry->unfinished,
                               .entered_at_s = instant_of(trace, (ticks)entry->entered_at),
                               .last_seen_at_s = instant_of(trace, (ticks)entry->last_seen_at)};
    struct hang hang = {.trace = trace,
                        .facts = facts,
                        .result = result,
                        .routine_of_rank = allocate(result->run.ranks, sizeof(uint32_t)),
                        .vertices = result->run.ranks};
    for (uint32_t rank = 0; rank < result->run.ranks; rank++)
        hang.routine_of_rank[rank] = NONE;
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (is_stuck(call))
            hang.routine_of_rank[call->rank] = result->sites[call->site].routine;
    /* A thread that is not stuck may yet do what the others wait for. */
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (!is_stuck(call))
            hang.routine_of_rank[call->rank] = NONE;
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (call->unfinished)
            list_awaited(&hang, call);
    if (hang.edges.count)
        find_cycle(&hang);
    free(hang.routine_of_rank);
    VECTOR_FREE(&hang.edges);
    VECTOR_FREE(&hang.absences);
    map_free(&hang.collectives);
}
