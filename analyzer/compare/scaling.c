#include "analyzer/compare/scaling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/findings/trust.h"
#include "analyzer/words/names.h"

/* Without records of OpenMP, those that the kernel saw at work. */
static uint32_t threads_of(const struct result *result, const struct figures *figures)
{
    uint32_t threads = figures->openmp ? figures->openmp->threads : 0;
    for (size_t i = 0; !figures->openmp && i < result->thread_count; i++)
        threads += is_busy(&result->threads[i], result->run.length_s) &&
                   result->threads[i].cpu_s > 0.1 * figures->wall_s;
    return threads > result->run.ranks ? threads : result->run.ranks;
}

/* A profile has each rank's time in MPI, but cannot be replayed. */
static void factors_of_profile(struct scaled_run *run)
{
    double sum_s = 0, most_s = 0;
    FOR_EACH (rank, run->figures->ranks, run->ranks) {
        sum_s += rank->share.useful_s;
        most_s = fmax(most_s, rank->share.useful_s);
    }
    run->load_balance = ratio(sum_s / run->ranks, most_s);
    run->communication = ratio(most_s, run->wall_s);
    run->parallel = run->load_balance * run->communication;
}

static struct scaled_run run_of(const struct result *result, const char *path, bool measured)
{
    const struct figures *figures = figures_of(result, measured);
    const struct efficiency *efficiency = &figures->efficiency;
    struct scaled_run run = {.path = path,
                             .ranks = result->run.ranks,
                             .threads = threads_of(result, figures),
                             .wall_s = run_time_s(result, figures),
                             .result = result,
                             .figures = figures};
    run.complete = ran_to_its_end(result) && run.wall_s > 0 && run.threads;
    if (!result->has.events) {
        factors_of_profile(&run);
    } else if (figures->has_efficiency) {
        run.parallel = efficiency->parallel;
        run.load_balance = efficiency->load_balance;
        run.serialisation = efficiency->serialisation;
        run.transfer = efficiency->transfer;
        run.file_io = efficiency->file_io;
        run.communication = run.serialisation * run.transfer * run.file_io;
    }
    if (figures->openmp && (run.parallel > 0 || !result->routine_count)) {
        run.openmp = figures->openmp->efficiency.parallel / (run.parallel > 0 ? run.parallel : 1);
        run.parallel = figures->openmp->efficiency.parallel;
    }
    return run;
}

static int by_size(const void *left, const void *right)
{
    const struct scaled_run *a = left, *b = right;
    return COMPARE(a->threads, b->threads)
               ?: COMPARE(a->ranks, b->ranks)
                      ?: COMPARE(a->wall_s, b->wall_s) ?: strcmp(a->path, b->path);
}

/* Of several runs of one size, the fastest was disturbed least. */
static void choose_ends(struct scaling *scaling)
{
    FOR_EACH (run, scaling->runs, scaling->run_count) {
        const struct scaled_run *low = scaling->smallest, *high = scaling->largest;
        if (!run->complete)
            continue;
        if (!low || (run->threads == low->threads && run->wall_s < low->wall_s))
            scaling->smallest = run;
        if (!high || run->threads > high->threads || run->wall_s < high->wall_s)
            scaling->largest = run;
    }
    if (!scaling->smallest)
        scaling->smallest = scaling->largest = scaling->runs;
}

static void relate(const struct scaling *scaling, struct scaled_run *run)
{
    const struct scaled_run *base = scaling->smallest;
    run->ideal_speedup = (double)run->threads / base->threads;
    run->speedup = base->wall_s / run->wall_s * (scaling->is_weak ? run->ideal_speedup : 1);
    run->scaling_efficiency = run->speedup / run->ideal_speedup;
    /* A run's useful time is its parallel efficiency x threads x run time. */
    run->global = run->parallel > 0 ? base->parallel * run->scaling_efficiency : 0;
    run->computation = ratio(run->global, run->parallel);
}

static const char *file_or_function(const struct site *site)
{
    return site->file ? basename(site->file) : site->function;
}

static bool communicates_by(const struct result *result, const char *name)
{
    FOR_EACH (routine, result->routines, result->routine_count)
        if (strcmp(routine->name, name) == 0)
            return routine->volume.calls && routine->class > ROUTINE_SHUTDOWN;
    return false;
}

/* A larger run may need a few more routines, but seldom drops others for them. */
static bool communicate_differently(const struct result *a, const struct result *b)
{
    size_t both = 0, only_a = 0, only_b = 0;
    FOR_EACH (routine, a->routines, a->routine_count)
        if (communicates_by(a, routine->name))
            *(communicates_by(b, routine->name) ? &both : &only_a) += 1;
    FOR_EACH (routine, b->routines, b->routine_count)
        only_b += communicates_by(b, routine->name) && !communicates_by(a, routine->name);
    return only_a && only_b && only_a + only_b >= both;
}

/* An interpreter or a.out is the same program by name, whatever it runs. Other tools' traces may
 * have neither a name nor call sites. */
static bool share_no_code(const struct result *a, const struct result *b)
{
    bool compared = false;
    FOR_EACH (one, a->sites, a->site_count)
        FOR_EACH (other, b->sites, b->site_count) {
            if (!file_or_function(one) || !file_or_function(other) || !one->file != !other->file ||
                starts_or_ends_mpi(&a->routines[one->routine]) ||
                starts_or_ends_mpi(&b->routines[other->routine]))
                continue;
            if (strcmp(file_or_function(one), file_or_function(other)) == 0)
                return false;
            compared = true;
        }
    return compared || communicate_differently(a, b);
}

static void warn_of_other_program(struct scaling *scaling, const struct scaled_run *run)
{
    const struct scaled_run *base = scaling->smallest;
    const char *name = run->result->run.program, *base_name = base->result->run.program;
    if (name && base_name && strcmp(basename(name), basename(base_name)) != 0)
        result_warn(scaling->memory,
                    "these are runs of different programs: %s is of %s, and %s of %s", base->path,
                    short_name(basename(base_name)).text, run->path,
                    short_name(basename(name)).text);
    else if (share_no_code(base->result, run->result))
        result_warn(scaling->memory,
                    "%s and %s seem to be runs of different programs: their MPI calls "
                    "have little in common",
                    base->path, run->path);
}

static bool has_uncounted_threads(const struct scaled_run *run)
{
    const struct sampled *sampled = run->figures->sampled;
    double main_s = 0;
    for (size_t i = 0; sampled && i < sampled->function_count; i++)
        main_s += sampled->functions[i].main_thread_s;
    return sampled && run->threads == run->ranks &&
           sampled->functions_s - main_s > 0.25 * run->wall_s * run->ranks;
}

static void warn_of_run(struct scaling *scaling, const struct scaled_run *run)
{
    struct result *memory = scaling->memory;
    const struct result *result = run->result;
    if (run != scaling->smallest)
        warn_of_other_program(scaling, run);
    FOR_EACH (warning, result->warnings, result->warning_count)
        result_warn(memory, "%s: %s", run->path, *warning);
    if (!run->complete) {
        result_warn(memory, "%s: the run is incomplete, so it is compared with no other",
                    run->path);
        return;
    }
    double cpu_loss = cpu_loss_share(result, figures_of(result, false));
    if (cpu_loss > TRUST_TOLERANCE)
        result_warn(memory,
                    "%s: about %s of the run was lost waiting for CPUs, so its figures tell of the "
                    "machine as much as of the program",
                    run->path, percent_text(cpu_loss).text);
    else if (result->has.corrected && trust_in(result).level == TRUST_NEITHER)
        result_warn(memory, "%s: its timings cannot be trusted; its own report says why",
                    run->path);
    if (has_uncounted_threads(run))
        result_warn(memory,
                    "%s: it has threads at work but does not say how many, so each rank "
                    "counts as one; a trace would tell",
                    run->path);
    else if (run->threads > run->ranks && !run->figures->openmp)
        result_warn(memory,
                    "%s: its threads' waiting is not recorded, so it lowers the "
                    "computation and not the parallel efficiency",
                    run->path);
}

struct scaling scaling_of_runs(struct scaling_request request, bool measured)
{
    struct scaling scaling = {request.is_weak, .run_count = request.count, .memory = result_new()};
    scaling.runs = result_alloc(scaling.memory, request.count, sizeof *scaling.runs);
    for (size_t i = 0; i < request.count; i++) {
        const char *path = result_adopt(scaling.memory, printable(request.paths[i]));
        scaling.runs[i] = run_of(request.results[i], path, measured);
        scaling.has_threads |= scaling.runs[i].threads > scaling.runs[i].ranks;
    }
    qsort(scaling.runs, scaling.run_count, sizeof *scaling.runs, by_size);
    choose_ends(&scaling);
    FOR_EACH (run, scaling.runs, scaling.run_count) {
        if (run->complete)
            relate(&scaling, run);
        warn_of_run(&scaling, run);
    }
    if (scaling.largest->threads == scaling.smallest->threads) {
        result_warn(scaling.memory, "there are no two complete runs of different sizes; --diff "
                                    "compares runs of one size");
        return scaling;
    }
    compare_code(&scaling);
    find_scaling_problems(&scaling);
    return scaling;
}

void scaling_free(struct scaling *scaling)
{
    result_free(scaling->memory);
}

struct words size_text(const struct scaling *scaling, const struct scaled_run *run)
{
    if (!scaling->has_threads || !run->ranks)
        return counted(run->ranks, "rank");
    if (!run->result->routine_count)
        return counted(run->threads, "thread");
    return run->threads % run->ranks
               ? words_of("%s with %s", counted(run->ranks, "rank").text,
                          counted(run->threads, "thread").text)
               : words_of("%s x %s", counted(run->ranks, "rank").text,
                          counted((double)run->threads / run->ranks, "thread").text);
}

double ideal_share(const struct scaling *scaling)
{
    return scaling->is_weak ? 1 : 1 / scaling->largest->ideal_speedup;
}
