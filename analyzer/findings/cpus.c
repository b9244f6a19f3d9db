/* Threads that want a CPU and have none: too many on one rank, ranks that share CPUs, no binding.
 * The cost is their wait for a CPU, divided by the number of busy threads in their rank. */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"
#include "analyzer/model/openmp.h"

#define BUSY_SHARE 0.1 /* of the run, on a CPU or waiting for one */
#define WORTH_A_FINDING 0.05
#define FLUSHER_NAME "mpitrace"

struct busy_thread {
    const struct thread_usage *usage;
    uint32_t node;
    double cost_s;
    cpu_set_t cpus;
};

/* Busy threads that may run only on some CPUs. */
struct crowd {
    const struct thread_usage *first;
    const char *cpus;    /* as a list, if that is one thread's own */
    uint32_t other_rank; /* or NONE */
    unsigned threads, untraced, cpu_count;
    double cost_s;
};

/* Crowds of one kind: the costliest, and all together. */
struct tally_of_crowds {
    struct crowd worst;
    unsigned count;
    double cost_s;
};

/* False for a list that is empty or beyond what a cpu_set_t holds. */
static bool parse_cpus(const char *list, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    for (char *end; *list; list = end + (*end != '\0')) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        if (last >= CPU_SETSIZE)
            return false;
        for (; first <= last; first++)
            CPU_SET(first, cpus);
    }
    return CPU_COUNT(cpus) > 0;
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
        busy[count] = (struct busy_thread){.usage = usage, .node = result->ranks[usage->rank].node};
        count += usage->cpu_s + usage->cpu_wait_s > BUSY_SHARE * run_s &&
                 strcmp(usage->name, FLUSHER_NAME) != 0 &&
                 parse_cpus(usage->cpus, &busy[count].cpus);
    }
    for (size_t i = 0; i < count; i++)
        busy[i].cost_s = busy[i].usage->cpu_wait_s / (double)count;
    return count;
}

static struct crowd crowd_within(const struct busy_thread *busy, size_t count,
                                 const cpu_set_t *cpus, const char *list)
{
    struct crowd crowd = {.cpus = list, .other_rank = NONE, .cpu_count = (unsigned)CPU_COUNT(cpus)};
    for (const struct busy_thread *thread = busy; thread < busy + count; thread++) {
        cpu_set_t common;
        CPU_AND(&common, &thread->cpus, cpus);
        if (!CPU_EQUAL(&common, &thread->cpus))
            continue;
        if (!crowd.first)
            crowd.first = thread->usage;
        else if (crowd.other_rank == NONE && thread->usage->rank != crowd.first->rank)
            crowd.other_rank = thread->usage->rank;
        crowd.threads++;
        crowd.untraced += thread->usage->thread == NONE;
        crowd.cost_s += thread->cost_s;
    }
    return crowd;
}

static bool is_too_many(const struct crowd *crowd)
{
    return crowd->threads > crowd->cpu_count;
}

/* The costliest set of CPUs with more threads than CPUs; of one rank, or else of several. */
static struct crowd worst_crowd(const struct busy_thread *busy, size_t count, bool of_several)
{
    struct crowd worst = {0};
    cpu_set_t all;
    CPU_ZERO(&all);
    for (size_t i = 0; i <= count; i++) {
        if (i > 0 && i < count && CPU_EQUAL(&busy[i].cpus, &busy[i - 1].cpus))
            continue;
        if (i < count)
            CPU_OR(&all, &all, &busy[i].cpus);
        struct crowd crowd = i < count
                                 ? crowd_within(busy, count, &busy[i].cpus, busy[i].usage->cpus)
                                 : crowd_within(busy, count, &all, NULL);
        if (is_too_many(&crowd) && crowd.cost_s > worst.cost_s &&
            (crowd.other_rank != NONE) == of_several)
            worst = crowd;
    }
    return worst;
}

static void count_crowd(struct tally_of_crowds *tally, struct crowd crowd)
{
    if (crowd.cost_s > tally->worst.cost_s)
        tally->worst = crowd;
    tally->count += crowd.cost_s > 0;
    tally->cost_s += crowd.cost_s;
}

struct crowds {
    struct tally_of_crowds oversubscribed, shared, unbound;
};

static size_t end_of_rank(const struct busy_thread *busy, size_t first, size_t count)
{
    size_t end = first;
    while (end < count && busy[end].usage->rank == busy[first].usage->rank)
        end++;
    return end;
}

/* Each cause hides the next, which would only be its consequence. */
static void examine_node(const struct busy_thread *busy, size_t count, struct crowds *crowds)
{
    unsigned before = crowds->oversubscribed.count + crowds->shared.count;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_rank(busy, first, count);
        count_crowd(&crowds->oversubscribed, worst_crowd(busy + first, end - first, false));
    }
    if (crowds->oversubscribed.count + crowds->shared.count == before)
        count_crowd(&crowds->shared, worst_crowd(busy, count, true));
    if (crowds->oversubscribed.count + crowds->shared.count > before)
        return;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_rank(busy, first, count);
        struct crowd crowd =
            crowd_within(busy + first, end - first, &busy[first].cpus, busy[first].usage->cpus);
        if (crowd.threads > 1)
            count_crowd(&crowds->unbound, crowd);
    }
}

static int by_node(const void *left, const void *right)
{
    const struct busy_thread *a = left, *b = right;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return (a->usage > b->usage) - (a->usage < b->usage);
}

/* A run of single-threaded ranks is left alone: its launcher does not crowd them unless told to. */
static struct crowds find_crowds(const struct result *result)
{
    struct crowds crowds = {0};
    struct busy_thread *busy = allocate(result->thread_count + 1, sizeof *busy);
    const struct thread_usage *last = result->threads + result->thread_count;
    size_t count = 0;
    bool threaded = false;
    for (const struct thread_usage *first = result->threads, *end; first < last; first = end) {
        for (end = first; end < last && end->rank == first->rank;)
            end++;
        size_t found = list_busy(result, first, end, busy + count);
        threaded |= found > 1 || result->openmp;
        count += found;
    }
    qsort(busy, count, sizeof *busy, by_node);
    for (size_t first = 0, end; threaded && first < count; first = end) {
        for (end = first; end < count && busy[end].node == busy[first].node;)
            end++;
        examine_node(busy + first, end - first, &crowds);
    }
    free(busy);
    return crowds;
}

static struct words crowd_text(const struct crowd *crowd)
{
    struct words list = words_of(" (%s)", short_name(crowd->cpus ? crowd->cpus : "").text);
    return words_of("%s on %s%s", counted(crowd->threads, "busy thread").text,
                    counted(crowd->cpu_count, "CPU").text, crowd->cpus ? list.text : "");
}

static struct words others_text(const struct tally_of_crowds *tally, const char *noun)
{
    return tally->count > 1
               ? words_of(", and it is alike on %s", counted(tally->count - 1, noun).text)
               : (struct words){""};
}

/* Whether it is worth a finding, which is then begun. */
static bool begin_finding(struct search *search, const struct tally_of_crowds *tally,
                          const char *kind, struct finding *finding)
{
    if (!tally->worst.first || !matters(search, tally->cost_s, WORTH_A_FINDING))
        return false;
    *finding = (struct finding){
        .kind = kind, .cost_s = tally->cost_s, .site = NONE, .rank = tally->worst.first->rank};
    return true;
}

void find_crowded_cpus(struct search *search)
{
    /* The kernel's counts are of the whole run, and cannot be set against a part of it. */
    const struct result *result = search->result;
    if (!result->thread_count || result->run.windowed)
        return;
    struct crowds crowds = find_crowds(result);
    struct finding finding;
    const struct crowd *crowd = &crowds.oversubscribed.worst;
    if (begin_finding(search, &crowds.oversubscribed, "oversubscribed", &finding)) {
        search->crowded_s += finding.cost_s;
        add_finding(search, finding, "Rank %u has %s%s, so they wait for their turn (%s). %s",
                    finding.rank, crowd_text(crowd).text,
                    others_text(&crowds.oversubscribed, "other rank").text,
                    cost_text(search, finding.cost_s).text,
                    crowd->untraced
                        ? words_of("Neither MPI nor OpenMP was seen on %u of them: if they are a "
                                   "BLAS's, set OPENBLAS_NUM_THREADS or MKL_NUM_THREADS to 1.",
                                   crowd->untraced)
                              .text
                        : "Lower OMP_NUM_THREADS, or give each rank more CPUs (mpirun --map-by "
                          "slot:PE=N, srun --cpus-per-task).");
    }
    crowd = &crowds.shared.worst;
    if (begin_finding(search, &crowds.shared, "shared_cpus", &finding)) {
        search->crowded_s += finding.cost_s;
        add_finding(search, finding,
                    "Ranks %u and %u share CPUs: there are %s%s, so they wait for their turn (%s). "
                    "Run fewer ranks or threads per node, and bind each rank to CPUs of its own.",
                    finding.rank, crowd->other_rank, crowd_text(crowd).text,
                    others_text(&crowds.shared, "other node").text,
                    cost_text(search, finding.cost_s).text);
    }
    if (begin_finding(search, &crowds.unbound, "unbound_threads", &finding))
        add_finding(
            search, finding,
            "The threads of rank %u are not bound: it has %s%s. They waited for a CPU all "
            "the same (%s). Set OMP_PROC_BIND=true and OMP_PLACES=cores, and look for other "
            "work on the node.",
            finding.rank, crowd_text(&crowds.unbound.worst).text,
            others_text(&crowds.unbound, "other rank").text,
            cost_text(search, finding.cost_s).text);
}
