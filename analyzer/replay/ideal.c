/* An ideal network: a call ends as soon as what it waits for has begun. The application's own time
 * stays, and so does that of start-up and of file access, which no network would shorten. */
#include "analyzer/replay/replay.h"
#include "analyzer/replay/schedule.h"

static void settle(struct replay *replay, uint32_t location, uint32_t first, uint32_t call)
{
    (void)location, (void)first;
    const struct trace *trace = replay->trace;
    const struct span *base = replay->base->spans.at;
    struct span *out = replay->out.spans.at;
    ticks ready = base[call].enter, new_ready = out[call].enter;
    FOR_DEPENDENCIES (dependency, trace, call) {
        if (dependency->kind < WAIT_KINDS && replay_follows(replay, call, dependency)) {
            ready = later_of(ready, base[dependency->source].enter);
            new_ready = later_of(new_ready, out[dependency->source].enter);
        }
    }
    enum routine_class class = place_of(trace, call)->class;
    ticks kept = class == ROUTINE_STARTUP || class == ROUTINE_IO
                     ? base[call].leave - ready
                     : base[call].leave - base[call].enter - time_in(trace, replay->base, call);
    out[call].leave = advanced(new_ready, kept);
}

struct timeline replay_ideal(const struct trace *trace, const struct timeline *base)
{
    struct replay replay = {.trace = trace,
                            .base = base,
                            .weakest = STRENGTH_HARD,
                            .gap = replay_same_gap,
                            .settle = settle};
    replay_run(&replay);
    return replay.out;
}
