/* What needs the samples as they were read: their cost, and where a thread was at its end. */
#include <stdlib.h>

#include "analyzer/measure/samples.h"

/* How much of the end of a run tells where it hung. */
#define LAST_S 1.0
/* A thread that runs for less, as a watchdog does, is not at work. */
#define LEAST_WORK_S 0.02

static struct call_extra *extra_for(struct trace *trace, uint32_t call)
{
    struct call *entry = &trace->calls.at[call];
    if (!(entry->flags & CALL_EXTRA)) {
        entry->flags |= CALL_EXTRA;
        entry->detail = (uint32_t)trace->extras.count;
        *VECTOR_PUSH(&trace->extras) = (struct call_extra){0};
    }
    return &trace->extras.at[entry->detail];
}

/* When the last of those had come that the call may have waited for. */
static ticks ready_at(const struct trace *trace, uint32_t call)
{
    const struct span *spans = trace->measured.spans.at;
    ticks ready = spans[call].enter;
    FOR_DEPENDENCIES (dependency, trace, call)
        if (spans[dependency->source].enter <= spans[call].leave)
            ready = later_of(ready, spans[dependency->source].enter);
    return ready;
}

static ticks add_cost(ticks *sum, ticks cost, ticks most)
{
    ticks added = later_of(0, earlier_of(cost, most - *sum));
    *sum += added;
    return added;
}

/* A sample costs nothing while its thread is only waiting. */
static void charge_sample(struct trace *trace, uint32_t call, const struct sample *sample,
                          ticks cost)
{
    const struct span *span = &trace->measured.spans.at[call];
    uint32_t flags = trace->calls.at[call].flags, rank = series_of(trace, call)->rank;
    bool in_call = sample->flags & SAMPLE_IN_CALL;
    if ((flags & (CALL_IDLE | CALL_IN_LOOP | CALL_PHASE_BEGIN | CALL_PHASE_END)) &&
        (in_call || !(flags & CALL_IN_LOOP)))
        return;
    if (in_call && sample->time < ready_at(trace, call))
        return;
    struct call_extra *extra = extra_for(trace, call);
    cost = in_call ? add_cost(&extra->cost_within, cost, span->leave - span->enter)
                   : add_cost(&extra->cost_before, cost, span->enter - span[-1].leave);
    if (!is_counted(trace, rank, call))
        return;
    struct cost_entry *entry = TALLY(trace->tallies, cost, .rank = rank);
    entry->time += (uint64_t)cost;
    entry->in_calls += in_call && !(flags & CALL_MERGED) ? (uint64_t)cost : 0;
}

static void count_samples(struct trace *trace, uint32_t location)
{
    const struct thread *thread = &trace->threads[location];
    const sample_vector *samples = &trace->sampled[location].samples;
    uint32_t rank = rank_of_location(trace, location);
    ticks cost =
        rank == NONE ? 0 : ticks_of(trace, trace->definitions.ranks.at[rank].sample_cost_s);
    uint64_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->at[i];
        if (sample->activity != ACTIVITY_RUNNING)
            continue;
        count += sample->time >= trace->from && sample->time <= trace->to;
        if (cost && !(sample->flags & SAMPLE_OF_OTHER_THREAD))
            charge_sample(trace, thread->first_call + sample->call, sample, cost);
    }
    if (!samples->count || !is_selected(trace, location))
        return;
    struct samples_entry *entry = TALLY(trace->tallies, samples, .rank = rank);
    entry->count += count;
    entry->cost += count * (uint64_t)cost;
}

/* Only what follows the thread's last communication counts: it may have crashed right after it. */
static void note_last_stacks(struct trace *trace, const struct meter *meter, uint32_t location)
{
    const struct thread *thread = &trace->threads[location];
    const sample_vector *samples = &trace->sampled[location].samples;
    uint32_t rank = rank_of_location(trace, location), call = thread->end_call - 1;
    const struct definitions *definitions = &trace->definitions;
    size_t end = samples->count;
    while (end && (samples->at[end - 1].flags & SAMPLE_OF_OTHER_THREAD ||
                   is_in_signal_handler(definitions->functions.at, definitions->stacks.at,
                                        samples->at[end - 1].stack)))
        end--;
    if (!end)
        return;
    ticks since = samples->at[end - 1].time - ticks_of(trace, LAST_S);
    while (call > thread->first_call && !communicates(meter, call))
        call--;
    since = later_of(since, trace->measured.spans.at[call].leave);
    for (size_t i = end; i-- > 0 && samples->at[i].time > since;) {
        const struct sample *sample = &samples->at[i];
        const struct stack_frame *frame = frame_at(trace, sample->stack);
        if ((sample->flags & SAMPLE_OF_OTHER_THREAD) || sample->activity == ACTIVITY_PREEMPTED ||
            frame->charged == NONE)
            continue;
        TALLY(trace->tallies, last_stack, .rank = rank,
              .thread = location - trace->definitions.ranks.at[rank].first_location,
              .stack = sample->stack, .activity = sample->activity)
            ->time += (uint64_t)earlier_of(sample->weight, sample->time - since);
    }
}

/* Threads that have not called MPI have no last call, but may be about to make their first. */
static void note_other_work(struct trace *trace, uint32_t rank, uint32_t location)
{
    const sample_vector *samples = &trace->sampled[location].samples;
    ticks work = 0, least = ticks_of(trace, LEAST_WORK_S);
    for (size_t i = samples->count; i-- > 0 && work < least;) {
        const struct sample *sample = &samples->at[i];
        enum code_owner owner = frame_at(trace, sample->stack)->runs_for;
        if ((trace->threads[location].called_mpi && !(sample->flags & SAMPLE_OF_OTHER_THREAD)) ||
            sample->activity != ACTIVITY_RUNNING ||
            (owner != CODE_OF_APPLICATION && owner != CODE_OF_LIBRARY))
            continue;
        work += sample->weight;
        if (work >= least)
            note_peak(&TALLY(trace->tallies, background, .rank = rank)->worked_at, sample->time, 0);
    }
}

void measure_sample_facts(struct trace *trace)
{
    if (!trace->sampled)
        return;
    struct meter meter = {.trace = trace, .communicates = series_that_communicate(trace)};
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        uint32_t rank = rank_of_location(trace, location);
        count_samples(trace, location);
        if (rank != NONE && trace->ranks[rank].shutdown == NONE &&
            trace->sampled[location].samples.count) {
            note_last_stacks(trace, &meter, location);
            note_other_work(trace, rank, location);
        }
    }
    free(meter.communicates);
}
