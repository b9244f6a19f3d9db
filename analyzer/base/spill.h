/* The analyzer's store for vectors, and so for everything whose size follows the trace's. They live
 * in memory up to a budget, and beyond it in a mapped temporary file, which no limit on the data
 * segment counts. If there is no room in either, the program ends. */
#ifndef MPITRACE_BASE_SPILL_H
#define MPITRACE_BASE_SPILL_H

#include "otf2out/common/vector.h"

/* Appends the items of another vector, and frees that. */
#define VECTOR_TAKE(v, other) vector_take(&(v)->raw, &(other)->raw, ITEM_BYTES(v))
/* Fills a large vector's last page with zeroed items, so that VECTOR_TAKE can move the pages of the
 * next one behind it and need not copy them. The size of an item is a power of two. */
#define VECTOR_PAD(v) vector_pad(&(v)->raw, ITEM_BYTES(v))

/* This process's part of the machine's memory, or of its control group's. */
size_t vector_budget_bytes(unsigned processes_on_node);
/* Call before any vector grows. */
void vector_set_budget(unsigned processes_on_node);
void vector_take(struct vector *vector, struct vector *other, size_t item_bytes);
void vector_pad(struct vector *vector, size_t item_bytes);
/* Gives an empty vector that many items, for a loop that writes them while it reads `other` at the
 * same index. In huge pages the two addresses would end alike, and each load would wait for a
 * store.
 */
void *vector_staggered(struct vector *vector, size_t count, size_t item_bytes, const void *other);

#endif
