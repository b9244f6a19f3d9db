/* Sums a lane's time by layer, and by the subject of each piece, in every bin. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/sketch/sheet.h"

/* A layer's share of a bin is a byte from 0 to SHADES. That of a subject is one on a logarithmic
 * scale, on which 255 is the whole bin. A bin names its largest subjects on each track. */
enum { SHADES = 100, STEPS_PER_HALVING = 16, LEADERS = 3 };

struct vote {
    uint32_t bin;
    enum track track;
    uint64_t subject;
    double share;
};

struct bins bins_new(struct exported_span range, size_t count)
{
    double length_s = range.to_s - range.from_s;
    return (struct bins){range, count, length_s > 0 ? (double)count / length_s : 0,
                         .shares = allocate(LAYERS * count, sizeof(double))};
}

/* An instant, in bins from the start. */
static inline double position_of(const struct bins *bins, double at_s)
{
    double position = (at_s - bins->range.from_s) * bins->per_s, end = (double)bins->count;
    return position > 0 ? (position < end ? position : end) : 0;
}

static inline double part_in(size_t bin, double from, double to)
{
    double start = (double)bin;
    return (to < start + 1 ? to : start + 1) - (from > start ? from : start);
}

void bins_add(struct bins *bins, enum layer layer, struct exported_span span, double density)
{
    double from = position_of(bins, span.from_s), to = position_of(bins, span.to_s);
    for (size_t bin = (size_t)from; from < to && (double)bin < to; bin++)
        bins->shares[layer * bins->count + bin] += part_in(bin, from, to) * density;
}

void bins_vote(struct bins *bins, const struct piece *piece, struct exported_span span,
               double density)
{
    double from = position_of(bins, span.from_s), to = position_of(bins, span.to_s);
    for (size_t bin = (size_t)from; from < to && (double)bin < to; bin++) {
        uint32_t *index = map_at(&bins->vote_index, key_of(bin, piece->track, piece->subject));
        if (*index == NONE) {
            *index = (uint32_t)bins->votes.count;
            *VECTOR_PUSH(&bins->votes) =
                (struct vote){(uint32_t)bin, piece->track, piece->subject, 0};
        }
        bins->votes.at[*index].share += part_in(bin, from, to) * density;
    }
}

/* A plane is a byte for each bin. One that is all zeros takes a single byte. */
static void pack_plane(byte_vector *out, const uint8_t *plane, size_t count)
{
    size_t zeros = 0;
    while (zeros < count && !plane[zeros])
        zeros++;
    pack_number(out, zeros < count);
    if (zeros < count)
        bytes_append(out, plane, count);
}

static void pack_layers(const struct bins *bins, uint32_t threads, uint8_t *plane, byte_vector *out)
{
    for (enum layer layer = 0; layer < LAYERS; layer++) {
        /* Rounding errors are carried on, so that thin but steady shares do not vanish. */
        double carry = 0;
        for (size_t bin = 0; bin < bins->count; bin++) {
            double share = fmin(1, bins->shares[layer * bins->count + bin] / threads);
            carry += SHADES * share;
            plane[bin] = (uint8_t)fmax(0, fmin(SHADES, share > 0 ? round(carry) : 0));
            carry -= plane[bin];
        }
        pack_plane(out, plane, bins->count);
    }
}

static void place_among_leaders(const struct vote **leaders, const struct vote *vote)
{
    for (int place = 0; vote && place < LEADERS; place++)
        if (!leaders[place] || vote->share > leaders[place]->share) {
            const struct vote *displaced = leaders[place];
            leaders[place] = vote;
            vote = displaced;
        }
}

/* For each track and leader, three planes: the share, and the label's low and high byte. */
static void pack_leaders(const struct bins *bins, uint32_t threads, struct labels *labels,
                         uint8_t *planes, byte_vector *out)
{
    size_t count = bins->count;
    const struct vote *(*leaders)[LEADERS] = allocate(TRACKS * count, sizeof *leaders);
    FOR_EACH (vote, bins->votes.at, bins->votes.count)
        place_among_leaders(leaders[vote->track * count + vote->bin], vote);
    for (enum track track = 0; track < TRACKS; track++)
        for (int place = 0; place < LEADERS; place++) {
            for (size_t bin = 0; bin < count; bin++) {
                const struct vote *vote = leaders[track * count + bin][place];
                uint32_t label = vote ? label_of(labels, track, vote->subject) : 0;
                double steps = vote ? STEPS_PER_HALVING * log2(vote->share / threads) : 0;
                planes[bin] = vote ? (uint8_t)fmax(1, fmin(255, round(255 + steps))) : 0;
                planes[count + bin] = (uint8_t)label;
                planes[2 * count + bin] = (uint8_t)(label >> 8);
            }
            for (size_t plane = 0; plane < 3; plane++)
                pack_plane(out, planes + plane * count, count);
        }
    free(leaders);
}

void bins_pack(struct bins *bins, uint32_t threads, struct labels *labels, byte_vector *out)
{
    uint8_t *planes = allocate(3, bins->count);
    pack_layers(bins, threads, planes, out);
    pack_leaders(bins, threads, labels, planes, out);
    free(planes);
    memset(bins->shares, 0, LAYERS * bins->count * sizeof *bins->shares);
    bins->votes.count = 0;
    map_free(&bins->vote_index);
}

void bins_free(struct bins *bins)
{
    free(bins->shares);
    VECTOR_FREE(&bins->votes);
    map_free(&bins->vote_index);
}
