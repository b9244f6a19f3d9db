/* The part of the code before each call that belongs to a sampled function.
 *
 * Most such code is too short for a sample of its own, and takes the share of its pool. But a
 * function that runs only now and then makes its pieces of a pool longer than the others. So pieces
 * of about one length have a share of their own if they have the samples for it, and so does a
 * single piece that is long enough. Time without a CPU goes with whatever was running.
 */
#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/base/proportion.h"
#include "analyzer/measure/samples.h"
#include "analyzer/predict/target.h"

enum { SAMPLES_FOR_A_LENGTH = 16, SAMPLES_FOR_A_PIECE = 32 };

/* The stack of the code that a sample's time is for, or NONE. */
static uint32_t stack_at_work(const struct sample *sample)
{
    if (sample->activity == ACTIVITY_IN_OPENMP)
        return sample->blamed < FRAME_PREEMPTED ? sample->blamed : NONE;
    return sample->activity <= ACTIVITY_BLOCKED ? sample->stack : NONE;
}

static bool *stacks_in_target(const struct trace *trace, const struct target *target)
{
    const struct stack_frame *frames = trace->definitions.stacks.at;
    bool *inside = allocate(trace->definitions.stacks.count, sizeof *inside);
    for (size_t i = 0; target->functions && i < trace->definitions.stacks.count; i++) {
        if (target->kind == TARGET_OWN)
            inside[i] =
                frames[i].charged != NONE && target->functions[frames[frames[i].charged].function];
        else
            inside[i] = target->functions[frames[i].function] ||
                        (frames[i].caller != NONE && inside[frames[i].caller]);
    }
    return inside;
}

static uint32_t outermost_function(const struct trace *trace, uint32_t stack)
{
    uint32_t function = NONE;
    for (stack = frame_at(trace, stack)->application; stack != NONE;
         stack = frame_at(trace, frame_at(trace, stack)->caller)->application)
        function = frame_at(trace, stack)->function;
    return function;
}

/* By function: its time on the main thread's whole stacks, and how much of that is under the
 * target.
 */
struct descent {
    double all, under_target;
};

static void learn_descents(const struct trace *trace, uint32_t location, const bool *inside,
                           struct descent *descents)
{
    memset(descents, 0, trace->definitions.functions.count * sizeof *descents);
    FOR_EACH (part, trace->sampled[location].parts.at, trace->sampled[location].parts.count) {
        if (frame_at(trace, part->stack)->is_partial)
            continue;
        for (uint32_t stack = part->stack; stack != NONE; stack = frame_at(trace, stack)->caller) {
            struct descent *descent = &descents[frame_at(trace, stack)->function];
            descent->all += (double)part->weight;
            descent->under_target += inside[stack] ? (double)part->weight : 0;
        }
    }
}

/* The stack of a team's worker begins at its parallel region. It has the callers that the same
 * function has on the main thread. */
float **sort_samples(const struct trace *trace, const struct target *target)
{
    float **belongs = allocate(trace->definitions.locations.count, sizeof *belongs);
    bool *inside = stacks_in_target(trace, target);
    struct descent *descents = allocate(trace->definitions.functions.count, sizeof *descents);
    uint32_t learnt_on = NONE;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const sample_vector *samples = &trace->sampled[location].samples;
        uint32_t rank = rank_of_location(trace, location);
        belongs[location] = allocate(samples->count, sizeof **belongs);
        for (size_t i = 0; rank != NONE && i < samples->count; i++) {
            uint32_t stack = stack_at_work(&samples->at[i]);
            if (target->kind == TARGET_PREEMPTED)
                belongs[location][i] = samples->at[i].activity == ACTIVITY_PREEMPTED ? 1.0F : 0.0F;
            else if (stack != NONE && inside[stack])
                belongs[location][i] = 1;
            if (target->kind != TARGET_FUNCTION || stack == NONE || inside[stack] ||
                !frame_at(trace, stack)->is_partial || outermost_function(trace, stack) == NONE)
                continue;
            if (learnt_on != rank)
                learn_descents(trace, trace->ranks[learnt_on = rank].main_location, inside,
                               descents);
            struct descent descent = descents[outermost_function(trace, stack)];
            belongs[location][i] = (float)ratio(descent.under_target, descent.all);
        }
    }
    free(descents);
    free(inside);
    return belongs;
}

void free_by_location(const struct trace *trace, float **arrays)
{
    for (uint32_t i = trace->first_location; arrays && i < trace->end_location; i++)
        free(arrays[i]);
    free(arrays);
}

/* Pieces of code that are taken to be alike, and their samples. */
struct stratum {
    double weight, in_target, squares, samples;
    double time;
};

struct sharing {
    struct draft *draft;
    const struct sampled_thread *sampled;
    uint32_t first_call;
    const float *belongs, *scales;
    struct map lengths; /* (pool, class of length) to its stratum */
    /* Each pool whole, then what is left of each without the finer strata, then those. */
    VECTOR(struct stratum) strata;
};

/* Half an octave. */
static uint32_t class_of_length(const struct sharing *sharing, uint32_t call)
{
    const struct span *span = &sharing->draft->base->spans.at[call];
    uint64_t length = (uint64_t)(span->enter - span[-1].leave) | 2;
    uint32_t zeros = (uint32_t)__builtin_clzll(length);
    return 2 * zeros + (uint32_t)(length << zeros >> 62 & 1);
}

static void add_stratum(struct stratum *sum, struct stratum more)
{
    *sum = (struct stratum){sum->weight + more.weight, sum->in_target + more.in_target,
                            sum->squares + more.squares, sum->samples + more.samples, sum->time};
}

/* The samples of one piece of code, which start at *next. */
static struct stratum samples_of_piece(const struct sharing *sharing, size_t *next)
{
    const struct sampled_thread *sampled = sharing->sampled;
    struct stratum piece = {0};
    for (uint32_t call = sampled->samples.at[*next].call;
         *next < sampled->samples.count && sampled->samples.at[*next].call == call; ++*next) {
        const struct sample *sample = &sampled->samples.at[*next];
        if (sample->activity == ACTIVITY_PREEMPTED || sample->activity == ACTIVITY_UNRECORDED)
            continue;
        double weight = (double)sample->weight * (sharing->scales ? sharing->scales[*next] : 1);
        double independent = independent_share(sampled, sample->weight);
        add_stratum(&piece, (struct stratum){weight, weight * sharing->belongs[*next],
                                             weight * weight * independent, 1 / independent, 0});
    }
    return piece;
}

static uint32_t *stratum_of_length(struct sharing *sharing, uint32_t number)
{
    return map_at(&sharing->lengths,
                  key_of(sharing->sampled->pool_of_call.at[number],
                         class_of_length(sharing, sharing->first_call + number), 0));
}

static void fill_strata(struct sharing *sharing)
{
    const struct sampled_thread *sampled = sharing->sampled;
    size_t pools = sampled->pools.count, first = first_sample_from(sampled, 1);
    VECTOR_EXTEND(&sharing->strata, 2 * pools);
    for (size_t next = first; next < sampled->samples.count;) {
        uint32_t number = sampled->samples.at[next].call, pool = sampled->pool_of_call.at[number];
        struct stratum piece = samples_of_piece(sharing, &next);
        add_stratum(&sharing->strata.at[pool], piece);
        if (sampled->pools.at[pool].time < sampled->period)
            add_stratum(&sharing->strata.at[POOL_SPARSE], piece);
        if (piece.samples >= SAMPLES_FOR_A_PIECE)
            continue;
        uint32_t *index = stratum_of_length(sharing, number);
        if (*index == NONE) {
            *index = (uint32_t)sharing->strata.count;
            VECTOR_PUSH(&sharing->strata);
        }
        add_stratum(&sharing->strata.at[*index], piece);
    }
    for (size_t next = first; next < sampled->samples.count;) {
        uint32_t number = sampled->samples.at[next].call, pool = sampled->pool_of_call.at[number];
        struct stratum piece = samples_of_piece(sharing, &next);
        if (piece.samples < SAMPLES_FOR_A_PIECE &&
            sharing->strata.at[*stratum_of_length(sharing, number)].samples < SAMPLES_FOR_A_LENGTH)
            add_stratum(&sharing->strata.at[pools + pool], piece);
    }
}

/* For a piece without enough samples of its own. */
static struct stratum *stratum_of(struct sharing *sharing, uint32_t number)
{
    const struct sampled_thread *sampled = sharing->sampled;
    struct stratum *strata = sharing->strata.at;
    uint32_t pool = sampled->pool_of_call.at[number];
    struct stratum *whole = &strata[sampled->pools.at[pool].lender];
    if (whole->in_target == 0 || whole->in_target >= whole->weight || whole == &strata[POOL_SPARSE])
        return whole;
    uint32_t index = map_index(
        &sharing->lengths, key_of(pool, class_of_length(sharing, sharing->first_call + number), 0));
    if (index != NONE && strata[index].samples >= SAMPLES_FOR_A_LENGTH)
        return &strata[index];
    struct stratum *rest = &strata[sampled->pools.count + pool];
    return rest->weight > 0 ? rest : whole;
}

static double variance_of_stratum(const struct stratum *stratum)
{
    return stratum->in_target > 0
               ? variance_of_part(stratum->time, stratum->in_target / stratum->weight,
                                  draws_of(stratum->weight, stratum->squares))
               : 0;
}

/* By pool: the share of its time on this timeline for which its functions' samples speak. The
 * tracer's own time is out of it already, unlike that of hidden calls. Free it. */
static double *covered_shares(const struct sharing *sharing, struct slice calls)
{
    const struct sampled_thread *sampled = sharing->sampled;
    double *shares = allocate(sampled->pools.count, sizeof *shares);
    const struct span *spans = sharing->draft->base->spans.at;
    for (size_t call = calls.first; call < calls.end; call++)
        shares[sampled->pool_of_call.at[call - sharing->first_call]] +=
            (double)(spans[call].enter - spans[call - 1].leave);
    for (size_t i = 0; i < sampled->pools.count; i++) {
        const struct pool *pool = &sampled->pools.at[i];
        double unrecorded = 0, measured = (double)pool->time;
        for (size_t part = pool->first_part; part < pool->end_part; part++)
            if (sampled->parts.at[part].activity == ACTIVITY_UNRECORDED)
                unrecorded += ratio((double)sampled->parts.at[part].weight, (double)pool->weight);
        double recorded = shares[i] > 0 && unrecorded > 0 && !sharing->draft->trace->from &&
                                  sharing->draft->trace->to == MAX_TICKS
                              ? fmin(1, measured * (1 - unrecorded) / shares[i])
                              : 1 - unrecorded;
        shares[i] = pool->weight && pool->time
                        ? recorded * (double)covered_time(sampled, pool) / measured
                        : 1;
    }
    return shares;
}

/* A record of time off the CPU is no sample, but the time itself. */
static void touch_preempted(const struct sharing *sharing, struct slice calls)
{
    const sample_vector *samples = &sharing->sampled->samples;
    ticks *touched = sharing->draft->touched.at;
    for (size_t i = 0; i < samples->count; i++) {
        uint32_t call = sharing->first_call + samples->at[i].call;
        double weight = (double)samples->at[i].weight * (sharing->scales ? sharing->scales[i] : 1);
        if (sharing->belongs[i] > 0 && call >= calls.first && call < calls.end)
            touched[call] = earlier_of(touched[call] + ticks_within_range(weight),
                                       drafted_code(sharing->draft, call));
    }
}

static double touch_function(struct sharing *sharing, struct slice calls)
{
    const struct sampled_thread *sampled = sharing->sampled;
    fill_strata(sharing);
    double *covered = covered_shares(sharing, calls), variance = 0;
    size_t next = first_sample_from(sampled, (uint32_t)calls.first - sharing->first_call);
    for (uint32_t call = (uint32_t)calls.first; call < calls.end; call++) {
        uint32_t number = call - sharing->first_call;
        struct stratum piece = {0};
        if (next < sampled->samples.count && sampled->samples.at[next].call == number)
            piece = samples_of_piece(sharing, &next);
        struct stratum *stratum =
            piece.samples >= SAMPLES_FOR_A_PIECE ? &piece : stratum_of(sharing, number);
        if (stratum->in_target == 0)
            continue;
        ticks code =
            part_of(drafted_code(sharing->draft, call), covered[sampled->pool_of_call.at[number]]);
        stratum->time += (double)code;
        sharing->draft->touched.at[call] = part_of(code, stratum->in_target / stratum->weight);
        variance += stratum == &piece ? variance_of_stratum(&piece) : 0;
    }
    FOR_EACH (stratum, sharing->strata.at, sharing->strata.count)
        variance += variance_of_stratum(stratum);
    free(covered);
    return variance;
}

double touch_sampled(struct draft *draft, const struct target *target, uint32_t location,
                     const float *belongs)
{
    struct sharing sharing = {draft, &draft->trace->sampled[location],
                              draft->trace->threads[location].first_call, belongs,
                              .scales = draft->sample_scales[location]};
    struct slice calls = calls_in_run(draft, location);
    double variance = 0;
    if (calls.first >= calls.end || !sharing.sampled->pool_of_call.count)
        return 0;
    if (target->kind == TARGET_PREEMPTED)
        touch_preempted(&sharing, calls);
    else
        variance = touch_function(&sharing, calls);
    map_free(&sharing.lengths);
    VECTOR_FREE(&sharing.strata);
    return variance;
}

void leave_out_preemption(struct draft *draft, uint32_t location)
{
    const sample_vector *samples = &draft->trace->sampled[location].samples;
    const float *scales = draft->sample_scales[location];
    double preempted = 0;
    for (size_t i = first_sample_from(&draft->trace->sampled[location], 1); i < samples->count;
         i++) {
        const struct sample *sample = &samples->at[i];
        if (sample->activity == ACTIVITY_PREEMPTED)
            preempted += (double)sample->weight * (scales ? scales[i] : 1);
        if (preempted == 0 || (i + 1 < samples->count && sample[1].call == sample->call))
            continue;
        uint32_t call = draft->trace->threads[location].first_call + sample->call;
        draft->touched.at[call] -=
            part_of(draft->touched.at[call], ratio(preempted, (double)drafted_code(draft, call)));
        preempted = 0;
    }
}
