/* A trace does not say which messages were sent eagerly, nor whether a transfer moves on while one
 * side is outside MPI. Both are learnt from it, for each size. */
#include <string.h>

#include "analyzer/match/matcher.h"
#include "otf2out/common/team.h"

/* Every MPI sends this much eagerly, and none sends this much eagerly by default. */
enum { ALWAYS_EAGER_BYTES = 256, NEVER_EAGER_BYTES = 1 << 18 };
/* An eager send that takes this long may have found the receiver's queue full. */
#define SLOW_SEND_S 5e-6

static const uint8_t kinds[NEEDS] = {
    [NEED_POSTED_RECEIVE] = WAIT_LATE_RECEIVER,
    [NEED_RECEIVER_PROGRESS] = DEPENDS_ON_RECEIVER_PROGRESS,
    [NEED_SENDER_PROGRESS] = DEPENDS_ON_SENDER_PROGRESS,
};

/* Returns whether the source came in time to matter. */
static bool consider(struct matcher *matcher, enum need need, uint32_t call, uint32_t source,
                     uint64_t bytes)
{
    struct span span = measured_span(matcher->trace, call);
    ticks came = measured_span(matcher->trace, source).enter;
    uint8_t size_class = (uint8_t)size_class_of(bytes);
    uint64_t *seen = matcher->evidence.seen[need][size_class];
    if (came > span.leave) {
        seen[ENDED_WITHOUT]++;
        return false;
    }
    bool small = bytes <= ALWAYS_EAGER_BYTES;
    if (came > span.enter && !small && paused_in(matcher->trace, call) == 0)
        seen[WAS_HELD]++;
    if (came > span.enter || !small)
        add_dependency(matcher, call,
                       (struct dependency){source, kinds[need],
                                           small ? STRENGTH_SOFT : STRENGTH_UNDECIDED, size_class,
                                           size_step_flags(bytes)});
    return true;
}

static void consider_full_queue(struct matcher *matcher, uint32_t call, uint32_t receive)
{
    const struct trace *trace = matcher->trace;
    struct span span = measured_span(trace, call);
    if ((double)(span.leave - span.enter) < SLOW_SEND_S * trace->definitions.ticks_per_second)
        return;
    const struct thread *receiver = &trace->threads[series_of(trace, receive)->location];
    size_t pause = first_pause_after(trace, receiver, span.enter);
    if (pause < receiver->end_pause && trace->pauses.at[pause].end <= span.leave)
        add_dependency(matcher, call,
                       (struct dependency){receive, DEPENDS_UNNAMED, STRENGTH_STALL, 0, 0});
}

/* Whether the operation ended in a call of its own that stayed until it had. */
static bool has_own_wait(const struct trace *trace, const struct operation_record *operation)
{
    return operation->done != NONE && operation->done != operation->post &&
           !(trace->calls.at[operation->done].flags & CALL_POLL);
}

void add_protocol_dependencies(struct matcher *matcher, const struct operation_record *send,
                               const struct operation_record *receive)
{
    const struct trace *trace = matcher->trace;
    uint64_t bytes = send->amount;
    if (send->done == NONE || (send->flags & OP_BUFFERED))
        return;
    if (send->flags & OP_SYNCHRONOUS)
        add_dependency(matcher, send->done,
                       (struct dependency){receive->post, WAIT_LATE_RECEIVER, STRENGTH_NEEDED,
                                           (uint8_t)size_class_of(bytes), size_step_flags(bytes)});
    else if (!consider(matcher, NEED_POSTED_RECEIVE, send->done, receive->post, bytes) ||
             bytes <= ALWAYS_EAGER_BYTES)
        consider_full_queue(matcher, send->done, receive->post);

    if (bytes <= ALWAYS_EAGER_BYTES && !(send->flags & OP_SYNCHRONOUS))
        return;
    if (has_own_wait(trace, receive))
        consider(matcher, NEED_RECEIVER_PROGRESS, send->done, receive->done, bytes);
    if (has_own_wait(trace, send) && receive->done != NONE)
        consider(matcher, NEED_SENDER_PROGRESS, receive->done, send->done, bytes);
}

void learn_protocol(const struct matcher *matchers, struct protocol *protocol)
{
    memset(protocol, 0, sizeof *protocol);
    for (unsigned worker = 0; worker < matchers->trace->workers; worker++)
        for (int need = 0; need < NEEDS; need++)
            for (int size = 0; size < SIZE_CLASSES; size++)
                for (int sighting = 0; sighting < SIGHTINGS; sighting++)
                    protocol->evidence.seen[need][size][sighting] +=
                        matchers[worker].evidence.seen[need][size][sighting];
    team_sum(&protocol->evidence.seen[0][0][0], sizeof protocol->evidence / sizeof(uint64_t));

    /* A receive may also be posted during an eager send by chance, so few such endings suffice. */
    bool eager = false;
    for (int size = SIZE_CLASSES; size-- > 0;) {
        const uint64_t *seen = protocol->evidence.seen[NEED_POSTED_RECEIVE][size];
        eager |= 8 * seen[ENDED_WITHOUT] > seen[WAS_HELD];
        protocol->eager[size] = eager;
    }
}

static enum strength strength_for(const struct protocol *protocol, enum need need, unsigned size)
{
    const uint64_t *seen = protocol->evidence.seen[need][size];
    if (protocol->eager[size])
        return STRENGTH_SOFT;
    if (need == NEED_POSTED_RECEIVE)
        return seen[WAS_HELD] || size_class_min_bytes(size) >= NEVER_EAGER_BYTES
                   ? STRENGTH_HARD
                   : STRENGTH_DOUBTFUL;
    if (seen[WAS_HELD] > 4 * seen[ENDED_WITHOUT])
        return STRENGTH_HARD;
    return seen[ENDED_WITHOUT] ? STRENGTH_SOFT : STRENGTH_DOUBTFUL;
}

void decide_strength(const struct trace *trace, const struct protocol *protocol,
                     struct found_dependency *found)
{
    struct dependency *dependency = &found->dependency;
    enum need need = NEED_POSTED_RECEIVE;
    while (need + 1 < NEEDS && kinds[need] != dependency->kind)
        need++;
    dependency->strength = strength_for(protocol, need, dependency->size_class);
    if (dependency->strength == STRENGTH_SOFT &&
        measured_span(trace, dependency->source).enter <= measured_span(trace, found->node).enter) {
        dependency->kind = DEPENDS_UNNAMED;
        dependency->strength = STRENGTH_STALL;
    }
}
