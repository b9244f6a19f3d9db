/* The timeline for Perfetto, gzipped. It is written as the analysis shows it, so it takes little
 * memory. For the command line, on the leader's main thread. */
#ifndef MPITRACE_REPORT_PERFETTO_H
#define MPITRACE_REPORT_PERFETTO_H

#include "analyzer/model/sink.h"
#include "analyzer/report/document/view.h"

/* A NULL path is standard output, which is opened only once there is something to write. Free it.
 */
struct perfetto *perfetto_new(const struct view *view, const char *path, unsigned workers);
const struct sink *perfetto_sink(const struct perfetto *export);
/* Returns false with errno set. */
bool perfetto_finish(struct perfetto *export, const struct result *result);

#endif
