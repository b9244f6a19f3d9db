#include <stdlib.h>

#include "analyzer/summarize/summarize.h"

static int compare_causes(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return longer_first(a->total_s, b->total_s, pair_of(a->rank, a->site) * 2 + a->in_call,
                        pair_of(b->rank, b->site) * 2 + b->in_call);
}

static int compare_parts(const void *left, const void *right)
{
    const struct path_part *a = left, *b = right;
    return longer_first(a->before_s + a->in_call_s, b->before_s + b->in_call_s, a->site, b->site);
}

static void summarize_path(const struct trace *trace, const struct tally *rows,
                           struct result *result, struct figures *figures)
{
    struct critical_path *path = &figures->critical_path;
    RESULT_ARRAY(result, path->by_routine, result->routine_count);
    RESULT_ARRAY(result, path->parts, result->site_count);
    FOR_ROWS (row, rows, TOPIC_PATH) {
        uint32_t site = row->key.id[0];
        double before_s = seconds_of(trace, row->sum[0]), inside_s = seconds_of(trace, row->sum[1]);
        path->length_s += before_s + inside_s;
        path->application_s += before_s;
        figures->ranks[row->key.id[1]].critical_s += before_s + inside_s;
        if (site == NONE) /* the code after a rank's last call */
            continue;
        path->by_routine[result->sites[site].routine] += inside_s;
        if (path->part_count == 0 || path->parts[path->part_count - 1].site != site)
            path->parts[path->part_count++].site = site;
        path->parts[path->part_count - 1].before_s += before_s;
        path->parts[path->part_count - 1].in_call_s += inside_s;
    }
    qsort(path->parts, path->part_count, sizeof *path->parts, compare_parts);
}

void summarize_causes(const struct trace *trace, const struct tally *rows, struct result *result,
                      struct figures *figures)
{
    figures->has_causes = true;
    RESULT_ARRAY(result, figures->causes, row_count(rows, TOPIC_CAUSE));
    FOR_ROWS (row, rows, TOPIC_CAUSE) {
        struct cause cause = {row->key.id[0], row->key.id[1], row->key.id[2],
                              seconds_of(trace, row->sum[0]), seconds_of(trace, row->sum[1])};
        figures->causes[figures->cause_count++] = cause;
        figures->ranks[cause.rank].root_cause_s += cause.total_s;
    }
    qsort(figures->causes, figures->cause_count, sizeof *figures->causes, compare_causes);

    FOR_ROWS (row, rows, TOPIC_CHAIN) {
        struct site_time *site = &figures->sites[row->key.id[0]];
        /* A token that goes round a ring many times is still a chain of the ring's ranks. */
        uint32_t length = (uint32_t)earlier_of(row->peak, result->run.ranks - 1);
        site->chained_s += seconds_of(trace, row->sum[0]);
        if (length > site->longest_chain)
            site->longest_chain = length;
    }
    summarize_path(trace, rows, result, figures);
}
