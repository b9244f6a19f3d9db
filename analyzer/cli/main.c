/* mpitrace-stats: reads the command line, has the input analysed, and writes the report. Under
 * mpirun every process comes through here, and only the leader prints. */
#include "config.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/cli/options.h"
#include "analyzer/cli/output.h"
#include "analyzer/cli/profile.h"
#include "analyzer/cli/progress.h"
#include "analyzer/report/formats/csv.h"
#include "analyzer/report/formats/text.h"
#include "analyzer/report/json/fields.h"
#include "analyzer/report/json/json.h"
#include "analyzer/report/sections/diff.h"
#include "analyzer/report/sections/sections.h"
#include "analyzer/report/words/printable.h"

enum { EXIT_USAGE = 2 };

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

static struct analysis_outcome load(const struct options *options, const char *path)
{
    const struct view *view = &options->view;
    char *profile = find_profile(path);
    struct analysis_outcome outcome = {.status = ANALYSIS_BAD_SELECTION};
    if (!profile)
        outcome = analyze(&(struct analysis_options){
            .path = path,
            .ranks = options->ranks,
            .rank_range_count = options->rank_range_count,
            .from_s = view->from_s,
            .to_s = view->to_s,
            .threads = (unsigned)options->threads,
            .corrected_detail_only =
                options->format != FORMAT_JSON && !view->measured && options->action != ACTION_DIFF,
            .progress = progress_is_wanted() ? progress_show : NULL});
    else if (options->rank_range_count || view->from_s > 0 || view->to_s > 0)
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: --ranks, --from and --to need a trace, and this is a profile", profile);
    else if (output_replaces(options->output, profile))
        snprintf(outcome.error, sizeof outcome.error,
                 "%s: -o would replace the profile with its report", profile);
    else
        outcome = load_profile(profile);
    progress_clear();
    free(profile);
    return outcome;
}

static void write_document(FILE *out, enum format format, const struct document *document)
{
    if (format == FORMAT_TEXT) {
        write_text(out, document);
        return;
    }
    if (format == FORMAT_JSON) {
        write_json_tables(out, document);
        return;
    }
    write_csv(out, document);
    for (const struct block *block = document->first; block; block = block->next)
        if (block->kind == BLOCK_WARNING)
            complain("warning: %s", block->text);
}

static void write_report(FILE *out, const struct options *options, struct result *const results[2])
{
    const struct view *view = &options->view;
    bool whole_json = options->format == FORMAT_JSON && options->action == ACTION_REPORT;
    struct findings findings =
        find_problems(results[0], figures_of(results[0], view->measured && !whole_json));
    if (whole_json) {
        write_json(out, results[0], &findings);
    } else {
        struct document document = options->action == ACTION_DIFF
                                       ? compose_diff(results, options->inputs, view)
                                       : compose_report(results[0], view, &findings);
        write_document(out, options->format, &document);
        document_free(&document);
    }
    findings_free(&findings);
}

static int deliver(const struct options *options, struct result *const results[2])
{
    const char *path = results[0] ? options->output : NULL;
    struct output output;
    if (output_open(&output, path)) {
        if (results[0])
            write_report(output.stream, options, results);
        else if (options->action == ACTION_HELP)
            write_help(output.stream);
        else
            fputs("mpitrace-stats " PACKAGE_VERSION "\n", output.stream);
        if (output_close(&output))
            return EXIT_SUCCESS;
    }
    complain("cannot write %s: %s", path ? path : "to standard output", strerror(errno));
    return EXIT_FAILURE;
}

static int run(struct options *options, bool leader)
{
    struct result *results[2] = {NULL, NULL};
    int status = EXIT_SUCCESS;
    for (int i = 0; i < 2 && options->inputs[i] && status == EXIT_SUCCESS; i++) {
        struct analysis_outcome outcome = load(options, options->inputs[i]);
        results[i] = outcome.result;
        status = (int)outcome.status;
        if (leader && status != EXIT_SUCCESS)
            complain("%s", outcome.error);
    }
    if (leader && results[0] && options->view.unix_time && results[0]->run.start_unix_s <= 0) {
        result_warn(results[0], "the trace does not give its Unix time, so instants are seconds "
                                "after its first event");
        options->view.unix_time = false;
    }
    if (leader && status == EXIT_SUCCESS)
        status = deliver(options, results);
    result_free(results[0]);
    result_free(results[1]);
    return status;
}

int main(int argc, char **argv)
{
    /* Traces' names are UTF-8 whatever the user's locale, and figures keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN);
    json_use_checked_memory();
    bool leader = analysis_begin(&argc, &argv);
    struct options options;
    char *error = parse_options(argc, argv, &options);
    if (error && leader)
        complain("%s (see --help)", error);
    int status = error ? EXIT_USAGE : run(&options, leader);
    free(error);
    options_free(&options);
    analysis_end();
    return status;
}
