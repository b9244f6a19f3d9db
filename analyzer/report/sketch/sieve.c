#include "analyzer/report/sketch/sieve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"

struct sieve sieve_new(size_t item_size, size_t most)
{
    return (struct sieve){allocate(2 * most, item_size), item_size, 0, most, INFINITY};
}

static double *item_at(const struct sieve *sieve, size_t index)
{
    return (double *)((char *)sieve->items + index * sieve->item_size);
}

void sieve_settle(struct sieve *sieve)
{
    if (sieve->count <= sieve->most)
        return;
    size_t *order = largest_first(sieve->items, sieve->count, sieve->item_size, 0), kept = 0;
    sieve->limit = *item_at(sieve, order[sieve->count - sieve->most - 1]);
    free(order);
    for (size_t i = 0; i < sieve->count; i++)
        if (*item_at(sieve, i) < sieve->limit)
            memmove(item_at(sieve, kept++), item_at(sieve, i), sieve->item_size);
    sieve->count = kept;
}

void sieve_offer(struct sieve *sieve, const void *item)
{
    if (*(const double *)item >= sieve->limit)
        return;
    memcpy(item_at(sieve, sieve->count++), item, sieve->item_size);
    if (sieve->count == 2 * sieve->most)
        sieve_settle(sieve);
}
