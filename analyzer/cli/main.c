/* mpitrace-stats: reads the command line, has the input analysed, and writes the report. Under
 * mpirun every process comes through here, and only the leader prints. */
#include "config.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "analyzer/cli/cli.h"
#include "analyzer/report/formats/folded.h"
#include "analyzer/report/formats/formats.h"
#include "analyzer/report/formats/perfetto.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/json/json.h"
#include "analyzer/report/sections/sections.h"
#include "analyzer/words/names.h"
#include "otf2out/common/team.h"

enum { EXIT_USAGE = 2, EXIT_TOO_SLOW = 3 };

__attribute__((format(printf, 1, 2))) static void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = format_text_v(format, arguments), *text = printable(raw);
    va_end(arguments);
    fprintf(stderr, "mpitrace-stats: %s\n", text);
    free(raw);
    free(text);
}

/* The whole JSON has both timelines, and the findings of the corrected one. */
static const struct figures *figures_for_findings(const struct options *options,
                                                  const struct result *result)
{
    bool whole_json = options->format == FORMAT_JSON && options->action == ACTION_REPORT;
    return figures_of(result, options->view.measured && !whole_json);
}

static char **propose_changes(void *options, const struct result *result)
{
    return untried_changes(result, figures_for_findings(options, result));
}

static bool needs_measured_detail(const struct options *options)
{
    if (options->is_second_look)
        return options->view.measured && options->format != FORMAT_JSON;
    return options->format == FORMAT_JSON || options->format == FORMAT_HTML ||
           options->view.measured || options->action != ACTION_REPORT;
}

/* Their gains take replays. */
static bool needs_findings(const struct options *options)
{
    const struct view *view = &options->view;
    bool needed = !view->report_count || options->format == FORMAT_JSON;
    for (size_t i = 0; i < view->report_count; i++)
        needed |= view->reports[i]->add == add_findings || view->reports[i]->add == add_summary;
    return needed && options->action != ACTION_SCALING && options->format != FORMAT_PERFETTO &&
           options->format != FORMAT_FOLDED;
}

static struct analysis_outcome load(const struct options *options, const char *path,
                                    const struct sink *sink)
{
    const struct view *view = &options->view;
    char *profile = find_profile(path);
    struct advisor advisor = {(void *)options, propose_changes, options->is_second_look};
    struct analysis_outcome outcome = {.status = ANALYSIS_BAD_SELECTION};
    if (!profile)
        outcome = analyze(
            &(struct analysis_options){.path = path,
                                       .ranks = options->ranks,
                                       .rank_range_count = options->rank_range_count,
                                       .from_s = view->from_s,
                                       .to_s = view->to_s,
                                       .loop_only = view->loop_only,
                                       .threads = (unsigned)options->threads,
                                       .corrected_detail_only = !needs_measured_detail(options),
                                       .progress = isatty(STDERR_FILENO) ? progress_show : NULL,
                                       .sink = sink,
                                       .changes = options->changes,
                                       .change_count = options->change_count,
                                       .advisor = needs_findings(options) ? &advisor : NULL});
    else if (options->change_count)
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: --what-if needs a trace: a profile has no events, and cannot be replayed",
                 profile);
    else if (options->format == FORMAT_PERFETTO)
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: --format perfetto needs a trace, and this is a profile", profile);
    else if (options->rank_range_count || view->from_s > 0 || view->to_s > 0)
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: --ranks, --from and --to need a trace, and this is a profile", profile);
    else if (view->loop_only)
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: --loop needs a trace, and this is a profile", profile);
    else if (output_replaces(options->output, profile))
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: -o would replace the profile with its report", profile);
    else
        outcome = load_profile(profile);
    progress_clear();
    free(profile);
    if (outcome.result)
        number_lookalikes(outcome.result);
    if (outcome.result && outcome.result->what_if)
        complete_range(outcome.result);
    return outcome;
}

/* Every process calls this, but only the leader has the result. */
static void load_loop_alone(const struct options *options, struct result *result,
                            const struct sketch *sketch)
{
    if (options->action != ACTION_REPORT || !needs_findings(options) ||
        !team_max(result && hides_its_loop(result)))
        return;
    struct options narrowed = *options;
    narrowed.view.loop_only = narrowed.is_second_look = true;
    struct result *loop =
        load(&narrowed, options->inputs[0], sketch ? sketch_sink_for_predictions(sketch) : NULL)
            .result;
    if (result)
        result->loop_alone = loop;
}

/* What a report is written from. */
struct material {
    struct result **results; /* one for each input, and one at least */
    struct gate gate;
    struct sketch *sketch;
    struct perfetto *export;
};

static void write_document(FILE *out, enum format format, const struct document *document,
                           struct sketch *sketch)
{
    if (format == FORMAT_TEXT)
        write_text(out, document);
    else if (format == FORMAT_HTML)
        write_html(out, document, sketch);
    else if (format == FORMAT_JSON)
        write_json_tables(out, document);
    else
        write_csv(out, document);
    for (const struct element *element = document->first; element; element = element->next)
        if (format == FORMAT_CSV && element->kind == ELEMENT_WARNING)
            complain("warning: %s", element->text);
}

static void write_report(FILE *out, const struct options *options, const struct material *material)
{
    const struct view *view = &options->view;
    const struct result *result = material->results[0];
    bool whole_json = options->format == FORMAT_JSON && options->action == ACTION_REPORT;
    struct findings findings = find_problems(result, figures_for_findings(options, result));
    if (whole_json) {
        write_json(out, result, &findings, options->wait_pairs);
    } else {
        struct document document = options->action == ACTION_DIFF
                                       ? compose_diff(material->results, options->inputs, view)
                                       : compose_report(result, view, &findings);
        if (!isnan(options->fail_above))
            add_gate(&document, &material->gate);
        write_document(out, options->format, &document, material->sketch);
        document_free(&document);
    }
    findings_free(&findings);
}

static void write_scaling(FILE *out, const struct options *options, struct result *const *results)
{
    struct scaling_request request = {results, options->inputs, options->input_count,
                                      options->is_weak};
    struct scaling measured = scaling_of_runs(request, true);
    struct scaling corrected = scaling_of_runs(request, false);
    if (options->format == FORMAT_JSON) {
        write_scaling_json(out, &measured, &corrected);
    } else {
        struct document document =
            compose_scaling(options->view.measured ? &measured : &corrected, &options->view);
        write_document(out, options->format, &document, NULL);
        document_free(&document);
    }
    scaling_free(&measured);
    scaling_free(&corrected);
}

/* Returns false with errno set. */
static bool deliver(const struct options *options, struct material *material)
{
    const struct result *result = material->results[0];
    bool is_export = options->format == FORMAT_PERFETTO || options->format == FORMAT_FOLDED;
    for (size_t i = 0; result && is_export && i < result->warning_count; i++)
        complain("warning: %s.", result->warnings[i]);
    /* These formats have no room for a sentence. */
    if (result && result->what_if && (is_export || options->format == FORMAT_CSV)) {
        char *text = prediction_text(result);
        complain("%s", text);
        free(text);
    }
    if (result && options->format == FORMAT_PERFETTO)
        return perfetto_finish(material->export, result);
    struct output output;
    if (!output_open(&output, options->output))
        return false;
    if (result && options->format == FORMAT_FOLDED)
        write_folded(output.stream, figures_of(result, options->view.measured)->sampled);
    else if (result && options->action == ACTION_SCALING)
        write_scaling(output.stream, options, material->results);
    else if (result)
        write_report(output.stream, options, material);
    else if (options->action == ACTION_HELP)
        write_help(output.stream);
    else if (options->action == ACTION_LIST_FIGURES)
        write_reference(output.stream);
    else
        fputs("mpitrace-stats " PACKAGE_VERSION "\n", output.stream);
    return output_close(&output, true);
}

static const struct sink *sink_for(const struct options *options, struct material *material)
{
    if (options->format == FORMAT_PERFETTO) {
        material->export =
            perfetto_new(&options->view, options->output, (unsigned)options->threads);
        return perfetto_sink(material->export);
    }
    if (options->format != FORMAT_HTML || options->action != ACTION_REPORT)
        return NULL;
    material->sketch = sketch_new(&options->view);
    return sketch_sink(material->sketch);
}

static int run(struct options *options, bool leader)
{
    struct material material = {.results =
                                    allocate(options->input_count + 1, sizeof(struct result *))};
    const struct sink *sink = sink_for(options, &material);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < options->input_count && status == EXIT_SUCCESS; i++) {
        struct analysis_outcome outcome = load(options, options->inputs[i], sink);
        material.results[i] = outcome.result;
        status = (int)outcome.status;
        if (leader && status != EXIT_SUCCESS)
            complain("%s", outcome.error);
    }
    struct result *result = material.results[0];
    if (status == EXIT_SUCCESS)
        load_loop_alone(options, result, material.sketch);
    if (result && status == EXIT_SUCCESS && !isnan(options->fail_above))
        material.gate = judge_change(material.results, options->fail_above, options->gate_measured);
    if (result && options->view.unix_time && result->run.start_unix_s <= 0) {
        result_warn(result, "the trace does not give its Unix time, so instants are seconds "
                            "after its first event");
        options->view.unix_time = false;
    }
    if (result && options->format == FORMAT_FOLDED && !result->measured.sampled) {
        complain("%s: --format folded needs samples, and this has none", options->inputs[0]);
        status = EXIT_USAGE;
    }
    if (leader && status == EXIT_SUCCESS && !deliver(options, &material)) {
        complain("cannot write %s: %s", options->output ? options->output : "to standard output",
                 strerror(errno));
        status = EXIT_FAILURE;
    }
    if (status == EXIT_SUCCESS && material.gate.outcome != GATE_PASSED) {
        complain("%s", material.gate.text.text);
        status = material.gate.outcome == GATE_FAILED ? EXIT_TOO_SLOW : EXIT_FAILURE;
    }
    sketch_free(material.sketch);
    free(material.export);
    for (size_t i = 0; i < options->input_count; i++)
        result_free(material.results[i]);
    free(material.results);
    return status;
}

int main(int argc, char **argv)
{
    /* Traces' names are UTF-8 whatever the user's locale, and figures keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN);
    json_use_checked_memory();
    team_join(&argc, &argv);
    bool leader = team_self() == LEADER;
    struct options options;
    char *error = parse_options(argc, argv, &options);
    if (error && leader)
        complain("%s (see --help)", error);
    int status = error ? EXIT_USAGE : run(&options, leader);
    free(error);
    free(options.ranks);
    free(options.changes);
    team_leave();
    return status;
}
