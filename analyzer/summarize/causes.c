#include "analyzer/base/order.h"
#include "analyzer/summarize/summarize.h"

static struct precedence precedence_of_cause(const void *item)
{
    const struct cause *cause = item;
    return (struct precedence){cause->total_s,
                               pair_of(cause->rank, cause->site) * 2 + cause->in_call,
                               cause->previous_site};
}

static struct precedence precedence_of_part(const void *item)
{
    const struct path_part *part = item;
    return (struct precedence){part->before_s + part->in_call_s, part->site, 0};
}

static void summarize_path(const struct trace *trace, const struct tally *tally,
                           struct result *result, struct figures *figures)
{
    struct critical_path *path = &figures->critical_path;
    RESULT_ARRAY(result, path->by_routine, result->routine_count);
    RESULT_ARRAY(result, path->parts, result->site_count);
    MERGE(&((struct merging){trace, tally, result}), critical_path, path, NULL);
    double stretch_s = 0, longest_s = 0;
    FOR_ENTRIES (path, entry, tally) {
        uint32_t site = entry->site, previous_site = entry->previous_site;
        double before_s = seconds_of(trace, entry->before),
               inside_s = seconds_of(trace, entry->in_call);
        path->length_s += before_s + inside_s;
        figures->ranks[entry->rank].critical_s += before_s + inside_s;
        if (site == NONE) /* the code after a rank's last call */
            continue;
        path->by_routine[result->sites[site].routine] += inside_s;
        if (path->part_count == 0 || path->parts[path->part_count - 1].site != site) {
            path->parts[path->part_count++] =
                (struct path_part){.site = site, .previous_site = NONE};
            stretch_s = longest_s = 0;
        } else if (previous_site != entry[-1].previous_site) {
            stretch_s = 0;
        }
        struct path_part *part = &path->parts[path->part_count - 1];
        part->before_s += before_s;
        part->in_call_s += inside_s;
        stretch_s += before_s;
        if (stretch_s > longest_s) {
            longest_s = stretch_s;
            part->previous_site = previous_site;
        }
    }
    SORT_LONGEST_FIRST(path->parts, path->part_count, precedence_of_part);
}

static void list_causes(const struct trace *trace, const struct tally *tally, struct result *result,
                        struct figures *figures)
{
    RESULT_ARRAY(result, figures->causes, ENTRY_COUNT(tally, cause));
    struct cause *sum = NULL;
    FOR_ENTRIES (cause, entry, tally) {
        struct cause cause = {.rank = entry->rank,
                              .site = entry->site,
                              .in_call = entry->in_call,
                              .previous_site = entry->previous_site,
                              .direct_s = seconds_of(trace, entry->direct),
                              .total_s = seconds_of(trace, entry->total)};
        if (sum && sum->rank == cause.rank && sum->site == cause.site &&
            sum->in_call == cause.in_call && sum->previous_site == cause.previous_site) {
            sum->direct_s += cause.direct_s;
            sum->total_s += cause.total_s;
        } else {
            sum = &figures->causes[figures->cause_count++];
            *sum = cause;
        }
        if (entry->waiting_site != NONE &&
            cause.total_s > figures->sites[entry->waiting_site].main_cause.total_s)
            figures->sites[entry->waiting_site].main_cause = cause;
    }
    SORT_LONGEST_FIRST(figures->causes, figures->cause_count, precedence_of_cause);
}

void summarize_causes(const struct trace *trace, const struct tally *tally, struct result *result,
                      struct figures *figures)
{
    figures->has_causes = true;
    list_causes(trace, tally, result, figures);
    FOR_ENTRIES (chain, entry, tally) {
        struct site_time *site = &figures->sites[entry->site];
        /* A token that goes round a ring many times is still a chain of the ring's ranks. */
        uint32_t length = (uint32_t)earlier_of(entry->longest.value, result->run.ranks - 1);
        if (length > site->longest_chain)
            site->longest_chain = length;
    }
    summarize_path(trace, tally, result, figures);
}
