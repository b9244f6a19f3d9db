/* The flush-skew correction; doc/correction.md explains it. A call ends when both its own work and
 * the transfers that it needs are done:
 *
 *     leave' = max(enter' + local, source' + transfer for each source)
 *
 * The trace shows whichever of these decided. The others are estimated, but never beyond what the
 * trace allows, so that nothing moves where there is nothing to take out.
 */
#include <math.h>
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/replay/replay.h"
#include "analyzer/replay/schedule.h"

/* The cost per call is calibrated in a tight loop, and is not the same among the application's. */
#define CAUTIOUS_COST_SHARE 0.75
/* What the tracer timed is surer, but its clock readings and its use of the cache have a cost too.
 */
#define CAUTIOUS_MEASURED_SHARE 0.85
/* A step whose length changes by this much was disturbed by a pause, not by the cost of calls. */
#define DISTURBED_S 10e-6

struct cost {
    double inside; /* in ticks */
    double outside;
    double unknown; /* of a merged call whose cost is stated: what stays in, for the audit's sake */
    double carry;   /* the fraction of a tick that is still to be taken out */
};

struct correction {
    struct replay replay; /* first, so that the rules can get from it to the rest */
    bool cautious;
    const struct typical_times *typical;
    struct stalls stalls;
    struct cost *costs; /* by location */
    ticks disturbed;
};

/* A step in the terms of the formula. */
struct terms {
    struct step step;
    const struct dependency *dependencies; /* of its last call */
    uint32_t dependency_count;
    struct span span;
    ticks new_enter;
    ticks cost;        /* of the tracer, in the whole step */
    ticks cost_inside; /* in one call */
    ticks cost_nested; /* around the calls nested in this one; in neither of the others */
};

struct ending {
    ticks time;
    bool is_estimate;
};

ALWAYS_INLINE ticks whole_ticks(struct cost *cost, double amount)
{
    cost->carry += amount;
    ticks whole = cost->carry < (double)MAX_TICKS ? (ticks)cost->carry : MAX_TICKS;
    cost->carry -= (double)whole;
    return whole;
}

ALWAYS_INLINE ticks measured_cost(const struct replay *replay, ticks cost)
{
    return cost ? (ticks)((double)cost * replay->out.measured_cost_share) : 0;
}

static ticks gap(struct replay *replay, uint32_t location, uint32_t call)
{
    struct correction *correction = (struct correction *)replay;
    struct cost *cost = &correction->costs[location];
    ticks from = replay->base->spans.at[call - 1].leave, to = replay->base->spans.at[call].enter;
    bool is_call = !(replay->trace->calls.at[call].flags & (CALL_MARK | CALL_CONTINUED));
    return to - from - stalled_alone(&correction->stalls, location, from, to) -
           measured_cost(replay, extra_of(replay->trace, call).cost_before) -
           (is_call ? whole_ticks(cost, cost->outside) : 0);
}

static bool is_hard(const struct correction *correction, const struct dependency *dependency)
{
    return dependency->strength <= (correction->cautious ? STRENGTH_DOUBTFUL : STRENGTH_HARD);
}

static struct typical typical_for(const struct correction *correction,
                                  const struct dependency *dependency)
{
    return correction->typical->of[dependency->kind][dependency->size_class];
}

static void end_no_earlier(struct ending *ending, ticks time, bool is_estimate)
{
    if (time > ending->time || (time == ending->time && !is_estimate))
        *ending = (struct ending){time, is_estimate};
}

/* When the step ends, if `pivot` is the last thing that it needed. */
ALWAYS_INLINE struct ending end_after(struct correction *correction, const struct terms *terms,
                                      const struct dependency *pivot)
{
    const struct replay *replay = &correction->replay;
    const struct span *base = replay->base->spans.at, *out = replay->out.spans.at;
    ticks came = pivot ? base[pivot->source].enter : terms->span.enter;
    ticks ready = later_of(came, terms->span.enter);
    ticks busy =
        terms->span.leave - ready -
        stalled_with_partners(&correction->stalls, terms->step.location, terms->dependencies,
                              terms->dependency_count, ready, terms->span.leave) -
        nested_cost_after(replay->trace, terms->step.last, terms->cost_nested,
                          ready - terms->span.enter);
    struct ending ending = {advanced(terms->new_enter, busy - terms->cost), false};
    if (!pivot)
        return ending;

    struct typical usual = typical_for(correction, pivot);
    bool transfer_decided =
        came >= terms->span.enter || busy + (ready - came) <= usual.transfer + usual.transfer / 4;
    if (transfer_decided) {
        ticks local = usual.local && !correction->cautious ? earlier_of(busy, usual.local) : busy;
        ending = (struct ending){advanced(terms->new_enter, local - terms->cost_inside), true};
    }
    FOR_EACH (dependency, terms->dependencies, terms->dependency_count) {
        if (dependency != pivot && !(is_hard(correction, dependency) &&
                                     replay_follows(replay, terms->step.last, dependency)))
            continue;
        ticks transfer = busy + (ready - base[dependency->source].enter);
        bool is_estimate = dependency != pivot || !transfer_decided;
        if (is_estimate) {
            ticks guess = typical_for(correction, dependency).transfer;
            if (correction->cautious)
                guess += guess / 2;
            transfer = earlier_of(transfer, guess ? guess : busy);
        }
        end_no_earlier(&ending,
                       advanced(out[dependency->source].enter, transfer - terms->cost_inside),
                       is_estimate);
    }
    return ending;
}

ALWAYS_INLINE struct ending end_of(struct correction *correction, const struct terms *terms)
{
    const struct replay *replay = &correction->replay;
    const struct dependency *hard = NULL, *soft = NULL;
    FOR_EACH (dependency, terms->dependencies, terms->dependency_count) {
        if (!replay_follows(replay, terms->step.last, dependency))
            continue;
        if (is_hard(correction, dependency))
            hard = binds_later(replay->trace, replay->base, dependency, hard) ? dependency : hard;
        else
            soft = binds_later(replay->trace, replay->base, dependency, soft) ? dependency : soft;
    }
    struct ending ending = end_after(correction, terms, hard);
    const struct span *base = replay->base->spans.at;
    if (soft && base[soft->source].enter > terms->span.enter &&
        (!hard || base[soft->source].enter > base[hard->source].enter)) {
        struct ending explained = end_after(correction, terms, soft);
        if (explained.time < ending.time)
            ending = explained;
    }
    return ending;
}

/* Spreads a loop's polls over its new length, as they were spread over the old less its pauses. */
static void lay_out_loop(struct correction *correction, const struct terms *terms)
{
    struct stalls *stalls = &correction->stalls;
    const struct span *base = correction->replay.base->spans.at;
    struct span *out = correction->replay.out.spans.at;
    uint32_t location = terms->step.location, last = terms->step.last;
    ticks success = base[last].leave - base[last].enter - terms->cost_inside -
                    stalled_alone(stalls, location, base[last].enter, base[last].leave);
    out[last].enter = later_of(terms->new_enter, out[last].leave - later_of(success, 0));

    ticks old_length = base[last].enter - terms->span.enter -
                       stalled_alone(stalls, location, terms->span.enter, base[last].enter);
    ticks new_length = out[last].enter - terms->new_enter;
    double scale = old_length > 0 ? (double)new_length / (double)old_length : 0;
    ticks previous = terms->span.enter, elapsed = 0;
    for (uint32_t call = terms->step.first; call < last; call++) {
        ticks times[2] = {base[call].enter, base[call].leave};
        for (int i = 0; i < 2; i++) {
            elapsed += times[i] - previous - stalled_alone(stalls, location, previous, times[i]);
            previous = times[i];
            times[i] = terms->new_enter +
                       earlier_of(new_length, ticks_within_range((double)elapsed * scale));
        }
        out[call] = (struct span){times[0], times[1]};
    }
    correction->replay.out.stretched_polls +=
        old_length - terms->cost - new_length > correction->disturbed;
}

ALWAYS_INLINE void settle_step(struct replay *replay, struct step step, uint32_t dependency_count)
{
    struct correction *correction = (struct correction *)replay;
    const struct trace *trace = replay->trace;
    struct cost *cost = &correction->costs[step.location];
    uint64_t calls = 0, uncharged = 0;
    ticks between = 0, nested = 0;
    for (uint32_t call = step.first; call <= step.last; call++) {
        const struct call *entry = &trace->calls.at[call];
        calls += calls_charged(trace, entry);
        if (!(entry->flags & CALL_EXTRA))
            continue;
        struct call_extra extra = extra_of(trace, call);
        uncharged += calls_in(trace, entry) - calls_charged(trace, entry);
        between += call > step.first ? extra.cost_before : 0;
        *(call < step.last || entry->flags & CALL_MERGED ? &between : &nested) += extra.cost_within;
    }
    struct terms terms = {
        .step = step,
        .dependencies = dependencies_of(trace, step.last),
        .dependency_count = dependency_count,
        .cost_nested = measured_cost(replay, nested),
        .span = {replay->base->spans.at[step.first].enter, replay->base->spans.at[step.last].leave},
        .new_enter = replay->out.spans.at[step.first].enter};
    if (calls)
        terms.cost = terms.cost_inside = whole_ticks(cost, cost->inside);
    if (calls > 1)
        terms.cost += whole_ticks(cost, (double)(calls - 1) * (cost->inside + cost->outside));
    if (uncharged)
        terms.cost -= whole_ticks(cost, (double)uncharged * cost->unknown);
    terms.cost += measured_cost(replay, between);

    struct ending ending = end_of(correction, &terms);
    replay->out.spans.at[step.last].leave = ending.time;
    ticks change = (ending.time - terms.new_enter) - (terms.span.leave - terms.span.enter);
    replay->out.estimated_transfers += ending.is_estimate && llabs(change) > correction->disturbed;
    if (step.first < step.last)
        lay_out_loop(correction, &terms);
}

/* The same code three times, since the compiler can make much less of the two common cases. */
static NOINLINE void settle_free_call(struct replay *replay, uint32_t location, uint32_t call)
{
    settle_step(replay, (struct step){location, call, call}, 0);
}

static NOINLINE void settle_tied_call(struct replay *replay, uint32_t location, uint32_t call)
{
    settle_step(replay, (struct step){location, call, call}, 1);
}

static NOINLINE void settle_any(struct replay *replay, uint32_t location, uint32_t first,
                                uint32_t last)
{
    settle_step(replay, (struct step){location, first, last},
                dependency_count(replay->trace, last));
}

static void settle(struct replay *replay, uint32_t location, uint32_t first, uint32_t last)
{
    uint32_t dependencies = dependency_count(replay->trace, last);
    if (first < last || dependencies > 1)
        settle_any(replay, location, first, last);
    else if (dependencies)
        settle_tied_call(replay, location, last);
    else
        settle_free_call(replay, location, last);
}

static struct timeline correct(struct replay_input input, bool cautious)
{
    const struct trace *trace = input.trace;
    struct correction correction = {
        .replay = {.trace = trace,
                   .base = input.base,
                   .out.cost_share = cautious ? CAUTIOUS_COST_SHARE : 1,
                   .out.measured_cost_share = cautious ? CAUTIOUS_MEASURED_SHARE : 1,
                   .weakest = STRENGTH_SOFT,
                   .loop_mask = cautious ? CALL_IN_LOOP | CALL_IN_SLOW_LOOP : CALL_IN_LOOP,
                   .gap = gap,
                   .settle = settle},
        .cautious = cautious,
        .typical = input.typical,
        .disturbed = ticks_of(trace, DISTURBED_S),
        .stalls = stalls_open(trace, cautious),
        .costs = allocate(trace->definitions.locations.count, sizeof(struct cost))};
    double rate = correction.replay.out.cost_share * trace->definitions.ticks_per_second;
    for (uint32_t index = trace->first_rank; index < trace->end_rank; index++) {
        const struct rank_def *rank = &trace->definitions.ranks.at[index];
        double inside = rank->call_cost_inside_s * rate, all = rank->call_cost_s * rate;
        double outside = fmax(0, all - inside);
        /* The two replays differ by at least what the audit could not account for. */
        double unknown_s = rank->call_cost_error_s - (1 - CAUTIOUS_COST_SHARE) * rank->call_cost_s;
        if (cautious && unknown_s > 0)
            outside -= unknown_s * trace->definitions.ticks_per_second;
        double unknown = cautious * rank->call_cost_error_s * trace->definitions.ticks_per_second;
        for (uint32_t location = rank->first_location; location < rank->end_location; location++)
            correction.costs[location] = (struct cost){inside, outside, unknown, 0};
    }
    replay_run(&correction.replay);
    stalls_close(&correction.stalls);
    free(correction.costs);
    return correction.replay.out;
}

struct timeline replay_corrected(struct replay_input input)
{
    return correct(input, false);
}

struct timeline replay_cautious(struct replay_input input)
{
    return correct(input, true);
}
