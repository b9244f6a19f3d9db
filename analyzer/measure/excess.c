/* Gathers, for each cause, the samples of the late rank and those of the ranks that waited for it.
 * Both sides are taken since the two were last in step, and weighted by the waiting that followed.
 * Whole pools would not do: ranks that take turns to be late have pools that are all alike.
 * summarize/excess.c compares the sides. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/measure/samples.h"

/* A stretch is balanced if it differs by less than this share of the cause's own excess. */
#define BALANCED_SHARE 0.25

/* One side of one wait. */
struct side {
    uint32_t site, previous_site, rank; /* of the cause */
    uint32_t is_early;
    uint32_t call; /* at which it ends */
    ticks start;
    double weight;
    /* Stretches that took as long on both sides. Their samples would add nothing but noise. */
    uint32_t balanced_count;
    uint64_t balanced[LEAD_UP_PARTS];
};

static bool is_balanced(const struct side *side, uint32_t site, uint32_t previous_site)
{
    for (uint32_t i = 0; i < side->balanced_count; i++)
        if (side->balanced[i] == pair_of(site, previous_site))
            return true;
    return false;
}

static void find_balanced(struct side *side, const struct lateness *lateness)
{
    const struct lead_up *late = lateness->late, *early = lateness->early;
    for (const struct part *part = late->parts; part < late->parts + late->part_count; part++)
        for (const struct part *like = early->parts; like < early->parts + early->part_count;
             like++)
            if (!part->in_call && !like->in_call && part->site == like->site &&
                part->previous_site == like->previous_site && part->previous_site != NONE &&
                (double)llabs(part->time - like->time) <
                    BALANCED_SHARE * (double)lateness->cause.time)
                side->balanced[side->balanced_count++] = pair_of(part->site, part->previous_site);
}

static double code_time(const struct side *side, const struct lead_up *lead_up)
{
    double time = 0;
    for (const struct part *part = lead_up->parts; part < lead_up->parts + lead_up->part_count;
         part++)
        if (!part->in_call && !is_balanced(side, part->site, part->previous_site))
            time += (double)part->time;
    return time;
}

/* The code before a call, or the time that a thread was idle before a mark. */
static struct span span_before(const struct meter *meter, uint32_t call)
{
    const struct span *span = &meter->timeline->spans.at[call];
    return (struct span){span[-1].leave, is_idle(meter->trace, call) ? span->leave : span->enter};
}

/* The samples between `start` and the call, as indices. */
static struct slice samples_since(const struct meter *meter, uint32_t call, ticks start)
{
    uint32_t location = series_of(meter->trace, call)->location;
    const struct sampled_thread *sampled = &meter->trace->sampled[location];
    const struct sample *samples = sampled->samples.at;
    uint32_t first_call = meter->trace->threads[location].first_call;
    size_t end = first_sample_from(sampled, call - first_call + 1), first = end;
    while (first && samples[first - 1].call &&
           span_before(meter, first_call + samples[first - 1].call).leave > start)
        first--;
    return (struct slice){first, end};
}

bool has_samples_since(const struct meter *meter, uint32_t call, ticks start)
{
    struct slice samples = samples_since(meter, call, start);
    return samples.first < samples.end;
}

/* What each of a location's samples weighs on one side of one cause. */
struct hearing {
    number_vector weights; /* by sample */
    id_vector heard;       /* the samples that have one */
};

static void hear_side(const struct meter *meter, struct hearing *hearing, const struct side *side)
{
    const struct trace *trace = meter->trace;
    uint32_t location = series_of(trace, side->call)->location;
    const struct sampled_thread *sampled = &trace->sampled[location];
    struct slice samples = samples_since(meter, side->call, side->start);
    if (samples.end > hearing->weights.count)
        VECTOR_EXTEND(&hearing->weights, samples.end - hearing->weights.count);
    for (size_t i = samples.first; i < samples.end; i++) {
        const struct sample *sample = &sampled->samples.at[i];
        const struct pool *pool = &sampled->pools.at[sampled->pool_of_call.at[sample->call]];
        uint32_t call = trace->threads[location].first_call + sample->call;
        if ((sample->flags & SAMPLE_IN_CALL) || (trace->calls.at[call - 1].flags & CALL_IN_LOOP) ||
            is_balanced(side, pool->site, pool->previous_site))
            continue;
        struct span span = span_before(meter, call);
        double share = ratio((double)overlap_of(span.enter, span.leave, side->start, MAX_TICKS),
                             (double)(span.leave - span.enter));
        ticks weight = ticks_within_range(side->weight * share * (double)sample->weight);
        if (weight && !hearing->weights.at[i])
            *VECTOR_PUSH(&hearing->heard) = (uint32_t)i;
        hearing->weights.at[i] += (uint64_t)weight;
    }
}

static void keep_side(struct excess *excess, const struct side *side)
{
    if (has_samples_since(excess->meter, side->call, side->start))
        *VECTOR_PUSH(&excess->sides) = *side;
}

void excess_open(struct excess *excess, struct meter *meter)
{
    *excess = (struct excess){.meter = meter, .mail = mail_open(sizeof(struct side))};
}

void excess_note(struct excess *excess, const struct lateness *lateness)
{
    const struct trace *trace = excess->meter->trace;
    struct side side = {.site = lateness->cause.site,
                        .previous_site = lateness->cause.previous_site,
                        .rank = series_of(trace, lateness->late_call)->rank,
                        .call = lateness->late_call,
                        .start = later_of(lateness->late->start, lateness->early->start)};
    find_balanced(&side, lateness);
    double late = code_time(&side, lateness->late), early = code_time(&side, lateness->early);
    if (late <= early)
        return;
    side.weight = fmin((double)lateness->kept / (late - early), lateness->most_weight);
    struct compared_entry *entry = TALLY(excess->meter->tallies, compared, .site = side.site,
                                         .previous_site = side.previous_site, .rank = side.rank);
    entry->late += (uint64_t)ticks_within_range(side.weight * late);
    entry->early += (uint64_t)ticks_within_range(side.weight * early);
    keep_side(excess, &side);
    if (!lateness->early_has_samples)
        return;
    side.is_early = true;
    side.call = lateness->waiting.call;
    side.start = lateness->early->start;
    uint32_t process = other_process_of(trace, lateness->waiting);
    if (process == NONE)
        keep_side(excess, &side);
    else
        *MAIL_POST(&excess->mail, process, struct side) = side;
}

/* One sample may be heard for many waits, and is no surer for that. */
static void add_evidence(const struct meter *meter, struct hearing *hearing,
                         const struct side *side)
{
    const struct sampled_thread *sampled =
        &meter->trace->sampled[series_of(meter->trace, side->call)->location];
    while (hearing->heard.count) {
        uint32_t index = hearing->heard.at[--hearing->heard.count];
        const struct sample *sample = &sampled->samples.at[index];
        uint64_t weight = hearing->weights.at[index];
        hearing->weights.at[index] = 0;
        struct evidence_entry *entry = TALLY(
            meter->tallies, evidence, .site = side->site, .previous_site = side->previous_site,
            .rank = side->rank, .is_early = side->is_early, .frame = sample->blamed);
        entry->weight += weight;
        add_variance(&entry->high, &entry->low,
                     (double)weight * (double)weight * independent_share(sampled, sample->weight));
    }
}

static bool are_heard_together(const struct trace *trace, const struct side *a,
                               const struct side *b)
{
    return memcmp(a, b, offsetof(struct side, call)) == 0 &&
           series_of(trace, a->call)->location == series_of(trace, b->call)->location;
}

void excess_close(struct excess *excess)
{
    mail_exchange(&excess->mail);
    for (size_t i = 0; i < excess->mail.inbox.count; i++)
        keep_side(excess, (const struct side *)excess->mail.inbox.data + i);
    mail_close(&excess->mail);
    VECTOR_SORT(&excess->sides, site, 5);
    struct hearing hearing = {0};
    for (size_t i = 0; i < excess->sides.count; i++) {
        const struct side *side = &excess->sides.at[i];
        hear_side(excess->meter, &hearing, side);
        if (i + 1 == excess->sides.count ||
            !are_heard_together(excess->meter->trace, side, side + 1))
            add_evidence(excess->meter, &hearing, side);
    }
    VECTOR_FREE(&hearing.weights);
    VECTOR_FREE(&hearing.heard);
    VECTOR_FREE(&excess->sides);
}
