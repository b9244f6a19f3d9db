/* What measuring needs of the changed program besides its timeline: the calls that are gone or wait
 * for nobody, and samples that weigh as much as their code now takes. */
#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/predict/target.h"

/* A call that is left out stays as a mark, since other calls' numbers must not change. */
static void untie_calls(struct trace *trace, const float *speed_ups)
{
    VECTOR_UNSHARE(&trace->calls);
    VECTOR_UNSHARE(&trace->dependencies);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread *thread = &trace->threads[location];
        for (uint32_t call = thread->first_call; call < thread->end_call; call++) {
            if (speed_ups[call] >= 0)
                continue;
            FOR_DEPENDENCIES (dependency, trace, call)
                *dependency =
                    (struct dependency){dependency->source, DEPENDS_UNNAMED, STRENGTH_STALL, 0, 0};
            if (speed_ups[call] == CALL_LEFT_OUT) {
                trace->calls.at[call].flags |= CALL_MARK;
                trace->calls.at[call].series = trace->calls.at[thread->first_call].series;
            }
        }
    }
}

/* Of the samples with one activity and stack, in one pool or with NONE in all. */
struct weights {
    double before, after;
};

struct reweighing {
    struct map known;
    VECTOR(struct weights) weights;
};

static void add_weights(struct reweighing *reweighing, uint32_t pool, const struct sample *sample,
                        double scale)
{
    uint32_t *index = map_at(&reweighing->known, key_of(pool, sample->activity, sample->stack));
    if (*index == NONE) {
        *index = (uint32_t)reweighing->weights.count;
        VECTOR_PUSH(&reweighing->weights);
    }
    reweighing->weights.at[*index].before += (double)sample->weight;
    reweighing->weights.at[*index].after += (double)sample->weight * scale;
}

static void reweigh_pool(struct sampled_thread *sampled, uint32_t index,
                         const struct reweighing *reweighing)
{
    struct pool *pool = &sampled->pools.at[index];
    ticks weight = 0;
    for (size_t i = pool->first_part; i < pool->end_part; i++) {
        struct pool_part *part = &sampled->parts.at[i];
        uint32_t known = map_index(&reweighing->known, key_of(index == POOL_SPARSE ? NONE : index,
                                                              part->activity, part->stack));
        struct weights weights =
            known == NONE ? (struct weights){1, 1} : reweighing->weights.at[known];
        /* A pool must keep some weight, or time that is moved into it would pass for unsampled. */
        part->weight = later_of(
            1, ticks_within_range((double)part->weight * ratio(weights.after, weights.before)));
        weight = earlier_of(weight + part->weight, MAX_TICKS);
    }
    double scale = pool->weight ? (double)weight / (double)pool->weight : 1;
    pool->weight = weight;
    pool->time = pool->time ? later_of(1, ticks_within_range((double)pool->time * scale)) : 0;
    pool->squares *= scale * scale;
}

static void reweigh(struct sampled_thread *sampled, const float *scales)
{
    VECTOR_UNSHARE(&sampled->samples);
    VECTOR_UNSHARE(&sampled->pools);
    VECTOR_UNSHARE(&sampled->parts);
    struct reweighing reweighing = {0};
    for (size_t i = 0; i < sampled->samples.count; i++) {
        struct sample *sample = &sampled->samples.at[i];
        add_weights(&reweighing,
                    sample->call ? sampled->pool_of_call.at[sample->call] : POOL_UNTIMED, sample,
                    scales[i]);
        add_weights(&reweighing, NONE, sample, scales[i]);
        sample->weight = ticks_within_range((double)sample->weight * scales[i]);
    }
    for (uint32_t pool = 0; pool < sampled->pools.count; pool++)
        reweigh_pool(sampled, pool, &reweighing);
    map_free(&reweighing.known);
    VECTOR_FREE(&reweighing.weights);
}

struct trace *changed_trace_new(const struct draft *draft)
{
    struct trace *trace = allocate(1, sizeof *trace);
    *trace = *draft->trace;
    if (draft->unties_calls)
        untie_calls(trace, draft->alterations.speed_ups.at);
    if (!trace->sampled || !draft->changes_code)
        return trace;
    size_t locations = trace->definitions.locations.count;
    trace->sampled = memcpy(allocate(locations, sizeof *trace->sampled), trace->sampled,
                            locations * sizeof *trace->sampled);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        reweigh(&trace->sampled[location], draft->sample_scales[location]);
    return trace;
}

void changed_trace_free(struct trace *changed, const struct trace *real)
{
    if (changed && changed->calls.at != real->calls.at) {
        VECTOR_FREE(&changed->calls);
        VECTOR_FREE(&changed->dependencies);
    }
    if (changed && changed->sampled != real->sampled) {
        for (uint32_t location = real->first_location; location < real->end_location; location++) {
            VECTOR_FREE(&changed->sampled[location].samples);
            VECTOR_FREE(&changed->sampled[location].pools);
            VECTOR_FREE(&changed->sampled[location].parts);
        }
        free(changed->sampled);
    }
    free(changed);
}
