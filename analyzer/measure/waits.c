/* Which call waited, how long, and for whom. doc/metrics.md has the definitions. */
#include "analyzer/measure/meter.h"

/* Whether a node that came during a call, without being its named wait, is taken to have held it.
 */
static bool holds(const struct dependency *dependency)
{
    if (dependency->kind == WAIT_LATE_PARTNER)
        return true;
    return dependency->strength <= STRENGTH_DOUBTFUL && dependency->kind != DEPENDS_UNNAMED;
}

ALWAYS_INLINE struct found_wait find_wait_among(const struct trace *trace,
                                                const struct timeline *timeline, uint32_t call,
                                                uint32_t dependencies)
{
    struct found_wait wait = {.first = call, .late = NONE, .last = NONE};
    while (trace->calls.at[wait.first - 1].flags & CALL_IN_LOOP)
        wait.first--;
    const struct span *spans = timeline->spans.at;
    const struct dependency *latest = NULL, *latest_receiver = NULL, *holder = NULL;
    for (uint32_t i = 0; i < dependencies; i++) {
        const struct dependency *dependency = dependencies_of(trace, call) + i;
        ticks came = spans[dependency->source].enter;
        if (came <= spans[wait.first].enter)
            continue;
        /* Under a clock violation, what the call cannot have ended without still counts. */
        bool in_time = came <= spans[call].leave;
        bool counts = in_time || dependency->strength == STRENGTH_NEEDED;
        if (in_time && holds(dependency) && binds_later(trace, timeline, dependency, holder))
            holder = dependency;
        if (dependency->kind >= WAIT_KINDS || dependency->kind == WAIT_LATE_PARTNER)
            continue;
        if (dependency->kind == WAIT_LATE_RECEIVER) {
            if (counts && binds_later(trace, timeline, dependency, latest_receiver))
                latest_receiver = dependency;
        } else if (counts && binds_later(trace, timeline, dependency, latest)) {
            latest = dependency;
        }
    }
    if (!latest && latest_receiver && !(series_of(trace, call)->traits & TRAIT_SENDRECV))
        latest = latest_receiver;
    if (latest) {
        wait.late = wait.last = latest->source;
        wait.kind = trace->calls.at[call].flags & CALL_POLL ? WAIT_IN_POLLING : latest->kind;
    }
    if (holder && (!latest || spans[holder->source].enter > spans[latest->source].enter))
        wait.last = holder->source;
    return wait;
}

struct found_wait find_wait(const struct trace *trace, const struct timeline *timeline,
                            uint32_t call)
{
    return find_wait_among(trace, timeline, call, dependency_count(trace, call));
}

uint32_t find_awaited_thread(const struct trace *trace, const struct timeline *timeline,
                             uint32_t mark)
{
    struct span span = timeline->spans.at[mark];
    FOR_DEPENDENCIES (dependency, trace, mark) {
        ticks came = timeline->spans.at[dependency->source].enter;
        if (dependency->strength < STRENGTH_STALL && came > span.enter && came <= span.leave)
            return dependency->source;
    }
    return NONE;
}

/* Each poll of a loop is charged its own time up to the moment that the partner came. */
ALWAYS_INLINE ticks charge(struct pass *pass, uint32_t first, uint32_t last, enum wait_kind kind,
                           ticks since, uint32_t late_node)
{
    struct meter *meter = pass->meter;
    const struct trace *trace = meter->trace;
    const struct span *spans = meter->timeline->spans.at;
    struct origin late =
        origin_of(trace, meter->timeline, meter->depth == DEPTH_CAUSES ? late_node : last);
    struct span stretch = {later_of(pass->window.enter, since),
                           earlier_of(pass->window.leave, spans[late_node].enter)};
    ticks total = 0;
    struct wait_entry *entry = NULL;
    for (uint32_t call = last + 1; call-- > first;) {
        ticks time = time_within(trace, meter->timeline, call, stretch);
        if (time == 0)
            continue;
        total += time;
        struct series_sums *sums = &meter->sums.at[trace->calls.at[call].series];
        sums->wait += (uint64_t)time;
        entry =
            TALLY_AGAIN(pass->tally, &sums->wait_hint, wait, .kind = kind,
                        .site = series_of(trace, call)->site, .late_site = late.site,
                        .late_rank = rank_of_location(trace, late.location), .rank = pass->rank);
        entry->time += (uint64_t)time;
    }
    if (entry) {
        entry->count++;
        note_peak(&entry->worst, total, later_of(spans[first].enter, stretch.enter));
        const struct series *series = series_of(trace, last);
        struct series_sums *sums = &meter->sums.at[trace->calls.at[last].series];
        uint32_t rank =
            rank_of_location(trace, origin_of(trace, meter->timeline, late_node).location);
        if (meter->depth == DEPTH_WAITS)
            TALLY_AGAIN(pass->tally, &sums->waited_for_hint, waited_for, .kind = kind,
                        .late_rank = rank)
                ->time += (uint64_t)total;
        if (series->class == ROUTINE_BARRIER || series->class == ROUTINE_COLLECTIVE)
            TALLY_AGAIN(pass->tally, &sums->last_wait_hint, collective_wait, .site = series->site,
                        .comm = series->comm, .late_rank = rank)
                ->time += (uint64_t)total;
    }
    return total;
}

/* The call waited while a message that is received later was already on its way. If it takes
 * whichever comes first, it might have taken that one. */
static NOINLINE void note_passed_over(struct pass *pass, uint32_t call, uint32_t late, ticks waited)
{
    ticks pending = pass->meter->timeline->spans.at[late].enter - pass->oldest_pending;
    FOR_DEPENDENCIES (dependency, pass->meter->trace, call)
        if (dependency->source == late && (dependency->flags & DEPENDENCY_BY_CHANCE)) {
            TALLY(pass->tally, passed_over, .rank = pass->rank)->time +=
                (uint64_t)earlier_of(waited, pending);
            return;
        }
}

ALWAYS_INLINE ticks measure_wait_among(struct pass *pass, uint32_t call, uint32_t dependencies)
{
    struct meter *meter = pass->meter;
    const struct trace *trace = meter->trace;
    const struct span *spans = meter->timeline->spans.at;
    struct found_wait wait = find_wait_among(trace, meter->timeline, call, dependencies);
    ticks counted = 0, came = 0;
    if (wait.late != NONE) {
        came = spans[wait.late].enter;
        counted = charge(pass, wait.first, call, wait.kind, 0, wait.late);
        if (counted && pass->oldest_pending < came)
            note_passed_over(pass, call, wait.late, counted);
        if (counted && wait.kind == WAIT_LATE_SENDER && pass->oldest_pending < came) {
            struct wrong_order_entry *entry = TALLY(pass->tally, wrong_order, .rank = pass->rank);
            entry->time += (uint64_t)counted;
            entry->count++;
        }
    }
    if (wait.last != wait.late) {
        wait.kind = WAIT_LATE_PARTNER;
        counted += charge(pass, wait.first, call, wait.kind, came, wait.last);
    }
    if (wait.last != NONE && meter->waits.count)
        meter->waits.at[call] = (struct waiting){
            .time = earlier_of(spans[wait.last].enter, spans[call].leave) - spans[wait.first].enter,
            .counted = counted,
            .late = wait.last,
            .kind = wait.kind,
            .late_location_byte = (uint8_t)origin_of(trace, meter->timeline, wait.last).location};
    for (uint32_t i = 0; i < dependencies; i++) {
        const struct dependency *dependency = dependencies_of(trace, call) + i;
        if (dependency->kind == WAIT_LATE_SENDER)
            pass->oldest_pending =
                earlier_of(pass->oldest_pending, spans[dependency->source].enter);
    }
    return counted;
}

/* The compiler can make much less of the common case, a call with one partner. */
ticks measure_wait(struct pass *pass, uint32_t call)
{
    const struct trace *trace = pass->meter->trace;
    uint32_t dependencies = dependency_count(trace, call);
    if (dependencies == 1 && !(trace->calls.at[call - 1].flags & CALL_IN_LOOP))
        return measure_wait_among(pass, call, 1);
    return measure_wait_among(pass, call, dependencies);
}
