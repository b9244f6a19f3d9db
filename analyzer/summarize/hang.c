/* The last call of each thread of a run that did not end well, and the deadlock if there is one. */
#include <math.h>
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/model/endings.h"
#include "analyzer/summarize/summarize.h"
#include "analyzer/summarize/wait_graph.h"

/* A send that has stood for so long beside a posted receive is taken not to fit it. */
#define LONGEST_TRANSFER_S 60.0
/* Work that is older than this, or than half of a call, has ended. */
#define RECENT_S 1.0

enum { ANY_SOURCE = 1 << 0, ANY_TAG = 1 << 1 };

/* The ranks that a collective lacks. */
struct absence {
    struct awaited awaited;
    uint32_t vertex;
};

struct hang {
    const struct trace *trace;
    const struct tally *facts;
    struct result *result;
    uint32_t *routine_of_rank; /* that it is stuck in, or NONE */
    double *stuck_since_s;     /* by rank: when it entered the latest of its last calls */
    struct wait_graph graph;
    struct map senders;     /* a communicator to its vertex for any source */
    struct map channels[2]; /* of the receives that have not returned, and of the sends */
    struct map collectives; /* to their index in `absences` */
    VECTOR(struct absence) absences;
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

/* The channel of a receive. For a send, of one that would take it, with the wildcards in `wild`. */
static struct index_key channel_of(const struct awaited_entry *entry, unsigned wild)
{
    uint32_t peer = (uint32_t)entry->peer, tag = wild & ANY_TAG ? NONE : (uint32_t)entry->tag;
    return entry->operation == OP_SEND
               ? key_of(pair_of(peer, entry->comm), wild & ANY_SOURCE ? NONE : entry->rank, tag)
               : key_of(pair_of(entry->rank, entry->comm), peer, tag);
}

static unsigned channel_count(const struct awaited_entry *entry)
{
    return entry->operation == OP_SEND ? (ANY_SOURCE | ANY_TAG) + 1
                                       : entry->operation == OP_RECEIVE;
}

static void note_channels(struct hang *hang)
{
    FOR_ENTRIES (awaited, entry, hang->facts)
        for (unsigned wild = 0; wild < channel_count(entry); wild++)
            *map_at(&hang->channels[entry->operation == OP_SEND], channel_of(entry, wild)) = 0;
}

/* Whether its partner is inside a call for the same message, which may just be a long one. */
static bool is_under_way(const struct hang *hang, const struct awaited_entry *entry)
{
    for (unsigned wild = 0; wild < channel_count(entry); wild++)
        if (map_index(&hang->channels[entry->operation != OP_SEND], channel_of(entry, wild)) !=
            NONE)
            return true;
    return false;
}

/* The trace does not say what a posted receive would take, and one rank's may end before another's.
 */
static bool may_be_taken(const struct hang *hang, const struct last_call *send, uint32_t receiver)
{
    bool has_posted = TALLY_FIND(hang->facts, background, .rank = receiver)->receives;
    return send->last_seen_at_s - hang->stuck_since_s[receiver] <
           (has_posted ? LONGEST_TRANSFER_S : LEAST_STUCK_S);
}

static bool works_meanwhile(const struct hang *hang, const struct last_call *call)
{
    ticks worked_at = TALLY_FIND(hang->facts, background, .rank = call->rank)->worked_at.value;
    return worked_at > 0 && call->last_seen_at_s - instant_of(hang->trace, worked_at) <
                                fmin(RECENT_S, (call->last_seen_at_s - call->entered_at_s) / 2);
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
    uint32_t vertex = wait_graph_add(&hang->graph, VERTEX_CALL);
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
        wait_graph_link(&hang->graph, vertex, rank);
    }
    *index = (uint32_t)hang->absences.count;
    *VECTOR_PUSH(&hang->absences) = (struct absence){absence, vertex};
    return *index;
}

/* A member that is not in the trace may yet send, so it gets a vertex that is free. */
static uint32_t any_sender_on(struct hang *hang, uint32_t comm)
{
    const struct definitions *definitions = &hang->trace->definitions;
    uint32_t *vertex = map_at(&hang->senders, key_of(comm, 0, 0));
    if (*vertex != NONE)
        return *vertex;
    *vertex = wait_graph_add(&hang->graph, VERTEX_CHOICE);
    for (uint32_t i = 0, size = comm_size(definitions, comm); i < size; i++) {
        uint32_t rank = comm_member(definitions, comm, i);
        wait_graph_link(&hang->graph, *vertex,
                        rank == NONE ? wait_graph_add(&hang->graph, VERTEX_CALL) : rank);
    }
    return *vertex;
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
        if (is_pending(hang, call->rank, comm, peer, tag))
            return NONE;
        return peer == NONE ? any_sender_on(hang, comm) : peer;
    }
    uint32_t absence = find_absent(hang, entry, routine);
    *awaited = hang->absences.at[absence].awaited;
    return hang->absences.at[absence].vertex;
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
    /* Any send of several operations may be done, so sends are sure to hold a call only jointly. */
    bool only_sends = true;
    FOR_EACH (entry, first, count)
        only_sends &= entry->operation == OP_SEND;
    uint32_t vertex =
        wait_graph_add(&hang->graph, only_sends && count > 1 ? VERTEX_CHOICE : VERTEX_CALL);
    if (hang->routine_of_rank[call->rank] != NONE)
        wait_graph_link(&hang->graph, call->rank, vertex);
    FOR_EACH (entry, first, count) {
        uint32_t needed = add_awaited(hang, call, entry);
        /* The trace may lack some of the choices. */
        if (needed == NONE || has_choice || (entry->operation == OP_SEND && !only_sends))
            continue;
        if (is_under_way(hang, entry) || (only_sends && may_be_taken(hang, call, needed)))
            needed = wait_graph_add(&hang->graph, VERTEX_CALL);
        wait_graph_link(&hang->graph, vertex, needed);
    }
}

/* A loop may poll for several ranks in turn, and the trace names one. So any rank may end it. */
static void link_polls(struct hang *hang)
{
    const struct result *result = hang->result;
    uint32_t anyone = wait_graph_add(&hang->graph, VERTEX_CHOICE);
    for (uint32_t rank = 0; rank < result->run.ranks; rank++)
        wait_graph_link(&hang->graph, anyone, rank);
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (hang->routine_of_rank[call->rank] != NONE &&
            result->routines[result->sites[call->site].routine].class == ROUTINE_POLL)
            wait_graph_link(&hang->graph, call->rank, anyone);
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
    if (!result->last_call_count)
        return;
    struct hang hang = {.trace = trace,
                        .facts = facts,
                        .result = result,
                        .routine_of_rank = allocate(result->run.ranks, sizeof(uint32_t)),
                        .stuck_since_s = allocate(result->run.ranks, sizeof(double))};
    for (uint32_t rank = 0; rank < result->run.ranks; rank++) {
        hang.routine_of_rank[rank] = NONE;
        wait_graph_add(&hang.graph, VERTEX_RANK);
    }
    note_channels(&hang);
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (is_stuck(call)) {
            hang.routine_of_rank[call->rank] = result->sites[call->site].routine;
            hang.stuck_since_s[call->rank] =
                fmax(hang.stuck_since_s[call->rank], call->entered_at_s);
        }
    /* A thread that is not stuck may yet do what the others wait for. */
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (!is_stuck(call) || works_meanwhile(&hang, call))
            hang.routine_of_rank[call->rank] = NONE;
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (call->unfinished)
            list_awaited(&hang, call);
    link_polls(&hang);
    id_vector cycle = wait_graph_deadlock(&hang.graph);
    result->deadlock_length = cycle.count;
    result->deadlock = result_take(result, &cycle.raw);
    free(hang.routine_of_rank);
    free(hang.stuck_since_s);
    wait_graph_free(&hang.graph);
    map_free(&hang.senders);
    map_free(&hang.channels[0]);
    map_free(&hang.channels[1]);
    VECTOR_FREE(&hang.absences);
    map_free(&hang.collectives);
}
