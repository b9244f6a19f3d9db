/* A document as one page that needs no other file. Its text and tables are plain HTML; scripts add
 * the pictures and sorting. */
#ifndef MPITRACE_REPORT_HTML_H
#define MPITRACE_REPORT_HTML_H

#include <jansson.h>
#include <stdio.h>

#include "analyzer/model/sink.h"
#include "analyzer/report/document/document.h"

/* sketch.c. What the page's timeline is drawn from, in a size that does not grow with the trace:
 * each lane's time in bins, and the single calls and messages nearest to the instants that matter
 * most. A small trace is kept whole. */

/* sieve.c. Keeps those items of a stream that have the lowest scores, in their order, in bounded
 * memory. */

/* An item is a struct that begins with its score, a double. */
struct sieve {
    void *items;
    size_t item_size;
    size_t count;
    size_t most;
    double limit; /* every item that scored below it is kept; INFINITY if none was dropped */
};

struct sieve sieve_new(size_t item_size, size_t most);
void sieve_offer(struct sieve *sieve, const void *item);
/* Until this is called, it may hold twice as many as it should. */
void sieve_settle(struct sieve *sieve);

enum { MEASURED_AXIS, CORRECTED_AXIS, AXES };
enum { LAYER_MPI, LAYER_WAIT, LAYER_PAUSE, LAYER_IDLE, LAYERS };
enum { MOST_LANES = 256, MOST_FOCI = 12 };

struct bin {
    double time_s[LAYERS];
    uint32_t site; /* the one with most of the time, by majority vote */
    double lead_s;
};

struct axis {
    double from_s;
    double length_s;
    struct bin *bins; /* lane by lane */
};

/* One thread; or, where those are too many, all threads of several ranks. */
struct lane {
    uint32_t first_rank;
    uint32_t last_rank;
    uint32_t thread;  /* or NONE */
    uint32_t threads; /* that it stands for */
    uint64_t calls;   /* seen so far */
    double lag_s;     /* of measured time behind corrected, when the last of them ended */
};

struct kept_call {
    double distance_s;
    uint32_t lane;
    uint64_t number; /* within the lane, so that gaps show */
    struct exported_call call;
};

struct kept_message {
    double distance_s;
    struct exported_message message;
};

struct kept_pause {
    double shortness_s;
    uint32_t lane;
    struct exported_pause pause;
};

struct sketch {
    struct sink sink;
    const struct view *view;
    const struct result *result; /* NULL until the export begins */
    struct axis axes[AXES];
    bool shows_openmp;
    size_t bin_count;
    struct lane lanes[MOST_LANES];
    uint32_t lane_count;
    uint32_t ranks_per_lane;     /* 0: a lane per thread */
    uint32_t *position_of_rank;  /* among the selected ones */
    uint32_t rank, thread, lane; /* being exported */
    double foci_s[MOST_FOCI];    /* on the axis that the view leads with */
    size_t focus_count;
    struct sieve calls, messages, pauses;
};

struct sketch *sketch_new(const struct view *view);
void sketch_free(struct sketch *sketch);

/* The sketch is needed only if the document has a timeline. */
void write_html(FILE *out, const struct document *document, struct sketch *sketch);

/* pictures.c: what the page's scripts draw. Times are whole nanoseconds after the first event. */
json_t *timeline_data(struct sketch *sketch);
json_t *matrix_data(const struct result *result);
json_t *waiting_data(const struct result *result, const struct figures *figures);

/* svg_plot.c. The title and the names are our own words, and are not escaped. */
void write_svg_plot(FILE *out, const char *title, const struct plot *plot);

#endif
