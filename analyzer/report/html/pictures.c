/* The data of the communication matrix, and of the chart of waits by rank. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/report/json/json.h"

enum { MOST_GROUPS = 128 };

/* Ranks in groups of neighbours. */
struct groups {
    uint32_t size;
    size_t count;
};

static struct groups groups_of(const struct result *result)
{
    uint32_t size = (result->run.ranks + MOST_GROUPS - 1) / MOST_GROUPS;
    return (struct groups){size, (result->run.ranks + size - 1) / size};
}

static json_t *grouped(const struct result *result, double *values, size_t count)
{
    json_t *numbers = json_figures(values, count);
    free(values);
    return json_pack("{sI sI so}", "ranks", (json_int_t)result->run.ranks, "group",
                     (json_int_t)groups_of(result).size, "values", numbers);
}

/* Bytes and transfers, row by row. */
json_t *matrix_data(const struct result *result)
{
    struct groups groups = groups_of(result);
    double *cells = allocate(2 * groups.count * groups.count, sizeof *cells);
    FOR_EACH (pair, result->matrix, result->matrix_count) {
        double *cell =
            &cells[2 * (pair->from / groups.size * groups.count + pair->to / groups.size)];
        cell[0] += (double)pair->bytes;
        cell[1] += (double)pair->transfers;
    }
    return grouped(result, cells, 2 * groups.count * groups.count);
}

/* Seconds that each group waited, and was waited for. */
json_t *waiting_data(const struct result *result, const struct figures *figures)
{
    struct groups groups = groups_of(result);
    double *sums_s = allocate(2 * groups.count, sizeof *sums_s);
    FOR_EACH (wait, figures->waits, WAIT_KINDS)
        for (size_t rank = 0; wait->time_s > 0 && rank < result->run.ranks; rank++) {
            sums_s[2 * (rank / groups.size)] += wait->by_rank[rank];
            sums_s[2 * (rank / groups.size) + 1] += wait->caused_by_rank[rank];
        }
    return grouped(result, sums_s, 2 * groups.count);
}
