#include "otf2out/support/table.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static bool double_slots(struct table *table)
{
    size_t count = table->slots.count ? 2 * table->slots.count : 64;
    if (!VECTOR_REACH(&table->slots, count))
        return false;
    memset(table->slots.items, 0, count * sizeof *table->slots.items);
    for (uint32_t row = 0; row < table->rows.count; row++) {
        size_t slot = table->rows.items[row].hash & (count - 1);
        while (table->slots.items[slot])
            slot = (slot + 1) & (count - 1);
        table->slots.items[slot] = row + 1;
    }
    return true;
}

uint32_t table_intern(struct table *table, const void *key, size_t bytes)
{
    if (2 * table->rows.count >= table->slots.count && !double_slots(table))
        return TABLE_NO_MEMORY;
    uint32_t hash = (uint32_t)crc32_z(0, key, bytes);
    size_t mask = table->slots.count - 1;
    size_t slot = hash & mask;
    for (; table->slots.items[slot]; slot = (slot + 1) & mask) {
        uint32_t row = table->slots.items[slot] - 1;
        const struct table_row *known = &table->rows.items[row];
        if (known->hash == hash && known->bytes == bytes &&
            memcmp(table_key(table, row), key, bytes) == 0)
            return row;
    }
    size_t start = table->keys.count;
    if (!VECTOR_REACH(&table->keys, start + (bytes | 7) + 1) ||
        !VECTOR_PUSH(&table->rows, (struct table_row){start, (uint32_t)bytes, hash}))
        return TABLE_NO_MEMORY;
    memcpy(table->keys.items + start, key, bytes);
    table->slots.items[slot] = (uint32_t)table->rows.count;
    return (uint32_t)table->rows.count - 1;
}

void table_free(struct table *table)
{
    free(table->keys.items);
    free(table->rows.items);
    free(table->slots.items);
    *table = (struct table){0};
}
