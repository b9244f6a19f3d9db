#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/summarize/summarize.h"

static void keep_worst(const struct trace *trace, const struct wait_entry *entry,
                       struct instance *worst)
{
    double time_s = seconds_of(trace, (uint64_t)entry->worst.value);
    if (time_s > worst->time_s)
        *worst = (struct instance){instant_of(trace, entry->worst.at), time_s, entry->rank,
                                   entry->late_rank};
}

static bool starts_pair_of_sites(const struct wait_entry *entry)
{
    return entry->kind != entry[-1].kind || entry->site != entry[-1].site ||
           entry->late_site != entry[-1].late_site;
}

static struct precedence precedence_of_wait(const void *item)
{
    const struct site_wait *wait = item;
    return (struct precedence){wait->time_s, pair_of(wait->site, wait->late_site), wait->kind};
}

static void list_site_waits(const struct trace *trace, const struct tally *tally,
                            struct result *result, struct figures *figures)
{
    size_t count = 0;
    FOR_ENTRIES (wait, entry, tally)
        count += !count || starts_pair_of_sites(entry);
    RESULT_ARRAY(result, figures->site_waits, count);
    size_t *counted_in = allocate(result->run.ranks, sizeof *counted_in);
    double late_rank_s = 0;
    FOR_ENTRIES (wait, entry, tally) {
        bool starts = !figures->site_wait_count || starts_pair_of_sites(entry);
        if (starts)
            figures->site_waits[figures->site_wait_count++] = (struct site_wait){
                .kind = entry->kind, .site = entry->site, .late_site = entry->late_site};
        struct site_wait *wait = &figures->site_waits[figures->site_wait_count - 1];
        if (starts || entry->late_rank != entry[-1].late_rank) {
            wait->late_ranks++;
            late_rank_s = 0;
        }
        wait->waiting_ranks += counted_in[entry->rank] != figures->site_wait_count;
        counted_in[entry->rank] = figures->site_wait_count;
        wait->time_s += seconds_of(trace, entry->time);
        wait->count += entry->count;
        late_rank_s += seconds_of(trace, entry->time);
        if (late_rank_s > wait->late_rank_s) {
            wait->late_rank_s = late_rank_s;
            wait->late_rank = entry->late_rank;
        }
        keep_worst(trace, entry, &wait->worst);
    }
    free(counted_in);
    SORT_LONGEST_FIRST(figures->site_waits, count, precedence_of_wait);
}

struct pair_wait {
    uint32_t shortness[2]; /* ~time, as a key */
    uint32_t rank, late_rank, kind;
    uint64_t time, count;
};

static void list_rank_waits(const struct trace *trace, const struct tally *tally,
                            struct result *result, struct figures *figures)
{
    VECTOR(struct pair_wait) pairs = {0};
    struct pair_wait *pair = VECTOR_EXTEND(&pairs, ENTRY_COUNT(tally, wait));
    FOR_ENTRIES (wait, entry, tally)
        *pair++ = (struct pair_wait){{0},         entry->rank, entry->late_rank,
                                     entry->kind, entry->time, entry->count};
    VECTOR_SORT(&pairs, rank, 3);
    size_t kept = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        struct pair_wait sum = pairs.at[i];
        pair = &pairs.at[kept ? kept - 1 : 0];
        if (kept && pair->rank == sum.rank && pair->late_rank == sum.late_rank &&
            pair->kind == sum.kind) {
            sum.time += pair->time;
            sum.count += pair->count;
            kept--;
        }
        sum.shortness[0] = (uint32_t)(~sum.time >> 32);
        sum.shortness[1] = (uint32_t)~sum.time;
        pairs.at[kept++] = sum;
    }
    figures->rank_wait_count = pairs.count = kept;
    VECTOR_SORT(&pairs, shortness, 2);

    RESULT_ARRAY(result, figures->rank_waits, kept);
    struct rank_wait *wait = figures->rank_waits;
    FOR_EACH (sum, pairs.at, kept)
        *wait++ = (struct rank_wait){sum->kind, sum->rank, sum->late_rank,
                                     seconds_of(trace, sum->time), sum->count};
    VECTOR_FREE(&pairs);
}

void summarize_waits(const struct trace *trace, const struct measurement *measurement,
                     struct result *result, struct figures *figures)
{
    const struct tally *tally = &measurement->tally;
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        RESULT_ARRAY(result, figures->waits[kind].by_rank, result->run.ranks);
        RESULT_ARRAY(result, figures->waits[kind].caused_by_rank, result->run.ranks);
    }
    MERGE(&((struct merging){trace, tally, result}), wait, figures->waits, NULL);
    FOR_ENTRIES (wait, entry, tally) {
        struct wait *wait = &figures->waits[entry->kind];
        if (measurement->has_causes)
            wait->caused_by_rank[entry->late_rank] += seconds_of(trace, entry->time);
        keep_worst(trace, entry, &wait->worst);
        if (!wait_kinds[entry->kind].collective)
            figures->sites[entry->site].longest_chain = 1;
    }
    list_site_waits(trace, tally, result, figures);
    if (measurement->has_causes)
        list_rank_waits(trace, tally, result, figures);
}
