/* Cuts a timeline into intervals, and tallies each one's useful time. With a time loop, it also
 * tallies in which era of the run each call site and function has its time. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/measure/samples.h"

enum { MOST_INTERVALS = LOOP_INTERVALS + 2 };

struct cutting {
    const struct meter *meter;
    uint32_t count;
    ticks edges[MOST_INTERVALS + 1];
    enum era eras[MOST_INTERVALS];
};

static enum era era_in_loop(const struct loop_outline *loop, uint64_t interval)
{
    uint64_t quarter = loop->intervals / 4;
    return interval < quarter                     ? ERA_EARLY
           : interval < loop->intervals - quarter ? ERA_MIDDLE
                                                  : ERA_LATE;
}

static void add_interval(struct cutting *cutting, enum run_part part, ticks end, enum era era,
                         uint64_t steps, ticks in_steps)
{
    uint32_t number = cutting->count++;
    cutting->edges[number + 1] = end;
    cutting->eras[number] = era;
    if (team_self() != LEADER)
        return;
    struct interval_span_entry *entry =
        TALLY(cutting->meter->tallies, interval_span, .number = number, .part = part);
    entry->start = (uint64_t)cutting->edges[number];
    entry->end = (uint64_t)end;
    entry->steps = steps;
    entry->in_steps = (uint64_t)in_steps;
}

/* The same steps on any timeline. A moment of set-up or wind-down is not worth an interval. */
static void cut_at_steps(struct cutting *cutting, struct span wall)
{
    const struct trace *trace = cutting->meter->trace;
    const struct loop_outline *loop = &trace->loop;
    size_t count = loop->intervals;
    ticks edges[LOOP_INTERVALS + 1] = {0};
    if (loop->location >= trace->first_location && loop->location < trace->end_location)
        for (size_t i = 0; i <= count; i++)
            edges[i] = time_on(trace, cutting->meter->timeline, &trace->threads[loop->location],
                               loop->edges[i]);
    team_sum((uint64_t *)edges, count + 1);
    for (size_t i = 0; i <= count; i++)
        edges[i] = earlier_of(later_of(edges[i], i ? edges[i - 1] : wall.enter), wall.leave);
    ticks moment = (edges[count] - edges[0]) / 100;
    bool has_setup = loop->edges[0] > trace->from && edges[0] - wall.enter > moment;
    bool has_wind_down = loop->edges[count] < trace->to && wall.leave - edges[count] > moment;
    if (has_setup)
        add_interval(cutting, PART_SETUP, edges[0], ERA_ONE_OFF, 0, 0);
    for (size_t i = 0; i < count; i++)
        add_interval(cutting, PART_LOOP, i + 1 < count || has_wind_down ? edges[i + 1] : wall.leave,
                     era_in_loop(loop, i), loop->steps[i], edges[i + 1] - edges[i]);
    if (has_wind_down)
        add_interval(cutting, PART_WIND_DOWN, wall.leave, ERA_ONE_OFF, 0, 0);
}

static void cut_evenly(struct cutting *cutting, struct span wall)
{
    ticks length = wall.leave - wall.enter;
    for (ticks i = 1; i <= LOOP_INTERVALS; i++)
        add_interval(cutting, PART_RUN, wall.leave - length / LOOP_INTERVALS * (LOOP_INTERVALS - i),
                     ERA_MIDDLE, 0, 0);
}

/* Takes the location's time in MPI off `useful`. */
static void pass_calls(const struct cutting *cutting, struct tally *tally, uint32_t location,
                       struct span run, ticks *useful)
{
    const struct trace *trace = cutting->meter->trace;
    const struct timeline *timeline = cutting->meter->timeline;
    const struct thread *thread = &trace->threads[location];
    const struct call *calls = trace->calls.at;
    ticks(*by_series)[ERAS] =
        allocate(thread->end_series - thread->first_series, sizeof *by_series);
    for (uint32_t i = 0; i < cutting->count; i++) {
        struct span part =
            intersection_of(run, (struct span){cutting->edges[i], cutting->edges[i + 1]});
        ticks in_mpi = 0;
        enum era era = cutting->eras[i];
        for (uint32_t call = first_call_until(timeline, thread, part.enter);
             call < thread->end_call && timeline->spans.at[call].enter < part.leave; call++) {
            if (calls[call].flags & CALL_MARK)
                continue;
            ticks time = time_within(trace, timeline, call, part);
            in_mpi += time;
            by_series[calls[call].series - thread->first_series][era] += time;
        }
        useful[i] = later_of(0, part.leave - part.enter - in_mpi);
    }
    for (uint32_t i = thread->first_series; trace->loop.intervals && i < thread->end_series; i++) {
        if (trace->series.at[i].site == NONE)
            continue;
        struct site_era_entry *entry =
            TALLY_ONCE(tally, site_era, .site = trace->series.at[i].site);
        for (enum era era = 0; era < ERAS; era++)
            entry->time[era] += (uint64_t)by_series[i - thread->first_series][era];
    }
    free(by_series);
}

/* Samples have only their measured time. */
static void pass_samples(const struct trace *trace, struct tally *tally, uint32_t location)
{
    const struct loop_outline *loop = &trace->loop;
    const sample_vector *samples = &trace->sampled[location].samples;
    FOR_EACH (sample, samples->at, samples->count) {
        if (sample->blamed >= FRAME_PREEMPTED || sample->activity > ACTIVITY_BLOCKED ||
            (sample->flags & SAMPLE_OF_OTHER_THREAD))
            continue;
        ticks time = sample->time - (sample->activity == ACTIVITY_BLOCKED ? sample->weight / 2 : 0);
        uint64_t next = FIRST_WHERE(i, 0, loop->intervals + 1, loop->edges[i] > time);
        enum era era = next && next <= loop->intervals ? era_in_loop(loop, next - 1) : ERA_ONE_OFF;
        TALLY(tally, function_era, .function = frame_at(trace, sample->blamed)->function,
              .rank = rank_of_location(trace, location))
            ->time[era] += (uint64_t)sample->weight;
    }
}

static void tally_useful(struct tally *tally, uint32_t number, uint32_t rank, ticks useful)
{
    struct interval_entry *entry = TALLY(tally, interval, .number = number);
    entry->useful += (uint64_t)useful;
    note_peak(&entry->most_useful, useful, rank);
}

static void pass_rank(void *context, unsigned worker, uint32_t rank)
{
    const struct cutting *cutting = context;
    const struct meter *meter = cutting->meter;
    const struct trace *trace = meter->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    struct tally *tally = &meter->tallies[worker];
    struct span run = run_of_rank(trace, meter->timeline, rank);
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        if (!trace->selected[rank] || !trace->threads[location].called_mpi)
            continue;
        ticks useful[MOST_INTERVALS], in_loop = 0;
        pass_calls(cutting, tally, location, intersection_of(run, meter->windows[location]),
                   useful);
        if (location != trace->ranks[rank].main_location)
            continue;
        for (uint32_t i = 0; i < cutting->count; i++) {
            tally_useful(tally, i, rank, useful[i]);
            in_loop += cutting->eras[i] == ERA_ONE_OFF ? 0 : useful[i];
        }
        tally_useful(tally, NONE, rank, in_loop);
        if (trace->sampled && trace->loop.intervals)
            pass_samples(trace, tally, location);
    }
}

void measure_intervals(struct meter *meter, struct span wall)
{
    const struct trace *trace = meter->trace;
    struct cutting cutting = {meter, .edges = {wall.enter}};
    if (wall.leave - wall.enter < LOOP_INTERVALS)
        return;
    if (trace->loop.intervals)
        cut_at_steps(&cutting, wall);
    else
        cut_evenly(&cutting, wall);
    workers_run(trace->workers, trace->first_rank, trace->end_rank, pass_rank, &cutting);
}
