/* Pairs each rank's receives, in the order that they were posted, with the sends of their channel.
 */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/match/matcher.h"

/* The sends to the own ranks, grouped by receiver, each sender's in order. */
struct arrivals {
    struct matcher *matchers;
    size_t *ends; /* by own rank */
    id_vector sends;
    id_vector next;        /* parallel to sends: the next of the same channel */
    VECTOR(uint64_t) used; /* likewise: how many of a run of hidden sends were received */
};

static struct index_key channel_of(const struct operation_record *operation, uint32_t sender)
{
    return key_of(pair_of(operation->comm, sender), pair_of(operation->tag, operation->lane), 0);
}

static void pair_signal(struct matcher *matcher, const struct operation_record *signal,
                        const struct operation_record *awaiting)
{
    const struct trace *trace = matcher->trace;
    struct dependency dependency = {signal->post, awaiting->detail, STRENGTH_NEEDED, 0, 0};
    ticks time = measured_span(trace, signal->post).enter;
    if (awaiting->detail == WAIT_EARLY_WAIT) {
        add_dependency(matcher, awaiting->done, dependency);
    } else if (time <= measured_span(trace, awaiting->post).enter) {
        dependency.strength = STRENGTH_DOUBTFUL;
        add_dependency(matcher, awaiting->post, dependency);
    } else if (awaiting->done != NONE && time <= measured_span(trace, awaiting->done).leave) {
        dependency.strength = STRENGTH_HARD;
        dependency.flags = DEPENDENCY_INTERRUPTS;
        add_dependency(matcher, awaiting->done, dependency);
    }
}

static void await_send(struct matcher *matcher, uint32_t call, enum wait_kind kind,
                       const struct operation_record *send, const struct operation_record *receive)
{
    const struct trace *trace = matcher->trace;
    bool by_chance = (trace->calls.at[receive->post].flags & CALL_ANY_SOURCE) ||
                     (call != NONE && (series_of(trace, call)->traits & TRAIT_NEEDS_ONLY_ONE));
    uint8_t size_class = kind == WAIT_IN_PROBE ? 0 : (uint8_t)size_class_of(send->amount);
    add_dependency(matcher, call,
                   (struct dependency){send->post, kind, STRENGTH_NEEDED, size_class,
                                       (by_chance ? DEPENDENCY_BY_CHANCE : 0) |
                                           size_step_flags(send->amount)});
}

static void pair(struct matcher *matcher, const struct operation_record *send,
                 const struct operation_record *receive)
{
    if (receive->kind == OP_AWAIT_SIGNAL) {
        pair_signal(matcher, send, receive);
        return;
    }
    matcher->counts.matched++;
    if (matcher->trace->options->sink && receive->done != NONE)
        *VECTOR_PUSH(&matcher->messages) =
            (struct message){send->post, receive->done, send->tag, send->amount};
    if (receive->flags & OP_PROBED)
        await_send(matcher, receive->post, WAIT_IN_PROBE, send, receive);
    await_send(matcher, receive->done, WAIT_LATE_SENDER, send, receive);
    if (send->lane && receive->done != NONE)
        *VECTOR_PUSH(&matcher->partitioned) = (struct partitioned){
            send->post, send->done, receive->done, (uint8_t)size_class_of(send->amount)};
    add_protocol_dependencies(matcher, send, receive);
}

/* Takes what a receive, or a run of hidden ones, consumes from the front of its channel. */
static void consume(struct arrivals *arrivals, struct matcher *matcher, uint32_t *front,
                    const struct operation_record *receive)
{
    bool hidden = receive->kind == OP_SKIPPED_RECEIVES;
    uint64_t wanted = hidden ? receive->amount : 1;
    while (wanted && *front != NONE) {
        const struct operation_record *send =
            &matcher->trace->operations.at[arrivals->sends.at[*front]];
        if (send->kind == OP_SKIPPED_SENDS) {
            uint64_t *used = &arrivals->used.at[*front];
            uint64_t taken = wanted < send->amount - *used ? wanted : send->amount - *used;
            matcher->counts.hidden += !hidden;
            wanted -= taken;
            *used += taken;
            if (*used < send->amount)
                continue;
        } else {
            wanted--;
            if (hidden)
                matcher->counts.hidden++;
            else
                pair(matcher, send, receive);
        }
        *front = arrivals->next.at[*front];
    }
    matcher->counts.unmatched_receives += wanted && receive->kind == OP_RECEIVE;
}

static void count_unreceived(const struct arrivals *arrivals, struct matcher *matcher,
                             const struct map *fronts)
{
    const struct trace *trace = matcher->trace;
    for (size_t slot = 0; slot < fronts->slots.count; slot++) {
        const struct map_slot *channel = map_slot(fronts, slot, sizeof(struct index_slot));
        for (uint32_t i = channel->number; channel->hash && i != NONE; i = arrivals->next.at[i]) {
            const struct operation_record *send = &trace->operations.at[arrivals->sends.at[i]];
            if (send->kind != OP_SEND)
                continue;
            matcher->counts.unmatched_sends++;
            TALLY(matcher->tally, unreceived, .receiver = send->peer, .comm = send->comm,
                  .sender = rank_of_node(trace, send->post), .tag = send->tag)
                ->count++;
        }
    }
}

static void match_rank(void *context, unsigned worker, uint32_t rank)
{
    struct arrivals *arrivals = context;
    struct matcher *matcher = &arrivals->matchers[worker];
    const struct trace *trace = matcher->trace;
    const struct operation_record *operations = trace->operations.at;
    size_t own = rank - trace->first_rank, first = own ? arrivals->ends[own - 1] : 0;

    struct map fronts = {0};
    for (size_t i = arrivals->ends[own]; i-- > first;) {
        const struct operation_record *send = &operations[arrivals->sends.at[i]];
        uint32_t *front = map_at(&fronts, channel_of(send, rank_of_node(trace, send->post)));
        arrivals->next.at[i] = *front;
        *front = (uint32_t)i;
    }
    for (size_t i = trace->ranks[rank].first_operation; i < trace->ranks[rank].end_operation; i++) {
        const struct operation_record *operation = &operations[i];
        enum operation_kind kind = operation->kind;
        if (operation->flags & OP_UNMATCHABLE) {
            matcher->counts.unmatched_sends += kind == OP_SEND;
            matcher->counts.unmatched_receives += kind == OP_RECEIVE;
        } else if (kind == OP_RECEIVE || kind == OP_SKIPPED_RECEIVES || kind == OP_AWAIT_SIGNAL) {
            consume(arrivals, matcher, map_at(&fronts, channel_of(operation, operation->peer)),
                    operation);
        } else if (kind == OP_PROBE) {
            uint32_t front = map_index(&fronts, channel_of(operation, operation->peer));
            if (front != NONE && operations[arrivals->sends.at[front]].kind == OP_SEND)
                await_send(matcher, operation->done, WAIT_IN_PROBE,
                           &operations[arrivals->sends.at[front]], operation);
        }
        matcher->mishaps.cancelled += kind == OP_CANCELLED;
    }
    count_unreceived(arrivals, matcher, &fronts);
    map_free(&fronts);
}

void match_messages(struct matcher *matchers)
{
    const struct trace *trace = matchers->trace;
    size_t ranks = trace->end_rank - trace->first_rank, total = 0;
    struct arrivals arrivals = {.matchers = matchers, .ends = allocate(ranks, sizeof(size_t))};
    FOR_EACH (matcher, matchers, trace->workers)
        for (size_t i = 0; i < matcher->sends.count; i++)
            arrivals.ends[matcher->sends.at[i].receiver - trace->first_rank]++;
    for (size_t own = 0; own < ranks; own++) {
        size_t count = arrivals.ends[own];
        arrivals.ends[own] = total;
        total += count;
    }
    VECTOR_EXTEND(&arrivals.sends, total);
    VECTOR_EXTEND(&arrivals.next, total);
    VECTOR_EXTEND(&arrivals.used, total);
    FOR_EACH (matcher, matchers, trace->workers) {
        FOR_EACH (arrival, matcher->sends.at, matcher->sends.count)
            arrivals.sends.at[arrivals.ends[arrival->receiver - trace->first_rank]++] =
                arrival->send;
        VECTOR_FREE(&matcher->sends);
    }

    workers_run(trace->workers, trace->first_rank, trace->end_rank, match_rank, &arrivals);
    VECTOR_FREE(&arrivals.sends);
    VECTOR_FREE(&arrivals.next);
    VECTOR_FREE(&arrivals.used);
    free(arrivals.ends);
}
