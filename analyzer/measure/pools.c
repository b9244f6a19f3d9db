/* Sorts each thread's samples into pools; trace/samples.h says what those are. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/measure/samples.h"

/* A pool that is shorter than this many periods may well get no sample. */
enum { SHORT_POOL_PERIODS = 4 };

struct pooling {
    struct meter meter; /* for the stretches */
    struct trace *trace;
};

struct span sampled_bounds(const struct trace *trace, const struct timeline *timeline,
                           uint32_t location)
{
    uint32_t rank = rank_of_location(trace, location);
    struct span window = window_in_time(trace, timeline, location);
    struct span run = rank == NONE ? window : run_of_rank(trace, timeline, rank);
    return run.enter == MAX_TICKS ? window : intersection_of(run, window);
}

/* Far more time than its samples stand for means that sampling had stopped, or was blind to it. */
ticks covered_time(const struct sampled_thread *sampled, const struct pool *pool)
{
    double most = 2 * (double)pool->weight + 10 * (double)sampled->period;
    return pool->weight ? earlier_of(pool->time, ticks_within_range(most)) : 0;
}

static int compare_ticks(const void *left, const void *right)
{
    ticks a = *(const ticks *)left, b = *(const ticks *)right;
    return (a > b) - (a < b);
}

/* A sample that a counter triggered stands for the time since the one before, unless that is so
 * long that the thread cannot have been running. */
static void weigh_samples(const struct trace *trace, uint32_t location)
{
    struct sampled_thread *sampled = &trace->sampled[location];
    struct sample *samples = sampled->samples.at;
    VECTOR(ticks) periods = {0};
    for (size_t i = 0; i < sampled->samples.count; i++)
        if (samples[i].activity == ACTIVITY_RUNNING && (samples[i].weight || i))
            *VECTOR_PUSH(&periods) =
                samples[i].weight ? samples[i].weight : samples[i].time - samples[i - 1].time;
    uint32_t rank = rank_of_location(trace, location);
    double rate_hz = rank == NONE ? 0 : trace->definitions.ranks.at[rank].sample_rate_hz;
    if (rate_hz > 0) {
        sampled->period = ticks_of(trace, rate_hz > 1 ? 1 / rate_hz : 1);
    } else if (periods.count) {
        qsort(periods.at, periods.count, sizeof(ticks), compare_ticks);
        sampled->period = earlier_of(periods.at[periods.count / 2], MAX_TICKS >> 8);
    }
    VECTOR_FREE(&periods);
    for (size_t i = 0; !trace->definitions.is_ours && i < sampled->samples.count; i++) {
        ticks since = i ? samples[i].time - samples[i - 1].time : MAX_TICKS;
        if (!samples[i].weight)
            samples[i].weight = since <= 4 * sampled->period ? since : sampled->period;
    }
}

static bool is_timed(const struct trace *trace, const struct thread *thread)
{
    for (uint32_t call = thread->first_call; !thread->called_mpi && call < thread->end_call; call++)
        if (is_construct(trace, call))
            return true;
    return thread->called_mpi;
}

/* Tells apart the places at which code can begin and end. */
static uint64_t edge_of(const struct trace *trace, uint32_t call)
{
    const struct call *entry = &trace->calls.at[call];
    if (entry->flags & CALL_CONSTRUCT) {
        struct construct_event event = extra_of(trace, call).event;
        return pair_of(1U << 16 | event.kind << 8 | event.edge, event.context);
    }
    uint32_t phase_edge = entry->flags & (CALL_PHASE_BEGIN | CALL_PHASE_END);
    return phase_edge ? pair_of(phase_edge, entry->detail)
                      : pair_of(entry->flags & CALL_MERGED, entry->series);
}

static void find_pools(const struct meter *meter, uint32_t location, struct span bounds)
{
    const struct trace *trace = meter->trace;
    const struct thread *thread = &trace->threads[location];
    struct sampled_thread *sampled = &trace->sampled[location];
    uint32_t first = thread->first_call, site = NONE, previous_site = NONE;
    /* This holds the site at which each call's stretch ends, until it gets the pool. */
    uint32_t *pool_of = VECTOR_EXTEND(&sampled->pool_of_call, thread->end_call - first);
    for (uint32_t call = thread->end_call; call-- > first;)
        pool_of[call - first] = site =
            communicates(meter, call) ? series_of(trace, call)->site : site;
    pool_of[0] = POOL_UNTIMED;
    struct map known = {0};
    bool in_team = false;
    for (uint32_t call = first + 1; call < thread->end_call; call++) {
        site = pool_of[call - first];
        uint32_t *pool = map_at(&known, key_of(edge_of(trace, call - 1), edge_of(trace, call),
                                               pair_of(site, previous_site)));
        if (*pool == NONE) {
            *pool = (uint32_t)sampled->pools.count;
            *VECTOR_PUSH(&sampled->pools) = (struct pool){
                .site = site, .previous_site = previous_site, .lender = *pool, .in_team = in_team};
        }
        pool_of[call - first] = *pool;
        sampled->pools.at[*pool].time += code_before(trace, &trace->measured, call, bounds);
        if (communicates(meter, call))
            previous_site = site;
        if (is_construct(trace, call))
            in_team = extra_of(trace, call).event.size > 1;
    }
    map_free(&known);
}

/* The calls from each series, as a pool. Free it. */
static struct pool *pool_calls(const struct trace *trace, const struct thread *thread,
                               struct span bounds)
{
    struct pool *calls = allocate(thread->end_series - thread->first_series, sizeof *calls);
    for (uint32_t call = thread->first_call; call < thread->end_call; call++)
        if (!(trace->calls.at[call].flags & CALL_MARK))
            calls[trace->calls.at[call].series - thread->first_series].time +=
                time_within(trace, &trace->measured, call, bounds);
    return calls;
}

/* Between merged calls, only the stack tells whether the thread was in MPI. */
static bool is_in_mpi(const struct trace *trace, uint32_t call, const struct sample *sample)
{
    enum code_owner owner = frame_at(trace, sample->stack)->runs_for;
    return (sample->flags & SAMPLE_IN_CALL) && (!(trace->calls.at[call].flags & CALL_MERGED) ||
                                                owner == CODE_OF_MPI || owner == CODE_OF_NOBODY);
}

/* For a sample outside the recorded calls. */
static void settle_activity(const struct trace *trace, struct sample *sample)
{
    const struct stack_frame *frame = frame_at(trace, sample->stack);
    if (sample->activity == ACTIVITY_PREEMPTED) {
        sample->blamed = FRAME_PREEMPTED;
    } else if (frame->runs_for == CODE_OF_OPENMP) {
        sample->activity = ACTIVITY_IN_OPENMP;
    } else if (frame->runs_for == CODE_OF_MPI) {
        sample->activity = trace->definitions.ranks.count ? ACTIVITY_UNRECORDED : ACTIVITY_IN_MPI;
    } else if (frame->charged == NONE) {
        sample->stack = NONE;
        if (sample->activity == ACTIVITY_RUNNING)
            sample->activity = ACTIVITY_NOT_SAMPLED;
    } else {
        sample->blamed = frame->charged;
    }
    if (sample->activity > ACTIVITY_IN_MPI)
        sample->stack = NONE;
}

static void add_weight(ticks *sum, ticks weight)
{
    *sum = earlier_of(*sum + weight, MAX_TICKS);
}

static bool is_in_one_piece(const struct sample *record)
{
    return record->spread - record->weight <= record->weight / 8;
}

static void note_explained(const struct spreading *spreading, struct pool *calls,
                           const struct sample *sample)
{
    const struct trace *trace = spreading->trace;
    const struct thread *thread = &trace->threads[spreading->location];
    const struct sampled_thread *sampled = &trace->sampled[spreading->location];
    uint32_t call = thread->first_call + sample->call;
    if (sample->flags & SAMPLE_IN_MPI)
        add_weight(&calls[trace->calls.at[call].series - thread->first_series].explained,
                   sample->weight);
    else if (sample->call)
        add_weight(&sampled->pools.at[sampled->pool_of_call.at[sample->call]].explained,
                   sample->weight);
}

/* Returns the samples that count, with those off the CPU moved to where their time lies. */
static sample_vector place_samples(const struct trace *trace, uint32_t location, struct span bounds)
{
    const struct thread *thread = &trace->threads[location];
    struct sampled_thread *sampled = &trace->sampled[location];
    struct pool *calls = pool_calls(trace, thread, bounds);
    sample_vector placed = {0};
    struct spreading spreading = {trace, location, bounds, calls, &placed, {{0}}};
    const struct sample *begin = sampled->samples.at;
    for (size_t i = 0; i < sampled->samples.count; i++) {
        struct sample sample = begin[i];
        if (sample.activity != ACTIVITY_RUNNING || sample.time < bounds.enter ||
            sample.time > bounds.leave)
            continue;
        uint32_t call = thread->first_call + sample.call;
        if (!sampled->pool_of_call.count)
            sample.flags = SAMPLE_OF_OTHER_THREAD;
        if (sample.flags & SAMPLE_OF_OTHER_THREAD)
            sample.call = 0;
        else if (is_in_mpi(trace, call, &sample))
            sample.flags |= SAMPLE_IN_MPI;
        note_explained(&spreading, calls, &sample);
        *VECTOR_PUSH(&placed) = sample;
    }
    for (size_t i = 0; i < sampled->samples.count; i++)
        if (begin[i].activity != ACTIVITY_RUNNING && is_in_one_piece(&begin[i]))
            spread_off_cpu(&spreading, &begin[i]);
    memset(spreading.recent_ends, 0, sizeof spreading.recent_ends);
    for (size_t i = 0; i < placed.count; i++)
        if (placed.at[i].activity != ACTIVITY_RUNNING)
            note_explained(&spreading, calls, &placed.at[i]);
    for (size_t i = 0; i < sampled->samples.count; i++)
        if (begin[i].activity != ACTIVITY_RUNNING && !is_in_one_piece(&begin[i]))
            spread_off_cpu(&spreading, &begin[i]);
    free(calls);
    return placed;
}

static void merge_parts(part_vector *parts)
{
    VECTOR_SORT(parts, pool, 4);
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        struct pool_part part = parts->at[i], *last = &parts->at[kept ? kept - 1 : 0];
        if (kept && last->pool == part.pool && last->activity == part.activity &&
            last->stack == part.stack)
            add_weight(&last->weight, part.weight);
        else
            parts->at[kept++] = part;
    }
    parts->count = kept;
}

static void add_part(const struct trace *trace, struct sampled_thread *sampled, uint32_t index,
                     const struct sample *sample)
{
    uint32_t function = sample->activity == ACTIVITY_RUNNING
                            ? frame_at(trace, frame_at(trace, sample->stack)->charged)->function
                            : NONE;
    *VECTOR_PUSH(&sampled->parts) =
        (struct pool_part){index, sample->activity, function, sample->stack, sample->weight};
    struct pool *pool = &sampled->pools.at[index];
    add_weight(&pool->weight, sample->weight);
    pool->squares += (double)sample->weight * (double)sample->weight *
                     independent_share(sampled, sample->weight);
}

/* Time off the CPU may have been spread into another call than the one on its stack. */
static bool leads_to(const struct trace *trace, const struct stack_frame *caller, uint32_t series)
{
    uint32_t context = trace->series.at[series].context;
    uint32_t site = context == NONE ? NONE : trace->definitions.contexts.at[context].stack;
    uint32_t function = frame_at(trace, site)->function;
    return caller->charged != NONE && (site == NONE || caller->function == function ||
                                       frame_at(trace, caller->application)->function == function);
}

static void add_mpi_part(const struct trace *trace, struct tally *tally, uint32_t location,
                         const struct sample *sample)
{
    const struct stack_frame *frame = frame_at(trace, sample->stack);
    uint32_t series = trace->calls.at[trace->threads[location].first_call + sample->call].series;
    if (sample->activity != ACTIVITY_RUNNING && is_main_thread(trace, location) &&
        is_selected(trace, location))
        TALLY(tally, off_cpu_in_mpi, .activity = sample->activity)->time +=
            (uint64_t)sample->weight;
    if (sample->activity != ACTIVITY_PREEMPTED && frame->runs_for == CODE_OF_MPI &&
        leads_to(trace, frame_at(trace, frame->charged), series))
        *VECTOR_PUSH(&trace->sampled[location].mpi_parts) =
            (struct pool_part){series, ACTIVITY_IN_MPI, NONE, frame->charged, sample->weight};
}

/* A sample in a short pool stands for more time than the pool has. That surplus belongs to the
 * short pools that got none, or else all short code would seem shorter than it is. */
static void lend_to_unsampled(struct sampled_thread *sampled)
{
    struct pool *pools = sampled->pools.at, *sparse = &pools[POOL_SPARSE];
    for (size_t i = FIXED_POOLS; i < sampled->pools.count; i++)
        if (!pools[i].weight && pools[i].time < SHORT_POOL_PERIODS * sampled->period) {
            pools[i].lender = POOL_SPARSE;
            sparse->time += pools[i].time;
        }
    for (size_t i = 0, count = sampled->parts.count; i < count; i++) {
        struct pool_part part = sampled->parts.at[i];
        const struct pool *pool = &pools[part.pool];
        if (part.pool < FIXED_POOLS || pool->time >= earlier_of(pool->weight, sampled->period))
            continue;
        part.pool = POOL_SPARSE;
        part.weight =
            (ticks)((double)part.weight * (1 - (double)pool->time / (double)pool->weight));
        add_weight(&sparse->weight, part.weight);
        sparse->squares += (double)part.weight * (double)part.weight;
        *VECTOR_PUSH(&sampled->parts) = part;
    }
}

static void count_sample(const struct trace *trace, struct tally *tally, uint32_t location,
                         const struct sample *sample)
{
    uint32_t rank = rank_of_location(trace, location);
    if (rank != NONE && (sample->flags & SAMPLE_OF_OTHER_THREAD))
        trace->sampled[location].untimed_cost +=
            ticks_of(trace, trace->definitions.ranks.at[rank].sample_cost_s);
    if (is_selected(trace, location))
        TALLY(tally, function_samples, .function = frame_at(trace, sample->blamed)->function)
            ->count++;
}

static void fill_pools(const struct trace *trace, struct tally *tally, uint32_t location,
                       sample_vector placed)
{
    struct sampled_thread *sampled = &trace->sampled[location];
    size_t kept = 0;
    for (size_t i = 0; i < placed.count; i++) {
        struct sample sample = placed.at[i];
        if (sample.flags & SAMPLE_IN_MPI) {
            add_mpi_part(trace, tally, location, &sample);
            continue;
        }
        bool was_idle = is_idle(trace, trace->threads[location].first_call + sample.call);
        if (was_idle)
            sample.activity = ACTIVITY_IN_OPENMP;
        else
            settle_activity(trace, &sample);
        if (sample.activity == ACTIVITY_RUNNING)
            count_sample(trace, tally, location, &sample);
        if (!was_idle)
            add_part(trace, sampled,
                     sample.call ? sampled->pool_of_call.at[sample.call] : POOL_UNTIMED, &sample);
        placed.at[kept++] = sample;
    }
    placed.count = kept;
    VECTOR_SORT(&placed, call, 1);
    VECTOR_FREE(&sampled->samples);
    sampled->samples = placed;

    sampled->pools.at[POOL_UNTIMED].time = sampled->pools.at[POOL_UNTIMED].weight;
    lend_to_unsampled(sampled);
    merge_parts(&sampled->parts);
    merge_parts(&sampled->mpi_parts);
    for (size_t i = 0; i < sampled->parts.count; i++) {
        struct pool *pool = &sampled->pools.at[sampled->parts.at[i].pool];
        pool->first_part = pool->end_part ? pool->first_part : i;
        pool->end_part = i + 1;
    }
}

static void pool_location(void *context, unsigned worker, uint32_t location)
{
    const struct pooling *pooling = context;
    const struct trace *trace = pooling->trace;
    struct sampled_thread *sampled = &trace->sampled[location];
    struct span bounds = sampled_bounds(trace, &trace->measured, location);
    weigh_samples(trace, location);
    for (uint32_t i = 0; i < FIXED_POOLS; i++)
        *VECTOR_PUSH(&sampled->pools) = (struct pool){NONE, NONE, .lender = i};
    if (is_timed(trace, &trace->threads[location]))
        find_pools(&pooling->meter, location, bounds);
    fill_pools(trace, &trace->tallies[worker], location, place_samples(trace, location, bounds));
}

static int compare_times(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    int order = compare_ticks(&a->time, &b->time);
    return order ? order : (a->blamed > b->blamed) - (a->blamed < b->blamed);
}

static uint32_t blamed_near(const sample_vector *working, ticks time, ticks reach)
{
    size_t low = 0, high = working->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (working->at[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low &&
        (low == working->count || time - working->at[low - 1].time < working->at[low].time - time))
        low--;
    return low < working->count && llabs(working->at[low].time - time) <= reach
               ? working->at[low].blamed
               : NONE;
}

/* A main thread that waits for its team is late for whatever the others are doing meanwhile. */
static void blame_other_threads(void *context, unsigned worker, uint32_t rank)
{
    (void)worker;
    const struct trace *trace = context;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    if (def->first_location == def->end_location)
        return;
    struct sampled_thread *main_thread = &trace->sampled[trace->ranks[rank].main_location];
    sample_vector working = {0};
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        const struct sampled_thread *sampled = &trace->sampled[location];
        for (size_t i = 0; i < sampled->samples.count; i++)
            if (sampled->samples.at[i].activity == ACTIVITY_RUNNING &&
                (sampled != main_thread || !sampled->samples.at[i].call))
                *VECTOR_PUSH(&working) = sampled->samples.at[i];
    }
    if (working.count)
        qsort(working.at, working.count, sizeof *working.at, compare_times);
    for (size_t i = 0; working.count && i < main_thread->samples.count; i++) {
        struct sample *sample = &main_thread->samples.at[i];
        if (sample->activity == ACTIVITY_IN_OPENMP)
            sample->blamed = blamed_near(&working, sample->time, main_thread->period);
    }
    VECTOR_FREE(&working);
}

void pool_samples(struct trace *trace)
{
    if (!trace->sampled)
        return;
    struct pooling pooling = {{.trace = trace, .communicates = series_that_communicate(trace)},
                              trace};
    workers_run(trace->workers, trace->first_location, trace->end_location, pool_location,
                &pooling);
    workers_run(trace->workers, trace->first_rank, trace->end_rank, blame_other_threads, trace);
    free(pooling.meter.communicates);
}
