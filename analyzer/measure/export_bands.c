/* Shows the sink a thread's phases, and its legs of the critical path. */
#include "analyzer/measure/tour.h"

struct open_phase {
    uint32_t phase; /* NONE where a level is free */
    uint32_t begin; /* its mark */
};

static void export_visit(struct tour *tour, struct open_phase open, uint32_t level, uint32_t end)
{
    const struct trace *trace = tour->trace;
    const struct span *measured = trace->measured.spans.at, *corrected = tour->corrected->spans.at;
    if (measured[end].enter < trace->from || measured[open.begin].enter >= trace->to)
        return;
    tour_emit(
        tour,
        &(struct item){
            ITEM_BAND,
            .band = {tour->rank, tour->thread, BAND_PHASE, open.phase, level, false,
                     exported_span_of(trace, measured[open.begin].enter, measured[end].enter),
                     exported_span_of(trace, corrected[open.begin].enter, corrected[end].enter)}});
}

/* Phases may overlap without nesting, so each takes the lowest level that is free. */
static void export_phases(struct tour *tour, const struct thread *thread)
{
    VECTOR(struct open_phase) levels = {0};
    for (uint32_t call = thread->first_call; call < thread->end_call; call++) {
        const struct call *mark = &tour->trace->calls.at[call];
        if (!(mark->flags & (CALL_PHASE_BEGIN | CALL_PHASE_END)))
            continue;
        bool begins = mark->flags & CALL_PHASE_BEGIN;
        uint32_t level = 0;
        while (level < levels.count && levels.at[level].phase != (begins ? NONE : mark->detail))
            level++;
        if (begins) {
            VECTOR_REACH(&levels, level + 1);
            levels.at[level] = (struct open_phase){mark->detail, call};
        } else if (level < levels.count) {
            export_visit(tour, levels.at[level], level, call);
            levels.at[level].phase = NONE;
        }
    }
    VECTOR_FREE(&levels);
}

static void export_path(struct tour *tour, uint32_t location, bool is_corrected)
{
    const struct trace *trace = tour->trace;
    const struct thread *thread = &trace->threads[location];
    const struct timeline *own = is_corrected ? tour->corrected : &trace->measured;
    const struct timeline *other = is_corrected ? &trace->measured : tour->corrected;
    const leg_vector *legs = tour->paths[is_corrected];
    uint32_t call = thread->first_call;
    for (size_t end = FIRST_WHERE(i, 0, legs->count, legs->at[i].location > location);
         end && legs->at[end - 1].location == location; end--) {
        struct span span = legs->at[end - 1].span;
        ticks carried[] = {span.enter, span.leave};
        FOR_EACH (time, carried, COUNT_OF(carried)) {
            while (call < thread->end_call && own->spans.at[call].leave < *time)
                call++;
            *time = time_near(own, other, thread, call, *time);
        }
        struct exported_span here = exported_span_of(trace, span.enter, span.leave);
        struct exported_span there = exported_span_of(trace, carried[0], carried[1]);
        tour_emit(tour,
                  &(struct item){ITEM_BAND,
                                 .band = {tour->rank, tour->thread,
                                          is_corrected ? BAND_CORRECTED_PATH : BAND_MEASURED_PATH,
                                          NONE, 0, false, is_corrected ? there : here,
                                          is_corrected ? here : there}});
    }
}

void export_bands(struct tour *tour, uint32_t location)
{
    const struct trace *trace = tour->trace;
    if (trace->definitions.phases.count)
        export_phases(tour, &trace->threads[location]);
    if (trace->sampled && !tour->is_predicted)
        export_samples(tour, location);
    for (int is_corrected = 0; is_corrected < 2; is_corrected++)
        if (tour->paths[is_corrected])
            export_path(tour, location, is_corrected);
}
