/* What the user asked to see of a result. */
#ifndef MPITRACE_REPORT_VIEW_H
#define MPITRACE_REPORT_VIEW_H

#include "analyzer/model/field.h"

enum { MOST_REPORTS = 64 };

enum audience {
    FOR_TERMINAL,
    FOR_BROWSER,
    FOR_PROGRAMS /* whole tables, with the shares that JSON gives */
};

struct view {
    const struct report *reports[MOST_REPORTS]; /* none: the overview */
    size_t report_count;
    bool all_reports; /* those that the input cannot supply are then passed over in silence */
    enum audience audience;
    size_t top; /* rows per table; 0: as many as suit the report */
    enum sort_key sort;
    bool measured; /* rather than corrected */
    bool unix_time;
    bool with_source; /* the lines round each finding */
    double from_s;    /* the analysed window, as in analysis_options */
    double to_s;
    bool loop_only;
};

#endif
