/* One picture of a run, and the parts that make it. Private to sketch/. The enums are repeated in
 * html/page/timeline/unpack.js. */
#ifndef MPITRACE_SKETCH_SHEET_H
#define MPITRACE_SKETCH_SHEET_H

#include "analyzer/base/index.h"
#include "analyzer/report/sketch/sieve.h"
#include "analyzer/report/sketch/sketch.h"
#include "otf2out/common/vector.h"

enum { MEASURED_AXIS, CORRECTED_AXIS, AXES };
enum { MOST_LANES = 256, MOST_FOCI = 12, PHASE_LEVELS = 3 };

/* A thread's pieces on one track never overlap. */
enum track {
    TRACK_CALLS,
    TRACK_OPENMP,
    TRACK_SAMPLES,
    TRACK_PAUSES,
    TRACK_PATH, /* one for each axis */
    TRACK_PHASES = TRACK_PATH + AXES,
    TRACKS = TRACK_PHASES + PHASE_LEVELS
};

/* The kinds of time that have a colour. Waiting is a part of the time in MPI. */
enum layer {
    LAYER_MPI,
    LAYER_WAIT,
    LAYER_STUCK,
    LAYER_IDLE,
    LAYER_REGION,
    LAYER_OFF_CPU,
    LAYER_PAUSE,
    LAYER_PATH,
    LAYER_UNRECORDED,
    LAYERS /* for a piece that has none */
};

struct piece_times {
    struct exported_span span;
    double inside_s; /* less than the span for merged polls */
    double wait_s;
    uint32_t wait_kind;
    uint32_t late; /* the rank or the thread that it waited for, or NONE */
};

/* A call, a pause, a band, or a part of a construct. */
struct piece {
    enum track track;
    enum layer layer;
    uint64_t subject; /* as labels.c reads it */
    uint64_t calls;
    bool is_estimate;
    struct piece_times times[AXES];
};

struct kept_piece {
    double score;
    uint32_t lane;
    uint64_t number;      /* on its lane's track, so that gaps show */
    double since_s[AXES]; /* the end of the one before */
    struct piece piece;
};

struct kept_message {
    double score;
    struct exported_message message;
};

/* One thread; or, where those are too many, the threads of several ranks that call MPI. */
struct lane {
    uint32_t first_rank, last_rank;
    uint32_t thread;  /* or NONE */
    uint32_t threads; /* that it stands for */
    bool calls_mpi;
    struct exported_span recorded[AXES];
    uint64_t pieces[TRACKS];
    const struct last_call *last_call; /* of one of its threads, if any did not finish */
    struct exported_span last_call_spans[AXES];
};

/* labels.c. The names that are drawn, numbered from 1 as they come. */
struct labels {
    const struct result *result;
    const struct figures *figures;
    json_t *list;
    struct map numbers;
    bool is_full; /* later ones got the number 0 */
};

struct labels labels_new(const struct result *result, const struct figures *figures);
uint32_t label_of(struct labels *labels, enum track track, uint64_t subject);
void labels_free(struct labels *labels);

/* bins.c. One lane's time on one axis, in equal parts. */
struct bins {
    struct exported_span range;
    size_t count;
    double per_s;
    double *shares; /* layer by layer; 1 for each thread that fills the bin */
    VECTOR(struct vote) votes;
    struct map vote_index;
};

struct bins bins_new(struct exported_span range, size_t count);
void bins_add(struct bins *bins, enum layer layer, struct exported_span span, double density);
void bins_vote(struct bins *bins, const struct piece *piece, struct exported_span span,
               double density);
/* Empties them for the next lane. */
void bins_pack(struct bins *bins, uint32_t threads, struct labels *labels, byte_vector *out);
void bins_free(struct bins *bins);

/* lag.c. For evenly spaced measured instants, the earliest and the latest corrected time that they
 * have on any thread. It relates the axes where single calls are not kept. */
struct lag {
    struct exported_span range;
    size_t steps;
    struct exported_span *corrected; /* one more than the steps */
    /* The thread in progress. */
    size_t next;
    double last_s[AXES];
};

struct lag lag_new(struct exported_span range, size_t steps);
void lag_begin_thread(struct lag *lag, double measured_s, double corrected_s);
void lag_pass(struct lag *lag, double measured_s, double corrected_s);
void lag_end_thread(struct lag *lag);
void lag_pack(const struct lag *lag, byte_vector *out);

/* sheet.c */
struct sheet_plan {
    unsigned axes; /* with 1, that one has the sink's corrected times */
    unsigned leading_axis;
    struct exported_span ranges[AXES];
    double foci_s[MOST_FOCI]; /* on the leading axis */
    size_t focus_count;
    unsigned thrift; /* by which the limits on its size are divided */
};

struct sheet {
    struct sheet_plan plan;
    const struct result *result;
    struct labels *labels;
    bool shows_openmp, lacks_phases;
    uint32_t ranks_per_lane; /* 0: a lane per thread */
    struct lane lanes[MOST_LANES];
    uint32_t lane_count;
    uint32_t threads_left_out;
    struct bins bins[AXES];  /* of the last lane */
    byte_vector packed_bins; /* of those before */
    struct lag lag;
    struct sieve pieces[TRACKS], messages;

    /* The thread in progress. */
    struct lane *lane; /* NULL if it is not shown */
    uint32_t lane_ranks;
    struct exported_span recorded[AXES];
    double since_s[TRACKS][AXES];
    const struct last_call *last_call;
};

struct sheet *sheet_new(const struct result *result, struct labels *labels, struct sheet_plan plan);
void sheet_add_thread(struct sheet *sheet, const struct exported_thread *thread);
void sheet_add_piece(struct sheet *sheet, const struct piece *piece);
void sheet_add_message(struct sheet *sheet, const struct exported_message *message);
void sheet_finish(struct sheet *sheet);
void sheet_free(struct sheet *sheet);

/* pack.c. Times are whole nanoseconds after the first event. */
int64_t whole_ns(double seconds);
void pack_number(byte_vector *out, int64_t number);
json_t *sheet_data(struct sheet *sheet);

#endif
