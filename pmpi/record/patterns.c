#include "pmpi/record/patterns.h"

#include "pmpi/core/settings.h"

static const uint8_t fields_of_item[ITEM_CALL] = {
#define X(name, number, fields) [number] = (fields),
    JOURNAL_ITEMS(X)
#undef X
};

void patterns_undefine(struct pattern *patterns)
{
    for (unsigned i = 0; i < JOURNAL_PATTERNS; i++) {
        patterns[i].defined_as = patterns[i].shortcut.stamp = 0;
        patterns[i].number = (uint8_t)i;
    }
}

static uint64_t request_before(const struct pattern *pattern, unsigned details,
                               uint64_t last_request)
{
    for (unsigned i = 0; i < details; i++)
        last_request -= detail_has_request(pattern->details[i]) ? pattern->details[i][1] : 0;
    return last_request;
}

/* `request` is the field as the journal has it, and counts only if the detail has one. */
static void put_detail(struct stream *stream, const uint64_t *detail, uint64_t request)
{
    stream_reserve(stream);
    uint8_t *at = journal_put_number(stream->cursor, detail[0]);
    for (unsigned i = 1; i <= fields_of_item[detail[0]]; i++)
        at = journal_put_number(at, i == 1 && detail_has_request(detail) ? request : detail[i]);
    stream->cursor = at;
}

bool pattern_define(struct pattern *pattern, struct stream *stream, uint32_t site, unsigned details,
                    uint64_t last_request)
{
    /* The drainer could not tell what a repeat takes in the archive. */
    if (settings.max_size_bytes)
        return false;
    if (pattern->defined_as == pattern_key(site, details))
        return stream->cursor <= stream->limit;
    /* The call must be in the same block, and its requests must count from that block's last. */
    if (stream->limit - stream->cursor < (ptrdiff_t)(details + 1) * ITEM_MAX_BYTES ||
        request_before(pattern, details, last_request) != stream->last_request)
        return false;
    STREAM_ITEM(stream, ITEM_PATTERN, pattern->number, site, details);
    for (unsigned i = 0; i < details; i++)
        put_detail(stream, pattern->details[i], journal_zigzag((int64_t)pattern->details[i][1]));
    pattern->defined_as = pattern_key(site, details);
    pattern->shortcut.stamp = 0;
    return true;
}

void pattern_write_out(const struct pattern *pattern, struct stream *stream, unsigned details,
                       uint64_t last_request)
{
    uint64_t request = request_before(pattern, details, last_request);
    for (unsigned i = 0; i < details; i++) {
        const uint64_t *detail = pattern->details[i];
        put_detail(stream, detail,
                   detail_has_request(detail) ? stream_request(stream, request += detail[1]) : 0);
    }
}
