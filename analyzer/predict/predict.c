#include "analyzer/predict/predict.h"

#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/measure/measure.h"
#include "analyzer/predict/target.h"
#include "analyzer/words/names.h"

/* An assumption on which less than this share of the run hangs is not worth a replay. */
#define NEGLIGIBLE 0.001
#define DEVIATIONS 2

struct resolved_change {
    struct change change;
    struct target target;
};

struct predictor {
    const struct trace *trace;
    struct resolved_change *changes; /* the options' */
    struct replay_input corrected;
    struct typical_times *own_typical; /* if the correction needed none */
    bool *communicates;
    struct handout handout;

    /* Of the options' changes. */
    struct draft draft; /* before any work is handed out */
    bool *has_effect;
    struct trace *changed_trace;
    ticks traced_start, traced_time, base_time, time;
    ticks below[RANGE_CAUSES], above[RANGE_CAUSES];
};

struct predictor *predictor_new(const struct trace *trace)
{
    struct predictor *predictor = allocate(1, sizeof *predictor);
    predictor->trace = trace;
    predictor->changes = allocate(trace->options->change_count, sizeof *predictor->changes);
    return predictor;
}

static char *resolve(const struct trace *trace, const char *typed, struct resolved_change *resolved)
{
    return change_parse(typed, &resolved->change)
               ?: target_resolve(trace, &resolved->change, &resolved->target);
}

static void forget(struct resolved_change *resolved)
{
    free(resolved->change.name);
    target_free(&resolved->target);
}

char *predictor_resolve(struct predictor *predictor)
{
    const struct trace *trace = predictor->trace;
    const struct analysis_options *options = trace->options;
    if (options->change_count && !trace->sites.count && !trace->definitions.has_openmp)
        return format_text("--what-if replays MPI calls, and the trace has none");
    for (size_t i = 0; i < options->change_count; i++) {
        char *error = resolve(trace, options->changes[i], &predictor->changes[i]);
        if (error) {
            char *message = format_text("--what-if %s: %s", options->changes[i], error);
            free(error);
            return message;
        }
    }
    return NULL;
}

void predictor_begin(struct predictor *predictor, struct replay_input corrected)
{
    predictor->corrected = corrected;
}

void predictor_prepare(struct predictor *predictor)
{
    if (predictor->communicates)
        return;
    if (!predictor->corrected.typical)
        predictor->corrected.typical = predictor->own_typical =
            learn_typical(predictor->trace, predictor->corrected.base);
    predictor->communicates = series_that_communicate(predictor->trace);
    predictor->handout = handout_find(predictor->trace);
    predictor->draft =
        draft_open(predictor->trace, predictor->corrected.base, predictor->communicates);
    size_t count = predictor->trace->options->change_count;
    predictor->has_effect = allocate(count, sizeof *predictor->has_effect);
    for (size_t i = 0; i < count; i++)
        predictor->has_effect[i] = draft_apply(&predictor->draft, &predictor->changes[i].change,
                                               &predictor->changes[i].target, true);
}

void predictor_free(struct predictor *predictor)
{
    FOR_EACH (resolved, predictor->changes, predictor->trace->options->change_count)
        forget(resolved);
    if (predictor->draft.trace)
        draft_close(&predictor->draft);
    changed_trace_free(predictor->changed_trace, predictor->trace);
    free(predictor->handout.master_of);
    free(predictor->handout.tasks);
    free(predictor->communicates);
    free(predictor->own_typical);
    free(predictor->has_effect);
    free(predictor->changes);
    free(predictor);
}

/* Each replay holds a timeline. */
unsigned replays_side_by_side(const struct trace *trace)
{
    enum { MOST = 3 };
    return team_size() > 1 ? 1 : trace->workers < MOST ? trace->workers : MOST;
}

/* A program without MPI runs for as long as it was recorded. */
ticks run_time_on(const struct trace *trace, const struct timeline *timeline)
{
    if (trace->sites.count) {
        struct span wall = measure_wall(trace, timeline);
        return wall.leave - wall.enter;
    }
    ticks longest = 0;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct rank_def *def = &trace->definitions.ranks.at[rank];
        if (def->first_location == def->end_location)
            continue;
        const struct thread *thread = &trace->threads[trace->ranks[rank].main_location];
        if (trace->selected[rank] && thread->first_call < thread->end_call)
            longest = later_of(
                longest, time_on(trace, timeline, thread, earlier_of(trace->to, trace->end)) -
                             time_on(trace, timeline, thread, later_of(trace->from, trace->start)));
    }
    return team_max(longest);
}

/* Work that was balanced by hand is not handed out any more. */
static bool may_be_handed_out(const struct predictor *predictor, const struct draft *draft)
{
    return predictor->handout.master_of && draft->changes_code && !draft->is_balanced;
}

bool predict_timeline(struct predictor *predictor, const char *change, struct timeline *timeline)
{
    struct resolved_change more = {0};
    char *error = resolve(predictor->trace, change, &more);
    bool is_valid = !error;
    if (is_valid) {
        struct draft draft = draft_copy(&predictor->draft);
        draft_apply(&draft, &more.change, &more.target, false);
        if (may_be_handed_out(predictor, &draft) && predictor->handout.is_certain)
            handout_share(&predictor->handout, &draft);
        *timeline = replay_altered(predictor->corrected, &draft.alterations, ASSUME_AS_SEEN, NULL);
        draft_close(&draft);
    }
    free(error);
    forget(&more);
    return is_valid;
}

static void widen(struct predictor *predictor, enum range_cause cause, ticks difference)
{
    predictor->below[cause] = later_of(predictor->below[cause], -difference);
    predictor->above[cause] = later_of(predictor->above[cause], difference);
}

static void widen_both_ways(struct predictor *predictor, enum range_cause cause, double amount)
{
    widen(predictor, cause, ticks_within_range(fabs(amount)));
    widen(predictor, cause, -ticks_within_range(fabs(amount)));
}

static ticks change_by_replay(const struct predictor *predictor, const struct draft *draft,
                              enum assumption assumption)
{
    struct timeline other =
        replay_altered(predictor->corrected, &draft->alterations, assumption, NULL);
    ticks difference = run_time_on(predictor->trace, &other) - predictor->time;
    timeline_free(&other);
    return difference;
}

struct trials {
    const struct predictor *predictor;
    const struct draft *draft;
    uint32_t count;
    enum assumption assumptions[ASSUMPTIONS];
    ticks differences[ASSUMPTIONS];
};

static void try_assumption(void *context, unsigned worker, uint32_t number)
{
    (void)worker;
    struct trials *trials = context;
    trials->differences[number] =
        change_by_replay(trials->predictor, trials->draft, trials->assumptions[number]);
}

static void try_other_assumptions(struct predictor *predictor, const struct draft *draft,
                                  uint64_t *exposure)
{
    static const enum range_cause causes[ASSUMPTIONS] = {
        [ASSUME_RENDEZVOUS] = RANGE_PROTOCOL,
        [ASSUME_FAST_COLLECTIVES] = RANGE_COLLECTIVES,
        [ASSUME_SLOW_COLLECTIVES] = RANGE_COLLECTIVES,
        [ASSUME_IDLE_POLLING] = RANGE_POLLING,
        [ASSUME_WORKING_POLLING] = RANGE_POLLING};
    team_sum(exposure, ASSUMPTIONS);
    struct trials trials = {predictor, draft, .count = 0};
    for (enum assumption other = ASSUME_AS_SEEN + 1; other < ASSUMPTIONS; other++)
        if ((double)exposure[other] > NEGLIGIBLE * (double)predictor->time)
            trials.assumptions[trials.count++] = other;
    workers_run(replays_side_by_side(predictor->trace), 0, trials.count, try_assumption, &trials);
    for (uint32_t i = 0; i < trials.count; i++)
        widen(predictor, causes[trials.assumptions[i]], trials.differences[i]);
}

/* With the work handed out, if the prediction kept each rank's; or the other way round. */
static void try_other_handout(struct predictor *predictor)
{
    struct draft draft = draft_copy(&predictor->draft);
    if (!predictor->handout.is_certain)
        handout_share(&predictor->handout, &draft);
    widen(predictor, RANGE_WILDCARDS, change_by_replay(predictor, &draft, ASSUME_AS_SEEN));
    draft_close(&draft);
}

struct prediction predict(struct predictor *predictor, const struct timeline *cautious)
{
    const struct trace *trace = predictor->trace;
    const struct timeline *base = predictor->corrected.base;
    predictor_prepare(predictor);
    bool hands_out =
        may_be_handed_out(predictor, &predictor->draft) && predictor->handout.is_certain;
    struct draft draft = hands_out ? draft_copy(&predictor->draft) : predictor->draft;
    if (hands_out)
        handout_share(&predictor->handout, &draft);
    uint64_t exposure[ASSUMPTIONS] = {0};
    struct timeline timeline =
        replay_altered(predictor->corrected, &draft.alterations, ASSUME_AS_SEEN, exposure);
    predictor->traced_start = measure_wall(trace, &trace->measured).enter;
    predictor->traced_time = run_time_on(trace, &trace->measured);
    predictor->base_time = run_time_on(trace, base);
    predictor->time = run_time_on(trace, &timeline);

    try_other_assumptions(predictor, &draft, exposure);
    if (may_be_handed_out(predictor, &draft))
        try_other_handout(predictor);
    if (predictor->handout.has_wildcards)
        widen(predictor, RANGE_WILDCARDS,
              earlier_of(0, time_passed_over(trace, base) - time_passed_over(trace, &timeline)));
    widen_both_ways(predictor, RANGE_SAMPLES, DEVIATIONS * (double)draft.deviation);
    widen_both_ways(predictor, RANGE_TRACING,
                    (double)(run_time_on(trace, cautious) - predictor->base_time));
    predictor->changed_trace = changed_trace_new(&draft);
    if (hands_out)
        draft_close(&draft);
    return (struct prediction){predictor->changed_trace, timeline};
}

/* Bytes were counted before anything was changed. */
static void forget_volume(struct result *result, uint32_t index)
{
    struct volume *volume = &result->sites[index].volume;
    struct volume *all = &result->routines[result->sites[index].routine].volume;
    all->bytes -= volume->bytes;
    for (int size = 0; size < SIZE_CLASSES; size++)
        all->sizes[size] -= volume->sizes[size];
    *volume = (struct volume){0};
}

void predictor_summarize(const struct predictor *predictor, struct result *result)
{
    const struct trace *trace = predictor->trace;
    struct what_if *what_if = result->what_if = result_alloc(result, 1, sizeof *what_if);
    what_if->change_count = trace->options->change_count;
    what_if->changes = result_alloc(result, what_if->change_count, sizeof *what_if->changes);
    for (size_t i = 0; i < what_if->change_count; i++) {
        const struct resolved_change *resolved = &predictor->changes[i];
        what_if->changes[i] = result_adopt(result, printable(trace->options->changes[i]));
        if (resolved->change.kind == CHANGE_BANDWIDTH)
            what_if->bytes_per_s = fmin(what_if->bytes_per_s ?: INFINITY, resolved->change.amount);
        if (resolved->change.kind == CHANGE_BANDWIDTH && what_if->change_count == 1 &&
            predictor->time == predictor->base_time)
            result_warn(result,
                        "%s is a limit, and makes no transfer faster; for a faster network, try "
                        "faster:call:all=2",
                        what_if->changes[i]);
        if (!predictor->has_effect[i])
            result_warn(result, "%s changes nothing: no time of the run is in its target",
                        what_if->changes[i]);
        for (uint32_t site = 0; site < result->site_count; site++)
            if (resolved->change.kind == CHANGE_WITHOUT && resolved->target.sites[site])
                forget_volume(result, site);
    }
    what_if->base_wall_s = seconds_of(trace, (uint64_t)predictor->base_time);
    what_if->wall_s = seconds_of(trace, (uint64_t)predictor->time);
    what_if->gain_s = what_if->base_wall_s - what_if->wall_s;
    what_if->traced_wall_s = seconds_of(trace, (uint64_t)predictor->traced_time);
    what_if->traced_start_at_s = instant_of(trace, predictor->traced_start);
    for (enum range_cause cause = 0; cause < RANGE_CAUSES; cause++) {
        what_if->below_s[cause] = seconds_of(trace, (uint64_t)predictor->below[cause]);
        what_if->above_s[cause] = seconds_of(trace, (uint64_t)predictor->above[cause]);
    }
}
