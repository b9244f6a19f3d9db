/* Says in words how far a program scales, which factor holds it back, and in which code. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/compare/scaling.h"
#include "analyzer/findings/budget.h"
#include "analyzer/words/names.h"

#define GOOD_SCALING 0.9
#define WORTH_A_FINDING 0.05 /* of the largest run's time */
enum { MOST_OF_A_KIND = 3, MOST_FINDINGS = 16 };

/* The cost is the largest run's time that is lost, summed over its ranks as any finding's is. */
static struct finding *add(struct scaling *scaling, const char *kind, double lost_s, char *text)
{
    struct finding *finding = &scaling->findings[scaling->finding_count++];
    *finding =
        (struct finding){kind, (char *)result_adopt(scaling->memory, text),
                         .cost_s = lost_s * scaling->largest->ranks, .site = NONE, .rank = NONE};
    return finding;
}

static double lost_in_all_s(const struct scaling *scaling)
{
    return scaling->largest->wall_s - scaling->smallest->wall_s * ideal_share(scaling);
}

static struct words loss_text(const struct scaling *scaling, double lost_s)
{
    return words_of("%s, %s of the largest run", seconds_text(lost_s).text,
                    percent_text(lost_s / scaling->largest->wall_s).text);
}

/* The first run after which more threads bring less than a quarter of what they should. */
static struct words limit_text(const struct scaling *scaling)
{
    const struct scaled_run *best = scaling->smallest;
    FOR_EACH (run, scaling->runs, scaling->run_count)
        if (run->complete && run->threads >= best->threads &&
            run->speedup / best->speedup > pow((double)run->threads / best->threads, 0.25))
            best = run;
    if (best == scaling->smallest || best->threads == scaling->largest->threads)
        return (struct words){""};
    return words_of(" Beyond %s it %s.", size_text(scaling, best).text,
                    scaling->largest->speedup < best->speedup ? "only loses" : "gains little");
}

static void find_poor_scaling(struct scaling *scaling)
{
    const struct scaled_run *small = scaling->smallest, *large = scaling->largest;
    struct words change =
        scaling->is_weak ? words_of("takes %s as long, where it should take the same",
                                    factor_text(large->wall_s / small->wall_s).text)
        : large->speedup < 0.95
            ? words_of("gets slower, and takes %s as long", factor_text(1 / large->speedup).text)
        : large->speedup < 1.05
            ? words_of("gains nothing, where it should be %s as fast",
                       factor_text(large->ideal_speedup).text)
            : words_of("is only %s as fast, instead of %s", factor_text(large->speedup).text,
                       factor_text(large->ideal_speedup).text);
    add(scaling, "poor_scaling", lost_in_all_s(scaling),
        format_text("From %s to %s the run %s (%s, then %s).%s", size_text(scaling, small).text,
                    size_text(scaling, large).text, change.text, seconds_text(small->wall_s).text,
                    seconds_text(large->wall_s).text, limit_text(scaling).text));
}

static void find_crowding(struct scaling *scaling)
{
    const struct scaled_run *large = scaling->largest;
    double share = cpu_loss_share(large->result, large->figures);
    if (share >= CROWDED_SHARE)
        add(scaling, "shared_cpus", share * large->wall_s,
            format_text("With %s, threads wait for CPUs (about %s). Give each a CPU of its own "
                        "before you believe the rest.",
                        size_text(scaling, large).text,
                        loss_text(scaling, share * large->wall_s).text));
}

static const char *advice_on_computation(const struct scaling *scaling)
{
    const struct scaled_run *large = scaling->largest;
    if (!scaling->is_weak && large->computation * large->ideal_speedup < 1.25)
        return "Each rank computes about as long as before. Either the ranks all repeat the same "
               "work, or the problem grew with them: then use --scaling=weak";
    return "Look for work that every rank repeats or that grows with their number, and for cores "
           "that share memory bandwidth";
}

/* The factors multiply, so each answers for the lost time in proportion to its logarithm. */
static void find_falling_factors(struct scaling *scaling)
{
    const struct scaled_run *small = scaling->smallest, *large = scaling->largest;
    bool is_split = small->transfer > 0 && large->transfer > 0;
    const struct {
        const char *kind, *name;
        double before, after;
        const char *advice;
    } factors[] = {
        {"computation_scaling", "Computation scalability", small->computation, large->computation,
         advice_on_computation(scaling)},
        {"load_balance_scaling", "Load balance", small->load_balance, large->load_balance,
         "Some ranks get more than their share of the work"},
        {"serialisation_scaling", "Serialisation efficiency", small->serialisation,
         large->serialisation, "Ranks take turns, or wait for each other in ever longer chains"},
        {"transfer_scaling", "Transfer efficiency", small->transfer, large->transfer,
         "Send fewer or smaller messages, or overlap them with work"},
        {"file_io_scaling", "File I/O efficiency", small->file_io, large->file_io,
         "Read and write less, or in larger collective pieces"},
        {"communication_scaling", "Communication efficiency", is_split ? 0 : small->communication,
         large->communication, "Traces would tell whether that is waiting or transfer"},
        {"openmp_scaling", "OpenMP efficiency", small->openmp ?: 1, large->openmp,
         "Threads are idle in serial code, or wait for each other"}};
    double falls[COUNT_OF(factors)], all_falls = 0;
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        bool is_known = factors[i].before > 0 && factors[i].after > 0;
        all_falls += falls[i] = is_known ? fmax(0, log(factors[i].before / factors[i].after)) : 0;
    }
    all_falls = fmax(all_falls, -log(large->scaling_efficiency));
    size_t *order = largest_first(falls, COUNT_OF(falls), sizeof *falls, 0);
    FOR_EACH (i, order, COUNT_OF(falls)) {
        double lost_s = lost_in_all_s(scaling) * falls[*i] / all_falls;
        if (lost_s >= WORTH_A_FINDING * large->wall_s)
            add(scaling, factors[*i].kind, lost_s,
                format_text("%s falls from %s to %s (%s). %s.", factors[*i].name,
                            percent_text(factors[*i].before).text,
                            percent_text(factors[*i].after).text, loss_text(scaling, lost_s).text,
                            factors[*i].advice));
    }
    free(order);
}

static bool stops_scaling(const struct scaling *scaling, const struct scaled_code *code)
{
    return code->lost_s >= WORTH_A_FINDING * scaling->largest->wall_s &&
           code->lost_s > 1.5 * code->uncertainty_s;
}

/* "does not scale: it takes ..., and loses ..." */
static struct words times_text(const struct scaling *scaling, const struct scaled_code *code)
{
    double small_s = code->by_run[scaling->smallest - scaling->runs];
    return words_of("does not scale%s: it takes %s with %s and %s with %s, and so loses %s",
                    code->one_off ? ", though it lies outside the time loop" : "",
                    small_s > 0 ? seconds_text(small_s).text : "no time",
                    size_text(scaling, scaling->smallest).text,
                    seconds_text(code->by_run[scaling->largest - scaling->runs]).text,
                    size_text(scaling, scaling->largest).text,
                    loss_text(scaling, code->lost_s).text);
}

static void report_function(struct scaling *scaling, const struct scaled_code *code)
{
    double slowest_s = code->by_run[scaling->largest - scaling->runs];
    bool is_uneven = code->mean_s - code->ideal_s < 0.5 * code->lost_s;
    struct words where = code->mean_s * scaling->largest->ranks < 1.1 * slowest_s
                             ? words_of(" Rank %u runs it alone.", code->rank)
                             : words_of(" That is on rank %u; the mean is %s.", code->rank,
                                        seconds_text(code->mean_s).text);
    struct finding *finding =
        add(scaling, "function_scaling", code->lost_s,
            format_text("%s %s.%s", code_text(code->function, code->file, code->line).text,
                        times_text(scaling, code).text, is_uneven ? where.text : ""));
    finding->function = code->function;
    finding->file = code->file;
    finding->line = code->line;
    finding->rank = is_uneven ? code->rank : NONE;
    finding->one_off = code->one_off;
}

static void report_site(struct scaling *scaling, const struct scaled_code *code)
{
    const struct result *result = scaling->largest->result;
    const char *kind = code->wait_s >= 0.5 * code->mean_s
                           ? " That is mostly waiting, so the cause lies before it."
                           : " That is mostly transfer, and not waiting.";
    struct finding *finding =
        add(scaling, "call_site_scaling", code->lost_s,
            format_text("%s %s.%s", call_text(result, code->site).text,
                        times_text(scaling, code).text, result->has.messages ? kind : ""));
    finding->site = code->site;
    finding->one_off = code->one_off;
}

void find_scaling_problems(struct scaling *scaling)
{
    scaling->findings = result_alloc(scaling->memory, MOST_FINDINGS, sizeof *scaling->findings);
    if (scaling->largest->scaling_efficiency >= GOOD_SCALING)
        return;
    find_poor_scaling(scaling);
    find_crowding(scaling);
    find_falling_factors(scaling);
    size_t functions = 0;
    FOR_EACH (code, scaling->functions, scaling->function_count)
        if (code->rank != NONE && stops_scaling(scaling, code) && functions++ < MOST_OF_A_KIND)
            report_function(scaling, code);
    for (size_t i = 0; i < scaling->site_count && i < MOST_OF_A_KIND; i++)
        if (stops_scaling(scaling, &scaling->sites[i]))
            report_site(scaling, &scaling->sites[i]);
}
