/* What a comparison's tables get on a page: each row's trend, and bars for before and after. */
#include "analyzer/base/order.h"
#include "analyzer/report/html/parts.h"

enum { PLOTTED_ROWS = 6 };

static double figure_at(const struct table *table, size_t row, const char *key)
{
    return cell_at(table, row, column_with_key(table, key))->number;
}

bool is_comparison(const struct table *table)
{
    return column_with_key(table, "beyond_uncertainty") != SIZE_MAX;
}

const char *trend_of(const struct table *table, size_t row)
{
    double change_s = figure_at(table, row, "change_s");
    if (figure_at(table, row, "beyond_uncertainty") == 0 ||
        fabs(change_s) < LEAST_CHANGE * figure_at(table, row, "before_s"))
        return NULL;
    return change_s > 0 ? "slower" : "faster";
}

static void write_bar(FILE *out, const char *when, double time_s, double longest_s)
{
    fprintf(out, "<dd class=%s><i style=--share:%.3f></i>%s %s", when, ratio(time_s, longest_s),
            seconds_text(time_s).text, when);
}

void write_comparison_plot(FILE *out, const struct document *document, const struct table *table)
{
    size_t rows = table->row_count < PLOTTED_ROWS ? table->row_count : PLOTTED_ROWS;
    double longest_s = 0;
    for (size_t row = 0; row < rows; row++)
        longest_s = fmax(longest_s,
                         fmax(figure_at(table, row, "before_s"), figure_at(table, row, "after_s")));
    fputs("<figure class=pairs><dl>\n", out);
    for (size_t row = 0; row < rows; row++) {
        fprintf(out, "<div class=\"%s\"><dt>", trend_of(table, row) ?: "");
        for (size_t column = 0; table->columns[column].type == CELL_TEXT; column++)
            write_tagged(out, "", cell_text(document, CELL_TEXT, cell_at(table, row, column)).text,
                         " ");
        write_bar(out, "before", figure_at(table, row, "before_s"), longest_s);
        write_bar(out, "after", figure_at(table, row, "after_s"), longest_s);
        fputs("</div>\n", out);
    }
    fputs("</dl>", out);
    if (rows < table->row_count)
        fprintf(out, "<figcaption class=note>The first %zu of the table's %s.</figcaption>", rows,
                counted((double)table->row_count, "row").text);
    fputs("</figure>\n", out);
}
