/* Finds the time loop: the part of a run in which some call site comes round again and again.
 * doc/over-time.md has the rules. A *lap* is the time from the end of one of a site's calls to the
 * end of its next. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/measure/meter.h"

enum {
    FEWEST_STEPS = 8,
    LONGEST_KEPT = FEWEST_STEPS - 1, /* the laps between that many calls */
    ONE_OFF_FACTOR = 4,              /* a lap this much longer than all that recur happens once */
    PROBES = 3                       /* the ranks that are looked at */
};

/* One series' laps. */
struct laps {
    uint32_t series;
    uint64_t count;
    struct span extent;                /* from the end of its first call to that of its last */
    struct span longest[LONGEST_KEPT]; /* longest first */
    ticks by_octave[64];               /* their time, by the highest bit of their length */
    ticks recurring;                   /* the time in those that are no one-offs */

    /* Of a candidate. Shorter laps are between the calls of one step. */
    ticks shortest_step;
    uint64_t steps, even_steps;
    ticks last_call, step_end, first_step, last_step;
    uint32_t step_call, calls_in_step; /* of the last step */
};

struct probe {
    const struct trace *trace;
    const bool *communicates;
    bool counts_local_calls;
    uint32_t location;
    const struct thread *thread;
    struct span bounds;
    uint32_t first_call, end_call; /* those that end within the bounds */
    id_vector laps_by_series;      /* from the thread's first: an index, or NONE */
    VECTOR(struct laps) laps; /* the first stands for all series that have too few calls to recur */
};

static ticks length_of(struct span span)
{
    return span.leave - span.enter;
}

static unsigned octave_of(ticks length)
{
    return 63 - (unsigned)__builtin_clzll((uint64_t)length | 1);
}

/* NULL for a call that cannot mark a step. */
ALWAYS_INLINE struct laps *laps_of(const struct probe *probe, uint32_t call)
{
    const struct call *entry = &probe->trace->calls.at[call];
    if (entry->flags & (CALL_MARK | CALL_CONTINUED | CALL_EMPTY_POLL | CALL_UNFINISHED))
        return NULL;
    uint32_t index = probe->laps_by_series.at[entry->series - probe->thread->first_series];
    return index == NONE ? NULL : &probe->laps.at[index];
}

/* Laps take much memory, and there may be a million series. */
static void give_out_laps(struct probe *probe)
{
    const struct thread *thread = probe->thread;
    VECTOR_FREE(&probe->laps);
    VECTOR_FREE(&probe->laps_by_series);
    uint32_t *calls =
        VECTOR_EXTEND(&probe->laps_by_series, thread->end_series - thread->first_series);
    for (uint32_t call = probe->first_call; call < probe->end_call; call++)
        calls[probe->trace->calls.at[call].series - thread->first_series]++;
    VECTOR_PUSH(&probe->laps);
    for (uint32_t series = thread->first_series; series < thread->end_series; series++, calls++) {
        if (!probe->counts_local_calls && !probe->communicates[series]) {
            *calls = NONE;
        } else if (*calls < FEWEST_STEPS) {
            *calls = 0;
        } else {
            *calls = (uint32_t)probe->laps.count;
            VECTOR_PUSH(&probe->laps)->series = series;
        }
    }
}

static void add_lap(struct laps *laps, struct span lap)
{
    ticks length = length_of(lap);
    laps->count++;
    laps->by_octave[octave_of(length)] += length;
    size_t i = LONGEST_KEPT - 1;
    if (length <= length_of(laps->longest[i]))
        return;
    for (; i > 0 && length > length_of(laps->longest[i - 1]); i--)
        laps->longest[i] = laps->longest[i - 1];
    laps->longest[i] = lap;
}

/* Set-up often calls the loop's sites too. So the calls at either end are left out if a one-off lap
 * parts them from the rest, and they are short beside both. */
static void leave_out_one_offs(struct laps *laps)
{
    size_t count = 0;
    laps->recurring = length_of(laps->extent);
    for (struct span *lap = laps->longest;
         length_of(*lap) / ONE_OFF_FACTOR > length_of(laps->longest[LONGEST_KEPT - 1]); lap++) {
        laps->recurring -= length_of(*lap);
        laps->by_octave[octave_of(length_of(*lap))] -= length_of(*lap);
        count++;
    }
    qsort(laps->longest, count, sizeof *laps->longest, compare_span_entries);
    struct span whole = laps->extent;
    ticks passed = 0;
    FOR_EACH (lap, laps->longest, count) {
        ticks before = lap->enter - whole.enter - passed, after = laps->recurring - before;
        ticks little = earlier_of(laps->recurring / 10, length_of(*lap));
        if (before < little)
            laps->extent.enter = lap->leave;
        else if (after < little)
            laps->extent.leave = earlier_of(laps->extent.leave, lap->enter);
        passed += length_of(*lap);
    }
}

/* Returns the series that recurs for longest. */
static const struct laps *time_laps(struct probe *probe)
{
    give_out_laps(probe);
    const struct span *spans = probe->trace->measured.spans.at;
    for (uint32_t call = probe->first_call; call < probe->end_call; call++) {
        struct laps *laps = laps_of(probe, call);
        if (!laps || laps == probe->laps.at)
            continue;
        if (laps->extent.enter)
            add_lap(laps, (struct span){laps->extent.leave, spans[call].leave});
        else
            laps->extent.enter = spans[call].leave;
        laps->extent.leave = spans[call].leave;
    }
    const struct laps *best = probe->laps.at;
    FOR_EACH (laps, probe->laps.at, probe->laps.count) {
        if (laps->count >= LONGEST_KEPT)
            leave_out_one_offs(laps);
        if (laps->recurring > best->recurring)
            best = laps;
    }
    return best;
}

/* Well below the laps that hold nine tenths of the time. */
static ticks shortest_step_of(const struct laps *laps)
{
    unsigned octave = 0;
    for (ticks sum = 0; octave < 62 && (sum += laps->by_octave[octave]) <= laps->recurring / 10;)
        octave++;
    return later_of(1, (INT64_C(1) << octave) / 4);
}

/* Whether a candidate's call, which ends at that time, is the first of a new step. */
static bool begins_step(struct laps *laps, ticks time)
{
    if (time < laps->extent.enter || time > laps->extent.leave)
        return false;
    bool begins = time - laps->last_call >= laps->shortest_step || !laps->last_call;
    laps->last_call = time;
    return begins;
}

/* A step is even with the one before if it makes as many calls, which noise leaves alone, or takes
 * about as long, which polling does. */
static void count_step(struct laps *laps, uint32_t call, ticks time)
{
    ticks step = laps->steps++ ? time - laps->step_end : 0;
    laps->even_steps += laps->steps > 2 && (call - laps->step_call == laps->calls_in_step ||
                                            llabs(step - laps->last_step) <= step / 8);
    laps->calls_in_step = call - laps->step_call;
    laps->step_call = call;
    laps->first_step = laps->first_step ? laps->first_step : step;
    laps->last_step = step;
    laps->step_end = time;
}

/* A site that is called at several points of a step has uneven laps, and one that only writes the
 * output has few. */
static bool counts_steps_better(const struct laps *a, const struct laps *b)
{
    double a_even = (double)a->even_steps / (double)(a->steps - 2);
    double b_even = (double)b->even_steps / (double)(b->steps - 2);
    return a_even >= 0.6 && b_even >= 0.6 ? a->steps > b->steps : a_even > b_even;
}

/* Among the series that recur for nearly as long as any, the one that is called once in a step. */
static struct laps *choose_marker(struct probe *probe, ticks most_recurring)
{
    FOR_EACH (laps, probe->laps.at, probe->laps.count)
        if (laps->recurring > most_recurring / 10 * 7)
            laps->shortest_step = shortest_step_of(laps);
    const struct span *spans = probe->trace->measured.spans.at;
    for (uint32_t call = probe->first_call; call < probe->end_call; call++) {
        struct laps *laps = laps_of(probe, call);
        if (laps && laps->shortest_step && begins_step(laps, spans[call].leave))
            count_step(laps, call, spans[call].leave);
    }
    struct laps *marker = NULL;
    FOR_EACH (laps, probe->laps.at, probe->laps.count)
        if (laps->steps >= FEWEST_STEPS && (!marker || counts_steps_better(laps, marker)))
            marker = laps;
    return marker;
}

/* The time that other loops take within a part of the run. */
static double other_loops_in(const struct probe *probe, struct span part)
{
    struct rival {
        struct span span; /* first, for the sort */
        double density;
    };
    VECTOR(struct rival) rivals = {0};
    FOR_EACH (laps, probe->laps.at, probe->laps.count)
        if (laps->recurring > length_of(laps->extent) / 2)
            *VECTOR_PUSH(&rivals) =
                (struct rival){intersection_of(laps->extent, part),
                               (double)laps->recurring / (double)length_of(laps->extent)};
    VECTOR_QSORT(&rivals, compare_span_entries);
    double time = 0;
    FOR_EACH (rival, rivals.at, rivals.count) {
        time += rival->density *
                (double)overlap_of(rival->span.enter, rival->span.leave, part.enter, part.leave);
        part.enter = later_of(part.enter, rival->span.leave);
    }
    VECTOR_FREE(&rivals);
    return time;
}

static ticks time_in_mpi(const struct probe *probe, struct span part)
{
    ticks time = 0;
    for (uint32_t call = probe->first_call; call < probe->end_call; call++)
        if (!(probe->trace->calls.at[call].flags & CALL_MARK))
            time += time_within(probe->trace, &probe->trace->measured, call, part);
    return time;
}

/* Programs also loop to read their input and to gather their results, and a suite of benchmarks
 * has one loop after another. */
static bool is_the_time_loop(const struct probe *probe, const struct laps *marker)
{
    struct span run = probe->bounds, loop = marker->extent;
    ticks whole = length_of(run), length = length_of(loop);
    if (marker->recurring < whole / 20 || marker->recurring < length / 10)
        return false;
    if (length < whole / 4 && loop.leave < run.enter + whole / 2)
        return false;
    if (length < whole / 2 && time_in_mpi(probe, loop) > length / 10 * 9)
        return false;
    struct span before = {run.enter, loop.enter - marker->first_step};
    struct span after = {loop.leave + marker->last_step, run.leave};
    return other_loops_in(probe, before) + 2 * other_loops_in(probe, after) < (double)length / 2;
}

/* The time from the marker's first or last call to the nearest call that is not the loop's, going
 * backwards or forwards; at most `reach`. */
static ticks room_beside(const struct probe *probe, const struct laps *marker, int way, ticks reach)
{
    const struct timeline *measured = &probe->trace->measured;
    ticks from = way < 0 ? marker->extent.enter : marker->step_end;
    ticks middle = marker->extent.enter + length_of(marker->extent) / 2;
    reach = earlier_of(reach, way < 0 ? from - probe->bounds.enter : probe->bounds.leave - from);
    for (int64_t call = first_call_until(measured, probe->thread, from);
         call >= probe->first_call && call < probe->end_call; call += way) {
        const struct laps *laps = laps_of(probe, (uint32_t)call);
        struct span span = measured->spans.at[call];
        ticks distance = way < 0 ? from - span.leave : span.enter - from;
        if (distance >= reach)
            break;
        if (laps && distance >= 0 &&
            (!laps->recurring || laps->extent.leave < middle || laps->extent.enter > middle))
            return distance;
    }
    return reach;
}

/* The marker's calls are one lap short of the whole loop. That lies before the first, after the
 * last, or partly on each side. */
static struct loop_outline outline_of(const struct probe *probe, struct laps *marker)
{
    ticks before = room_beside(probe, marker, -1, marker->first_step);
    double left = 1 - (double)before / (double)marker->first_step;
    ticks after = room_beside(probe, marker, 1, (ticks)(left * (double)marker->last_step));
    uint64_t steps = marker->steps, count = steps < LOOP_INTERVALS ? steps : LOOP_INTERVALS;
    struct loop_outline loop = {count, probe->location,
                                .site = probe->trace->series.at[marker->series].site};
    for (uint64_t i = 0; i < count; i++)
        loop.steps[i] = steps * (i + 1) / count - steps * i / count;
    loop.edges[0] = marker->extent.enter - before;
    loop.edges[count] = later_of(marker->extent.leave, marker->step_end + after);

    const struct span *spans = probe->trace->measured.spans.at;
    uint64_t ended = left > 0.5 ? 0 : 1, edge = 1;
    marker->last_call = 0;
    for (uint32_t call = probe->first_call; call < probe->end_call && edge < count; call++)
        if (laps_of(probe, call) == marker && begins_step(marker, spans[call].leave) &&
            ended++ == steps * edge / count)
            loop.edges[edge++] = spans[call].leave;
    return loop;
}

struct probing {
    const struct trace *trace;
    bool *communicates;
    uint32_t count;
    struct loop_outline found[PROBES];
};

static void probe_rank(void *context, unsigned worker, uint32_t number)
{
    (void)worker;
    struct probing *probing = context;
    const struct trace *trace = probing->trace;
    uint32_t rank =
        number ? (uint32_t)((trace->definitions.ranks.count - 1) * number / (probing->count - 1))
               : 0;
    if (rank < trace->first_rank || rank >= trace->end_rank)
        return;
    struct probe probe = {trace, probing->communicates,
                          .location = trace->ranks[rank].main_location,
                          .bounds = intersection_of(run_of_rank(trace, &trace->measured, rank),
                                                    (struct span){trace->from, trace->to})};
    if (length_of(probe.bounds) <= 0 || !trace->threads[probe.location].called_mpi)
        return;
    probe.thread = &trace->threads[probe.location];
    probe.first_call = first_call_until(&trace->measured, probe.thread, probe.bounds.enter + 1);
    probe.end_call = first_call_until(&trace->measured, probe.thread, probe.bounds.leave + 1);
    ticks most_recurring = time_laps(&probe)->recurring;
    /* A rank that hardly communicates may still read the clock in each step. */
    if (most_recurring < length_of(probe.bounds) / 20) {
        probe.counts_local_calls = true;
        most_recurring = time_laps(&probe)->recurring;
    }
    struct laps *marker = choose_marker(&probe, most_recurring);
    if (marker && is_the_time_loop(&probe, marker))
        probing->found[number] = outline_of(&probe, marker);
    VECTOR_FREE(&probe.laps);
    VECTOR_FREE(&probe.laps_by_series);
}

static int by_start(const void *left, const void *right)
{
    const struct loop_outline *a = left, *b = right;
    return COMPARE(!a->intervals, !b->intervals)
               ?: COMPARE(a->edges[0], b->edges[0]) ?: COMPARE(b->location, a->location);
}

struct loop_outline find_time_loop(const struct trace *trace)
{
    size_t ranks = trace->definitions.ranks.count;
    struct probing probing = {trace, series_that_communicate(trace),
                              .count = ranks < PROBES ? (uint32_t)ranks : PROBES};
    workers_run(trace->workers, 0, probing.count, probe_rank, &probing);
    free(probing.communicates);
    size_t bytes = sizeof probing.found;
    team_sum((uint64_t *)probing.found, bytes / sizeof(uint64_t));
    qsort(probing.found, PROBES, sizeof *probing.found, by_start);
    uint32_t found = FIRST_WHERE(i, 0, PROBES, !probing.found[i].intervals);
    if (!found || 2 * found < probing.count)
        return (struct loop_outline){0};
    /* It lasts until the slowest has finished: waiting for that rank is the loop's doing. */
    struct loop_outline loop = probing.found[found / 2];
    FOR_EACH (other, probing.found, found)
        loop.edges[loop.intervals] =
            later_of(loop.edges[loop.intervals], other->edges[other->intervals]);
    return loop;
}
