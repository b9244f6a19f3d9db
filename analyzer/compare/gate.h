/* The check of --fail-above: whether one run is too much slower than another. For the command line
 * and the reports. */
#ifndef MPITRACE_COMPARE_GATE_H
#define MPITRACE_COMPARE_GATE_H

#include "analyzer/base/units.h"
#include "analyzer/model/result.h"

struct gate {
    enum { GATE_PASSED, GATE_UNDECIDED, GATE_FAILED } outcome;
    double limit;
    double change; /* of the run time, as a share of that before; NAN if it means nothing */
    struct words text;
};

/* The results are those before and after. */
struct gate judge_change(struct result *const results[2], double limit, bool measured);

#endif
