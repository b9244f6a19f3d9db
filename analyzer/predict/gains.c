/* What each change that the advisor proposes would gain. An answer may bring it to propose others,
 * so this goes on in rounds. A sink may then ask to see the runs with some of them. */
#include <math.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/measure/measure.h"
#include "analyzer/predict/predict.h"
#include "analyzer/trace/timeline.h"

struct round {
    struct predictor *predictor;
    const struct trace *trace;
    ticks reported_time;
    VECTOR(struct gain) gains;
};

/* The leader's changes, each ended by a zero byte, for every process. Free them. */
static struct vector share_changes(char **changes)
{
    struct mail mail = mail_open(1);
    for (char **change = changes; change && *change; change++) {
        size_t size = strlen(*change) + 1;
        for (uint32_t process = 0; process < team_size(); process++)
            memcpy(vector_extend(&mail.outboxes[process], size, 1), *change, size);
        free(*change);
    }
    free(changes);
    mail_exchange(&mail);
    struct vector texts = {0};
    if (mail.inbox.count)
        memcpy(vector_extend(&texts, mail.inbox.count, 1), mail.inbox.data, mail.inbox.count);
    mail_close(&mail);
    return texts;
}

static struct vector share_proposals(const struct trace *trace, const struct result *result)
{
    const struct advisor *advisor = trace->options->advisor;
    return share_changes(result ? advisor->propose(advisor->context, result) : NULL);
}

static void replay_job(void *context, unsigned worker, uint32_t index)
{
    (void)worker;
    struct round *round = context;
    struct gain *gain = &round->gains.at[index];
    struct timeline timeline;
    if (!predict_timeline(round->predictor, gain->change, &timeline))
        return;
    gain->gain_s = seconds_of(round->trace, (uint64_t)round->reported_time) -
                   seconds_of(round->trace, (uint64_t)run_time_on(round->trace, &timeline));
    timeline_free(&timeline);
}

static void keep_gains(const struct round *round, struct result *result)
{
    struct gain *all = result_alloc(result, result->gain_count + round->gains.count, sizeof *all);
    for (size_t i = 0; i < result->gain_count; i++)
        all[i] = result->gains[i];
    FOR_EACH (gain, round->gains.at, round->gains.count)
        all[result->gain_count++] =
            (struct gain){result_string(result, gain->change), gain->gain_s};
    result->gains = all;
}

void predict_gains(struct predictor *predictor, const struct trace *trace,
                   const struct timeline *reported, struct result *result)
{
    struct round round = {predictor, trace, .reported_time = run_time_on(trace, reported)};
    if (result)
        result->time_before_gains_s = seconds_of(trace, (uint64_t)round.reported_time);
    for (struct vector texts; (texts = share_proposals(trace, result)).count; vector_free(&texts)) {
        predictor_prepare(predictor);
        const char *all = texts.data;
        for (const char *change = all; change < all + texts.count; change += strlen(change) + 1)
            *VECTOR_PUSH(&round.gains) = (struct gain){change, NAN};
        workers_run(replays_side_by_side(trace), 0, (uint32_t)round.gains.count, replay_job,
                    &round);
        if (result)
            keep_gains(&round, result);
        VECTOR_FREE(&round.gains);
    }
}

void export_predictions(struct predictor *predictor, const struct trace *trace,
                        const struct result *result)
{
    const struct sink *sink = trace->options->sink;
    struct vector texts =
        share_changes(result ? sink->choose_changes(sink->context, result) : NULL);
    const char *all = texts.data;
    for (size_t at = 0; at < texts.count; at += strlen(all + at) + 1) {
        struct timeline timeline;
        predictor_prepare(predictor);
        if (!predict_timeline(predictor, all + at, &timeline))
            continue;
        ticks start = measure_wall(trace, &timeline).enter;
        ticks end = start + run_time_on(trace, &timeline);
        if (result)
            sink->prediction(
                sink->context, all + at,
                (struct exported_span){instant_of(trace, start), instant_of(trace, end)});
        export_timelines(trace, (struct exhibit){&timeline, .is_predicted = true});
        timeline_free(&timeline);
    }
    vector_free(&texts);
}
