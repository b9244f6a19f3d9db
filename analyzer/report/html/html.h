/* A document as one page that needs no other file. Its text and tables are plain HTML; scripts add
 * the pictures and sorting. */
#ifndef MPITRACE_REPORT_HTML_H
#define MPITRACE_REPORT_HTML_H

#include <jansson.h>
#include <stdio.h>

#include "analyzer/report/document/document.h"
#include "analyzer/report/sketch/sketch.h"

/* The sketch is needed only if the document has a timeline. */
void write_html(FILE *out, const struct document *document, struct sketch *sketch);

/* pictures.c: what the page's charts are drawn from. */
json_t *matrix_data(const struct result *result);
json_t *waiting_data(const struct result *result, const struct figures *figures);

/* svg_plot.c. The title and the names are our own words, and are not escaped. */
void write_svg_plot(FILE *out, const char *title, const struct plot *plot);

#endif
