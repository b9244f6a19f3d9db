/* A hash table from two-word keys to values of one size, kept in place. The caller locks. An
 * all-zero table is empty. A pointer to a value lasts until the next insertion or removal. */
#ifndef MPITRACE_BASE_TABLE_H
#define MPITRACE_BASE_TABLE_H

#include "pmpi/base/shared.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `kind` is never 0, which marks a free slot. */
struct key {
    uint64_t kind, id;
};

struct table {
    char *slots; /* a key and a value each */
    size_t mask, used, slot_bytes;
};

static inline struct key *table_slot(const struct table *table, size_t index)
{
    return (struct key *)(table->slots + index * table->slot_bytes);
}

static inline size_t table_home(const struct table *table, struct key key)
{
    return (size_t)((key.id + key.kind * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15 >> 32) &
           table->mask;
}

static inline void *table_find(const struct table *table, struct key key)
{
    if (!table->slots)
        return NULL;
    for (size_t i = table_home(table, key);; i = (i + 1) & table->mask) {
        struct key *slot = table_slot(table, i);
        if (slot->id == key.id && slot->kind == key.kind)
            return slot + 1;
        if (!slot->kind)
            return NULL;
    }
}

/* The key's value, zeroed if it is new. Null if memory is short. */
APART void *table_insert(struct table *table, struct key key, size_t value_bytes);

APART void table_remove(struct table *table, void *value);

/* The value after `value`, or the first if that is null. */
void *table_next(const struct table *table, const void *value);

static inline struct key table_key(const void *value)
{
    return ((const struct key *)value)[-1];
}

void table_clear(struct table *table);

/* For identities that several ranks must derive alike. */
uint64_t hash_number(uint64_t seed, uint64_t number);
uint64_t hash_text(uint64_t seed, const char *text, size_t bytes);

#endif
