/* Applies changes, one after the other, to the lengths of a run's code and calls. */
#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/predict/target.h"

struct draft draft_open(const struct trace *trace, const struct timeline *base,
                        const bool *communicates)
{
    return (struct draft){trace, base, communicates,
                          .sample_scales =
                              allocate(trace->definitions.locations.count, sizeof(float *))};
}

void draft_close(struct draft *draft)
{
    VECTOR_FREE(&draft->alterations.longer);
    VECTOR_FREE(&draft->alterations.speed_ups);
    free_by_location(draft->trace, draft->sample_scales);
}

/* The main thread comes first, since its team follows it. Returns the largest variance. */
static double touch_rank(struct draft *draft, const struct target *target, uint32_t rank,
                         float *const *belongs)
{
    const struct trace *trace = draft->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    uint32_t count = def->end_location - def->first_location;
    double variance = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t location = def->first_location +
                            (trace->ranks[rank].main_location - def->first_location + i) % count;
        if (belongs)
            variance = fmax(variance, touch_sampled(draft, target, location, belongs[location]));
        else
            touch_code(draft, target, location);
    }
    return variance;
}

/* Adds `scale` times the touched code to the code before each call. Returns whether there is any.
 */
static bool add_touched(struct draft *draft, double scale)
{
    const struct trace *trace = draft->trace;
    ticks *longer = draft->alterations.longer.at;
    const ticks *touched = draft->touched.at;
    bool any = false;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        struct slice calls = calls_in_run(draft, location);
        for (size_t call = calls.first; call < calls.end; call++) {
            if (!touched[call])
                continue;
            ticks time = ticks_within_range((double)touched[call] * fabs(scale));
            longer[call] = earlier_of(longer[call] + (scale < 0 ? -time : time), MAX_TICKS);
            any = true;
        }
    }
    return any;
}

/* By location and sample: the touched code of its call. */
static float **touched_at_samples(const struct draft *draft)
{
    const struct trace *trace = draft->trace;
    float **touched = allocate(trace->definitions.locations.count, sizeof *touched);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const sample_vector *samples = &trace->sampled[location].samples;
        const ticks *of_calls = draft->touched.at + trace->threads[location].first_call;
        touched[location] = allocate(samples->count, sizeof **touched);
        for (size_t i = 0; i < samples->count; i++)
            touched[location][i] = samples->at[i].call ? (float)of_calls[samples->at[i].call] : 0;
    }
    return touched;
}

/* The target's samples grow or shrink with its code. Those of threads without events lie before no
 * call, and can follow only a factor. */
static void scale_samples(struct draft *draft, const struct target *target, float *const *belongs,
                          float *const *touched_before, double scale)
{
    const struct trace *trace = draft->trace;
    float **touched = touched_at_samples(draft);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const sample_vector *samples = &trace->sampled[location].samples;
        float **scales = &draft->sample_scales[location];
        bool is_new = !*scales;
        bool all_belong =
            target->kind == TARGET_ALL || target->kind == TARGET_WHOLE_RUN ||
            (target->kind == TARGET_RANK && target->index == rank_of_location(trace, location));
        *scales = is_new ? allocate(samples->count, sizeof **scales) : *scales;
        for (size_t i = 0; i < samples->count; i++) {
            double before = touched_before[location][i];
            double share = belongs ? belongs[location][i] : before > 0 || all_belong;
            double own = scale * (before > 0 ? touched[location][i] / before : 1);
            (*scales)[i] = (float)((is_new ? 1 : (*scales)[i]) * (1 - share + share * own));
        }
    }
    free_by_location(trace, touched);
}

static bool change_code(struct draft *draft, const struct change *change,
                        const struct target *target, bool keeps_samples)
{
    const struct trace *trace = draft->trace;
    bool balances = change->kind == CHANGE_BALANCE;
    double scale = balances ? 1 : 1 / change->amount, variance = 0;
    /* One rank is balanced against all the others' work. */
    uint32_t only_rank = balances && target->kind == TARGET_RANK ? target->index : NONE;
    static const struct target all = {.kind = TARGET_ALL};
    target = only_rank == NONE ? target : &all;

    VECTOR_EXTEND(&draft->alterations.longer, trace->call_count - draft->alterations.longer.count);
    VECTOR_EXTEND(&draft->touched, trace->call_count);
    float **belongs = is_found_by_samples(target) ? sort_samples(trace, target) : NULL;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        variance = fmax(variance, touch_rank(draft, target, rank, belongs));
    /* No division of the work would even out the interruptions. */
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        if (balances && trace->sampled && target->kind != TARGET_PREEMPTED)
            leave_out_preemption(draft, location);
    draft->deviation +=
        team_max(ticks_within_range(sqrt(variance) * (balances ? 1 : fabs(scale - 1))));
    float **touched_before = keeps_samples && trace->sampled ? touched_at_samples(draft) : NULL;

    bool any = add_touched(draft, balances ? -1 : scale - 1);
    if (balances && target->kind != TARGET_REGION)
        balance_ranks(draft, only_rank);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        if (balances && target->kind == TARGET_REGION)
            balance_threads(draft, rank);
    if (balances)
        add_touched(draft, 1);
    draft->changes_code = true;
    draft->is_balanced |= balances;

    if (touched_before)
        scale_samples(draft, target, belongs, touched_before, scale);
    free_by_location(trace, touched_before);
    free_by_location(trace, belongs);
    VECTOR_FREE(&draft->touched);
    return any;
}

static bool change_calls(struct draft *draft, const struct change *change,
                         const struct target *target)
{
    const struct trace *trace = draft->trace;
    float speed_up = change->kind == CHANGE_WITHOUT   ? CALL_LEFT_OUT
                     : change->kind == CHANGE_OVERLAP ? CALL_OVERLAPPED
                                                      : (float)change->amount;
    VECTOR_EXTEND(&draft->alterations.speed_ups,
                  trace->call_count - draft->alterations.speed_ups.count);
    draft->unties_calls |= speed_up < 0;
    bool any = false;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        any |= touch_calls(draft, target, location, speed_up);
    return any;
}

static void change_network(struct draft *draft, const struct change *change)
{
    const struct trace *trace = draft->trace;
    struct network *network = &draft->alterations.network;
    network->rendezvous_size_class = learn_rendezvous_size_class(trace);
    if (change->kind == CHANGE_BANDWIDTH) {
        network->ticks_per_byte =
            fmax(network->ticks_per_byte, trace->definitions.ticks_per_second / change->amount);
    } else {
        network->added_latency += change->amount * trace->definitions.ticks_per_second;
    }
}

bool draft_apply(struct draft *draft, const struct change *change, const struct target *target,
                 bool keeps_samples)
{
    if (!change->name) {
        change_network(draft, change);
        return true;
    }
    bool any = false;
    if (target->kind == TARGET_CALL || target->kind == TARGET_RUNTIME ||
        target->kind == TARGET_WHOLE_RUN)
        any |= change_calls(draft, change, target);
    if (target->kind != TARGET_CALL)
        any |= change_code(draft, change, target, keeps_samples);
    return team_max(any);
}
