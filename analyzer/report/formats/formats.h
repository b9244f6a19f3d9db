/* The formats apart from JSON and HTML, and the file that any goes to. For the command line. */
#ifndef MPITRACE_REPORT_FORMATS_H
#define MPITRACE_REPORT_FORMATS_H

#include <stdio.h>

#include "analyzer/report/document/document.h"

/* For the terminal: within 100 columns, and with no control character of a trace's. */
void write_text(FILE *out, const struct document *document);
void write_text_plot(FILE *out, const struct plot *plot); /* a part of that */
/* The tables for a spreadsheet, in seconds and bytes, with an empty line between two. */
void write_csv(FILE *out, const struct document *document);
/* The reference of figures, in Markdown. doc/metrics.md ends with it. */
void write_reference(FILE *out);

/* output.c. Where a report goes. A file is replaced only by a whole report, and a signal that ends
 * the program leaves no part of one. At most one is open at a time. */
struct output {
    FILE *stream;
    char *path;      /* NULL for standard output */
    char *temporary; /* beside it; NULL for a device or pipe */
};

bool output_replaces(const char *path, const char *input);

/* These return false with errno set. A NULL path is standard output. */
bool output_open(struct output *output, const char *path);
bool output_close(struct output *output, bool whole);

#endif
