/* The run with some of its times altered; doc/what-if.md explains it. As in the correction, a call
 * ends when both its own work and the transfers that it needs are done:
 *
 *     leave' = max(enter' + local, source' + transfer for each source)
 *
 * The trace shows whichever of these decided. The others are estimated, but never beyond what the
 * trace allows, so that nothing moves where nothing is altered.
 */
#include "analyzer/replay/altered.h"

#include <math.h>

#include "analyzer/replay/schedule.h"

/* Every MPI sends messages of this class and below eagerly. */
enum { EAGER_SIZE_CLASS = 9 };

struct altering {
    struct replay replay; /* first, so that the rules can get from it to the rest */
    const struct typical_times *typical;
    struct alterations to;
    enum assumption assumption;
    bool on_other_network;
    uint64_t *exposure; /* or NULL */
};

/* A step in the terms of the formula. */
struct terms {
    uint32_t call; /* its last */
    struct span span;
    ticks new_enter;
    double scale; /* of the time that it did not wait */
};

static inline ticks scaled(ticks duration, double scale)
{
    return scale == 1 ? duration : ticks_within_range((double)duration * scale);
}

/* The code between merged calls takes its part of the difference. */
static NOINLINE ticks longer_in_gap(const struct altering *altering, uint32_t call)
{
    const struct replay *replay = &altering->replay;
    const struct span *span = &replay->base->spans.at[call];
    double gap = (double)(span->enter - span[-1].leave);
    double all =
        (double)(span->leave - span[-1].leave - time_in(replay->trace, replay->base, call));
    return all > 0 ? (ticks)((double)altering->to.longer.at[call] * (gap / all))
                   : altering->to.longer.at[call];
}

static ticks altered_gap(struct replay *replay, uint32_t location, uint32_t call)
{
    (void)location;
    const struct altering *altering = (struct altering *)replay;
    const struct span *span = &replay->base->spans.at[call];
    return span->enter - span[-1].leave +
           (RARELY(replay->trace->calls.at[call].flags & CALL_MERGED)
                ? longer_in_gap(altering, call)
                : altering->to.longer.at[call]);
}

/* The assumption under which a partner that may have held the call is certain to. */
static enum assumption assumption_on(const struct dependency *dependency)
{
    if (dependency->kind == DEPENDS_ON_THREAD || dependency->size_class <= EAGER_SIZE_CLASS)
        return ASSUME_AS_SEEN;
    return dependency->kind == WAIT_LATE_RECEIVER ||
                   dependency->kind == DEPENDS_ON_RECEIVER_PROGRESS ||
                   dependency->kind == DEPENDS_ON_SENDER_PROGRESS
               ? ASSUME_RENDEZVOUS
               : ASSUME_SLOW_COLLECTIVES;
}

static inline bool is_hard(const struct altering *altering, const struct dependency *dependency)
{
    return dependency->strength <= STRENGTH_HARD ||
           (altering->assumption != ASSUME_AS_SEEN &&
            assumption_on(dependency) == altering->assumption);
}

static ticks on_network(const struct altering *altering, const struct terms *terms,
                        const struct dependency *dependency, ticks transfer)
{
    const struct trace *trace = altering->replay.trace;
    const struct network *network = &altering->to.network;
    ticks time =
        transfer_on(trace, network, altering->assumption, terms->call, dependency, transfer);
    if (altering->exposure && is_of_collective(dependency))
        for (int other = ASSUME_FAST_COLLECTIVES; other <= ASSUME_SLOW_COLLECTIVES; other++)
            altering->exposure[other] += (uint64_t)llabs(
                transfer_on(trace, network, other, terms->call, dependency, transfer) - time);
    return time;
}

static inline ticks scaled_transfer(const struct altering *altering, const struct terms *terms,
                                    const struct dependency *dependency, ticks transfer)
{
    ticks least = altering->to.network.least_hop;
    return RARELY(least) && is_between_nodes(altering->replay.trace, terms->call, dependency)
               ? later_of(scaled(transfer, terms->scale), earlier_of(transfer, least))
               : scaled(transfer, terms->scale);
}

/* When the step ends, if `pivot` is the last thing that it needed. */
ALWAYS_INLINE ticks end_after(const struct altering *altering, const struct terms *terms,
                              const struct dependency *pivot)
{
    const struct replay *replay = &altering->replay;
    const struct trace *trace = replay->trace;
    const struct span *base = replay->base->spans.at, *out = replay->out.spans.at;
    if (!pivot)
        return advanced(terms->new_enter,
                        scaled(terms->span.leave - terms->span.enter, terms->scale));

    ticks came = base[pivot->source].enter;
    ticks busy = terms->span.leave - later_of(came, terms->span.enter);
    struct typical usual = altering->typical->of[pivot->kind][pivot->size_class];
    bool transfer_decided = came >= terms->span.enter ||
                            terms->span.leave - came <= usual.transfer + usual.transfer / 4;
    ticks local = scaled(transfer_decided && usual.local ? earlier_of(busy, usual.local) : busy,
                         terms->scale);
    ticks end = 0;
    FOR_DEPENDENCIES (dependency, trace, terms->call) {
        if (dependency != pivot &&
            !(is_hard(altering, dependency) && replay_follows(replay, terms->call, dependency)))
            continue;
        ticks start = out[dependency->source].enter;
        ticks transfer = terms->span.leave - base[dependency->source].enter;
        if (dependency != pivot || !transfer_decided) {
            ticks guess = altering->typical->of[dependency->kind][dependency->size_class].transfer;
            transfer = earlier_of(transfer, guess ? guess : busy);
        }
        if (RARELY(altering->on_other_network)) {
            bool meets = is_rendezvous(trace, &altering->to.network, terms->call, dependency);
            start = meets ? later_of(start, terms->new_enter) : start;
            transfer = meets && dependency == pivot ? busy
                       : meets                      ? earlier_of(transfer, busy)
                                                    : transfer;
            transfer = on_network(altering, terms, dependency,
                                  scaled_transfer(altering, terms, dependency, transfer));
            /* On a faster network, what looked like the call's own work may have been transfer. */
            if (dependency == pivot && (transfer_decided || meets))
                local = earlier_of(local, transfer);
        } else {
            transfer = scaled_transfer(altering, terms, dependency, transfer);
        }
        end = later_of(end, advanced(start, transfer));
    }
    return later_of(end, advanced(terms->new_enter, local));
}

static NOINLINE void note_late_partners(const struct altering *altering, uint32_t call, ticks end)
{
    const struct replay *replay = &altering->replay;
    FOR_DEPENDENCIES (dependency, replay->trace, call)
        if (!is_hard(altering, dependency) && replay_follows(replay, call, dependency))
            altering->exposure[assumption_on(dependency)] +=
                (uint64_t)later_of(0, replay->out.spans.at[dependency->source].enter - end);
}

ALWAYS_INLINE ticks end_of(const struct altering *altering, const struct terms *terms)
{
    const struct replay *replay = &altering->replay;
    const struct dependency *hard = NULL, *soft = NULL;
    FOR_DEPENDENCIES (dependency, replay->trace, terms->call) {
        if (!replay_follows(replay, terms->call, dependency))
            continue;
        if (is_hard(altering, dependency))
            hard = binds_later(replay->trace, replay->base, dependency, hard) ? dependency : hard;
        else
            soft = binds_later(replay->trace, replay->base, dependency, soft) ? dependency : soft;
    }
    ticks end = end_after(altering, terms, hard);
    const struct span *base = replay->base->spans.at;
    if (soft && base[soft->source].enter > terms->span.enter &&
        (!hard || base[soft->source].enter > base[hard->source].enter))
        end = earlier_of(end, end_after(altering, terms, soft));
    if (soft && altering->exposure)
        note_late_partners(altering, terms->call, end);
    return end;
}

static inline double scale_of(const struct altering *altering, uint32_t call)
{
    float speed_up = altering->to.speed_ups.count ? altering->to.speed_ups.at[call] : 0;
    return speed_up > 0 ? 1 / (double)speed_up : speed_up != CALL_LEFT_OUT;
}

static inline bool waits_for_nobody(const struct altering *altering, uint32_t call)
{
    return altering->to.speed_ups.count && altering->to.speed_ups.at[call] < 0;
}

/* When the step ends if it keeps only the time after its last partner came. */
static ticks end_alone(const struct replay *replay, const struct terms *terms)
{
    ticks ready = terms->span.enter;
    FOR_DEPENDENCIES (dependency, replay->trace, terms->call)
        if (replay_follows(replay, terms->call, dependency))
            ready = later_of(ready, replay->base->spans.at[dependency->source].enter);
    return advanced(terms->new_enter, scaled(terms->span.leave - ready, terms->scale));
}

/* Spreads a loop's polls over its new length, as they were spread over the old. */
static void lay_out_loop(struct replay *replay, uint32_t first, const struct terms *terms)
{
    const struct span *base = replay->base->spans.at;
    struct span *out = replay->out.spans.at;
    uint32_t last = terms->call;
    out[last].enter =
        later_of(terms->new_enter, out[last].leave - (base[last].leave - base[last].enter));
    ticks old_length = base[last].enter - terms->span.enter;
    ticks new_length = out[last].enter - terms->new_enter;
    double scale = old_length > 0 ? (double)new_length / (double)old_length : 0;
    for (uint32_t call = first; call < last; call++) {
        ticks enter = earlier_of(new_length, scaled(base[call].enter - terms->span.enter, scale));
        ticks leave = earlier_of(new_length, scaled(base[call].leave - terms->span.enter, scale));
        out[call] = (struct span){terms->new_enter + enter, terms->new_enter + leave};
    }
}

/* A polling loop, or merged calls: the application's code runs between them. A loop lasts as long
 * as its partner takes, but one with much code between its polls has that code to do in any case.
 */
static NOINLINE void settle_polls(struct altering *altering, uint32_t first, uint32_t last)
{
    struct replay *replay = &altering->replay;
    const struct trace *trace = replay->trace;
    const struct span *base = replay->base->spans.at;
    struct terms terms = {
        last, {base[first].enter, base[last].leave}, replay->out.spans.at[first].enter, 1};
    ticks length = terms.span.leave - terms.span.enter, code = length, in_calls = 0;
    for (uint32_t call = first; call <= last; call++) {
        ticks inside = time_in(trace, replay->base, call);
        in_calls = advanced(in_calls, scaled(inside, scale_of(altering, call)));
        code -= inside;
        if (altering->to.longer.count && call > first)
            code = earlier_of(code + altering->to.longer.at[call], MAX_TICKS);
        else if (altering->to.longer.count && (trace->calls.at[call].flags & CALL_MERGED))
            code += altering->to.longer.at[call] - longer_in_gap(altering, call);
    }
    code = later_of(code, 0);
    terms.scale = length > 0 ? (double)(code + in_calls) / (double)length : 1;

    ticks worked = advanced(terms.new_enter, code);
    ticks waited =
        waits_for_nobody(altering, last) ? end_alone(replay, &terms) : end_of(altering, &terms);
    bool is_slow = first == last || (trace->calls.at[first].flags & CALL_IN_SLOW_LOOP);
    enum assumption otherwise = is_slow ? ASSUME_IDLE_POLLING : ASSUME_WORKING_POLLING;
    if (altering->exposure && first < last)
        altering->exposure[otherwise] += (uint64_t)later_of(0, worked - waited);
    bool works = is_slow != (first < last && altering->assumption == otherwise);
    replay->out.spans.at[last].leave = works ? later_of(worked, waited) : waited;
    if (first < last)
        lay_out_loop(replay, first, &terms);
}

static NOINLINE void settle_call(struct altering *altering, uint32_t call)
{
    const struct replay *replay = &altering->replay;
    struct span *out = &replay->out.spans.at[call];
    struct terms terms = {call, replay->base->spans.at[call], out->enter, scale_of(altering, call)};
    if (waits_for_nobody(altering, call)) {
        out->leave = end_alone(replay, &terms);
        return;
    }
    out->leave = end_of(altering, &terms);
    if (RARELY(altering->on_other_network) && completes_remote_access(replay->trace, call))
        out->leave = advanced(out->enter,
                              ticks_within_range(fmax(0, (double)(out->leave - out->enter) +
                                                             altering->to.network.added_latency)));
}

static void settle(struct replay *replay, uint32_t location, uint32_t first, uint32_t last)
{
    (void)location;
    struct altering *altering = (struct altering *)replay;
    const struct span *base = &replay->base->spans.at[last];
    struct span *out = &replay->out.spans.at[last];
    if (first < last || (replay->trace->calls.at[last].flags & CALL_MERGED))
        settle_polls(altering, first, last);
    else if (dependency_count(replay->trace, last) || altering->on_other_network ||
             scale_of(altering, last) != 1)
        settle_call(altering, last);
    else
        out->leave = advanced(out->enter, base->leave - base->enter);
}

struct timeline replay_altered(struct replay_input input, const struct alterations *alterations,
                               enum assumption assumption, uint64_t *exposure)
{
    struct altering altering = {
        .replay = {.trace = input.trace,
                   .base = input.base,
                   .out.cost_share = input.base->cost_share,
                   .out.measured_cost_share = input.base->measured_cost_share,
                   .gap_changes = alterations->longer.at,
                   .weakest = STRENGTH_SOFT,
                   .loop_mask = CALL_IN_LOOP,
                   .gap = alterations->longer.count ? altered_gap : replay_same_gap,
                   .settle = settle},
        .typical = input.typical,
        .to = *alterations,
        .assumption = assumption,
        .on_other_network = is_other_network(&alterations->network)};
    altering.exposure = exposure;
    replay_run(&altering.replay);
    return altering.replay.out;
}
