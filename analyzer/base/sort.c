/* Sorts 8-byte entries in the items' stead, and moves each item once. An entry holds an item's
 * number and, above that, as many words of its key as fit. Most words hold small numbers and NONE,
 * so their values are closed up to save bits. */
#include "analyzer/base/order.h"

#include <assert.h>
#include <string.h>

enum { FEWEST_DIGIT_BITS = 4, MOST_DIGIT_BITS = 11 };
enum { MOST_WORDS = 8, FEW_ITEMS = 24, PREFETCHED_ITEMS = 16 };

struct sorting {
    const char *keys; /* the first item's */
    size_t item_bytes;
    unsigned words;
    unsigned number_bits;
};

/* Of one word's values. NONE counts as `end`. */
struct extent {
    uint32_t least, end;
    unsigned bits;
};

static unsigned bits_of(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline size_t number_in(const struct sorting *sorting, uint64_t entry)
{
    return entry & ((UINT64_C(1) << sorting->number_bits) - 1);
}

static inline const uint32_t *key_in(const struct sorting *sorting, uint64_t entry)
{
    return (const uint32_t *)(sorting->keys + number_in(sorting, entry) * sorting->item_bytes);
}

ALWAYS_INLINE const uint32_t *key_in_turn(const struct sorting *sorting, const uint64_t *entries,
                                          size_t i, size_t count)
{
    if (i + PREFETCHED_ITEMS < count)
        __builtin_prefetch(key_in(sorting, entries[i + PREFETCHED_ITEMS]));
    return key_in(sorting, entries[i]);
}

static inline bool precedes(const uint32_t *a, const uint32_t *b, unsigned word, unsigned words)
{
    while (word + 1 < words && a[word] == b[word])
        word++;
    return a[word] < b[word];
}

static void sort_few(const struct sorting *sorting, uint64_t *entries, size_t count, unsigned word)
{
    for (size_t i = 1, k; i < count; i++) {
        uint64_t entry = entries[i];
        for (k = i; k && precedes(key_in(sorting, entry), key_in(sorting, entries[k - 1]), word,
                                  sorting->words);
             k--)
            entries[k] = entries[k - 1];
        entries[k] = entry;
    }
}

/* Returns false if the entries are in order as they are. */
static bool find_extents(const struct sorting *sorting, const uint64_t *entries, size_t count,
                         unsigned first_word, struct extent *extents)
{
    size_t in_order = 1;
    while (in_order < count &&
           !precedes(key_in_turn(sorting, entries, in_order, count),
                     key_in(sorting, entries[in_order - 1]), first_word, sorting->words))
        in_order++;
    if (in_order == count)
        return false;

    uint32_t least[MOST_WORDS], most[MOST_WORDS] = {0}, end[MOST_WORDS] = {0};
    memset(least, 0xff, sizeof least);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *key = key_in_turn(sorting, entries, i, count);
        for (unsigned word = first_word; word < sorting->words; word++) {
            least[word] = key[word] < least[word] ? key[word] : least[word];
            most[word] = key[word] > most[word] ? key[word] : most[word];
            end[word] = key[word] + 1 > end[word] ? key[word] + 1 : end[word];
        }
    }
    for (unsigned word = first_word; word < sorting->words; word++) {
        uint32_t last = most[word] == NONE ? end[word] : most[word];
        extents[word] = (struct extent){least[word], end[word],
                                        least[word] < most[word] ? bits_of(last - least[word]) : 0};
    }
    return true;
}

static void sort_by_bits(uint64_t *entries, uint64_t *spare, size_t count, unsigned shift,
                         unsigned bits)
{
    unsigned most =
        count >> MOST_DIGIT_BITS ? MOST_DIGIT_BITS : FEWEST_DIGIT_BITS + bits_of(count) / 2;
    uint64_t *from = entries, *to = spare;
    for (unsigned passes = (bits + most - 1) / most; passes; passes--) {
        unsigned digit_bits = bits / passes;
        uint64_t mask = (UINT64_C(1) << digit_bits) - 1;
        size_t starts[(1 << MOST_DIGIT_BITS) + 1];
        memset(starts, 0, (mask + 2) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[(from[i] >> shift & mask) + 1]++;
        for (size_t digit = 0; digit < mask; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i] >> shift & mask]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
        shift += digit_bits;
        bits -= digit_bits;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

/* Up to which word to sort at once. If not all fit, a small first word goes alone: it is likely to
 * be a kind, each of which has narrower extents than all together. */
static unsigned end_of_words(const struct sorting *sorting, const struct extent *extents,
                             unsigned word)
{
    while (!extents[word].bits)
        word++;
    unsigned end = word, bits = sorting->number_bits;
    while (end < sorting->words && (bits += extents[end].bits) <= 64)
        end++;
    return end < sorting->words && extents[word].bits <= MOST_DIGIT_BITS ? word + 1 : end;
}

/* The entries' keys are equal before that word. Returns false if it left them as they were. */
static bool sort_from(const struct sorting *sorting, uint64_t *entries, uint64_t *spare,
                      size_t count, unsigned first_word)
{
    struct extent extents[MOST_WORDS] = {0};
    if (count <= FEW_ITEMS) {
        sort_few(sorting, entries, count, first_word);
        return true;
    }
    if (!find_extents(sorting, entries, count, first_word, extents))
        return false;
    unsigned end_word = end_of_words(sorting, extents, first_word), bits = 0;
    for (unsigned word = first_word; word < end_word; word++)
        bits += extents[word].bits;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *key = key_in_turn(sorting, entries, i, count);
        uint64_t packed = 0;
        for (unsigned word = first_word; word < end_word; word++) {
            struct extent extent = extents[word];
            if (extent.bits)
                packed = packed << extent.bits |
                         ((key[word] < extent.end ? key[word] : extent.end) - extent.least);
        }
        entries[i] = packed << sorting->number_bits | number_in(sorting, entries[i]);
    }
    sort_by_bits(entries, spare, count, sorting->number_bits, bits);

    for (size_t first = 0, end = 0; end_word < sorting->words && first < count; first = end) {
        while (end < count && !((entries[first] ^ entries[end]) >> sorting->number_bits))
            end++;
        sort_from(sorting, entries + first, spare, end - first, end_word);
    }
    return true;
}

void vector_sort(struct vector *vector, size_t item_bytes, size_t key_offset, unsigned words)
{
    size_t count = vector->count;
    if (count < 2)
        return;
    assert(words <= MOST_WORDS && count <= UINT32_MAX);
    const char *items = vector->data;
    struct sorting sorting = {items + key_offset, item_bytes, words, bits_of(count - 1)};
    number_vector entries = {0}, spare = {0};
    VECTOR_EXTEND(&entries, count);
    for (size_t i = 0; i < count; i++)
        entries.at[i] = i;
    bool moves = sort_from(&sorting, entries.at, VECTOR_EXTEND(&spare, count), count, 0);
    VECTOR_FREE(&spare);
    if (moves) {
        struct vector sorted = {0};
        char *into = vector_extend(&sorted, count, item_bytes);
        for (size_t i = 0; i < count; i++)
            memcpy(into + i * item_bytes,
                   (const char *)key_in_turn(&sorting, entries.at, i, count) - key_offset,
                   item_bytes);
        vector_free(vector);
        *vector = sorted;
    }
    VECTOR_FREE(&entries);
}

void sort_longest_first(void *items, size_t count, size_t item_bytes,
                        struct precedence (*precedence_of)(const void *item))
{
    struct standing {
        uint32_t key[5], item;
    };
    VECTOR(struct standing) order = {0};
    byte_vector unsorted = {0};
    bytes_append(&unsorted, items, count * item_bytes);
    for (size_t i = 0; i < count; i++) {
        struct precedence own = precedence_of(unsorted.at + i * item_bytes);
        uint64_t bits; /* which rise with the value */
        memcpy(&bits, &own.time_s, sizeof bits);
        *VECTOR_PUSH(&order) =
            (struct standing){{(uint32_t)(~bits >> 32), (uint32_t)~bits, (uint32_t)(own.tie >> 32),
                               (uint32_t)own.tie, own.next_tie},
                              (uint32_t)i};
    }
    VECTOR_SORT(&order, key, 5);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * item_bytes, unsorted.at + order.at[i].item * item_bytes,
               item_bytes);
    VECTOR_FREE(&unsorted);
    VECTOR_FREE(&order);
}
