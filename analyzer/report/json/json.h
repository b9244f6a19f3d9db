/* The JSON report: everything that is known, whatever --report, --top and --sort say. */
#ifndef MPITRACE_REPORT_JSON_H
#define MPITRACE_REPORT_JSON_H

#include <stdio.h>

#include "analyzer/model/result.h"

void write_json(FILE *out, const struct result *result);

#endif
