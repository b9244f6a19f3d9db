/* Keyed sums that threads and processes gather apart and the leader reads as one sorted list.
 * They are integers, so the totals do not depend on how the work was divided.
 *
 * An entry belongs to a topic, which names its keys and sums; model/topics.h declares them. The
 * macros here take the topic's name, and keys as designated initialisers. */
#ifndef MPITRACE_BASE_TALLY_H
#define MPITRACE_BASE_TALLY_H

#include "analyzer/base/index.h"
#include "analyzer/base/workers.h"

enum { TALLY_KEYS = 5, TALLY_SUMS = 4, CACHED_ENTRIES = 4096 };

struct tally_key {
    uint32_t topic;
    uint32_t word[TALLY_KEYS];
};

/* The largest value noted, and the earliest time that it had. */
struct peak {
    int64_t value;
    int64_t at;
};

/* An entry of any topic, as it is stored, sorted and merged. */
struct __attribute__((may_alias)) tally_entry {
    struct tally_key key;
    uint64_t sums[TALLY_SUMS];
    struct peak peak;
};

/* One per worker. A zeroed tally is empty. */
struct tally {
    struct map index;
    VECTOR(struct tally_entry) entries;
    WORKER_PADDING;
};

/* The entry of one topic that a loop had last, and is likely to want again. Zeroed at first. */
struct tally_hint {
    uint32_t entry; /* its index + 1 */
};

/* Keys that are not given are 0. */
#define KEY_OF(topic, ...)                                                                         \
    ((union topic##_keys){.named = {.number_of_topic = topic##_topic, __VA_ARGS__}}.stored)

/* The entry with those keys, until the next call. */
#define TALLY(tally, topic, ...)                                                                   \
    ((struct topic##_entry *)tally_at(tally, KEY_OF(topic, __VA_ARGS__)))
/* The same for keys that will seldom come again. One that does may get a second entry. */
#define TALLY_ONCE(tally, topic, ...)                                                              \
    ((struct topic##_entry *)tally_at_once(tally, KEY_OF(topic, __VA_ARGS__)))
#define TALLY_AGAIN(tally, hint, topic, ...)                                                       \
    ((struct topic##_entry *)tally_at_again(tally, hint, KEY_OF(topic, __VA_ARGS__)))

/* These read a sorted tally. An entry that is not found is all zeros. */
#define TALLY_FIND(tally, topic, ...)                                                              \
    ((const struct topic##_entry *)tally_find(tally, KEY_OF(topic, __VA_ARGS__)))
#define ENTRY_COUNT(tally, topic) tally_count(tally, topic##_topic)
#define FOR_ENTRIES(topic, each, tally) FOR_ENTRIES_FROM (topic, each, tally, )
/* From those keys to the end of the topic. */
#define FOR_ENTRIES_FROM(topic, each, tally, ...)                                                  \
    for (const struct topic##_entry *each = tally_first_from(tally, KEY_OF(topic, __VA_ARGS__)),   \
                                    *each##_end = tally_end(tally, topic##_topic);                 \
         (each) != each##_end; (each)++)

/* Passing the key through memory would cost more than the look-up. */
ALWAYS_INLINE void *tally_at(struct tally *tally, struct tally_key key)
{
    uint32_t *index = map_at(&tally->index, key_of(pair_of(key.topic, key.word[0]),
                                                   pair_of(key.word[1], key.word[2]),
                                                   pair_of(key.word[3], key.word[4])));
    if (*index == NONE) {
        *index = (uint32_t)tally->entries.count;
        *VECTOR_PUSH(&tally->entries) = (struct tally_entry){.key = key};
    }
    return &tally->entries.at[*index];
}

/* An index that has outgrown the cache costs more than a second entry. */
ALWAYS_INLINE void *tally_at_once(struct tally *tally, struct tally_key key)
{
    if (tally->index.used <= CACHED_ENTRIES)
        return tally_at(tally, key);
    struct tally_entry *entry = VECTOR_PUSH(&tally->entries);
    *entry = (struct tally_entry){.key = key};
    return entry;
}

ALWAYS_INLINE void *tally_at_again(struct tally *tally, struct tally_hint *hint,
                                   struct tally_key key)
{
    if (hint->entry) {
        struct tally_entry *entry = &tally->entries.at[hint->entry - 1];
        const uint32_t *word = entry->key.word;
        if (word[0] == key.word[0] && word[1] == key.word[1] && word[2] == key.word[2] &&
            word[3] == key.word[3] && word[4] == key.word[4])
            return entry;
    }
    struct tally_entry *entry = hint->entry ? tally_at(tally, key) : tally_at_once(tally, key);
    hint->entry = (uint32_t)(entry - tally->entries.at) + 1;
    return entry;
}

static inline void note_peak(struct peak *peak, int64_t value, int64_t at)
{
    if (value > peak->value || (value == peak->value && at < peak->at))
        *peak = (struct peak){value, at};
}

/* For when the entries so far will not be wanted again: keeps the index small enough for the cache.
 * A key that does come again gets a second entry, which tally_collect merges. */
void tally_move_on(struct tally *tally);
/* Empties the workers' tallies of every process into one on the leader, sorted by key. */
struct tally tally_collect(struct tally *tallies, unsigned count);
/* Sorts by key. No entry may be added afterwards. */
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

const void *tally_first_from(const struct tally *tally, struct tally_key key);
const void *tally_end(const struct tally *tally, uint32_t topic);
const void *tally_find(const struct tally *tally, struct tally_key key);
size_t tally_count(const struct tally *tally, uint32_t topic);

#endif
