/* Mends clock violations. A clock is only ever put forward, and by no more than it must be: keeping
 * the measured transfer times, as the correction does, would add the offset on every round trip. */
#include "analyzer/replay/replay.h"
#include "analyzer/replay/schedule.h"

static void settle(struct replay *replay, struct step step)
{
    struct span *out = replay->out.spans.at, base = replay->base->spans.at[step.last];
    ticks leave = advanced(out[step.last].enter, base.leave - base.enter);
    FOR_DEPENDENCIES (dependency, replay->trace, step.last)
        if (replay_follows(replay, step.last, dependency))
            leave = later_of(leave, out[dependency->source].enter);
    out[step.last].leave = leave;
}

struct timeline replay_mended(struct trace *trace)
{
    struct replay replay = {.trace = trace,
                            .base = &trace->measured,
                            .weakest = STRENGTH_NEEDED,
                            .follows_violations = true,
                            .gap = replay_same_gap,
                            .settle = settle};
    replay_run(&replay);

    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread *thread = &trace->threads[location];
        for (size_t i = thread->first_pause; i < thread->end_pause; i++) {
            struct pause *pause = &trace->pauses.at[i];
            ticks length = pause->end - pause->start;
            pause->start = time_on(trace, &replay.out, thread, pause->start);
            pause->end = advanced(pause->start, length);
        }
    }
    return replay.out;
}
