/* The stages in their order: read, match, replay, predict, measure, summarize. */
#include "analyzer/analyze.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/spill.h"
#include "analyzer/base/units.h"
#include "analyzer/match/matcher.h"
#include "analyzer/predict/predict.h"
#include "analyzer/read/read.h"
#include "analyzer/study.h"
#include "analyzer/summarize/summarize.h"
#include "otf2out/common/team.h"

static char *select_ranks(struct trace *trace)
{
    const struct analysis_options *options = trace->options;
    size_t ranks = trace->definitions.ranks.count;
    trace->selected = allocate(ranks, sizeof *trace->selected);
    memset(trace->selected, options->rank_range_count == 0, ranks);
    FOR_EACH (range, options->ranks, options->rank_range_count) {
        if (range->last >= ranks)
            return format_text("there is no rank %u: the trace has %zu ranks", range->last, ranks);
        for (uint32_t rank = range->first; rank <= range->last; rank++)
            trace->selected[rank] = true;
    }
    return NULL;
}

static char *select_window(struct trace *trace)
{
    const struct analysis_options *options = trace->options;
    trace->from = options->from_s > 0 ? trace->start + ticks_of(trace, options->from_s) : 0;
    trace->to = options->to_s > 0 ? trace->start + ticks_of(trace, options->to_s) : MAX_TICKS;
    if (trace->to > trace->end)
        trace->to = MAX_TICKS;
    if (trace->from > trace->end)
        return format_text("the window starts at %s, but the trace is only %s long",
                           seconds_text(options->from_s).text,
                           seconds_text(instant_of(trace, trace->end)).text);
    return trace->from < trace->to ? NULL : format_text("the window ends before it starts");
}

static char *select_loop(struct trace *trace)
{
    const struct loop_outline *loop = &trace->loop;
    trace->loop = find_time_loop(trace);
    if (!trace->options->loop_only)
        return NULL;
    if (!loop->intervals)
        return format_text("--loop finds no time loop here; --from and --to select any part");
    trace->from = loop->edges[0];
    trace->to = loop->edges[loop->intervals];
    return NULL;
}

/* Whether any process has a refusal; if so, all take it as the outcome. Frees the refusal. */
static bool is_refused(const struct trace *trace, char *refusal, enum analysis_status status,
                       struct analysis_outcome *outcome)
{
    bool refused = team_max(refusal != NULL);
    if (refused) {
        outcome->status = status;
        snprintf(outcome->error, sizeof outcome->error, "%s: %s", trace->options->path,
                 refusal ? refusal : "not every process can read it");
    }
    free(refusal);
    return refused;
}

static char *read_with_regions(struct trace *trace)
{
    watch_regions(trace);
    return read_events(trace);
}

static bool load(struct trace *trace, struct analysis_outcome *outcome)
{
    return !is_refused(trace, definitions_read(trace->options->path, &trace->definitions, true),
                       ANALYSIS_UNREADABLE, outcome) &&
           !is_refused(trace, select_ranks(trace), ANALYSIS_BAD_SELECTION, outcome) &&
           !is_refused(trace, read_with_regions(trace), ANALYSIS_UNREADABLE, outcome);
}

static struct result *summarize(const struct trace *trace, struct study *study,
                                const struct tally *facts, link_vector *links)
{
    struct result *result = result_new();
    summarize_lists(trace, result);
    const struct analysis_options *options = trace->options;
    result->run.from_s = options->loop_only ? instant_of(trace, trace->from) : options->from_s;
    result->run.to_s = options->loop_only ? instant_of(trace, trace->to) : options->to_s;
    summarize_counts(trace, facts, result);
    summarize_sampling(trace, facts, result);
    study_summarize(study, result);
    summarize_sample_facts(trace, facts, result);
    summarize_counters(trace, facts, result);
    summarize_comms(trace, facts, result);
    summarize_traffic(trace, facts, links, result);
    summarize_flush(trace, facts, result);
    summarize_hang(trace, facts, result);
    summarize_last_stacks(trace, facts, result);
    summarize_run(trace, facts, result);
    return result;
}

/* Returns the result on the leader, and NULL elsewhere. */
static struct result *run_stages(struct trace *trace, struct predictor *predictor)
{
    trace_progress(trace, "matching", 0.5);
    count_within_window(trace);
    link_vector links = measure_volume(trace);
    measure_pauses(trace);
    measure_endings(trace);
    uint64_t clock_violations = match_operations(trace);
    measure_costs(trace);
    measure_sample_facts(trace);
    pool_samples(trace);
    struct study *traced = study_traced(trace, clock_violations > 0), *study = traced;
    if (trace->options->sink)
        sort_messages(trace);
    predictor_begin(predictor, study_as_input(traced));
    if (trace->options->change_count) {
        trace_progress(trace, "predicting", 0.7);
        struct prediction prediction = predict(predictor, study_cautious(traced));
        trace = prediction.trace;
        study = study_predicted(trace, prediction.timeline);
    }
    study_measure(study);

    struct tally facts = tally_collect(trace->tallies, trace->workers);
    struct result *result = team_self() == LEADER ? summarize(trace, study, &facts, &links) : NULL;
    tally_free(&facts);
    if (result && study != traced)
        predictor_summarize(predictor, result);
    const struct advisor *advisor = trace->options->advisor;
    struct trace counted = *trace;
    if (advisor && advisor->counts_beyond_loop)
        free(select_window(&counted));
    if (advisor)
        predict_gains(predictor, &counted, study_corrected(study), result);

    const struct sink *sink = trace->options->sink;
    if (sink && sink->begin) {
        trace_progress(trace, "drawing", 0.9);
        if (result)
            sink->begin(sink->context, result);
        export_timelines(trace, study_exhibit(study));
    }
    if (sink && sink->choose_changes)
        export_predictions(predictor, &counted, result);
    if (study != traced)
        study_free(study);
    study_free(traced);
    trace_progress(trace, "done", 1);
    return result;
}

static void analyze_loaded(struct trace *trace, struct analysis_outcome *outcome)
{
    struct predictor *predictor = predictor_new(trace);
    if (!is_refused(trace, select_window(trace), ANALYSIS_BAD_SELECTION, outcome) &&
        !is_refused(trace, select_loop(trace), ANALYSIS_BAD_SELECTION, outcome) &&
        !is_refused(trace, predictor_resolve(predictor), ANALYSIS_BAD_SELECTION, outcome))
        outcome->result = run_stages(trace, predictor);
    predictor_free(predictor);
}

static void analyze_on_leader(struct trace *trace, struct analysis_outcome *outcome)
{
    hand_over(trace);
    if (team_self() == LEADER) {
        team_part();
        analyze_loaded(trace, outcome);
        team_rejoin();
    }
    outcome->status = (enum analysis_status)team_max(outcome->status);
}

struct analysis_outcome analyze(const struct analysis_options *options)
{
    struct analysis_outcome outcome = {.status = ANALYSIS_DONE};
    vector_set_budget(team_size_on_node());
    struct trace trace = {.options = options};
    trace.workers = options->threads ? options->threads : workers_available(team_size_on_node());
    trace.tallies = allocate(trace.workers, sizeof *trace.tallies);
    if (load(&trace, &outcome))
        (is_better_alone(&trace) ? analyze_on_leader : analyze_loaded)(&trace, &outcome);
    trace_free(&trace);
    return outcome;
}
