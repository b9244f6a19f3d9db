/* A table as plain HTML, with what the scripts need to sort and filter it. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/report/html/parts.h"
#include "analyzer/words/names.h"

enum { LEADING_COLUMNS = 3 }; /* a call among these is what a row is about */

struct layout {
    FILE *out;
    const struct document *document;
    const struct table *table;
    bool *is_shown; /* by column */
    size_t shown_count;
    size_t name_column; /* it stays in view on a narrow screen */
    size_t depth_column;
    bool is_titled, names_code, compares;
};

static bool is_among(const char *word, const char *const *words)
{
    while (word && *words && strcmp(word, *words) != 0)
        words++;
    return word && *words;
}

static bool has_key(const struct table *table, const char *key)
{
    return table->key && strcmp(table->key, key) == 0;
}

static bool names_code(const struct column *column)
{
    static const char *const words[] = {"function", "file",    "module", "routine",
                                        "Function", "Routine", "File",   NULL};
    return column->type == CELL_CALL || is_among(column->key, words) ||
           is_among(column->title, words);
}

static struct layout layout_of(FILE *out, const struct document *document,
                               const struct table *table)
{
    struct layout layout = {out,
                            document,
                            table,
                            allocate(table->column_count, sizeof(bool)),
                            .depth_column = column_with_key(table, "depth"),
                            .names_code = has_key(table, "sizes"),
                            .compares = is_comparison(table)};
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        layout.names_code |= names_code(column);
        if (!(layout.is_shown[i] = column_is_for_people(table, i)))
            continue;
        const struct column *name = &table->columns[layout.name_column];
        if (!layout.shown_count++ || (column->type == CELL_CALL && !names_code(name) &&
                                      layout.shown_count <= LEADING_COLUMNS))
            layout.name_column = i;
        layout.is_titled |= *column->title != '\0';
    }
    return layout;
}

static void add_whole_name(char **names, const char *shown, const char *name)
{
    if (!name || strstr(shown, name) || (*names && strstr(*names, name)))
        return;
    char *text = whole_name_text(name);
    append_text(names, " ", "%s", text);
    free(text);
}

/* What the cell shows only in short. The browser's find looks there, and reveals it. */
static void write_whole_names(const struct layout *layout, size_t row, size_t column)
{
    const struct table *table = layout->table;
    const struct result *result = layout->document->result;
    const struct cell *cell = cell_at(table, row, column);
    enum cell_type type = table->columns[column].type;
    struct words shown = cell_text(layout->document, type, cell);
    char *names = NULL;
    if (type == CELL_TEXT) {
        add_whole_name(&names, shown.text, cell->whole ?: cell->text);
    } else if (type == CELL_STACK) {
        const struct site *site = &result->sites[(uint32_t)cell->number];
        FOR_EACH (frame, site->stack, site->stack_depth)
            if (!names || strlen(names) < LONGEST_WHOLE_NAME)
                add_whole_name(&names, shown.text, frame->function);
    } else if ((uint32_t)cell->number != NONE) {
        const struct site *site = &result->sites[(uint32_t)cell->number];
        add_whole_name(&names, shown.text, result->routines[site->routine].name);
        add_whole_name(&names, shown.text, site->function);
        add_whole_name(&names, shown.text, site->file ?: site->address);
    }
    for (size_t i = 0; column == layout->name_column && i < table->column_count; i++)
        if (!table->columns[i].title && table->columns[i].type == CELL_TEXT &&
            names_code(&table->columns[i]))
            add_whole_name(&names, shown.text, cell_at(table, row, i)->text);
    if (names)
        write_tagged(layout->out, "<small hidden=until-found>", names, "</small>");
    free(names);
}

/* The summary's bars have the timeline's colours. Computing is too pale there for a bar. */
static const char *colour_of_time(const char *title)
{
    static const struct {
        const char *title, *colour;
    } kinds[] = {{"Waiting in MPI", "wait"}, {"Working in MPI", "mpi"}, {"In MPI", "mpi"},
                 {"Stuck in MPI", "stuck"},  {"  blocked", "off-cpu"},  {"  preempted", "off-cpu"}};
    FOR_EACH (kind, kinds, COUNT_OF(kinds))
        if (strcmp(title, kind->title) == 0)
            return kind->colour;
    return "edge";
}

static void write_cell(const struct layout *layout, size_t row, size_t column)
{
    FILE *out = layout->out;
    const struct cell *cell = cell_at(layout->table, row, column);
    enum cell_type type = layout->table->columns[column].type;
    fputs(type == CELL_BAR                ? "<td class=bar"
          : column == layout->name_column ? "<td class=name"
                                          : "<td",
          out);
    if (!cell_is_known(type, cell)) {
        fputc('>', out);
    } else if (type == CELL_BAR) {
        fprintf(out, "><div style=width:%.1f%%></div>", 100 * fmin(cell->number, 1));
    } else if (type == CELL_CALL) {
        const struct result *result = layout->document->result;
        uint32_t site = (uint32_t)cell->number;
        write_tagged(out, ">", short_name(routine_name_at(result, site)).text, " ");
        write_tagged(out, "<code>", place_text(result, site).text, "</code>");
        write_whole_names(layout, row, column);
    } else if (!is_figure(type)) {
        write_tagged(out, ">", cell_text(layout->document, type, cell).text, "");
        write_whole_names(layout, row, column);
    } else {
        fprintf(out, " data-value=%.9g", cell->number);
        if (type == CELL_SHARE)
            fprintf(out, " style=--share:%.1f%%", 100 * fmin(cell->number, 1));
        write_tagged(out, ">", cell_text(layout->document, type, cell).text, "");
    }
}

static void write_head(const struct layout *layout)
{
    const struct table *table = layout->table;
    fputs("<thead><tr>", layout->out);
    for (size_t i = 0; layout->is_titled && i < table->column_count; i++) {
        if (!layout->is_shown[i])
            continue;
        fprintf(layout->out, "<th class=\"%s%s\">",
                is_figure(table->columns[i].type) ? "figure" : "",
                i == layout->name_column ? " name" : "");
        write_escaped(layout->out, table->columns[i].title);
    }
    fputs(layout->compares ? "<th>Trend" : "", layout->out);
}

static void write_row(const struct layout *layout, size_t row)
{
    FILE *out = layout->out;
    const struct table *table = layout->table;
    const char *trend = layout->compares ? trend_of(table, row) : NULL;
    fputs("<tr", out);
    if (trend)
        fprintf(out, " class=%s", trend);
    else if (row && row == table->unbroken_rows && table->rows_left_out)
        fputs(" class=after-gap", out);
    if (has_key(table, "summary"))
        fprintf(out, " style=--bar:var(--%s)",
                colour_of_time(cell_at(table, row, layout->name_column)->text));
    if (layout->depth_column != SIZE_MAX)
        fprintf(out, " data-depth=%.0f", cell_at(table, row, layout->depth_column)->number);
    fputc('>', out);
    for (size_t column = 0; column < table->column_count; column++)
        if (layout->is_shown[column])
            write_cell(layout, row, column);
    if (layout->compares)
        fprintf(out, "<td class=trend>%s", trend ?: "");
    fputs("</tr>\n", out);
}

static void say_what_is_left_out(FILE *out, const struct table *table)
{
    fprintf(out, "<p class=note>%s left out here; --top shows more.",
            counted((double)table->rows_left_out, "row").text);
    if (table->unbroken_rows)
        fprintf(out,
                " These are the first %zu, and the %d highest and lowest of each figure. Rows are "
                "missing only below a dashed line.",
                table->unbroken_rows, EXTREME_ROWS);
    fputs("</p>\n", out);
}

static void write_laid_out(const struct layout *layout)
{
    FILE *out = layout->out;
    const struct table *table = layout->table;
    if (layout->compares)
        write_comparison_plot(out, layout->document, table);
    fprintf(out, "<div class=table><table data-key=\"%s\" style=--columns:%zu%s", table->key ?: "",
            layout->shown_count, layout->names_code ? " data-code" : "");
    if (table->rows_left_out)
        fprintf(out, " data-left-out=%zu", table->rows_left_out);
    if (table->rows_left_out && table->unbroken_rows)
        fprintf(out, " data-unbroken=%zu data-extremes=%d", table->unbroken_rows, EXTREME_ROWS);
    fputc('>', out);
    write_head(layout);
    fputs("<tbody>\n", out);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(layout, row);
    fputs("</table></div>\n", out);
    if (table->rows_left_out)
        say_what_is_left_out(out, table);
}

void write_table(FILE *out, const struct document *document, const struct table *table)
{
    struct layout layout = layout_of(out, document, table);
    if (layout.shown_count)
        write_laid_out(&layout);
    free(layout.is_shown);
}
