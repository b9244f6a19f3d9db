#include "analyzer/match/match.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/team.h"
#include "analyzer/match/matcher.h"

struct operation_copy {
    struct operation_record operation;
    struct node_copy post;
    struct node_copy done;
};

struct dependency_copy {
    struct found_dependency found;
    struct node_copy source;
};

static uint32_t process_for(const struct trace *trace, const struct operation_record *operation)
{
    uint32_t process = process_for_send(trace, operation);
    if (process == NONE)
        process = process_for_collective(trace, operation);
    return process == NONE ? process_for_lock(operation) : process;
}

static void ship_operations(struct trace *trace)
{
    struct mail mail = mail_open(sizeof(struct operation_copy));
    for (size_t i = 0; team_size() > 1 && i < trace->operations.count; i++) {
        struct operation_record *operation = &trace->operations.at[i];
        uint32_t process = process_for(trace, operation);
        if (process == NONE || process == team_self())
            continue;
        *MAIL_POST(&mail, process, struct operation_copy) = (struct operation_copy){
            *operation, node_pack(trace, operation->post), node_pack(trace, operation->done)};
        operation->kind = OP_NOTHING;
    }
    mail_exchange(&mail);
    check_fits(trace->operations.count + mail.inbox.count);
    const struct operation_copy *copies = mail.inbox.data;
    for (size_t i = 0; i < mail.inbox.count; i++) {
        struct operation_record operation = copies[i].operation;
        operation.post = node_unpack(trace, &copies[i].post);
        operation.done = node_unpack(trace, &copies[i].done);
        *TABLE_PUSH(&trace->operations) = operation;
    }
    mail_close(&mail);
}

/* Finds the one-sided call of the node's thread that was in progress when the source came. */
static bool place_dependency(const struct trace *trace, struct found_dependency *found)
{
    const struct thread *thread = &trace->threads[place_of(trace, found->node)->location];
    ticks time = measured_span(trace, found->dependency.source).enter;
    found->node = first_call_until(&trace->measured, thread, time);
    return found->node < thread->end_call && measured_span(trace, found->node).enter < time &&
           place_of(trace, found->node)->class == ROUTINE_ONE_SIDED;
}

/* Settles what was left open, and posts the dependencies of other processes' calls. */
static void sift(struct matcher *matcher, const struct protocol *protocol, struct mail *mail)
{
    const struct trace *trace = matcher->trace;
    size_t kept = 0;
    for (size_t i = 0; i < matcher->found.count; i++) {
        struct found_dependency found = matcher->found.at[i];
        if (found.dependency.strength == STRENGTH_UNDECIDED)
            decide_strength(trace, protocol, &found);
        if (is_ghost(trace, found.node)) {
            struct outer_node home = trace->outer_nodes.at[found.node - trace->call_count];
            *MAIL_POST(mail, home.process, struct dependency_copy) = (struct dependency_copy){
                {home.node, found.dependency}, node_pack(trace, found.dependency.source)};
        } else if (!(found.dependency.flags & DEPENDENCY_UNPLACED) ||
                   place_dependency(trace, &found)) {
            matcher->found.at[kept++] = found;
        }
    }
    matcher->found.count = kept;
}

static void bring_dependencies_home(struct matcher *matchers)
{
    struct trace *trace = matchers->trace;
    struct protocol protocol;
    learn_protocol(matchers, &protocol);
    struct mail mail = mail_open(sizeof(struct dependency_copy));
    for (unsigned worker = 0; worker < trace->workers; worker++)
        sift(&matchers[worker], &protocol, &mail);
    mail_exchange(&mail);
    const struct dependency_copy *copies = mail.inbox.data;
    for (size_t i = 0; i < mail.inbox.count; i++) {
        struct found_dependency found = copies[i].found;
        found.dependency.source = node_unpack(trace, &copies[i].source);
        if (!(found.dependency.flags & DEPENDENCY_UNPLACED) || place_dependency(trace, &found))
            add_dependency(matchers, found.node, found.dependency);
    }
    mail_close(&mail);
}

static void check_clocks(struct matcher *matcher, const struct found_dependency *found)
{
    const struct trace *trace = matcher->trace;
    if (found->dependency.strength != STRENGTH_NEEDED || found->node >= trace->call_count)
        return;
    ticks early = measured_span(trace, found->dependency.source).enter -
                  measured_span(trace, found->node).leave;
    if (early <= 0)
        return;
    matcher->counts[COUNT_CLOCK_VIOLATIONS]++;
    row_note_peak(TALLY(matcher->tally, TOPIC_MESSAGES, COUNT_CLOCK_VIOLATIONS), early, 0);
}

/* A counting sort by node. */
static void sort_dependencies(struct matcher *matchers)
{
    struct trace *trace = matchers->trace;
    *TABLE_PUSH(&trace->calls) = (struct call){.place = NONE};
    struct call *calls = trace->calls.at;
    size_t total = 0;
    for (struct matcher *matcher = matchers; matcher < matchers + trace->workers; matcher++) {
        for (size_t i = 0; i < matcher->found.count; i++) {
            calls[matcher->found.at[i].node].first_dependency++;
            check_clocks(matcher, &matcher->found.at[i]);
        }
        total += matcher->found.count;
    }
    check_fits(total);
    for (size_t node = 1; node < trace->calls.count; node++)
        calls[node].first_dependency += calls[node - 1].first_dependency;

    struct dependency *sorted = TABLE_EXTEND(&trace->dependencies, total);
    for (struct matcher *matcher = matchers; matcher < matchers + trace->workers; matcher++) {
        for (size_t i = 0; i < matcher->found.count; i++) {
            const struct found_dependency *found = &matcher->found.at[i];
            sorted[--calls[found->node].first_dependency] = found->dependency;
        }
        TABLE_FREE(&matcher->found);
    }
}

uint64_t match_operations(struct trace *trace)
{
    struct matcher *matchers = allocate(trace->workers, sizeof *matchers);
    for (unsigned worker = 0; worker < trace->workers; worker++) {
        matchers[worker].trace = trace;
        matchers[worker].tally = &trace->tallies[worker];
    }
    ship_operations(trace);
    match_messages(matchers);
    match_collectives(matchers);
    match_locks(matchers);
    TABLE_FREE(&trace->operations);
    bring_dependencies_home(matchers);
    sort_dependencies(matchers);
    nodes_subscribe(trace);
    mark_polling_loops(trace);

    uint64_t violations = 0;
    for (struct matcher *matcher = matchers; matcher < matchers + trace->workers; matcher++) {
        for (uint32_t count = 0; count < MESSAGE_COUNTS; count++)
            TALLY(matcher->tally, TOPIC_MESSAGES, count)->sum[0] += matcher->counts[count];
        violations += matcher->counts[COUNT_CLOCK_VIOLATIONS];
        TABLE_TAKE(&trace->messages, &matcher->messages);
    }
    free(matchers);
    team_sum(&violations, 1);
    return violations;
}
