/* Writes a sheet for the page. What is small is JSON. The rest is one string of bytes, deflated and
 * in Base64, which a browser unpacks much faster than it parses as many numbers. */
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/model/endings.h"
#include "analyzer/report/sketch/sheet.h"
#include "analyzer/words/names.h"

int64_t whole_ns(double seconds)
{
    return llround(fmax(-1e9, fmin(seconds, 1e9)) * 1e9);
}

/* Seven bits a byte, lowest first, with the sign in the lowest bit. */
void pack_number(byte_vector *out, int64_t number)
{
    uint64_t bits = number < 0 ? 2 * (uint64_t)-number - 1 : 2 * (uint64_t)number;
    for (; bits >= 128; bits >>= 7)
        *VECTOR_PUSH(out) = (uint8_t)(bits | 128);
    *VECTOR_PUSH(out) = (uint8_t)bits;
}

#define PACK(out, ...)                                                                             \
    do {                                                                                           \
        int64_t numbers[] = {__VA_ARGS__};                                                         \
        FOR_EACH (number, numbers, COUNT_OF(numbers))                                              \
            pack_number(out, *number);                                                             \
    } while (0)

/* Pieces that follow each other on a lane, with none dropped between. */
static void pack_series(struct sheet *sheet, const struct kept_piece *first, size_t count,
                        byte_vector *out)
{
    uint64_t all = sheet->lanes[first->lane].pieces[first->piece.track];
    PACK(out, (int64_t)count, first->lane, first->number == 0, first->number + count == all);
    int64_t ended_ns[AXES];
    for (unsigned axis = 0; axis < sheet->plan.axes; axis++)
        pack_number(out, ended_ns[axis] = whole_ns(first->since_s[axis]));
    FOR_EACH (kept, first, count) {
        const struct piece *piece = &kept->piece;
        PACK(out, label_of(sheet->labels, piece->track, piece->subject), piece->layer,
             (int64_t)(piece->calls & (INT64_MAX >> 1)), piece->is_estimate);
        for (unsigned axis = 0; axis < sheet->plan.axes; axis++) {
            const struct piece_times *times = &piece->times[axis];
            int64_t from_ns = whole_ns(times->span.from_s), to_ns = whole_ns(times->span.to_s);
            PACK(out, from_ns - ended_ns[axis], to_ns - from_ns,
                 whole_ns(times->span.to_s - times->span.from_s - times->inside_s),
                 whole_ns(times->wait_s), times->wait_kind,
                 times->late == NONE ? -1 : (int64_t)times->late);
            ended_ns[axis] = to_ns;
        }
    }
}

static void pack_track(struct sheet *sheet, const struct sieve *sieve, byte_vector *out)
{
    const struct kept_piece *kept = sieve->items;
    for (size_t first = 0, end = 0; first < sieve->count; first = end) {
        while (end < sieve->count && kept[end].lane == kept[first].lane &&
               kept[end].number - kept[first].number == end - first)
            end++;
        pack_series(sheet, &kept[first], end - first, out);
    }
    pack_number(out, 0);
}

static void pack_messages(const struct sheet *sheet, byte_vector *out)
{
    pack_number(out, (int64_t)sheet->messages.count);
    int64_t previous_ns[AXES] = {0};
    FOR_EACH (kept, (const struct kept_message *)sheet->messages.items, sheet->messages.count) {
        const struct exported_message *message = &kept->message;
        PACK(out, message->from_rank, message->from_thread, message->to_rank, message->to_thread,
             message->tag, (int64_t)(message->bytes & (INT64_MAX >> 1)));
        for (unsigned axis = 0; axis < sheet->plan.axes; axis++) {
            const struct message_times *times =
                axis + 1 < sheet->plan.axes ? &message->measured : &message->corrected;
            int64_t sent_ns = whole_ns(times->sent_at_s);
            PACK(out, sent_ns - previous_ns[axis], whole_ns(times->received_at_s) - sent_ns);
            previous_ns[axis] = sent_ns;
        }
    }
}

static json_t *deflated_text(const byte_vector *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uLongf size = compressBound(bytes->count);
    uint8_t *deflated = allocate(size + 1, 1);
    if (compress2(deflated, &size, bytes->at, bytes->count, 4) != Z_OK)
        out_of_memory();
    size_t length = (8 * size + 5) / 6;
    char *text = allocate(length, 1);
    for (size_t i = 0; i < length; i++) {
        const uint8_t *pair = &deflated[6 * i / 8];
        text[i] = digits[(pair[0] << 8 | pair[1]) >> (10 - 6 * i % 8) & 63];
    }
    json_t *string = json_stringn_nocheck(text, length);
    free(deflated);
    free(text);
    return string;
}

static json_t *spans_data(const struct sheet *sheet, const struct exported_span *spans)
{
    json_t *list = json_array();
    FOR_EACH (span, spans, sheet->plan.axes)
        json_array_append_new(list, json_pack("{sI sI}", "from", (json_int_t)whole_ns(span->from_s),
                                              "to", (json_int_t)whole_ns(span->to_s)));
    return list;
}

static json_t *ending_data(const struct sheet *sheet, const struct lane *lane)
{
    const struct last_call *last = lane->last_call;
    if (!last)
        return NULL;
    char *state = printable(last_state_text(sheet->result, last).text);
    json_t *data =
        json_pack("{sI sb ss so}", "rank", (json_int_t)last->rank, "isStuck", is_stuck(last),
                  "state", state, "times", spans_data(sheet, lane->last_call_spans));
    free(state);
    return data;
}

static json_t *lane_data(const struct sheet *sheet, const struct lane *lane)
{
    json_t *has = json_array();
    FOR_EACH (count, lane->pieces, TRACKS)
        json_array_append_new(has, json_boolean(*count));
    return json_pack(
        "{sI sI sI sI sb so so so*}", "first", (json_int_t)lane->first_rank, "last",
        (json_int_t)lane->last_rank, "thread", lane->thread == NONE ? 0 : (json_int_t)lane->thread,
        "threads", (json_int_t)lane->threads, "callsMpi", lane->calls_mpi, "hasTrack", has,
        "recorded", spans_data(sheet, lane->recorded), "ending", ending_data(sheet, lane));
}

json_t *sheet_data(struct sheet *sheet)
{
    sheet_finish(sheet);
    byte_vector bytes = {0};
    bool needs_bins = sheet->ranks_per_lane;
    FOR_EACH (sieve, sheet->pieces, TRACKS) {
        needs_bins |= isfinite(sieve->limit);
        pack_track(sheet, sieve, &bytes);
    }
    pack_messages(sheet, &bytes);
    if (needs_bins && sheet->lane_count)
        bytes_append(&bytes, sheet->packed_bins.at, sheet->packed_bins.count);
    if (needs_bins && sheet->plan.axes == AXES)
        lag_pack(&sheet->lag, &bytes);
    json_t *lanes = json_array();
    FOR_EACH (lane, sheet->lanes, sheet->lane_count)
        json_array_append_new(lanes, lane_data(sheet, lane));
    json_t *data =
        json_pack("{si so sI sI sI sb sb sb so so}", "leadingAxis", (int)sheet->plan.leading_axis,
                  "ranges", spans_data(sheet, sheet->plan.ranges), "binCount",
                  needs_bins ? (json_int_t)sheet->bins->count : 0, "ranksPerLane",
                  (json_int_t)sheet->ranks_per_lane, "threadsLeftOut",
                  (json_int_t)sheet->threads_left_out, "lacksPhases", sheet->lacks_phases,
                  "lacksPauses", isfinite(sheet->pieces[TRACK_PAUSES].limit), "lacksMessages",
                  isfinite(sheet->messages.limit), "lanes", lanes, "packed", deflated_text(&bytes));
    VECTOR_FREE(&bytes);
    return data;
}
