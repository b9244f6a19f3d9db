#include "analyzer/report/html/html.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/findings/budget.h"
#include "analyzer/words/names.h"

/* The files in page/, as the build turns them into lists of bytes. */
static const unsigned char frame[] = {
#include "analyzer/report/html/frame.inc"
    0};
static const unsigned char style[] = {
#include "analyzer/report/html/style.inc"
    0};
static const unsigned char script[] = {
#include "analyzer/report/html/script.inc"
    0};

static void write_escaped(FILE *out, const char *raw)
{
    char *text = printable(raw);
    for (const char *c = text; *c; c++)
        if (strchr("<>&\"", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc(*c, out);
    free(text);
}

static void write_tagged(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    write_escaped(out, text);
    fputs(close, out);
}

static bool is_figure(enum cell_type type)
{
    return type != CELL_TEXT && type != CELL_CALL && type != CELL_STACK && type != CELL_BAR;
}

static void write_cell(FILE *out, const struct document *document, enum cell_type type,
                       const struct cell *cell)
{
    if (!cell_is_known(type, cell)) {
        fputs("<td>", out);
    } else if (type == CELL_BAR) {
        fprintf(out, "<td class=bar><div style=width:%.1f%%></div>", 100 * fmin(cell->number, 1));
    } else if (type == CELL_CALL) {
        const struct result *result = document->result;
        uint32_t site = (uint32_t)cell->number;
        write_tagged(out, "<td>", short_name(routine_name_at(result, site)).text, " ");
        write_tagged(out, "<code>", place_text(result, site).text, "</code>");
    } else if (type == CELL_TEXT || type == CELL_STACK) {
        write_tagged(out, "<td>", cell_text(document, type, cell).text, "");
    } else {
        fprintf(out, "<td data-value=%.9g", cell->number);
        if (type == CELL_SHARE)
            fprintf(out, " style=--share:%.1f%%", 100 * fmin(cell->number, 1));
        write_tagged(out, ">", cell_text(document, type, cell).text, "");
    }
}

static void write_table(FILE *out, const struct document *document, const struct table *table)
{
    bool shown = false, titled = false;
    for (size_t column = 0; column < table->column_count; column++)
        if (column_is_for_people(table, column)) {
            shown = true;
            titled |= *table->columns[column].title;
        }
    if (!shown)
        return;
    fprintf(out, "<div class=table><table data-key=\"%s\"><thead><tr>",
            table->key ? table->key : "");
    for (size_t column = 0; titled && column < table->column_count; column++)
        if (column_is_for_people(table, column))
            write_tagged(out, is_figure(table->columns[column].type) ? "<th class=figure>" : "<th>",
                         table->columns[column].title, "");
    fputs("<tbody>\n", out);
    for (size_t row = 0; row < table->row_count; row++) {
        fputs("<tr>", out);
        for (size_t column = 0; column < table->column_count; column++)
            if (column_is_for_people(table, column))
                write_cell(out, document, table->columns[column].type, cell_at(table, row, column));
        fputc('\n', out);
    }
    fputs("</table></div>\n", out);
    if (table->rows_left_out)
        fprintf(out, "<p class=note>%s left out here; --top shows more.</p>\n",
                counted((double)table->rows_left_out, "row").text);
}

static void write_finding(FILE *out, const struct element *element)
{
    const struct instance *worst = &element->instance;
    fputs("<p class=finding", out);
    if (element->change)
        write_tagged(out, " data-change=\"", element->change, "\"");
    if (element->ended_rank)
        fprintf(out, " data-ended=%u", element->ended_rank - 1);
    if (worst->time_s > 0)
        fprintf(out, " data-worst=[%.0f,%.0f,%u,%u]", 1e9 * worst->at_s, 1e9 * worst->time_s,
                worst->rank, worst->late_rank);
    write_tagged(out, ">", element->text, "</p>\n");
}

/* "<" stands only inside strings, where it could end the script element. */
static int write_json_piece(const char *piece, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (piece[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(piece[i], out);
    return 0;
}

static void write_picture(FILE *out, const struct document *document, const char *name,
                          struct sketch *sketch)
{
    const struct result *result = document->result;
    json_t *data = strcmp(name, "timeline") == 0 ? sketch_data(sketch)
                   : strcmp(name, "matrix") == 0
                       ? matrix_data(result)
                       : waiting_data(result, figures_of(result, document->view->measured));
    fprintf(out, "<figure id=%s><script type=application/json>", name);
    json_dump_callback(data, write_json_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fputs("</script></figure>\n", out);
    json_decref(data);
}

static void write_content(FILE *out, const struct document *document, struct sketch *sketch)
{
    for (const struct element *element = document->first; element; element = element->next)
        switch (element->kind) {
        case ELEMENT_TITLE:
            write_tagged(out, "<h1>", element->text, "</h1>\n");
            break;
        case ELEMENT_HEADING:
            if (element->minor)
                write_tagged(out, "<h3>", element->text, "</h3>\n");
            else
                write_tagged(out, "</section>\n<section><h2>", element->text, "</h2>\n");
            break;
        case ELEMENT_SENTENCES:
            write_tagged(out, "<p>", element->text, "</p>\n");
            break;
        case ELEMENT_VERDICT:
            write_tagged(out,
                         element->doubtful ? "<p class=\"verdict doubtful\">" : "<p class=verdict>",
                         element->text, "</p>\n");
            break;
        case ELEMENT_WARNING:
            write_tagged(out, "<p class=warning>Warning: ", element->text, "</p>\n");
            break;
        case ELEMENT_FINDING:
            write_finding(out, element);
            break;
        case ELEMENT_TABLE:
            write_table(out, document, &element->table);
            break;
        case ELEMENT_PLOT:
            write_svg_plot(out, element->text, element->plot);
            break;
        case ELEMENT_PICTURE:
            write_picture(out, document, element->text, sketch);
            break;
        }
}

/* Copies the frame up to a placeholder, and returns what follows it. */
static const char *write_until(FILE *out, const char *text, const char *placeholder)
{
    const char *found = strstr(text, placeholder);
    fwrite(text, 1, (size_t)(found - text), out);
    return found + strlen(placeholder);
}

void write_html(FILE *out, const struct document *document, struct sketch *sketch)
{
    const char *rest = write_until(out, (const char *)frame, "{{title}}");
    write_escaped(out, document->first->text);
    rest = write_until(out, rest, "{{style}}");
    fputs((const char *)style, out);
    rest = write_until(out, rest, "{{content}}");
    write_content(out, document, sketch);
    rest = write_until(out, rest, "{{script}}");
    fputs((const char *)script, out);
    fputs(rest, out);
}
