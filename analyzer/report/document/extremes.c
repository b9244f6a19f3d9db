/* The rows that a page needs so that sorting it by any figure shows the true top of the table. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/document/document.h"

struct candidate {
    double value;
    size_t position;
};

static int highest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return COMPARE(b->value, a->value) ?: COMPARE(a->position, b->position);
}

static size_t keep_highest(struct candidate *candidates, size_t count)
{
    qsort(candidates, count, sizeof *candidates, highest_first);
    return count < EXTREME_ROWS ? count : EXTREME_ROWS;
}

/* A table of pairs has millions of rows, so only those that may still win are sorted. */
static void mark_end(const struct table *table, size_t column, double sign, const size_t *order,
                     bool *is_kept)
{
    struct candidate candidates[4 * EXTREME_ROWS];
    size_t count = 0;
    double to_beat = -INFINITY;
    for (size_t position = 0; position < table->row_count; position++) {
        double value = sign * cell_at(table, order[position], column)->number;
        if (isfinite(value) && value > to_beat)
            candidates[count++] = (struct candidate){value, position};
        if (count == COUNT_OF(candidates)) {
            count = keep_highest(candidates, count);
            to_beat = candidates[count - 1].value;
        }
    }
    count = keep_highest(candidates, count);
    for (size_t i = 0; i < count; i++)
        is_kept[candidates[i].position] = true;
}

size_t keep_extreme_rows(const struct table *table, size_t *order, size_t kept)
{
    bool *is_kept = allocate(table->row_count, sizeof *is_kept);
    for (size_t column = 0; column < table->column_count; column++)
        if (table->columns[column].title && is_figure(table->columns[column].type)) {
            mark_end(table, column, 1, order, is_kept);
            mark_end(table, column, -1, order, is_kept);
        }
    for (size_t position = kept; position < table->row_count; position++)
        if (is_kept[position])
            order[kept++] = order[position];
    free(is_kept);
    return kept;
}
