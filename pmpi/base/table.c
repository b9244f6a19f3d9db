#include "pmpi/base/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 16 };

static struct key *free_slot(const struct table *table, struct key key)
{
    size_t i = table_home(table, key);
    while (table_slot(table, i)->kind)
        i = (i + 1) & table->mask;
    return table_slot(table, i);
}

static bool grow(struct table *table, size_t value_bytes)
{
    size_t slots = table->slots ? 2 * (table->mask + 1) : FIRST_SLOTS;
    size_t slot_bytes = sizeof(struct key) + (value_bytes + 7) / 8 * 8;
    int saved_errno = errno;
    struct table larger = {calloc(slots, slot_bytes), slots - 1, table->used, slot_bytes};
    errno = saved_errno;
    if (!larger.slots)
        return false;
    for (struct key *value = NULL; (value = table_next(table, value));)
        memcpy(free_slot(&larger, value[-1]), value - 1, slot_bytes);
    free(table->slots);
    *table = larger;
    return true;
}

void *table_insert(struct table *table, struct key key, size_t value_bytes)
{
    void *value = table_find(table, key);
    if (value)
        return value;
    if ((!table->slots || 2 * table->used > table->mask) && !grow(table, value_bytes))
        return NULL;
    struct key *slot = free_slot(table, key);
    *slot = key;
    table->used++;
    return memset(slot + 1, 0, value_bytes);
}

static size_t index_of(const struct table *table, const void *value)
{
    return (size_t)((const char *)value - sizeof(struct key) - table->slots) / table->slot_bytes;
}

void table_remove(struct table *table, void *value)
{
    size_t hole = index_of(table, value);
    /* Close the gap, so that no search stops short of its key. */
    for (size_t i = (hole + 1) & table->mask; table_slot(table, i)->kind;
         i = (i + 1) & table->mask) {
        size_t home = table_home(table, *table_slot(table, i));
        if (((i - home) & table->mask) >= ((i - hole) & table->mask)) {
            memcpy(table_slot(table, hole), table_slot(table, i), table->slot_bytes);
            hole = i;
        }
    }
    *table_slot(table, hole) = (struct key){0};
    table->used--;
}

void *table_next(const struct table *table, const void *value)
{
    if (!table->slots)
        return NULL;
    for (size_t i = value ? index_of(table, value) + 1 : 0; i <= table->mask; i++)
        if (table_slot(table, i)->kind)
            return table_slot(table, i) + 1;
    return NULL;
}

void table_clear(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}

uint64_t hash_number(uint64_t seed, uint64_t number)
{
    uint64_t hash = (seed + 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;
    hash = (hash ^ hash >> 32 ^ number) * 0xd6e8feb86659fd93;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 32;
}

uint64_t hash_text(uint64_t seed, const char *text, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, text + at, bytes - at < sizeof word ? bytes - at : sizeof word);
        seed = hash_number(seed, word);
    }
    return hash_number(seed, bytes);
}
