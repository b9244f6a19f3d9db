/* What the user asked to see of a result. */
#ifndef MPITRACE_REPORT_VIEW_H
#define MPITRACE_REPORT_VIEW_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_REPORTS = 32 };
enum sort_key { SORT_TIME, SORT_CALLS, SORT_WAIT, SORT_BYTES, SORT_NAME };

struct view {
    const struct report *reports[MOST_REPORTS]; /* none: the overview */
    size_t report_count;
    size_t top; /* rows per table; 0: as many as suit the report */
    enum sort_key sort;
    bool measured; /* rather than corrected */
    bool unix_time;
};

#endif
