/* A document as one page that needs no other file. Its text and tables are plain HTML; scripts add
 * the pictures, sorting and the filter. */
#ifndef MPITRACE_REPORT_HTML_H
#define MPITRACE_REPORT_HTML_H

#include <stdio.h>

#include "analyzer/report/document/document.h"
#include "analyzer/report/sketch/sketch.h"

/* The sketch is needed only if the document has a timeline. */
void write_html(FILE *out, const struct document *document, struct sketch *sketch);

#endif
