/* Gathers the members of each collective, by communicator and order, and ties them together. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/team.h"
#include "analyzer/match/meeting.h"

/* Consecutive instances share one entry of the map, and one process. */
enum { BLOCK = 16 };

static struct key block_of(const struct operation_record *operation)
{
    return key_of(pair_of(operation->comm, operation->lane), operation->kind,
                  operation->tag / BLOCK);
}

uint32_t process_for_collective(const struct trace *trace, const struct operation_record *operation)
{
    if (operation->kind < OP_COLLECTIVE || operation->kind > OP_FINALIZE ||
        (operation->flags & OP_UNMATCHABLE) || comm_size(&trace->definitions, operation->comm) < 2)
        return NONE;
    return team_size() == 1 ? 0 : (uint32_t)(hash_of(block_of(operation)) % team_size());
}

/* For each instance a list of its operations; both tables hold an index plus 1, or 0. */
struct lists {
    index_table heads;
    index_table next;
    bool some_are_hidden;
};

static void build_lists(const struct trace *trace, struct lists *lists)
{
    struct map blocks = {0};
    TABLE_EXTEND(&lists->next, trace->operations.count);
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct operation_record *operation = &trace->operations.at[i];
        lists->some_are_hidden |= operation->kind == OP_SKIPPED_COLLECTIVES;
        if (process_for_collective(trace, operation) == NONE)
            continue;
        uint32_t *block = map_at(&blocks, block_of(operation));
        if (*block == NONE) {
            *block = (uint32_t)(lists->heads.count / BLOCK);
            TABLE_EXTEND(&lists->heads, BLOCK);
        }
        uint32_t *head = &lists->heads.at[(size_t)*block * BLOCK + operation->tag % BLOCK];
        lists->next.at[i] = *head;
        *head = i + 1;
    }
    map_free(&blocks);
    lists->some_are_hidden = team_max(lists->some_are_hidden);
}

static bool do_the_same(const struct trace *trace, const struct operation_record *a,
                        const struct operation_record *b)
{
    if (a->kind != OP_MANAGEMENT)
        return a->detail == b->detail &&
               !((a->flags ^ b->flags) & (OP_NEIGHBOURS | OP_NONBLOCKING));
    uint32_t site = origin_of(trace, &trace->measured, a->post).site;
    uint32_t other = origin_of(trace, &trace->measured, b->post).site;
    return site != NONE && other != NONE &&
           trace->sites.at[site].routine == trace->sites.at[other].routine;
}

/* Puts the members in the communicator's order. False unless each came once, to do the same. */
static bool order_members(struct meeting *meeting)
{
    const struct trace *trace = meeting->matcher->trace;
    const struct operation_record **members = meeting->members;
    const struct operation_record *first = members[0];
    bool whole = meeting->count == comm_size(&trace->definitions, first->comm);
    for (uint32_t i = 0; whole && i < meeting->count; i++)
        whole = do_the_same(trace, first, members[i]);
    if (!whole)
        return false;

    for (uint32_t i = 0; i < meeting->count; i++)
        meeting->by_rank[rank_of_node(trace, members[i]->post)] = members[i];
    for (uint32_t i = 0; whole && i < meeting->count; i++) {
        uint32_t rank = comm_member(&trace->definitions, first->comm, i);
        whole = rank != NONE && meeting->by_rank[rank];
    }
    for (uint32_t i = 0; whole && i < meeting->count; i++)
        members[i] = meeting->by_rank[comm_member(&trace->definitions, first->comm, i)];
    return whole;
}

static void match_instance(struct meeting *meeting, const struct lists *lists, uint32_t head)
{
    struct matcher *matcher = meeting->matcher;
    const struct trace *trace = matcher->trace;
    meeting->count = 0;
    for (uint32_t i = head; i && meeting->count < trace->definitions.ranks.count;
         i = lists->next.at[i - 1])
        meeting->members[meeting->count++] = &trace->operations.at[i - 1];

    if (order_members(meeting)) {
        tie_members(meeting);
    } else {
        tie_loosely(meeting);
        matcher->counts[COUNT_INCOMPLETE_COLLECTIVES] +=
            meeting->members[0]->kind == OP_COLLECTIVE && !lists->some_are_hidden;
    }
    for (uint32_t i = head; i; i = lists->next.at[i - 1])
        meeting->by_rank[rank_of_node(trace, trace->operations.at[i - 1].post)] = NULL;
}

void match_collectives(struct matcher *matcher)
{
    size_t ranks = matcher->trace->definitions.ranks.count;
    struct lists lists = {0};
    build_lists(matcher->trace, &lists);
    struct meeting meeting = {.matcher = matcher,
                              .members = allocate(ranks, sizeof(void *)),
                              .by_rank = allocate(ranks, sizeof(void *)),
                              .nodes = allocate(ranks + 1, sizeof(uint32_t)),
                              .joins = allocate(ranks + 1, sizeof(uint32_t))};
    for (size_t i = 0; i < lists.heads.count; i++)
        if (lists.heads.at[i])
            match_instance(&meeting, &lists, lists.heads.at[i]);
    free(meeting.members);
    free(meeting.by_rank);
    free(meeting.nodes);
    free(meeting.joins);
    TABLE_FREE(&lists.heads);
    TABLE_FREE(&lists.next);
}
