/* The details that a thread's calls had lately. In a loop most calls have the same as last time,
 * and the journal then needs only the number of their pattern.
 *
 * A call compares its details with a pattern as they come, and writes nothing while they agree.
 * Those that differ take the place of the old ones. Only the owning thread calls these. */
#ifndef MPITRACE_RECORD_PATTERNS_H
#define MPITRACE_RECORD_PATTERNS_H

#include "pmpi/record/stream.h"
#include "pmpi/record/transfer.h"

enum { DETAIL_NUMBERS = 6 };

/* The arguments that decide a transfer. The last two are the routine's. */
struct signature {
    uintptr_t comm, type;
    int32_t count, peer, tag;
    uint8_t kind; /* enum transfer_kind */
    bool starts;  /* a request */
};

/* What led to a pattern of one detail. See intercept/shortcuts.h. */
struct shortcut {
    uint64_t stamp; /* of the communicators at that time; 0 once the pattern has changed */
    uint32_t site;
    struct signature signature;
    struct transfer transfer;
};

struct pattern {
    uint64_t defined_as; /* the pattern_key of its ITEM_PATTERN in the current block, or 0 */
    uint8_t number;
    struct shortcut shortcut;
    /* Each is an item's kind and fields. A request is a difference, but is not yet zigzag coded. */
    uint64_t details[JOURNAL_PATTERN_DETAILS][DETAIL_NUMBERS];
};

static inline uint64_t pattern_key(uint32_t site, unsigned details)
{
    return (uint64_t)site << 8 | details;
}

static inline bool detail_has_request(const uint64_t *detail)
{
    return detail[0] >= ITEM_ISEND && detail[0] <= ITEM_IRECV_DONE;
}

/* One site may go through several peers in turn. */
static inline struct pattern *pattern_for(struct pattern *patterns, uint32_t site, uint32_t peer)
{
    return &patterns[(site + (peer * 0x9e3779b9 >> 27)) % JOURNAL_PATTERNS];
}

ALWAYS_INLINE bool pattern_has(const struct pattern *pattern, unsigned index,
                               const uint64_t *numbers, unsigned count)
{
    if (RARELY(index >= JOURNAL_PATTERN_DETAILS))
        return false;
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++)
        if (RARELY(pattern->details[index][i] != numbers[i]))
            return false;
    return true;
}

ALWAYS_INLINE void pattern_learn(struct pattern *pattern, unsigned index, const uint64_t *numbers,
                                 unsigned count)
{
    if (RARELY(index >= JOURNAL_PATTERN_DETAILS))
        return;
    pattern->defined_as = pattern->shortcut.stamp = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++)
        pattern->details[index][i] = numbers[i];
}

/* As a block begins. */
void patterns_undefine(struct pattern *patterns);

/* In these two, `last_request` is the id that the first `details` of the pattern lead up to. */

/* Makes the stream ready for a call that repeats the pattern. False if it cannot. */
bool pattern_define(struct pattern *pattern, struct stream *stream, uint32_t site, unsigned details,
                    uint64_t last_request);

NOINLINE void pattern_write_out(const struct pattern *pattern, struct stream *stream,
                                unsigned details, uint64_t last_request);

#endif
