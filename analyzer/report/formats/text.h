/* A document for the terminal: within 100 columns, and with no control character of a trace's. */
#ifndef MPITRACE_REPORT_TEXT_H
#define MPITRACE_REPORT_TEXT_H

#include <stdio.h>

#include "analyzer/report/document/document.h"

void write_text(FILE *out, const struct document *document);

#endif
