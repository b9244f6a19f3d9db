/* Threads that want a CPU and have none: too many on one rank, ranks that share CPUs, no binding,
 * or other work on the node. The time that they were queued picks the cause; cpu_loss.c has the
 * cost. */
#include <fnmatch.h>
#include <hwloc.h>
#include <math.h>
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.05

struct busy_thread {
    const struct thread_usage *usage;
    uint32_t node;
    double queued_s;
    hwloc_bitmap_t cpus;
};

/* Busy threads that may run only on some CPUs. */
struct crowd {
    uint32_t rank;
    const char *cpus;    /* as a list, if that is one thread's own */
    uint32_t other_rank; /* or NONE */
    unsigned threads, untraced, cpu_count;
    double queued_s;
};

/* Crowds of one kind: the most queued, and all together. */
struct alike_crowds {
    struct crowd worst;
    unsigned count;
    double queued_s;
};

/* False for a damaged list. Linux has under 10,000 CPUs; more would take a huge bitmap. */
static bool parse_cpus(const char *list, hwloc_bitmap_t cpus)
{
    return fnmatch("@(-*|*[,-]-*|*[0-9][0-9][0-9][0-9][0-9]*)", list, FNM_EXTMATCH) != 0 &&
           hwloc_bitmap_list_sscanf(cpus, list) == 0 && hwloc_bitmap_weight(cpus) > 0;
}

/* Appends those among one rank's threads. Returns how many there are. */
static size_t list_busy(const struct result *result, const struct thread_usage *first,
                        const struct thread_usage *end, struct busy_thread *busy)
{
    double run_s = 0;
    for (const struct thread_usage *usage = first; usage < end; usage++)
        run_s = fmax(run_s, usage->wall_s);
    size_t count = 0;
    for (const struct thread_usage *usage = first; usage < end; usage++) {
        busy[count].usage = usage;
        busy[count].node = result->ranks[usage->rank].node;
        count += is_busy(usage, run_s) && parse_cpus(usage->cpus, busy[count].cpus);
    }
    for (size_t i = 0; i < count; i++)
        busy[i].queued_s = busy[i].usage->cpu_wait_s / (double)count;
    return count;
}

static struct crowd crowd_within(const struct busy_thread *busy, size_t count,
                                 hwloc_const_bitmap_t cpus, const char *list)
{
    struct crowd crowd = {
        .cpus = list, .other_rank = NONE, .cpu_count = (unsigned)hwloc_bitmap_weight(cpus)};
    for (const struct busy_thread *thread = busy; thread < busy + count; thread++) {
        if (!hwloc_bitmap_isincluded(thread->cpus, cpus))
            continue;
        if (!crowd.threads)
            crowd.rank = thread->usage->rank;
        else if (crowd.other_rank == NONE && thread->usage->rank != crowd.rank)
            crowd.other_rank = thread->usage->rank;
        crowd.threads++;
        crowd.untraced += thread->usage->thread == NONE;
        crowd.queued_s += thread->queued_s;
    }
    return crowd;
}

/* The most queued set of CPUs with more threads than CPUs; of one rank, or else of several. */
static struct crowd worst_crowd(const struct busy_thread *busy, size_t count, bool of_several)
{
    struct crowd worst = {0};
    hwloc_bitmap_t all = or_give_up(hwloc_bitmap_alloc());
    for (size_t i = 0; i <= count; i++) {
        if (i > 0 && i < count && hwloc_bitmap_isequal(busy[i].cpus, busy[i - 1].cpus))
            continue;
        if (i < count)
            hwloc_bitmap_or(all, all, busy[i].cpus);
        struct crowd crowd = i < count
                                 ? crowd_within(busy, count, busy[i].cpus, busy[i].usage->cpus)
                                 : crowd_within(busy, count, all, NULL);
        if (crowd.threads > crowd.cpu_count && crowd.queued_s > worst.queued_s &&
            (crowd.other_rank != NONE) == of_several)
            worst = crowd;
    }
    hwloc_bitmap_free(all);
    return worst;
}

static void count_crowd(struct alike_crowds *alike, struct crowd crowd)
{
    if (crowd.queued_s > alike->worst.queued_s)
        alike->worst = crowd;
    alike->count += crowd.queued_s > 0;
    alike->queued_s += crowd.queued_s;
}

struct crowds {
    struct alike_crowds oversubscribed, shared, unbound;
    double elsewhere_s; /* queued on nodes where the job alone explains none of it */
    bool threaded;
};

/* Each cause hides the next, which would only be its consequence. */
static void examine_node(const struct busy_thread *busy, size_t count, struct crowds *crowds)
{
    unsigned before = crowds->oversubscribed.count + crowds->shared.count;
    for (size_t first = 0, end; first < count; first = end) {
        end = FIRST_WHERE(i, first, count, busy[i].usage->rank != busy[first].usage->rank);
        count_crowd(&crowds->oversubscribed, worst_crowd(busy + first, end - first, false));
    }
    if (crowds->oversubscribed.count + crowds->shared.count == before)
        count_crowd(&crowds->shared, worst_crowd(busy, count, true));
    if (crowds->oversubscribed.count + crowds->shared.count > before)
        return;
    for (size_t first = 0, end; first < count; first = end) {
        end = FIRST_WHERE(i, first, count, busy[i].usage->rank != busy[first].usage->rank);
        struct crowd crowd =
            crowd_within(busy + first, end - first, busy[first].cpus, busy[first].usage->cpus);
        if (crowd.threads > 1)
            count_crowd(&crowds->unbound, crowd);
        else
            for (size_t i = first; i < end; i++)
                crowds->elsewhere_s += busy[i].queued_s;
    }
}

static int by_node(const void *left, const void *right)
{
    const struct busy_thread *a = left, *b = right;
    return COMPARE(a->node, b->node) ?: COMPARE(a->usage, b->usage);
}

static struct crowds find_crowds(const struct result *result)
{
    struct crowds crowds = {0};
    const struct thread_usage *usages = result->job_threads;
    size_t threads = result->job_thread_count, count = 0;
    struct busy_thread *busy = allocate(threads, sizeof *busy);
    FOR_EACH (thread, busy, threads)
        thread->cpus = or_give_up(hwloc_bitmap_alloc());
    for (size_t first = 0, end; first < threads; first = end) {
        end = FIRST_WHERE(i, first, threads, usages[i].rank != usages[first].rank);
        size_t found = list_busy(result, usages + first, usages + end, busy + count);
        crowds.threaded |= found > 1;
        count += found;
    }
    qsort(busy, count, sizeof *busy, by_node);
    for (size_t first = 0, end; first < count; first = end) {
        end = FIRST_WHERE(i, first, count, busy[i].node != busy[first].node);
        examine_node(busy + first, end - first, &crowds);
    }
    FOR_EACH (thread, busy, threads)
        hwloc_bitmap_free(thread->cpus);
    free(busy);
    return crowds;
}

static struct words crowd_text(const struct crowd *crowd)
{
    struct words list = words_of(" (%s)", short_name(crowd->cpus ? crowd->cpus : "").text);
    return words_of("%s on %s%s", counted(crowd->threads, "busy thread").text,
                    counted(crowd->cpu_count, "CPU").text, crowd->cpus ? list.text : "");
}

static struct words others_text(const struct alike_crowds *alike, const char *noun)
{
    return alike->count > 1
               ? words_of(", and it is alike on %s", counted(alike->count - 1, noun).text)
               : (struct words){""};
}

/* The share of the threads' CPU time that went into work and not into spinning, or 0 if unknown. */
static double working_share(const struct search *search, bool threaded)
{
    const struct result *result = search->result;
    const struct openmp *openmp = result->measured.openmp;
    double cpu_s = 0, work_s = 0;
    FOR_EACH (usage, result->threads, result->thread_count) {
        cpu_s += usage->cpu_s;
        if (!threaded && usage->thread != NONE)
            work_s += fmin(usage->cpu_s, search->figures->ranks[usage->rank].share.useful_s);
    }
    if (threaded && openmp)
        work_s = openmp->efficiency.parallel * openmp->threads * openmp->wall_s;
    return fmin(1, ratio(work_s, cpu_s));
}

/* More CPUs win back all of the loss. Fewer threads on the same CPUs leave the work to be done. */
static struct words outlook_text(const struct search *search, const struct crowds *crowds,
                                 double loss, bool too_many)
{
    double run_s = ratio(search->budget.total_s, search->budget.ranks);
    if (search->result->run.windowed)
        return words_of("Waiting for a CPU is known for the whole run only, and is taken to be the "
                        "same in this part of it.");
    double working = working_share(search, crowds->threaded);
    struct words fewer = {""};
    /* The work of ranks that are not selected is not known. */
    too_many &= search->budget.ranks == search->result->run.ranks;
    if (too_many && working > 0.95)
        fewer = words_of("; fewer on the same CPUs would save little");
    else if (too_many && working > 0)
        fewer = words_of(", and with fewer on the same CPUs about %s",
                         seconds_text(run_s * fmax(working, 1 - loss)).text);
    else if (too_many)
        fewer = words_of("; fewer on the same CPUs would save only their spinning");
    return words_of("With a CPU for each thread the run would take about %s instead of %s%s.",
                    seconds_text(run_s * (1 - loss)).text, seconds_text(run_s).text, fewer.text);
}

/* What a finding says before its cost, and after it. */
struct diagnosis {
    const char *kind;
    uint32_t rank;
    struct words fault, advice;
    bool too_many;
};

static struct diagnosis oversubscribed(const struct alike_crowds *alike)
{
    const struct crowd *crowd = &alike->worst;
    return (struct diagnosis){
        "oversubscribed", crowd->rank,
        words_of("Rank %u has %s%s, so they wait for their turn", crowd->rank,
                 crowd_text(crowd).text, others_text(alike, "other rank").text),
        crowd->untraced ? words_of("Neither MPI nor OpenMP was seen on %u of them: lower "
                                   "OPENBLAS_NUM_THREADS or MKL_NUM_THREADS for a BLAS, or "
                                   "OMP_NUM_THREADS for libgomp, or give each rank more CPUs.",
                                   crowd->untraced)
                        : words_of("Lower OMP_NUM_THREADS, or give each rank more CPUs (mpirun "
                                   "--map-by slot:PE=N, srun --cpus-per-task)."),
        true};
}

static struct diagnosis shared(const struct alike_crowds *alike)
{
    const struct crowd *crowd = &alike->worst;
    return (struct diagnosis){
        "shared_cpus", crowd->rank,
        words_of("Ranks %u and %u share CPUs: there are %s%s, so they wait for their turn",
                 crowd->rank, crowd->other_rank, crowd_text(crowd).text,
                 others_text(alike, "other node").text),
        words_of("Bind each rank to CPUs of its own, or run fewer ranks or threads per node."),
        true};
}

static struct diagnosis unbound(const struct alike_crowds *alike)
{
    const struct crowd *crowd = &alike->worst;
    return (struct diagnosis){
        "unbound_threads", crowd->rank,
        words_of(
            "The threads of rank %u are not bound: it has %s%s. They waited for a CPU all the same",
            crowd->rank, crowd_text(crowd).text, others_text(alike, "other rank").text),
        words_of(
            "Set OMP_PROC_BIND=true and OMP_PLACES=cores, and look for other work on the node."),
        false};
}

static struct diagnosis busy_node(const struct search *search)
{
    const struct result *result = search->result;
    uint32_t worst = LARGEST(search->queued, result->run.ranks), others = 0;
    for (uint32_t rank = 0; rank < result->run.ranks; rank++)
        others += rank != worst && search->queued[rank] > search->queued[worst] / 2;
    uint32_t node = result->ranks[worst].node;
    return (struct diagnosis){
        "busy_node", worst,
        words_of(
            "Rank %u%s%s waited for a CPU for %s of its time%s, although the job has enough CPUs. "
            "That slowed the run",
            worst, node == NONE ? "" : " on ",
            node == NONE ? "" : short_name(result->nodes[node]).text,
            percent_text(search->queued[worst]).text,
            others ? words_of(", and %s for over half as long", counted(others, "other rank").text)
                         .text
                   : ""),
        words_of("Look for other work on the node or a CPU quota, bind the ranks, and run again."),
        false};
}

void find_crowded_cpus(struct search *search)
{
    double loss = cpu_loss_share(search->result, search->figures), speed_up = 1 / (1 - loss);
    /* Nothing is lost by being queued while a message is on the network, which a replay shows. */
    double replayed = share_gained_by_speed_up(search->result, "all-cpus", speed_up);
    loss = replayed < 0.98 * loss ? replayed : loss;
    double cost_s = loss * search->budget.total_s;
    if (!matters(search, cost_s, WORTH_A_FINDING))
        return;
    struct crowds crowds = find_crowds(search->result);
    double most_s = fmax(fmax(crowds.oversubscribed.queued_s, crowds.shared.queued_s),
                         fmax(crowds.unbound.queued_s, crowds.elsewhere_s));
    /* Some other work is on every node. */
    if (most_s == 0 || (most_s == crowds.elsewhere_s && loss < CROWDED_SHARE))
        return;
    struct diagnosis found = most_s == crowds.oversubscribed.queued_s
                                 ? oversubscribed(&crowds.oversubscribed)
                             : most_s == crowds.shared.queued_s  ? shared(&crowds.shared)
                             : most_s == crowds.unbound.queued_s ? unbound(&crowds.unbound)
                                                                 : busy_node(search);
    search->found.crowded_s = search->lost_s = cost_s;
    add_finding(search,
                (struct finding){found.kind, .cost_s = cost_s, .site = NONE, .rank = found.rank},
                "%s (%s). %s %s Findings that this may explain are held back.", found.fault.text,
                cost_text(search, cost_s).text, found.advice.text,
                outlook_text(search, &crowds, loss, found.too_many).text);
    offer_speed_up(search, "", format_text("all-cpus"), speed_up);
}
