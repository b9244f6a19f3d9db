/* Whether a trace's timings can be trusted, and which setting to change if not. */
#ifndef MPITRACE_FINDINGS_TRUST_H
#define MPITRACE_FINDINGS_TRUST_H

#include "analyzer/base/units.h"
#include "analyzer/model/result.h"

enum trust_level { TRUST_BOTH, TRUST_CORRECTED, TRUST_NEITHER };

struct trust {
    enum trust_level level;
    const char *key;    /* the level's name */
    double distortion;  /* the most that the run time, or a rank's time in a routine, was moved, */
    double uncertainty; /* and that a corrected one may be off; both as shares of the run time */
    struct words verdict;
    struct words advice; /* empty with TRUST_BOTH */
};

/* For a result that has corrected figures. */
struct trust trust_in(const struct result *result);

#endif
