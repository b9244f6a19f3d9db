/* Ranking and shares, which every report needs. */
#ifndef MPITRACE_BASE_ORDER_H
#define MPITRACE_BASE_ORDER_H

#include <stddef.h>
#include <stdint.h>

#include "otf2out/common/vector.h"

/* The indices of `records`, by the double at `offset` in each; ties keep their order. Free it. */
size_t *largest_first(const void *records, size_t count, size_t size, size_t offset);
#define LARGEST_FIRST(records, count, member)                                                      \
    largest_first(records, count, sizeof *(records), offsetof(__typeof__(*(records)), member))

/* The index of the first of the largest doubles, which lie `stride` bytes apart. */
uint32_t largest_of(const double *first, size_t count, size_t stride);
#define LARGEST(values, count) largest_of(values, count, sizeof(double))
#define LARGEST_BY(records, count, member) largest_of(&(records)->member, count, sizeof *(records))

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* sort.c. A stable sort in linear time. Lists by pair of ranks run into millions, where qsort would
 * take longer than the analysis that made them. Any thread may call it. */

/* By `words` numbers of 32 bits in a row, the first of which counts most. Moves the items. */
#define VECTOR_SORT(t, member, words)                                                              \
    vector_sort(&(t)->raw, sizeof *(t)->at, offsetof(__typeof__(*(t)->at), member), words)

void vector_sort(struct vector *vector, size_t item_bytes, size_t key_offset, unsigned words);

/* Longer times come first, and equal ones in the order of their tie-breakers. None is negative. */
struct precedence {
    double time_s;
    uint64_t tie;
    uint32_t next_tie;
};

#define SORT_LONGEST_FIRST(items, count, precedence_of)                                            \
    sort_longest_first(items, count, sizeof *(items), precedence_of)
void sort_longest_first(void *items, size_t count, size_t item_bytes,
                        struct precedence (*precedence_of)(const void *item));

#endif
