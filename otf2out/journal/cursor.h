/* Reads the numbers and strings of a payload. Past its end, all are zero and `broken` is set. */
#ifndef MPITRACE_JOURNAL_CURSOR_H
#define MPITRACE_JOURNAL_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times stop here, so that sums and differences of two never overflow. */
#define TICKS_MAX (UINT64_C(1) << 62)

struct cursor {
    const uint8_t *at, *end;
    bool broken;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Goes on with `rest`, which is then empty. False if it was already. */
static inline bool cursor_resume(struct cursor *cursor, struct cursor *rest)
{
    *cursor = *rest;
    rest->at = rest->end;
    return cursor_left(cursor) > 0;
}

static inline uint64_t cursor_number(struct cursor *cursor)
{
    if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor->at = cursor->end;
    cursor->broken = true;
    return 0;
}

/* The same for a short time. Whether it has one byte or two is chance, so no branch asks that. */
static inline uint64_t cursor_duration(struct cursor *cursor)
{
    const uint8_t *at = cursor->at;
    if (__builtin_expect(cursor_left(cursor) < 2 || at[0] & at[1] & 0x80, 0))
        return cursor_number(cursor);
    uint64_t has_second = at[0] >> 7;
    cursor->at += 1 + has_second;
    return (at[0] & 0x7fU) | ((uint64_t)at[1] << 7 & -has_second);
}

static inline uint64_t ticks_after(uint64_t ticks, uint64_t gap)
{
    return gap < TICKS_MAX - ticks ? ticks + gap : TICKS_MAX;
}

static inline uint64_t earlier_ticks(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t later_ticks(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t cursor_ticks(struct cursor *cursor)
{
    return ticks_after(0, cursor_number(cursor));
}

static inline uint64_t ns_of_microseconds(uint64_t microseconds)
{
    return microseconds < TICKS_MAX / 1000 ? 1000 * microseconds : TICKS_MAX;
}

/* A length and that many bytes. */
static inline struct cursor cursor_string(struct cursor *cursor)
{
    uint64_t bytes = cursor_number(cursor);
    if (bytes > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->broken = true;
        bytes = 0;
    }
    cursor->at += bytes;
    return (struct cursor){cursor->at - bytes, cursor->at, false};
}

#endif
