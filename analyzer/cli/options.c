#include "analyzer/cli/cli.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "analyzer/predict/change.h"
#include "analyzer/report/sections/sections.h"

enum { MOST_THREADS = 1024, USUAL_WAIT_PAIRS = 1000000 };

enum {
    RANKS = 256,
    FROM,
    TO,
    TOP,
    SORT,
    THREADS,
    MEASURED,
    CORRECTED,
    UNIX_TIME,
    SOURCE,
    DIFF,
    FAIL_ABOVE,
    SCALING,
    LOOP,
    WHAT_IF,
    WAIT_PAIRS,
    LIST_FIGURES
};

static const struct option long_options[] = {{"format", required_argument, NULL, 'f'},
                                             {"report", required_argument, NULL, 'r'},
                                             {"output", required_argument, NULL, 'o'},
                                             {"ranks", required_argument, NULL, RANKS},
                                             {"from", required_argument, NULL, FROM},
                                             {"to", required_argument, NULL, TO},
                                             {"top", required_argument, NULL, TOP},
                                             {"wait-pairs", required_argument, NULL, WAIT_PAIRS},
                                             {"sort", required_argument, NULL, SORT},
                                             {"threads", required_argument, NULL, THREADS},
                                             {"measured", no_argument, NULL, MEASURED},
                                             {"corrected", no_argument, NULL, CORRECTED},
                                             {"unix-time", no_argument, NULL, UNIX_TIME},
                                             {"source", no_argument, NULL, SOURCE},
                                             {"diff", no_argument, NULL, DIFF},
                                             {"fail-above", required_argument, NULL, FAIL_ABOVE},
                                             {"scaling", optional_argument, NULL, SCALING},
                                             {"loop", no_argument, NULL, LOOP},
                                             {"what-if", required_argument, NULL, WHAT_IF},
                                             {"list-figures", no_argument, NULL, LIST_FIGURES},
                                             {"help", no_argument, NULL, 'h'},
                                             {"version", no_argument, NULL, 'V'},
                                             {0}};

/* In the order of their enums. */
static const char *const formats[] = {"text", "json", "csv", "html", "perfetto", "folded", NULL};
static const char *const suffixes[] = {"txt", "json", "csv", "html", "gz", "folded", NULL};
static const char *const scalings[] = {"strong", "weak", NULL};
static const char *const sort_keys[] = {"time", "calls", "wait", "bytes", "name", NULL};

void write_help(FILE *out)
{
    fputs("Usage: mpitrace-stats [OPTION]... TRACE\n"
          "       mpitrace-stats [OPTION]... --diff BEFORE AFTER\n"
          "       mpitrace-stats [OPTION]... --scaling[=weak] TRACE TRACE...\n"
          "Says where an MPI run's time went, and why its ranks waited.\n"
          "TRACE is an OTF2 anchor file, its directory, or a profile.json.\n"
          "\n"
          "  -r, --report NAME,...  the reports to show, or all (default: an overview)\n"
          "  -f, --format FORMAT    text, json, csv, html, perfetto or folded (default: by -o, or "
          "text)\n"
          "  -o, --output FILE      write to FILE instead of standard output\n"
          "      --diff             compare two runs\n"
          "      --fail-above 5%    and exit with status 3 if AFTER is that much slower\n"
          "      --scaling[=KIND]   compare sizes: strong, the same problem (default), or weak\n"
          "      --loop             count only the time loop, without set-up and wind-down\n"
          "      --what-if CHANGE   predict the run with this change; may be given several times\n"
          "      --ranks LIST       count only these ranks: 0-3,8\n"
          "      --from TIME        count only from this time after the first event: 1.5, 200ms\n"
          "      --to TIME          and only up to this one\n"
          "      --top N            show N rows of each table, or all\n"
          "      --wait-pairs N     keep N rows of json's rank_waits, or all (default: 1000000)\n"
          "      --sort KEY         order tables by time, calls, wait, bytes or name\n"
          "      --measured         show figures as measured (default for csv, perfetto, folded)\n"
          "      --corrected        with the tracer's pauses and cost taken out (text, html)\n"
          "      --unix-time        show instants as Unix time\n"
          "      --source           put the source lines round each finding into the html page\n"
          "      --threads N        use N threads (default: one per CPU)\n"
          "      --list-figures     show each figure's key, unit and meaning\n"
          "  -h, --help             show this help\n"
          "  -V, --version          show the version\n"
          "\n"
          "Changes:\n"
          "  faster:TARGET=2        TARGET takes half its time; =0.5 doubles it\n"
          "  balance:TARGET         every rank does the mean of TARGET's work\n"
          "  without:FILE:LINE      that barrier or collective is gone\n"
          "  overlap:FILE:LINE      that call no longer waits for other ranks\n"
          "  latency:+5us           every transfer takes that much longer, or with - less\n"
          "  bandwidth:1GB/s        no transfer is faster than this\n"
          "TARGET is a function, a phase, rank:N, before:FILE:LINE, call:FILE:LINE or all.\n"
          "\n"
          "Reports:\n",
          out);
    for (const struct report *report = all_reports(); report->name; report++)
        fprintf(out, "  %-15s%s\n", report->name, report->summary);
    fputs("\nFor a trace too large for one machine: mpirun -n 16 mpitrace-stats TRACE\n"
          "Exit status: 0 with a report, 1 if reading or writing fails, 2 for bad usage,\n"
          "3 if --fail-above finds AFTER too slow or incomplete.\n",
          out);
}

static bool choose_report(struct view *view, const char *name)
{
    bool all = is_word(name, "all"), known = false;
    view->all_reports |= all;
    for (const struct report *report = all_reports(); report->name; report++) {
        if (!all && !is_word(name, report->name))
            continue;
        size_t index = 0;
        while (index < view->report_count && view->reports[index] != report)
            index++;
        view->reports[index] = report;
        view->report_count += index == view->report_count;
        known = true;
    }
    return known;
}

static char *choose_reports(struct view *view, const char *list)
{
    char *names = format_text("%s", list), *rest, *error = NULL;
    const char *name = strtok_r(names, ", \t\r\n", &rest);
    if (!name)
        error = format_text("--report needs a name");
    for (; name && !error; name = strtok_r(NULL, ", \t\r\n", &rest))
        if (!choose_report(view, name))
            error = format_text("there is no report \"%s\"", name);
    free(names);
    return error;
}

/* What the options leave to be settled once all are known. */
struct choices {
    int format;
    int timeline; /* MEASURED, CORRECTED or 0 */
    bool diff, scaling;
};

static char *unless(bool valid, const char *option, const char *wanted)
{
    return valid ? NULL : format_text("%s takes %s, not \"%s\"", option, wanted, optarg);
}

static char *add_change(struct options *options, const char *typed)
{
    struct change change;
    char *error = change_parse(typed, &change);
    char *message = error ? format_text("--what-if %s: %s", typed, error) : NULL;
    free(error);
    free(change.name);
    options->changes = reallocate(options->changes, options->change_count + 1, sizeof typed);
    options->changes[options->change_count++] = typed;
    return message;
}

static char *take_option(int key, struct options *options, struct choices *choices)
{
    struct view *view = &options->view;
    switch (key) {
    case 'f':
        choices->format = find_word(optarg, formats);
        return unless(choices->format >= 0, "--format",
                      "text, json, csv, html, perfetto or folded");
    case 'r':
        return choose_reports(view, optarg);
    case 'o':
        options->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return unless(*optarg, "--output", "a file name");
    case RANKS:
        return unless(parse_ranks(optarg, &options->ranks, &options->rank_range_count), "--ranks",
                      "a list such as 0-3,8");
    case FROM:
        return unless(parse_seconds(optarg, &view->from_s), "--from",
                      "a time such as 1.5 or 200ms");
    case TO:
        return unless(parse_seconds(optarg, &view->to_s) && view->to_s > 0, "--to",
                      "a time above zero such as 1.5 or 200ms");
    case TOP:
        view->top = SIZE_MAX;
        return unless(is_word(optarg, "all") || (parse_count(optarg, &view->top) && view->top > 0),
                      "--top", "a number above zero, or all");
    case WAIT_PAIRS:
        options->wait_pairs = SIZE_MAX;
        return unless(is_word(optarg, "all") || parse_count(optarg, &options->wait_pairs),
                      "--wait-pairs", "a number, or all");
    case SORT:
        view->sort = SORT_TIME + find_word(optarg, sort_keys);
        return unless(view->sort != SORT_USUAL, "--sort", "time, calls, wait, bytes or name");
    case THREADS:
        return unless(parse_count(optarg, &options->threads) && options->threads > 0 &&
                          options->threads <= MOST_THREADS,
                      "--threads", "a number from 1 to 1024");
    case WHAT_IF:
        return add_change(options, optarg);
    case UNIX_TIME:
        view->unix_time = true;
        break;
    case SOURCE:
        view->with_source = true;
        break;
    case DIFF:
        choices->diff = true;
        break;
    case FAIL_ABOVE:
        return unless(parse_percentage(optarg, &options->fail_above), "--fail-above",
                      "a percentage such as 5% or 0.5%");
    case SCALING:
        choices->scaling = true;
        options->is_weak = optarg && is_word(optarg, "weak");
        return unless(!optarg || find_word(optarg, scalings) >= 0, "--scaling", "strong or weak");
    case LOOP:
        view->loop_only = true;
        break;
    case LIST_FIGURES:
    case 'h':
    case 'V':
        options->action = key == 'h'   ? ACTION_HELP
                          : key == 'V' ? ACTION_VERSION
                                       : ACTION_LIST_FIGURES;
        options->output = NULL;
        break;
    default:
        choices->timeline = key;
    }
    return NULL;
}

static char *settle(struct options *options, const struct choices *choices)
{
    struct view *view = &options->view;
    const char *suffix = options->output ? strrchr(options->output, '.') : NULL;
    int format = choices->format < 0 && suffix ? find_word(suffix + 1, suffixes) : choices->format;
    options->format = format < 0 ? FORMAT_TEXT : format;
    options->action = choices->diff      ? ACTION_DIFF
                      : choices->scaling ? ACTION_SCALING
                                         : ACTION_REPORT;
    options->gate_measured = choices->timeline == MEASURED;
    view->audience = options->format == FORMAT_TEXT   ? FOR_TERMINAL
                     : options->format == FORMAT_HTML ? FOR_BROWSER
                                                      : FOR_PROGRAMS;
    view->measured =
        choices->timeline ? choices->timeline == MEASURED : view->audience == FOR_PROGRAMS;
    view->measured &= !options->change_count;
    if (options->change_count && choices->timeline == MEASURED)
        return format_text("--what-if reports a predicted run, and takes no --measured");
    if (options->change_count && options->action != ACTION_REPORT)
        return format_text("--what-if changes one run, and cannot compare runs");
    if (view->to_s > 0 && view->to_s <= view->from_s)
        return format_text("--to must be later than --from");
    if (suffix && strcmp(suffix, ".otf2") == 0)
        return format_text("-o names the report, which would replace the trace %s",
                           options->output);
    const char *comparison = choices->diff ? "--diff" : choices->scaling ? "--scaling" : NULL;
    if (comparison && view->report_count)
        return format_text("%s has tables of its own, and takes no --report", comparison);
    if (comparison && (options->format == FORMAT_PERFETTO || options->format == FORMAT_FOLDED))
        return format_text("--format %s exports one run, and takes no %s", formats[options->format],
                           comparison);
    if (choices->scaling && options->rank_range_count)
        return format_text("--scaling compares whole jobs, and takes no --ranks");
    if (!choices->diff && !isnan(options->fail_above))
        return format_text("--fail-above needs --diff BEFORE AFTER");
    if (options->format == FORMAT_PERFETTO && !options->output && isatty(STDOUT_FILENO))
        return format_text("--format perfetto is compressed: name a file, as in -o trace.json.gz");
    if (view->with_source && options->format != FORMAT_HTML)
        return format_text("--source is for a page, as in -o report.html");
    if (options->format == FORMAT_CSV && !view->report_count)
        choose_report(view, "routines");
    if (options->format == FORMAT_HTML && !view->report_count)
        return choose_reports(view, "what-if,findings,summary,last-calls,timeline,all");
    return NULL;
}

static char *take_inputs(struct options *options, const struct choices *choices, char **words,
                         int given)
{
    if (choices->diff && choices->scaling)
        return format_text("choose one of --diff and --scaling");
    /* getopt takes an optional value only after "=". */
    if (choices->scaling && given && find_word(*words, scalings) >= 0 &&
        access(*words, F_OK) != 0) {
        options->is_weak = is_word(*words++, "weak");
        given--;
    }
    options->inputs = (const char *const *)words;
    options->input_count = (size_t)given;
    if (choices->diff)
        return given == 2 ? NULL : format_text("--diff takes two runs, BEFORE and AFTER");
    if (choices->scaling)
        return given >= 2 ? NULL : format_text("--scaling takes two runs or more");
    if (given > 1)
        return format_text("name one trace, not %d; --diff compares two, and --scaling any number",
                           given);
    return given ? NULL
                 : format_text("name a trace: an OTF2 anchor file, its directory or a profile");
}

char *parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){.wait_pairs = USUAL_WAIT_PAIRS, .fail_above = NAN};
    struct choices choices = {.format = -1};
    for (int key; (key = getopt_long(argc, argv, ":f:r:o:hV", long_options, NULL)) != -1;) {
        if (key == ':')
            return format_text("%s needs a value", argv[optind - 1]);
        if (key == '?' && optopt > 0 && optopt < RANKS && !strchr("hV", optopt))
            return format_text("there is no option -%c", optopt);
        if (key == '?')
            return format_text("there is no option %s", argv[optind - 1]);
        char *error = take_option(key, options, &choices);
        if (error || options->action != ACTION_REPORT)
            return error;
    }
    char *error = take_inputs(options, &choices, argv + optind, argc - optind);
    return error ? error : settle(options, &choices);
}
