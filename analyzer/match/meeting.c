#include "analyzer/match/matcher.h"

#include <stdlib.h>

/* Members from `first` up to `end`. */
struct side {
    uint32_t first;
    uint32_t end;
};

static void tie(struct meeting *meeting, const struct operation_record *member, uint32_t source,
                uint8_t kind, enum strength strength, uint8_t flags)
{
    if ((member->flags & OP_NONBLOCKING) && kind < WAIT_KINDS) {
        kind = kind == WAIT_LATE_PARTNER ? DEPENDS_UNNAMED : WAIT_AT_NONBLOCKING;
        flags = 0;
    }
    if (source != NONE)
        add_dependency(meeting->matcher, member->done,
                       (struct dependency){source, kind, strength,
                                           (uint8_t)size_class_of(member->amount),
                                           flags | size_step_flags(member->amount)});
}

static int compare_entries(const void *a, const void *b, void *context)
{
    return compare_nodes(context, *(const uint32_t *)a, *(const uint32_t *)b);
}

static uint32_t entered_by(const struct trace *trace, const uint32_t *sorted, uint32_t count,
                           ticks time)
{
    return FIRST_WHERE(i, 0, count, measured_span(trace, sorted[i]).enter > time);
}

enum overlap_rule {
    WAITS_FOR_THOSE_PRESENT,
    WAITS_ONLY_IF_ALL_OVERLAP,
    NEVER_HARD,
    NEVER_HARD_FROM_COMPLETIONS
};

/* For operations that may or may not hold a rank until all have come. Each member depends on those
 * that entered before it left, through a chain of joins over the members in order of entry. */
static void tie_by_overlap(struct meeting *meeting, uint8_t kind, enum overlap_rule rule)
{
    struct trace *trace = meeting->matcher->trace;
    uint32_t *nodes = meeting->nodes, *joins = meeting->joins, count = 0;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct operation_record *member = meeting->members[i];
        if (rule != NEVER_HARD_FROM_COMPLETIONS)
            nodes[count++] = member->post;
        else if (member->done != NONE && !(trace->calls.at[member->done].flags & CALL_POLL))
            nodes[count++] = member->done;
    }
    qsort_r(nodes, count, sizeof *nodes, compare_entries, trace);

    /* joins[k] joins the first k; at first it only says whether some member needs that. */
    for (uint32_t k = 0; k <= count; k++)
        joins[k] = NONE;
    bool all_overlap = true;
    for (uint32_t i = 0; i < meeting->count; i++) {
        uint32_t done = meeting->members[i]->done;
        uint32_t k =
            done == NONE ? 0 : entered_by(trace, nodes, count, measured_span(trace, done).leave);
        joins[k] = k ? 0 : NONE;
        all_overlap &= k == count;
    }
    for (uint32_t k = 1, from = 0, previous = NONE; k <= count; k++) {
        if (joins[k] == NONE)
            continue;
        uint32_t replaced = nodes[from];
        if (previous != NONE)
            nodes[from] = previous;
        previous = joins[k] = add_join(meeting->matcher, nodes + from, k - from);
        nodes[from] = replaced;
        from = k - 1;
    }

    bool hard = all_overlap && rule < NEVER_HARD;
    if (rule == WAITS_ONLY_IF_ALL_OVERLAP && !all_overlap)
        kind = DEPENDS_UNNAMED;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct operation_record *member = meeting->members[i];
        if (member->done != NONE)
            tie(meeting, member,
                joins[entered_by(trace, nodes, count, measured_span(trace, member->done).leave)],
                kind, hard ? STRENGTH_HARD : STRENGTH_SOFT,
                hard && kind == WAIT_AT_ALLTOALLV ? DEPENDENCY_ON_ALL : 0);
    }
}

/* The join of the members on one side that have these flags, bar one. */
static uint32_t join_side(struct meeting *meeting, struct side side, unsigned flags,
                          const struct operation_record *except)
{
    uint32_t count = 0;
    for (uint32_t i = side.first; i < side.end; i++)
        if ((meeting->members[i]->flags & flags) == flags && meeting->members[i] != except)
            meeting->nodes[count++] = meeting->members[i]->post;
    return add_join(meeting->matcher, meeting->nodes, count);
}

static void tie_sides(struct meeting *meeting, struct side takers, struct side givers,
                      enum wait_kind kind)
{
    unsigned gives = kind == WAIT_AT_BARRIER ? 0 : OP_GIVES;
    unsigned takes = kind == WAIT_AT_BARRIER ? 0 : OP_TAKES;
    uint32_t latest = join_side(meeting, givers, gives, NULL);
    for (uint32_t i = takers.first; i < takers.end; i++)
        if ((meeting->members[i]->flags & takes) == takes)
            tie(meeting, meeting->members[i], latest, kind, STRENGTH_NEEDED,
                takers.first == givers.first ? DEPENDENCY_ON_ALL : 0);
}

static void tie_all_to_all(struct meeting *meeting, enum wait_kind kind)
{
    const struct definitions *definitions = &meeting->matcher->trace->definitions;
    const struct comm_def *comm = &definitions->comms.at[meeting->members[0]->comm];
    struct side one = {0, definitions->groups.at[comm->group].size};
    struct side other = {one.end, meeting->count};
    if (comm->other_group == NONE) {
        tie_sides(meeting, one, one, kind);
    } else {
        tie_sides(meeting, one, other, kind);
        tie_sides(meeting, other, one, kind);
    }
}

static const struct operation_record *root_of(const struct meeting *meeting)
{
    for (uint32_t i = 0; i < meeting->count; i++)
        if (meeting->members[i]->peer != NONE && !(meeting->members[i]->flags & OP_NEIGHBOURS))
            return meeting->by_rank[meeting->members[i]->peer];
    return NULL;
}

static void tie_to_root(struct meeting *meeting)
{
    const struct operation_record *root = root_of(meeting);
    for (uint32_t i = 0; root && i < meeting->count; i++)
        if (meeting->members[i] != root && (meeting->members[i]->flags & OP_TAKES))
            tie(meeting, meeting->members[i], root->post, WAIT_LATE_BROADCAST, STRENGTH_NEEDED, 0);
}

static void tie_root_to_others(struct meeting *meeting)
{
    const struct operation_record *root = root_of(meeting);
    if (root)
        tie(meeting, root, join_side(meeting, (struct side){0, meeting->count}, OP_GIVES, root),
            WAIT_EARLY_REDUCE, STRENGTH_NEEDED, 0);
}

static void tie_to_lower_ranks(struct meeting *meeting)
{
    uint32_t lower = meeting->members[0]->post;
    for (uint32_t i = 1; i < meeting->count; i++) {
        const struct operation_record *member = meeting->members[i];
        if (member->flags & (OP_GIVES | OP_TAKES))
            tie(meeting, member, lower, WAIT_EARLY_SCAN, STRENGTH_NEEDED, 0);
        if (i + 1 < meeting->count)
            lower = add_join(meeting->matcher, (uint32_t[]){lower, member->post}, 2);
    }
}

static void tie_to_neighbours(struct meeting *meeting)
{
    const struct trace *trace = meeting->matcher->trace;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct operation_record *member = meeting->members[i];
        if (member->peer == NONE || member->done == NONE)
            continue;
        const uint32_t *sources = group_members(&trace->definitions, member->peer);
        for (uint32_t k = 0; k < trace->definitions.groups.at[member->peer].size; k++) {
            const struct operation_record *source =
                sources[k] == NONE ? NULL : meeting->by_rank[sources[k]];
            if (source && measured_span(trace, source->post).enter <=
                              measured_span(trace, member->done).leave)
                tie(meeting, member, source->post, WAIT_AT_NEIGHBOURS,
                    member->flags & OP_TAKES ? STRENGTH_HARD : STRENGTH_SOFT, 0);
        }
    }
}

static bool all_give_and_take(const struct meeting *meeting)
{
    for (uint32_t i = 0; i < meeting->count; i++)
        if (~meeting->members[i]->flags & (OP_GIVES | OP_TAKES))
            return false;
    return true;
}

static void tie_collective(struct meeting *meeting)
{
    switch (meeting->members[0]->detail) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        tie_all_to_all(meeting, WAIT_AT_BARRIER);
        break;
    /* An MPI may also hold the side that gives, as when a large message needs its receiver. */
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        tie_to_root(meeting);
        tie_by_overlap(meeting, WAIT_LATE_PARTNER, NEVER_HARD);
        break;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        tie_root_to_others(meeting);
        tie_by_overlap(meeting, WAIT_LATE_PARTNER, NEVER_HARD);
        break;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        tie_to_lower_ranks(meeting);
        tie_by_overlap(meeting, WAIT_LATE_PARTNER, NEVER_HARD);
        break;
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
        tie_by_overlap(meeting, WAIT_AT_ALLTOALLV, WAITS_FOR_THOSE_PRESENT);
        break;
    default:
        tie_all_to_all(meeting, WAIT_AT_NXN);
        /* It may also hold a member that gets nothing, or for one that gives nothing. */
        if (!all_give_and_take(meeting))
            tie_by_overlap(meeting,
                           meeting->members[0]->flags & OP_NONBLOCKING ? WAIT_AT_NONBLOCKING
                                                                       : WAIT_LATE_PARTNER,
                           NEVER_HARD);
    }
}

/* A member that pauses inside the call holds up the rest, even if it was not the last to enter. */
static void tie_to_longest_pause(struct meeting *meeting)
{
    const struct trace *trace = meeting->matcher->trace;
    const struct operation_record *paused = NULL;
    ticks longest = 0;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct operation_record *member = meeting->members[i];
        ticks length = member->done == NONE ? 0 : paused_in(trace, member->done);
        if (length > longest) {
            longest = length;
            paused = member;
        }
    }
    for (uint32_t i = 0; paused && i < meeting->count; i++)
        if (meeting->members[i] != paused)
            tie(meeting, meeting->members[i], paused->done, DEPENDS_UNNAMED, STRENGTH_STALL, 0);
}

void tie_members(struct meeting *meeting)
{
    const struct operation_record *first = meeting->members[0];
    if (first->kind == OP_FINALIZE)
        tie_by_overlap(meeting, WAIT_AT_FINALIZE, WAITS_FOR_THOSE_PRESENT);
    else if (first->kind == OP_MANAGEMENT)
        tie_by_overlap(meeting, WAIT_AT_MANAGEMENT, WAITS_FOR_THOSE_PRESENT);
    else if (first->kind == OP_WINDOW_COLLECTIVE)
        tie_by_overlap(meeting, first->detail, WAITS_ONLY_IF_ALL_OVERLAP);
    else if (first->flags & OP_NEIGHBOURS)
        tie_to_neighbours(meeting);
    else
        tie_collective(meeting);

    /* Most MPIs move a nonblocking collective on only while its members are inside MPI. */
    if (first->flags & OP_NONBLOCKING)
        tie_by_overlap(meeting, DEPENDS_UNNAMED, NEVER_HARD_FROM_COMPLETIONS);
    else if (first->flags & OP_NEIGHBOURS)
        tie_loosely(meeting);
    tie_to_longest_pause(meeting);
}

void tie_loosely(struct meeting *meeting)
{
    tie_by_overlap(meeting, DEPENDS_UNNAMED, NEVER_HARD);
}
