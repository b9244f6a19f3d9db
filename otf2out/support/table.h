/* Numbers distinct byte strings from 0, in the order that they first appear. */
#ifndef MPITRACE_SUPPORT_TABLE_H
#define MPITRACE_SUPPORT_TABLE_H

#include "otf2out/support/vector.h"

#define TABLE_NO_MEMORY UINT32_MAX

struct table_row {
    size_t start;
    uint32_t bytes, hash;
};

/* A zeroed one is empty. */
struct table {
    byte_vector keys;
    VECTOR(struct table_row) rows;
    id_vector slots; /* row + 1 */
};

/* The key's row, which is new if it equals the count of rows before the call. */
uint32_t table_intern(struct table *table, const void *key, size_t bytes);

/* Aligned to 8 bytes, followed by a zero byte, and valid until the next table_intern. */
static inline const void *table_key(const struct table *table, uint32_t row)
{
    return table->keys.items + table->rows.items[row].start;
}

void table_free(struct table *table);

#endif
