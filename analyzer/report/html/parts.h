/* The parts that a page is written from. Private to html/. */
#ifndef MPITRACE_REPORT_HTML_PARTS_H
#define MPITRACE_REPORT_HTML_PARTS_H

#include <jansson.h>
#include <stdio.h>

#include "analyzer/report/document/document.h"

/* markup.c. Text from a trace or a source file enters the page only through these. */
void write_escaped(FILE *out, const char *raw);
void write_tagged(FILE *out, const char *open, const char *text, const char *close);
void write_json_script(FILE *out, const json_t *data);
/* Printable, and cut only if it is so long that many would fill the page. Free it. */
enum { LONGEST_WHOLE_NAME = 1000 };
char *whole_name_text(const char *raw);

/* table.c */
void write_table(FILE *out, const struct document *document, const struct table *table);

/* finding.c */
void write_finding(FILE *out, const struct element *element);

/* comparison.c. For the tables of --diff. */
bool is_comparison(const struct table *table);
/* "slower", "faster", or NULL if the row's change may not be real. */
const char *trend_of(const struct table *table, size_t row);
void write_comparison_plot(FILE *out, const struct document *document, const struct table *table);

/* pictures.c and flame.c: what the page's charts are drawn from. */
json_t *matrix_data(const struct result *result);
json_t *waiting_data(const struct result *result, const struct figures *figures);
json_t *flame_data(const struct figures *figures);

/* svg_plot.c. The title and the names are our own words, and are not escaped. */
void write_svg_plot(FILE *out, const char *title, const struct plot *plot);

#endif
