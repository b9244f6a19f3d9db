/* Time by call site, rank and phase. This is the one pass over a location's calls; it hands each
 * call on to the other metrics. */
#include "analyzer/measure/meter.h"

/* Sums over the calls after some point of a location. */
struct running {
    uint64_t time, wait, calls;
};

/* A phase's figures are the difference between the running sums at its two ends. */
static void cross_phase(struct pass *pass, uint32_t call, struct running running)
{
    const struct trace *trace = pass->meter->trace;
    const struct call *mark = &trace->calls.at[call];
    ticks time = pass->meter->timeline->spans.at[call].enter;
    uint64_t sign = mark->flags & CALL_PHASE_BEGIN ? 1 : UINT64_MAX;
    struct phase_entry *entry =
        TALLY(pass->tally, phase, .phase = mark->detail, .rank = pass->rank);
    entry->time -=
        sign * (uint64_t)earlier_of(later_of(time, pass->window.enter), pass->window.leave);
    entry->mpi += sign * running.time;
    entry->wait += sign * running.wait;
    entry->calls += sign * running.calls;
    if ((mark->flags & CALL_PHASE_BEGIN) && is_counted(trace, pass->rank, call))
        TALLY(pass->tally, visits, .phase = mark->detail)->count++;
}

static void tally_series(struct pass *pass, const struct thread *thread)
{
    const struct series *series = pass->meter->trace->series.at;
    struct series_sums *sums = pass->meter->sums.at;
    for (uint32_t i = thread->end_series; i-- > thread->first_series;) {
        if (series[i].site == NONE)
            continue;
        if (series[i].outer != NONE)
            sums[series[i].outer].time += sums[i].time;
        struct time_entry *entry = TALLY_ONCE(pass->tally, time, .site = series[i].site,
                                              .comm = series[i].comm, .rank = pass->rank);
        entry->time += sums[i].time;
        entry->wait += sums[i].wait;
        entry->calls += sums[i].calls;
        entry->file_time +=
            series[i].class == ROUTINE_IO ? sums[i].time - sums[i].wait : sums[i].file_time;
        if (sums[i].empty_polls) {
            struct empty_polls_entry *polls =
                TALLY(pass->tally, empty_polls, .site = series[i].site, .rank = pass->rank);
            polls->calls += sums[i].empty_polls;
            polls->time += sums[i].empty_poll_time;
        }
        if (sums[i].collectives) {
            struct came_last_entry *last =
                TALLY_ONCE(pass->tally, came_last, .site = series[i].site, .comm = series[i].comm,
                           .rank = pass->rank);
            last->collectives += sums[i].collectives;
            last->came_last += sums[i].came_last;
        }
    }
}

/* Nearly all calls are counted, and lie in the run, which lies in the window. */
static struct slice calls_wholly_counted(const struct pass *pass, const struct thread *thread,
                                         struct span run)
{
    const struct trace *trace = pass->meter->trace;
    const struct timeline *timeline = pass->meter->timeline;
    if (!trace->selected[pass->rank])
        return (struct slice){0, 0};
    /* The call after the first that ends in a stretch has begun in it. */
    return (struct slice){
        (size_t)later_of(first_call_until(timeline, thread, run.enter),
                         first_call_until(&trace->measured, thread, trace->from)) +
            1,
        (size_t)earlier_of(first_call_until(timeline, thread, run.leave),
                           first_call_until(&trace->measured, thread, trace->to))};
}

/* Returns the sums over the part of the location that lies in `run`. */
static struct running measure_location(struct pass *pass, struct span run)
{
    struct meter *meter = pass->meter;
    const struct trace *trace = meter->trace;
    const struct thread *thread = &trace->threads[pass->location];
    const struct call *entries = trace->calls.at;
    const struct span *spans = meter->timeline->spans.at;
    struct series_sums *series_sums = meter->sums.at;
    struct slice plain = calls_wholly_counted(pass, thread, run);

    struct running running = {0}, in_run = {0};
    for (uint32_t call = thread->end_call, first = thread->first_call; call-- > first;) {
        struct call entry = entries[call];
        uint64_t time, time_in_run, calls, wait = 0;
        if (!(entry.flags & (CALL_MARK | CALL_CONTINUED | CALL_MERGED)) && call >= plain.first &&
            call < plain.end) {
            time = time_in_run = (uint64_t)(spans[call].leave - spans[call].enter);
            calls = 1;
        } else if (entry.flags & CALL_MARK) {
            if (entry.flags & (CALL_PHASE_BEGIN | CALL_PHASE_END))
                cross_phase(pass, call, running);
            continue;
        } else {
            time = (uint64_t)time_within(trace, meter->timeline, call, pass->window);
            time_in_run = (uint64_t)time_within(trace, meter->timeline, call, run);
            calls = is_counted(trace, pass->rank, call) ? calls_in(trace, &entries[call]) : 0;
        }
        struct series_sums *sums = &series_sums[entry.series];
        sums->time += time;
        sums->calls += calls;
        if (entry.flags & CALL_EMPTY_POLL) {
            sums->empty_polls += calls;
            sums->empty_poll_time += time;
        }
        if (entry.first_dependency < entries[call + 1].first_dependency) {
            wait = (uint64_t)measure_wait(pass, call);
            if (calls && trace->series.at[entry.series].comm != NONE)
                measure_collective(pass, call);
        }
        if ((entry.flags & CALL_ENDS_FILE_ACCESS) && time > wait)
            sums->file_time += time - wait;
        running = (struct running){running.time + time, running.wait + wait, running.calls + calls};
        in_run.time += time_in_run;
        in_run.wait += time_in_run ? wait : 0;
    }
    tally_series(pass, thread);
    return in_run;
}

void measure_rank(void *context, unsigned worker, uint32_t rank)
{
    struct meter *meter = context;
    const struct trace *trace = meter->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    const struct span *spans = meter->timeline->spans.at;
    struct span whole_run = run_of_rank(trace, meter->timeline, rank), extent = {MAX_TICKS, 0};
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        const struct thread *thread = &trace->threads[location];
        struct pass pass = {meter, &meter->tallies[worker],  location,
                            rank,  meter->windows[location], MAX_TICKS};
        for (size_t set = 0; figure_sets[set] && trace->selected[rank]; set++)
            figure_sets[set]->measure(&pass);
        if (!thread->called_mpi)
            continue;
        struct span run = intersection_of(whole_run, pass.window);
        struct running in_run = measure_location(&pass, run);
        struct span events = intersection_of(
            (struct span){spans[thread->first_call].enter, spans[thread->end_call - 1].leave},
            pass.window);
        extent = (struct span){earlier_of(extent.enter, events.enter),
                               later_of(extent.leave, events.leave)};

        struct share_entry *entry = TALLY(pass.tally, share, .rank = rank);
        entry->span = (uint64_t)later_of(0, extent.leave - extent.enter);
        if (location == trace->ranks[rank].main_location)
            entry->useful = (uint64_t)later_of(0, run.leave - run.enter - (ticks)in_run.time);
        entry->mpi += in_run.time;
        entry->wait += in_run.wait;
    }
    if (trace->definitions.has_openmp)
        measure_threads(meter, &meter->tallies[worker], rank);
    tally_move_on(&meter->tallies[worker]);
}
