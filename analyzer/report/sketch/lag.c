#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/sketch/sheet.h"

struct lag lag_new(struct exported_span range, size_t steps)
{
    struct lag lag = {range, steps, .corrected = allocate(steps + 1, sizeof *lag.corrected)};
    FOR_EACH (span, lag.corrected, steps + 1)
        *span = (struct exported_span){INFINITY, -INFINITY};
    return lag;
}

static inline double next_instant_s(const struct lag *lag)
{
    return lag->range.from_s +
           (lag->range.to_s - lag->range.from_s) * (double)lag->next / (double)lag->steps;
}

static void note_next(struct lag *lag, double one_s, double other_s)
{
    struct exported_span *span = &lag->corrected[lag->next++];
    *span = (struct exported_span){fmin(span->from_s, fmin(one_s, other_s)),
                                   fmax(span->to_s, fmax(one_s, other_s))};
}

void lag_begin_thread(struct lag *lag, double measured_s, double corrected_s)
{
    lag->next = 0;
    lag->last_s[MEASURED_AXIS] = measured_s;
    lag->last_s[CORRECTED_AXIS] = corrected_s;
}

/* Between two events, what the correction changed may lie before the instant or after it. */
void lag_pass(struct lag *lag, double measured_s, double corrected_s)
{
    double *last_s = lag->last_s;
    if (measured_s < last_s[MEASURED_AXIS])
        return;
    while (lag->next <= lag->steps && next_instant_s(lag) <= measured_s) {
        double at_s = next_instant_s(lag);
        double after_last_s = last_s[CORRECTED_AXIS] + at_s - last_s[MEASURED_AXIS];
        if (at_s < last_s[MEASURED_AXIS])
            note_next(lag, after_last_s, after_last_s);
        else
            note_next(lag, fmin(corrected_s, after_last_s),
                      fmax(last_s[CORRECTED_AXIS], corrected_s - (measured_s - at_s)));
    }
    last_s[MEASURED_AXIS] = measured_s;
    last_s[CORRECTED_AXIS] = corrected_s;
}

void lag_end_thread(struct lag *lag)
{
    double rest_s = fmax(0, lag->range.to_s - lag->last_s[MEASURED_AXIS]) + 1;
    lag_pass(lag, lag->last_s[MEASURED_AXIS] + rest_s, lag->last_s[CORRECTED_AXIS] + rest_s);
}

/* Per instant: the step from the previous earliest time, and from there to the latest. */
void lag_pack(const struct lag *lag, byte_vector *out)
{
    int64_t previous_ns = 0;
    FOR_EACH (span, lag->corrected, lag->steps + 1) {
        bool is_known = span->from_s <= span->to_s;
        int64_t earliest_ns = is_known ? whole_ns(span->from_s) : previous_ns;
        pack_number(out, earliest_ns - previous_ns);
        pack_number(out, is_known ? whole_ns(span->to_s) - earliest_ns : 0);
        previous_ns = earliest_ns;
    }
}
