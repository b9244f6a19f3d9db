#include "analyzer/base/tally.h"

#include "analyzer/base/mail.h"
#include "analyzer/base/order.h"
#include "analyzer/base/spill.h"

void tally_move_on(struct tally *tally)
{
    if (tally->index.used > CACHED_ENTRIES)
        map_empty(&tally->index);
}

static int compare_keys(const struct tally_key *a, const struct tally_key *b)
{
    int order = COMPARE(a->topic, b->topic);
    for (int i = 0; !order && i < TALLY_KEYS; i++)
        order = COMPARE(a->word[i], b->word[i]);
    return order;
}

void tally_sort(struct tally *tally)
{
    map_free(&tally->index);
    VECTOR_SORT(&tally->entries, key, 1 + TALLY_KEYS);
}

static void merge_equal_entries(struct tally *tally)
{
    struct tally_entry *entries = tally->entries.at;
    size_t kept = 0;
    for (size_t i = 0; i < tally->entries.count; i++) {
        if (kept == 0 || compare_keys(&entries[kept - 1].key, &entries[i].key) != 0) {
            entries[kept++] = entries[i];
            continue;
        }
        for (int k = 0; k < TALLY_SUMS; k++)
            entries[kept - 1].sums[k] += entries[i].sums[k];
        note_peak(&entries[kept - 1].peak, entries[i].peak.value, entries[i].peak.at);
    }
    tally->entries.count = kept;
}

struct tally tally_collect(struct tally *tallies, unsigned count)
{
    struct mail mail = mail_open(sizeof(struct tally_entry));
    for (unsigned worker = 0; worker < count; worker++) {
        vector_take(&mail.outboxes[LEADER], &tallies[worker].entries.raw,
                    sizeof(struct tally_entry));
        tally_free(&tallies[worker]);
    }
    mail_exchange(&mail);
    struct tally all = {.entries.raw = mail.inbox};
    mail.inbox = (struct vector){0};
    mail_close(&mail);
    tally_sort(&all);
    merge_equal_entries(&all);
    return all;
}

const void *tally_first_from(const struct tally *tally, struct tally_key key)
{
    const struct tally_entry *entries = tally->entries.at;
    return entries +
           FIRST_WHERE(i, 0, tally->entries.count, compare_keys(&entries[i].key, &key) >= 0);
}

const void *tally_end(const struct tally *tally, uint32_t topic)
{
    return tally_first_from(tally, (struct tally_key){.topic = topic + 1});
}

const void *tally_find(const struct tally *tally, struct tally_key key)
{
    static const struct tally_entry zeros;
    const struct tally_entry *entry = tally_first_from(tally, key);
    bool within = entry < tally->entries.at + tally->entries.count;
    return within && compare_keys(&entry->key, &key) == 0 ? entry : &zeros;
}

size_t tally_count(const struct tally *tally, uint32_t topic)
{
    const struct tally_entry *first = tally_first_from(tally, (struct tally_key){.topic = topic});
    return (size_t)((const struct tally_entry *)tally_end(tally, topic) - first);
}

void tally_free(struct tally *tally)
{
    map_free(&tally->index);
    VECTOR_FREE(&tally->entries);
}
