#include "analyzer/compare/gate.h"

#include <math.h>

#include "analyzer/findings/trust.h"

/* How far a run time may be from that of the untraced program on CPUs of its own. */
static double doubt_s(const struct result *result, double run_s)
{
    double share = cpu_loss_share(result, figures_of(result, false));
    return run_s * (share + (result->has.corrected ? trust_in(result).uncertainty : 0));
}

struct gate judge_change(struct result *const results[2], double limit, bool measured)
{
    const struct result *before = results[0], *after = results[1];
    double before_s = run_time_s(before, figures_of(before, measured));
    double after_s = run_time_s(after, figures_of(after, measured));
    /* A run that crashes is short, and must not pass for a fast one. */
    if (!ran_to_its_end(after) || after_s <= 0)
        return (struct gate){GATE_FAILED,
                             limit,
                             NAN,
                             {"The run after is incomplete, so it fails however long it took."}};
    if (!ran_to_its_end(before) || before_s <= 0)
        return (struct gate){
            GATE_UNDECIDED,
            limit,
            NAN,
            {"The run before is incomplete, so there is no time to compare with."}};
    double change = after_s / before_s - 1, margin_s = after_s - (1 + limit) * before_s;
    bool fails = margin_s > 1e-9 * before_s;
    bool is_close = fabs(margin_s) < doubt_s(before, before_s) + doubt_s(after, after_s);
    return (struct gate){
        fails ? GATE_FAILED : GATE_PASSED, limit, change,
        words_of("The run time went from %s to %s (%+.2f%%), which is %s the limit of +%g%%.%s",
                 seconds_text(before_s).text, seconds_text(after_s).text, 100 * change,
                 fails ? "above" : "within", 100 * limit,
                 is_close ? " The margin is less than the runs' uncertainty." : "")};
}
