/* What the page's timeline is drawn from, in a size that does not grow with the trace: each lane's
 * time in bins, and the single calls and bands nearest to the instants that matter most. A small
 * trace is kept whole. For the command line and the HTML writer, on the leader's main thread. */
#ifndef MPITRACE_REPORT_SKETCH_H
#define MPITRACE_REPORT_SKETCH_H

#include <jansson.h>

#include "analyzer/model/sink.h"
#include "analyzer/report/document/view.h"

struct sketch *sketch_new(const struct view *view);
/* Through which the analysis fills it. */
const struct sink *sketch_sink(const struct sketch *sketch);
/* For a second analysis of the same trace, which may bring findings of its own. */
const struct sink *sketch_sink_for_predictions(const struct sketch *sketch);
/* As html/page/timeline/unpack.js reads it. */
json_t *sketch_data(struct sketch *sketch);
void sketch_free(struct sketch *sketch);

#endif
