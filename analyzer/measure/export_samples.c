/* Shows the sink what a thread's samples say of the code between its calls. Time off the CPU is
 * laid where it was placed, and each other moment goes to the nearest sample. Code that is too
 * short to have a sample gets the function that has most of its pool. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/measure/samples.h"
#include "analyzer/measure/tour.h"

/* Shorter code is hardly more than the way from one call to the next. */
#define LEAST_ESTIMATED_S 1e-6
/* Further than so many periods from a sample, sampling had stopped or was blind. */
enum { SAMPLE_REACH = 2 };

struct gap_walk {
    struct tour *tour;
    const struct thread *thread;
    const struct sampled_thread *sampled;
    ticks least_estimated;
    uint32_t *usual_functions;     /* by pool, or NONE */
    uint32_t call;                 /* that ends the gap */
    sample_vector on_cpu, off_cpu; /* in the gap, in order of time */
    size_t next_on_cpu;
    struct sample owed; /* time off the CPU for which earlier gaps were too short */
};

static uint32_t usual_function(const struct sampled_thread *sampled, const struct pool *pool)
{
    const struct pool_part *parts = sampled->parts.at;
    ticks weight = 0;
    for (size_t i = pool->first_part; i < pool->end_part && parts[i].function != NONE; i++) {
        weight =
            parts[i].weight + (weight && parts[i - 1].function == parts[i].function ? weight : 0);
        if (weight > pool->weight / 2)
            return parts[i].function;
    }
    return NONE;
}

static uint32_t function_of(const struct trace *trace, const struct sample *sample)
{
    bool has_stack = sample->activity == ACTIVITY_RUNNING || sample->activity == ACTIVITY_BLOCKED;
    return has_stack ? frame_at(trace, sample->blamed)->function : NONE;
}

static void emit(struct gap_walk *walk, enum band_kind kind, uint32_t function, bool is_estimate,
                 struct span span)
{
    struct tour *tour = walk->tour;
    if (span.enter >= span.leave || (kind == BAND_RUNNING && function == NONE))
        return;
    tour_emit(
        tour,
        &(struct item){
            ITEM_BAND,
            .band = {tour->rank, tour->thread, kind, function, 0, is_estimate,
                     exported_span_of(tour->trace, span.enter, span.leave),
                     exported_span_of(
                         tour->trace, corrected_instant(tour, walk->thread, walk->call, span.enter),
                         corrected_instant(tour, walk->thread, walk->call, span.leave))}});
}

static void export_running(struct gap_walk *walk, struct span part)
{
    const struct sampled_thread *sampled = walk->sampled;
    const struct sample *samples = walk->on_cpu.at;
    size_t first = walk->next_on_cpu, end = first;
    while (end < walk->on_cpu.count && samples[end].time <= part.leave)
        end++;
    walk->next_on_cpu = end;
    ticks length = part.leave - part.enter;
    if (first == end && length >= walk->least_estimated &&
        length <= SAMPLE_REACH * sampled->period) {
        uint32_t pool = sampled->pool_of_call.at[walk->call - walk->thread->first_call];
        emit(walk, BAND_RUNNING, walk->usual_functions[pool], true, part);
    }
    struct span band = {part.enter, part.enter};
    uint32_t function = NONE;
    for (size_t i = first; i < end; i++) {
        ticks time = samples[i].time;
        ticks reach = SAMPLE_REACH * later_of(sampled->period, samples[i].weight);
        struct span nearest = {i > first ? (samples[i - 1].time + time) / 2 : part.enter,
                               i + 1 < end ? (time + samples[i + 1].time) / 2 : part.leave};
        nearest = intersection_of(intersection_of(nearest, part),
                                  (struct span){time - reach, time + reach});
        uint32_t found = function_of(walk->tour->trace, &samples[i]);
        if (found != function || nearest.enter != band.leave) {
            emit(walk, BAND_RUNNING, function, false, band);
            band.enter = nearest.enter;
            function = found;
        }
        band.leave = nearest.leave;
    }
    emit(walk, BAND_RUNNING, function, false, band);
}

static void export_gap(struct gap_walk *walk, struct span gap)
{
    ticks done = gap.enter;
    FOR_EACH (piece, walk->off_cpu.at, walk->off_cpu.count) {
        ticks length = earlier_of(piece->weight, gap.leave - done);
        ticks start = later_of(done, earlier_of(piece->time - length / 2, gap.leave - length));
        export_running(walk, (struct span){done, start});
        done = start + length;
        bool fills_its_spread = piece->spread - piece->weight <= piece->weight / 8;
        emit(walk, piece->activity == ACTIVITY_BLOCKED ? BAND_BLOCKED : BAND_PREEMPTED,
             function_of(walk->tour->trace, piece), !fills_its_spread, (struct span){start, done});
        if (length < piece->weight && !fills_its_spread) {
            ticks earlier = walk->owed.activity == piece->activity ? walk->owed.weight : 0;
            walk->owed = *piece;
            walk->owed.weight += earlier - length;
        }
    }
    export_running(walk, (struct span){done, gap.leave});
}

static int compare_times(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->activity, b->activity) ?: COMPARE(a->blamed, b->blamed);
}

/* Returns the index of the next gap's first sample. */
static size_t collect_samples(struct gap_walk *walk, size_t next, struct span gap)
{
    const sample_vector *samples = &walk->sampled->samples;
    walk->on_cpu.count = walk->off_cpu.count = walk->next_on_cpu = 0;
    for (; next < samples->count && samples->at[next].call == walk->call - walk->thread->first_call;
         next++) {
        const struct sample *sample = &samples->at[next];
        if (sample->activity == ACTIVITY_BLOCKED || sample->activity == ACTIVITY_PREEMPTED)
            *VECTOR_PUSH(&walk->off_cpu) = *sample;
        else if (sample->time >= gap.enter && sample->time <= gap.leave)
            *VECTOR_PUSH(&walk->on_cpu) = *sample;
    }
    if (walk->owed.weight && !walk->on_cpu.count) {
        if (gap.enter < walk->owed.time + walk->owed.spread)
            *VECTOR_PUSH(&walk->off_cpu) = walk->owed;
        walk->owed.weight = 0;
    }
    VECTOR_QSORT(&walk->on_cpu, compare_times);
    VECTOR_QSORT(&walk->off_cpu, compare_times);
    return next;
}

/* Between merged polls the application may well be working. */
static struct span gap_before(const struct trace *trace, uint32_t call)
{
    const struct span *span = &trace->measured.spans.at[call];
    bool is_mostly_code = (trace->calls.at[call].flags & CALL_MERGED) &&
                          2 * time_in(trace, &trace->measured, call) < span->leave - span->enter;
    return (struct span){span[-1].leave, is_mostly_code ? span->leave : span->enter};
}

void export_samples(struct tour *tour, uint32_t location)
{
    const struct trace *trace = tour->trace;
    const struct thread *thread = &trace->threads[location];
    const struct sampled_thread *sampled = &trace->sampled[location];
    if (!sampled->pool_of_call.count || !sampled->samples.count)
        return;
    struct gap_walk walk = {tour, thread, sampled, ticks_of(trace, LEAST_ESTIMATED_S),
                            .usual_functions = allocate(sampled->pools.count, sizeof(uint32_t))};
    for (size_t pool = 0; pool < sampled->pools.count; pool++)
        walk.usual_functions[pool] = usual_function(sampled, &sampled->pools.at[pool]);
    struct span bounds = sampled_bounds(trace, &trace->measured, location);
    size_t next = first_sample_from(sampled, 1);
    for (walk.call = thread->first_call + 1; walk.call < thread->end_call; walk.call++) {
        struct span gap = intersection_of(gap_before(trace, walk.call), bounds);
        next = collect_samples(&walk, next, gap);
        if (gap.enter <= gap.leave)
            export_gap(&walk, gap);
    }
    free(walk.usual_functions);
    VECTOR_FREE(&walk.on_cpu);
    VECTOR_FREE(&walk.off_cpu);
}
