#include "analyzer/measure/measure.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/measure/samples.h"
#include "otf2out/common/team.h"

struct span window_in_time(const struct trace *trace, const struct timeline *timeline,
                           uint32_t location)
{
    const struct thread *thread = &trace->threads[location];
    if (thread->first_call == thread->end_call)
        return (struct span){0, 0};
    return (struct span){trace->from > 0 ? time_on(trace, timeline, thread, trace->from) : 0,
                         trace->to < MAX_TICKS ? time_on(trace, timeline, thread, trace->to)
                                               : MAX_TICKS};
}

static struct span window_of(const struct trace *trace, const struct timeline *timeline,
                             uint32_t location)
{
    uint32_t rank = rank_of_location(trace, location);
    return rank != NONE && trace->selected[rank] ? window_in_time(trace, timeline, location)
                                                 : (struct span){0, 0};
}

struct span run_of_rank(const struct trace *trace, const struct timeline *timeline, uint32_t rank)
{
    const struct own_rank *own = &trace->ranks[rank];
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    const struct span *spans = timeline->spans.at;
    struct span run = {MAX_TICKS, 0};
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        const struct thread *thread = &trace->threads[location];
        if (thread->called_mpi)
            run = (struct span){earlier_of(run.enter, spans[thread->first_call].enter),
                                later_of(run.leave, spans[thread->end_call - 1].leave)};
    }
    if (own->startup != NONE)
        run.enter = spans[own->startup].leave;
    if (own->shutdown != NONE)
        run.leave = spans[own->shutdown].enter;
    return run;
}

struct span measure_wall(const struct trace *trace, const struct timeline *timeline)
{
    struct span wall = {MAX_TICKS, 0};
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        struct span run = run_of_rank(trace, timeline, rank);
        if (run.enter <= run.leave)
            run =
                intersection_of(run, window_of(trace, timeline, trace->ranks[rank].main_location));
        if (run.enter <= run.leave)
            wall =
                (struct span){earlier_of(wall.enter, run.enter), later_of(wall.leave, run.leave)};
    }
    wall = (struct span){team_min(wall.enter), team_max(wall.leave)};
    return wall.enter <= wall.leave ? wall : (struct span){trace->start, trace->start};
}

static void measure_functions_job(void *context, unsigned worker, uint32_t location)
{
    const struct meter *meter = context;
    measure_functions(meter, &meter->tallies[worker], location);
}

struct meter *measure_begin(const struct trace *trace, const struct timeline *timeline,
                            enum depth depth)
{
    struct meter *meter = allocate(1, sizeof *meter);
    *meter =
        (struct meter){.trace = trace,
                       .timeline = timeline,
                       .depth = depth,
                       .communicates = series_that_communicate(trace),
                       .windows = allocate(trace->definitions.locations.count, sizeof(struct span)),
                       .tallies = allocate(trace->workers, sizeof(struct tally))};
    if (depth == DEPTH_WALL)
        return meter;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        meter->windows[location] = window_of(trace, timeline, location);
    VECTOR_EXTEND(&meter->sums, trace->series.count);
    if (depth == DEPTH_CAUSES)
        VECTOR_EXTEND(&meter->waits, trace->call_count);
    workers_run(trace->workers, trace->first_rank, trace->end_rank, measure_rank, meter);
    if (trace->sampled)
        workers_run(trace->workers, trace->first_location, trace->end_location,
                    measure_functions_job, meter);
    VECTOR_FREE(&meter->sums);
    if (depth == DEPTH_CAUSES)
        measure_intervals(meter, measure_wall(trace, timeline));
    return meter;
}

struct measurement measure_finish(struct meter *meter)
{
    const struct trace *trace = meter->trace;
    bool with_causes = meter->depth == DEPTH_CAUSES;
    leg_vector path = {0};
    if (with_causes) {
        measure_causes(meter);
        path = measure_critical_path(meter);
    }
    VECTOR_FREE(&meter->waits);

    struct measurement measurement = {.tally = tally_collect(meter->tallies, trace->workers),
                                      .wall = measure_wall(trace, meter->timeline),
                                      .has_causes = with_causes,
                                      .path = path};
    free(meter->tallies);
    free(meter->windows);
    free(meter->communicates);
    free(meter);
    return measurement;
}
