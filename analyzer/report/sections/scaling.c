/* The report of --scaling. */
#include <string.h>

#include "analyzer/report/sections/sections.h"

enum { MOST_RUNS_SHOWN = 5, MOST_FACTOR_COLUMNS = 8, CODE_ROWS = 8 };

/* So that tables with a column for each run fit the page: so many of them, evenly spread. */
static bool is_shown(const struct scaling *scaling, size_t run, size_t most)
{
    size_t count = scaling->run_count;
    return count <= most || run == 0 ||
           run * (most - 1) / (count - 1) != (run - 1) * (most - 1) / (count - 1);
}

static const char *column_title(struct document *document, const struct scaling *scaling, size_t i)
{
    const struct scaled_run *run = &scaling->runs[i];
    struct words title = scaling->has_threads && run->ranks
                             ? words_of("%u x %.3g", run->ranks, (double)run->threads / run->ranks)
                             : counted(run->ranks, "rank");
    return document_text(document, title.text).text;
}

static struct plot *add_plot(struct document *document, const struct scaling *scaling,
                             const char *title, struct plot plot)
{
    double *sizes = result_alloc(document->memory, scaling->run_count, sizeof *sizes);
    for (size_t i = 0; i < scaling->run_count; i++)
        sizes[i] = fmax(1, scaling->runs[i].threads);
    plot.x_title = scaling->has_threads ? "threads" : "ranks";
    plot.count = scaling->run_count;
    plot.x = sizes;
    return document_add_plot(document, title, plot);
}

static bool has_two_sizes(const struct scaling *scaling)
{
    return scaling->smallest->threads < scaling->largest->threads;
}

static void add_runs(const struct page *page, const struct scaling *scaling)
{
    struct document *document = page->document;
    const struct column columns[] = {
        DECLARED(scaled_run, ranks),         DECLARED(scaled_run, threads),
        DECLARED(scaled_run, wall_s),        DECLARED(scaled_run, speedup),
        DECLARED(scaled_run, ideal_speedup), DECLARED(scaled_run, scaling_efficiency),
        COLUMN(TEXT, "Run", "path"),         {0}};
    HEADING(page, scaling->is_weak ? "Speed-up, allowing for the larger problem" : "Speed-up");
    struct table *table = add_table(page, "scaling", columns);
    table->columns[1].title = scaling->has_threads ? table->columns[1].title : NULL;
    table->columns[3].type = table->columns[4].type = CELL_FACTOR;
    /* People get the factors in a table of their own. */
    for (size_t i = COUNT_OF(columns) - 1; i < table->column_count; i++)
        table->columns[i].title = NULL;
    FOR_EACH (run, scaling->runs, scaling->run_count) {
        ADD_ROW(table, TEXT(run->path));
        FILL_ROW(page, table, scaled_run, run);
    }
    if (!has_two_sizes(scaling))
        return;
    const struct scaled_run *runs = scaling->runs;
    struct plot *plot =
        add_plot(document, scaling, "Speed-up", (struct plot){.kind = PLOT_SPEEDUP});
    plot_add_curve(document, plot, "speed-up", &runs->speedup, sizeof *runs);
    plot_add_curve(document, plot, "ideal", &runs->ideal_speedup, sizeof *runs);
}

static void add_factors(const struct page *page, const struct scaling *scaling)
{
#define FACTOR(member, ...)                                                                        \
    {                                                                                              \
        offsetof(struct scaled_run, member), __VA_ARGS__                                           \
    }
    static const struct {
        size_t offset;
        int depth;
        bool is_plotted;
    } factors[] = {FACTOR(global, 0, true),        FACTOR(computation, 1, true),
                   FACTOR(parallel, 1, false),     FACTOR(load_balance, 2, true),
                   FACTOR(communication, 2, true), FACTOR(serialisation, 3, false),
                   FACTOR(transfer, 3, false),     FACTOR(file_io, 3, false),
                   FACTOR(openmp, 2, true)};
    struct document *document = page->document;
    struct column columns[MOST_FACTOR_COLUMNS + 2] = {COLUMN(TEXT, "", NULL)};
    size_t count = 1;
    for (size_t run = 0; run < scaling->run_count; run++)
        if (is_shown(scaling, run, MOST_FACTOR_COLUMNS))
            columns[count++] =
                (struct column)COLUMN(SHARE, column_title(document, scaling, run), NULL);
    HEADING(page, "Efficiency: each factor is the product of those indented below it");
    struct table *table = document_add_table(document, NULL, columns);
    struct plot *plot = has_two_sizes(scaling) ? add_plot(document, scaling, "Efficiency by size",
                                                          (struct plot){.kind = PLOT_FACTORS})
                                               : NULL;
    FOR_EACH (factor, factors, COUNT_OF(factors)) {
        const struct field *field = field_at(FIELDS_OF(scaled_run), factor->offset);
        struct cell cells[COUNT_OF(columns)] = {
            document_text(document, words_of("%*s%s", 2 * factor->depth, "", field->title).text)};
        bool is_worth_a_row = false;
        count = 1;
        for (size_t run = 0; run < scaling->run_count; run++) {
            double value = field_number(field, &scaling->runs[run]);
            if (is_shown(scaling, run, MOST_FACTOR_COLUMNS))
                cells[count++] = NUMBER_IF(value > 0, value);
            is_worth_a_row |=
                value > 0 && (value < 1 || factor->offset != offsetof(struct scaled_run, file_io));
        }
        if (is_worth_a_row)
            table_add_row(table, cells, count);
        if (plot && factor->is_plotted)
            plot_add_curve(document, plot, field->title, field_in(field, scaling->runs),
                           sizeof *scaling->runs);
    }
}

static struct words name_of(const struct scaled_code *code)
{
    if (!code->routine)
        return function_text(code->function);
    struct words place = code->line       ? source_line_text(code->file, code->line)
                         : code->function ? function_text(code->function)
                         : code->file     ? address_text(code->file)
                                          : (struct words){""};
    return words_of("%s %s", short_name(code->routine).text, place.text);
}

static void add_code(const struct page *page, const struct scaling *scaling, const char *key,
                     const struct scaled_code *all, size_t all_count)
{
    struct document *document = page->document;
    bool for_people = page->view->audience != FOR_PROGRAMS;
    size_t most = page->view->audience == FOR_TERMINAL ? MOST_RUNS_SHOWN : SIZE_MAX;
    const struct column names[] = {
        COLUMN(TEXT, all->routine ? "Call" : "Function", NULL, .sort = SORT_NAME),
        COLUMN(TEXT, NULL, all->routine ? "routine" : "function"), COLUMN(TEXT, NULL, "file"),
        COLUMN(NUMBER, NULL, "line")};
    struct column *columns =
        result_alloc(document->memory, scaling->run_count + 8, sizeof *columns);
    struct cell *cells = result_alloc(document->memory, scaling->run_count + 8, sizeof *cells);
    memcpy(columns, names, sizeof names);
    size_t count = COUNT_OF(names);
    for (size_t run = 0; run < scaling->run_count; run++)
        columns[count++] = (struct column)COLUMN(
            SECONDS, is_shown(scaling, run, most) ? column_title(document, scaling, run) : NULL,
            document_text(document, words_of("run%zu_s", run + 1).text).text);
    columns[count++] = (struct column)COLUMN(SECONDS, "Ideal", "ideal_s");
    columns[count++] = (struct column)COLUMN(SECONDS, "Lost", "lost_s");
    columns[count++] = (struct column)COLUMN(SECONDS, "+/-", "uncertainty_s");
    struct table *table = document_add_table(document, key, columns);
    FOR_EACH (code, all, all_count) {
        if (for_people && !page->view->top &&
            code->lost_s < fmax(code->uncertainty_s, 0.002 * scaling->largest->wall_s))
            continue;
        struct cell *cell = cells;
        *cell++ =
            document_name(document, name_of(code).text, code->routine ? code->function : NULL);
        *cell++ = TEXT(code->routine ?: code->function);
        *cell++ = TEXT(code->file);
        *cell++ = NUMBER_IF(code->line, code->line);
        for (size_t run = 0; run < scaling->run_count; run++)
            *cell++ = NUMBER(code->by_run[run]);
        *cell++ = NUMBER(code->ideal_s);
        *cell++ = NUMBER(code->lost_s);
        *cell = NUMBER_IF(code->uncertainty_s > 0, code->uncertainty_s);
        table_add_row(table, cells, count);
    }
    if (!table->row_count)
        SAY(page, "None.");
    table_arrange(document, table, SORT_USUAL, page->rows);
}

static void add_scaling_findings(const struct page *page, const struct scaling *scaling)
{
    const struct scaled_run *largest = scaling->largest;
    HEADING(page, "Findings");
    FOR_EACH (finding, scaling->findings, scaling->finding_count)
        add_finding_text(page->document, largest->result, finding);
    if (!scaling->finding_count)
        SAY(page, "None: with %s the run reaches %s of the ideal speed-up.",
            size_text(scaling, largest).text, percent_text(largest->scaling_efficiency).text);
    const struct time_loop *loop = largest->figures->time_loop;
    if (loop && loop->loop_s < 0.9 * largest->wall_s)
        SAY(page, "The time loop is only %s of the largest run; --loop compares the loops alone.",
            percent_text(loop->loop_s / largest->wall_s).text);
}

struct document compose_scaling(const struct scaling *scaling, const struct view *view)
{
    const struct result *result = scaling->largest->result;
    struct document document = document_new(result, view);
    struct page *page =
        &(struct page){&document, result, view, scaling->largest->figures,
                       .rows = view->audience == FOR_TERMINAL ? CODE_ROWS : SIZE_MAX};
    const char *program = result->run.program;
    document_add(&document, ELEMENT_TITLE, "%s%s%s scaling from %s to %s",
                 program ? short_name(basename(program)).text : "", program ? ": " : "",
                 scaling->is_weak ? "weak" : "strong", size_text(scaling, scaling->runs).text,
                 size_text(scaling, &scaling->runs[scaling->run_count - 1]).text);
    SAY(page, "%s Figures are %s%s.",
        scaling->is_weak ? "The problem is taken to grow with the job."
                         : "All runs are taken to solve the same problem; if it grows with the "
                           "job, use --scaling=weak.",
        view->measured ? "as measured"
                       : "corrected for the tracer's pauses and cost, except a profile's",
        view->loop_only ? ", and of the time loops alone" : "");
    FOR_EACH (warning, scaling->memory->warnings, scaling->memory->warning_count)
        document_add(&document, ELEMENT_WARNING, "%s.", *warning);
    if (has_two_sizes(scaling))
        add_scaling_findings(page, scaling);
    add_runs(page, scaling);
    add_factors(page, scaling);
    if (scaling->function_count) {
        HEADING(page, "Functions that stop scaling: own time on the slowest rank");
        add_code(page, scaling, "functions", scaling->functions, scaling->function_count);
    } else if (has_two_sizes(scaling)) {
        SAY(page,
            "Functions are not compared: that needs samples in the smallest and the largest run.");
    }
    if (scaling->site_count) {
        HEADING(page, "Call sites that stop scaling: time on the mean rank");
        add_code(page, scaling, "call_sites", scaling->sites, scaling->site_count);
    }
    return document;
}
