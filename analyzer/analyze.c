/* The stages in their order: read, match, replay, measure, summarize. */
#include "analyzer/analyze.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/team.h"
#include "analyzer/match/match.h"
#include "analyzer/read/read.h"
#include "analyzer/replay/replay.h"
#include "analyzer/summarize/summarize.h"
#include "analyzer/trace/nodes.h"
#include "analyzer/trace/timeline.h"

bool analysis_begin(int *argc, char ***argv)
{
    team_join(argc, argv);
    return team_self() == LEADER;
}

void analysis_end(void)
{
    team_leave();
}

static char *select_ranks(struct trace *trace)
{
    const struct analysis_options *options = trace->options;
    size_t ranks = trace->definitions.ranks.count;
    trace->selected = allocate(ranks, sizeof *trace->selected);
    memset(trace->selected, options->rank_range_count == 0, ranks);
    for (size_t i = 0; i < options->rank_range_count; i++) {
        struct rank_range range = options->ranks[i];
        if (range.last >= ranks)
            return format_text("there is no rank %u: the trace has %zu ranks", range.last, ranks);
        for (uint32_t rank = range.first; rank <= range.last; rank++)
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
        return format_text("the window starts at %g s, but the trace is only %g s long",
                           options->from_s, instant_of(trace, trace->end));
    return trace->from < trace->to ? NULL : format_text("the window ends before it starts");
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

static bool load(struct trace *trace, struct analysis_outcome *outcome)
{
    return !is_refused(trace, definitions_read(trace->options->path, &trace->definitions),
                       ANALYSIS_UNREADABLE, outcome) &&
           !is_refused(trace, select_ranks(trace), ANALYSIS_BAD_SELECTION, outcome) &&
           !is_refused(trace, read_events(trace), ANALYSIS_UNREADABLE, outcome) &&
           !is_refused(trace, select_window(trace), ANALYSIS_BAD_SELECTION, outcome);
}

static bool tracer_left_marks(const struct trace *trace)
{
    bool found = trace->pauses.count > 0;
    for (size_t rank = 0; rank < trace->definitions.ranks.count; rank++)
        found |= trace->definitions.ranks.at[rank].call_cost_s > 0;
    return team_max(found);
}

/* In these, `result` and `figures` are NULL except on the leader. */
static void add_figures(struct trace *trace, const struct timeline *timeline, bool with_causes,
                        struct result *result, struct figures *figures)
{
    struct measurement measurement = measure_timeline(trace, timeline, with_causes);
    if (result) {
        summarize_figures(trace, &measurement, result, figures);
        if (figures == &result->measured)
            summarize_calls(&measurement, result);
    }
    tally_free(&measurement.rows);
}

static void add_efficiency(struct trace *trace, const struct timeline *timeline,
                           struct result *result, struct figures *figures)
{
    struct timeline ideal = replay_ideal(trace, timeline);
    struct span wall = measure_wall(trace, &ideal);
    timeline_free(&ideal);
    if (result)
        summarize_efficiency(trace, wall, result, figures);
}

static struct timeline add_correction(struct trace *trace, const struct timeline *base,
                                      struct result *result)
{
    struct figures *figures = result ? &result->corrected : NULL;
    struct timeline corrected, cautious;
    trace_progress(trace, "correcting", 0.7);
    nodes_fetch_pauses(trace);
    replay_corrected(trace, base, &corrected, &cautious);
    struct measurement doubts = measure_timeline(trace, &cautious, false);
    timeline_free(&cautious);

    trace_progress(trace, "measuring the corrected run", 0.85);
    add_figures(trace, &corrected, true, result, figures);
    add_efficiency(trace, &corrected, result, figures);
    if (result)
        summarize_uncertainty(trace, &doubts, result);
    tally_free(&doubts.rows);
    return corrected;
}

static void run_stages(struct trace *trace, struct result *result)
{
    trace_progress(trace, "matching", 0.5);
    measure_volume(trace);
    measure_pauses(trace);
    measure_endings(trace);
    bool must_mend = match_operations(trace) > 0;
    bool must_correct = tracer_left_marks(trace) || must_mend;
    bool in_detail = !must_correct || !trace->options->corrected_detail_only;

    trace_progress(trace, "measuring", 0.6);
    if (result)
        summarize_tables(trace, result);
    struct figures *measured = result ? &result->measured : NULL;
    add_figures(trace, &trace->measured, in_detail, result, measured);
    struct timeline mended = must_mend ? replay_mended(trace) : (struct timeline){0};
    const struct timeline *base = must_mend ? &mended : &trace->measured;
    if (in_detail)
        add_efficiency(trace, base, result, measured);
    struct timeline corrected = {0};
    if (must_correct)
        corrected = add_correction(trace, base, result);
    else if (result)
        result->corrected = result->measured;
    timeline_free(&mended);

    struct tally facts = tally_collect(trace->tallies, trace->workers);
    if (result) {
        summarize_traffic(trace, &facts, result);
        summarize_flush(trace, &facts, result);
        summarize_hang(trace, &facts, result);
        summarize_run(trace, &facts, result);
    }
    tally_free(&facts);
    const struct visitor *visitor = trace->options->visitor;
    if (visitor) {
        trace_progress(trace, "drawing", 0.9);
        if (result)
            visitor->begin(visitor->context, result);
        visit_timelines(trace, must_correct ? &corrected : &trace->measured);
    }
    timeline_free(&corrected);
    trace_progress(trace, "done", 1);
}

struct analysis_outcome analyze(const struct analysis_options *options)
{
    struct analysis_outcome outcome = {.status = ANALYSIS_DONE};
    table_set_budget(team_size_on_node());
    struct trace trace = {.options = options};
    trace.workers = options->threads ? options->threads : workers_available(team_size_on_node());
    trace.tallies = allocate(trace.workers, sizeof *trace.tallies);
    if (load(&trace, &outcome)) {
        outcome.result = team_self() == LEADER ? result_new() : NULL;
        run_stages(&trace, outcome.result);
    }
    trace_free(&trace);
    return outcome;
}
