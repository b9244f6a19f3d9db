/* The data that the page's scripts draw. Times are whole nanoseconds after the first event. */
#ifndef MPITRACE_REPORT_HTML_PICTURES_H
#define MPITRACE_REPORT_HTML_PICTURES_H

#include <jansson.h>

#include "analyzer/report/html/sketch.h"

json_t *timeline_data(struct sketch *sketch);
json_t *matrix_data(const struct result *result);
json_t *waiting_data(const struct result *result, const struct figures *figures);

#endif
