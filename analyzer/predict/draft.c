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

struct draft draft_copy(const struct draft *draft)
{
    const struct trace *trace = draft->trace;
    struct draft copy = *draft;
    VECTOR_UNSHARE(&copy.alterations.longer);
    VECTOR_UNSHARE(&copy.alterations.speed_ups);
    copy.sample_scales = allocate(trace->definitions.locations.count, sizeof(float *));
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        if (!draft->sample_scales[location])
            continue;
        size_t bytes = trace->sampled[location].samples.count * sizeof(float);
        copy.sample_scales[location] =
            memcpy(allocate(bytes, 1), draft->sample_scales[location], bytes);
    }
    return copy;
}

/* One change of the code. The workers take a rank each. */
struct touching {
    struct draft *draft;
    const struct target *target;
    float **belongs; /* for a target that is found by samples */
    bool balances;
    double scale;      /* of the touched code that is added to the code before each call */
    double *variances; /* by rank: the largest of its threads' */
    bool *any;         /* by rank: it has touched code */
};

static void add_touched(void *context, unsigned worker, uint32_t rank)
{
    (void)worker;
    const struct touching *touching = context;
    struct draft *draft = touching->draft;
    const struct rank_def *def = &draft->trace->definitions.ranks.at[rank];
    ticks *longer = draft->alterations.longer.at;
    const ticks *touched = draft->touched.at;
    double scale = touching->scale;
    bool any = false;
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        struct slice calls = calls_in_run(draft, location);
        for (size_t call = calls.first; call < calls.end; call++) {
            if (!touched[call])
                continue;
            ticks time = ticks_within_range((double)touched[call] * fabs(scale));
            longer[call] = earlier_of(longer[call] + (scale < 0 ? -time : time), MAX_TICKS);
            any = true;
        }
    }
    touching->any[rank] |= any;
}

/* The main thread comes first, since its team follows it. */
static void touch_rank(void *context, unsigned worker, uint32_t rank)
{
    const struct touching *touching = context;
    struct draft *draft = touching->draft;
    const struct trace *trace = draft->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    uint32_t count = def->end_location - def->first_location;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t location = def->first_location +
                            (trace->ranks[rank].main_location - def->first_location + i) % count;
        if (touching->belongs)
            touching->variances[rank] =
                fmax(touching->variances[rank],
                     touch_sampled(draft, touching->target, location, touching->belongs[location]));
        else
            touch_code(draft, touching->target, location);
    }
    /* No division of the work would even out the interruptions. */
    if (touching->balances && trace->sampled && touching->target->kind != TARGET_PREEMPTED)
        for (uint32_t location = def->first_location; location < def->end_location; location++)
            leave_out_preemption(draft, location);
    add_touched(context, worker, rank);
}

static void balance(struct touching *touching, uint32_t only_rank)
{
    const struct trace *trace = touching->draft->trace;
    if (touching->target->kind == TARGET_REGION)
        for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
            balance_threads(touching->draft, rank);
    else
        balance_ranks(touching->draft, only_rank);
    touching->scale = 1;
    workers_run(trace->workers, trace->first_rank, trace->end_rank, add_touched, touching);
    touching->draft->is_balanced = true;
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
            touched[location][i] =
                samples->at[i].call ? (float)of_calls[samples->at[i].call] : 0.0F;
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
            target->kind == TARGET_ALL || is_all_code_and_calls(target->kind) ||
            (target->kind == TARGET_RANK && target->index == rank_of_location(trace, location));
        *scales = is_new ? allocate(samples->count, sizeof **scales) : *scales;
        for (size_t i = 0; i < samples->count; i++) {
            double before = touched_before[location][i];
            double share =
                belongs ? (double)belongs[location][i] : (double)(before > 0 || all_belong);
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
    size_t ranks = trace->definitions.ranks.count;
    struct touching touching = {draft,
                                target,
                                is_found_by_samples(target) ? sort_samples(trace, target) : NULL,
                                balances,
                                balances ? -1 : scale - 1,
                                allocate(ranks, sizeof(double)),
                                allocate(ranks, sizeof(bool))};
    workers_run(trace->workers, trace->first_rank, trace->end_rank, touch_rank, &touching);
    bool any = false;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        variance = fmax(variance, touching.variances[rank]);
        any |= touching.any[rank];
    }
    draft->deviation += team_max(ticks_within_range(sqrt(variance) * fabs(touching.scale)));
    draft->changes_code = true;

    float **touched_before = keeps_samples && trace->sampled ? touched_at_samples(draft) : NULL;
    if (balances)
        balance(&touching, only_rank);
    if (touched_before)
        scale_samples(draft, target, touching.belongs, touched_before, scale);
    free_by_location(trace, touched_before);
    free_by_location(trace, touching.belongs);
    free(touching.variances);
    free(touching.any);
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
    if (target->kind == TARGET_ALL_CPUS)
        draft->alterations.network.least_hop = learn_least_hop(draft->trace, draft->base);
    bool any = false;
    if (target->kind == TARGET_CALL || target->kind == TARGET_RUNTIME ||
        is_all_code_and_calls(target->kind))
        any |= change_calls(draft, change, target);
    if (target->kind != TARGET_CALL)
        any |= change_code(draft, change, target, keeps_samples);
    return team_max(any);
}
