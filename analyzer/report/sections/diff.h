/* Two runs side by side, with the largest changes first. */
#ifndef MPITRACE_REPORT_DIFF_H
#define MPITRACE_REPORT_DIFF_H

#include "analyzer/report/document/document.h"

struct document compose_diff(struct result *const results[2], const char *const paths[2],
                             const struct view *view);

#endif
