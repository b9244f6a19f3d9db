/* A document's tables for a spreadsheet, in seconds and bytes, with an empty line between two. */
#ifndef MPITRACE_REPORT_CSV_H
#define MPITRACE_REPORT_CSV_H

#include <stdio.h>

#include "analyzer/report/document/document.h"

void write_csv(FILE *out, const struct document *document);

#endif
