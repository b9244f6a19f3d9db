/* The JSON keys that exist twice: at the top as measured, and under "corrected". */
#ifndef MPITRACE_REPORT_JSON_FIGURES_H
#define MPITRACE_REPORT_JSON_FIGURES_H

#include "analyzer/report/json/fields.h"

void json_add_figures(json_t *object, const struct result *result, const struct figures *figures);

#endif
