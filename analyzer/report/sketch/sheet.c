/* Gives each thread a lane, adds its pieces to the lane's bins, and offers them to the sieves. */
#include "analyzer/report/sketch/sheet.h"

#include <math.h>
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/model/endings.h"

/* Together these keep a sheet under 10 MB. */
enum { MOST_CELLS = 200000, MOST_BINS = 16384, MOST_MESSAGES = 24000 };

static size_t most_pieces(enum track track)
{
    return track == TRACK_CALLS     ? 60000
           : track <= TRACK_SAMPLES ? 40000
           : track == TRACK_PAUSES  ? 4000
                                    : 12000;
}

/* Returns how many lanes there will be at most. */
static size_t plan_lanes(struct sheet *sheet)
{
    const struct result *result = sheet->result;
    size_t lanes = 0, locations = 0;
    uint32_t selected = 0;
    FOR_EACH (rank, result->ranks, result->run.ranks)
        if (rank->selected) {
            selected++;
            lanes += rank->threads ? rank->threads : 1;
            locations += rank->locations;
        }
    /* Lanes for the workers must not cost the page its single MPI calls. */
    sheet->shows_openmp =
        result->measured.openmp && (locations <= MOST_LANES || !result->routine_count);
    lanes = sheet->shows_openmp ? locations : lanes;
    if (lanes <= MOST_LANES)
        return lanes;
    sheet->ranks_per_lane = (selected + MOST_LANES - 1) / MOST_LANES;
    return (selected + sheet->ranks_per_lane - 1) / sheet->ranks_per_lane;
}

struct sheet *sheet_new(const struct result *result, struct labels *labels, struct sheet_plan plan)
{
    struct sheet *sheet = allocate(1, sizeof *sheet);
    sheet->plan = plan;
    sheet->result = result;
    sheet->labels = labels;
    size_t lanes = plan_lanes(sheet);
    size_t bins = (lanes * MOST_BINS > MOST_CELLS ? MOST_CELLS / lanes : MOST_BINS) / plan.thrift;
    for (unsigned axis = 0; axis < plan.axes; axis++)
        sheet->bins[axis] = bins_new(plan.ranges[axis], bins);
    sheet->lag = lag_new(plan.ranges[MEASURED_AXIS], bins);
    for (enum track track = 0; track < TRACKS; track++)
        sheet->pieces[track] =
            sieve_new(sizeof(struct kept_piece), most_pieces(track) / plan.thrift);
    sheet->messages = sieve_new(sizeof(struct kept_message), MOST_MESSAGES / plan.thrift);
    return sheet;
}

static void widen(struct exported_span *span, struct exported_span more)
{
    span->from_s = more.from_s < span->from_s ? more.from_s : span->from_s;
    span->to_s = more.to_s > span->to_s ? more.to_s : span->to_s;
}

/* What a thread did outside its events is not known, so it must not pass for computing. */
static void end_thread(struct sheet *sheet)
{
    for (unsigned axis = 0; sheet->lane && axis < sheet->plan.axes; axis++) {
        struct exported_span range = sheet->plan.ranges[axis], recorded = sheet->recorded[axis];
        struct bins *bins = &sheet->bins[axis];
        bins_add(bins, LAYER_UNRECORDED, (struct exported_span){range.from_s, recorded.from_s}, 1);
        bins_add(bins, LAYER_UNRECORDED, (struct exported_span){recorded.to_s, range.to_s}, 1);
        widen(&sheet->lane->recorded[axis], recorded);
    }
    if (sheet->lane && sheet->lane->calls_mpi == (sheet->result->routine_count > 0))
        lag_end_thread(&sheet->lag);
    sheet->lane = NULL;
}

static void end_lane(struct sheet *sheet)
{
    for (unsigned axis = 0; sheet->lane_count && axis < sheet->plan.axes; axis++)
        bins_pack(&sheet->bins[axis], sheet->lanes[sheet->lane_count - 1].threads, sheet->labels,
                  &sheet->packed_bins);
}

/* NULL for a thread that has no room. */
static struct lane *lane_for(struct sheet *sheet, const struct exported_thread *thread)
{
    if (sheet->ranks_per_lane && sheet->lane_count) {
        struct lane *lane = &sheet->lanes[sheet->lane_count - 1];
        if (lane->last_rank == thread->rank || sheet->lane_ranks++ < sheet->ranks_per_lane) {
            lane->last_rank = thread->rank;
            lane->threads++;
            return lane;
        }
    }
    if (sheet->lane_count == MOST_LANES)
        return NULL;
    end_lane(sheet);
    sheet->lane_ranks = 1;
    struct exported_span none = {INFINITY, -INFINITY};
    sheet->lanes[sheet->lane_count] = (struct lane){thread->rank,
                                                    thread->rank,
                                                    sheet->ranks_per_lane ? NONE : thread->thread,
                                                    1,
                                                    thread->calls_mpi,
                                                    .recorded = {none, none}};
    return &sheet->lanes[sheet->lane_count++];
}

/* A lane tells of one thread's end: the one with which a deadlock is told, or else the first. */
static void note_last_call(struct sheet *sheet, const struct exported_thread *thread)
{
    const struct result *result = sheet->result;
    const struct last_call *last = last_call_of(result, thread->rank, thread->thread);
    sheet->last_call = last;
    bool leads =
        last && is_stuck(last) && result->deadlock_length && result->deadlock[0] == last->rank;
    if (!last || (sheet->lane->last_call && !leads))
        return;
    sheet->lane->last_call = last;
    for (unsigned axis = 0; axis < sheet->plan.axes; axis++)
        sheet->lane->last_call_spans[axis] =
            (struct exported_span){sheet->recorded[axis].to_s, sheet->recorded[axis].to_s};
}

void sheet_add_thread(struct sheet *sheet, const struct exported_thread *thread)
{
    end_thread(sheet);
    sheet->lane = thread->calls_mpi || sheet->shows_openmp ? lane_for(sheet, thread) : NULL;
    if (!sheet->lane) {
        sheet->threads_left_out++;
        return;
    }
    sheet->recorded[MEASURED_AXIS] = thread->measured;
    sheet->recorded[sheet->plan.axes - 1] = thread->corrected;
    for (enum track track = 0; track < TRACKS; track++)
        for (unsigned axis = 0; axis < AXES; axis++)
            sheet->since_s[track][axis] = sheet->recorded[axis].from_s;
    lag_begin_thread(&sheet->lag, thread->measured.from_s, thread->corrected.from_s);
    note_last_call(sheet, thread);
}

static double distance_s(const struct sheet *sheet, double from_s, double to_s)
{
    double least_s = INFINITY;
    FOR_EACH (at_s, sheet->plan.foci_s, sheet->plan.focus_count) {
        double apart_s = *at_s < from_s ? from_s - *at_s : *at_s > to_s ? *at_s - to_s : 0;
        least_s = apart_s < least_s ? apart_s : least_s;
    }
    return least_s;
}

static void add_to_bins(struct bins *bins, const struct piece *piece,
                        const struct piece_times *times)
{
    struct exported_span span = times->span;
    if (span.to_s <= span.from_s || times->inside_s <= 0)
        return;
    double density = times->inside_s / (span.to_s - span.from_s);
    if (piece->layer != LAYERS)
        bins_add(bins, piece->layer, span, density);
    if (times->wait_s > 0)
        bins_add(bins, LAYER_WAIT,
                 (struct exported_span){span.from_s, span.from_s + times->wait_s / density},
                 density);
    bool is_preempted = piece->track == TRACK_SAMPLES && piece->subject >> 32 == BAND_PREEMPTED;
    if (piece->layer != LAYER_PAUSE && piece->layer != LAYER_PATH && !is_preempted)
        bins_vote(bins, piece, span, density);
}

/* A piece is as near to a focus as the gap before it, since only the piece shows that to be one. */
static void offer(struct sheet *sheet, const struct piece *piece)
{
    struct sieve *sieve = &sheet->pieces[piece->track];
    double *since_s = sheet->since_s[piece->track];
    unsigned leading = sheet->plan.leading_axis;
    double score = piece->track == TRACK_PAUSES
                       ? -piece->times[MEASURED_AXIS].inside_s
                       : distance_s(sheet, since_s[leading], piece->times[leading].span.to_s);
    uint64_t number = sheet->lane->pieces[piece->track]++;
    if (!sheet->ranks_per_lane && score < sieve->limit)
        sieve_offer(sieve,
                    &(struct kept_piece){
                        score, sheet->lane_count - 1, number, {since_s[0], since_s[1]}, *piece});
    for (unsigned axis = 0; axis < AXES; axis++)
        since_s[axis] = piece->times[axis].span.to_s;
}

static void note_extent(struct sheet *sheet, const struct piece *piece)
{
    struct lane *lane = sheet->lane;
    for (unsigned axis = 0; axis < sheet->plan.axes; axis++) {
        widen(&sheet->recorded[axis], piece->times[axis].span);
        if (piece->layer == LAYER_STUCK && lane->last_call == sheet->last_call)
            widen(&lane->last_call_spans[axis], piece->times[axis].span);
    }
    if (lane->calls_mpi != (sheet->result->routine_count > 0))
        return;
    struct exported_span measured = piece->times[MEASURED_AXIS].span;
    struct exported_span corrected = piece->times[CORRECTED_AXIS].span;
    lag_pass(&sheet->lag, measured.from_s, corrected.from_s);
    lag_pass(&sheet->lag, measured.to_s, corrected.to_s);
}

void sheet_add_piece(struct sheet *sheet, const struct piece *piece)
{
    if (!sheet->lane)
        return;
    for (unsigned axis = 0; axis < sheet->plan.axes; axis++)
        if (piece->layer != LAYER_PATH || piece->track == TRACK_PATH + axis)
            add_to_bins(&sheet->bins[axis], piece, &piece->times[axis]);
    if (piece->track <= TRACK_OPENMP)
        note_extent(sheet, piece);
    offer(sheet, piece);
}

void sheet_add_message(struct sheet *sheet, const struct exported_message *message)
{
    bool is_measured = sheet->plan.axes == AXES && sheet->plan.leading_axis == MEASURED_AXIS;
    const struct message_times *times = is_measured ? &message->measured : &message->corrected;
    if (sheet->lane && !sheet->ranks_per_lane && sheet->result->ranks[message->from_rank].selected)
        sieve_offer(&sheet->messages,
                    &(struct kept_message){
                        distance_s(sheet, times->sent_at_s, times->received_at_s), *message});
}

void sheet_finish(struct sheet *sheet)
{
    end_thread(sheet);
    end_lane(sheet);
    FOR_EACH (sieve, sheet->pieces, TRACKS)
        sieve_settle(sieve);
    sieve_settle(&sheet->messages);
}

void sheet_free(struct sheet *sheet)
{
    FOR_EACH (bins, sheet->bins, AXES)
        bins_free(bins);
    FOR_EACH (sieve, sheet->pieces, TRACKS)
        free(sieve->items);
    free(sheet->messages.items);
    free(sheet->lag.corrected);
    VECTOR_FREE(&sheet->packed_bins);
    free(sheet);
}
