/* A report apart from its format: headings, sentences and tables of typed cells. The sections write
 * one, and text, CSV and HTML each show it in their own way. */
#ifndef MPITRACE_REPORT_DOCUMENT_H
#define MPITRACE_REPORT_DOCUMENT_H

#include <math.h>

#include "analyzer/base/units.h"
#include "analyzer/model/result.h"
#include "analyzer/report/document/view.h"

enum cell_type {
    CELL_TEXT,
    CELL_NUMBER, /* a rank or a tag */
    CELL_COUNT,
    CELL_SECONDS,
    CELL_INSTANT,
    CELL_BYTES,
    CELL_RATE, /* bytes per second */
    CELL_SHARE,
    CELL_FACTOR, /* so many times */
    CELL_BAR,    /* a share, drawn */
    CELL_CHANGE, /* relative, with its sign */
    CELL_STACK,  /* a site's callers; for people only */
    CELL_CALL,   /* a site: its routine and place */
};

/* A list of columns ends with one that has neither title nor key. */
struct column {
    const char *title; /* for people; NULL leaves the column to programs */
    const char *key;   /* for programs; NULL leaves it to people */
    enum cell_type type;
    enum sort_key sort;         /* the --sort that orders by it */
    size_t under;               /* in text, on a second line below this column, counted from 1 */
    const struct field *fields; /* if it shows a declared figure: those of its struct, */
    const struct field *field;  /* and which */
};

/* A figure that is not known is NAN. A column without any known cell is not shown to people. */
struct cell {
    union {
        double number;
        const char *whole; /* with a text that shortens a name: that name, or NULL */
    };
    const char *text;
};
#define NUMBER(value) ((struct cell){.number = (double)(value)})
#define NUMBER_IF(known, value) NUMBER((known) ? (double)(value) : NAN)
#define INDEX(value) NUMBER_IF((value) != NONE, value)
#define TEXT(value) ((struct cell){.text = (value)})

struct table {
    const char *key;
    struct column *columns;
    size_t column_count;
    struct cell *cells; /* row by row */
    size_t row_count;
    size_t row_capacity;
    size_t rows_left_out;
    size_t sorted_rows;    /* the first so many are what table_thin has kept */
    size_t unbroken_rows;  /* if the extreme rows follow the first so many; else 0 */
    struct result *memory; /* the document's, which can spill: pairs of ranks make long tables */
};

enum { MOST_CURVES = 6 };

/* Curves over the same points. Text has room only for the first two, and only of a speed-up. */
struct plot {
    enum { PLOT_SPEEDUP, PLOT_FACTORS, PLOT_OVER_TIME } kind;
    const char *x_title;
    size_t count;
    const double *x; /* rising; over time there is one more, and a value lies between two */
    struct curve {
        const char *name; /* NULL ends the list */
        const double *y;  /* NAN where it is not known */
    } curves[MOST_CURVES + 1];
};

enum { LINES_ROUND = 4 };

/* The source lines round a place. */
struct excerpt {
    struct excerpt *next;
    const char *path;
    uint32_t line, first_line, count;
    const char *lines[2 * LINES_ROUND + 1];
    const char *caveat; /* why there are none, or why they may be the wrong ones; or NULL */
};

/* In a comparison, a smaller share of the time before is neither slower nor faster. */
#define LEAST_CHANGE 0.005

enum element_kind {
    ELEMENT_TITLE,
    ELEMENT_HEADING,
    ELEMENT_SENTENCES,
    ELEMENT_VERDICT,
    ELEMENT_WARNING,
    ELEMENT_FINDING,
    ELEMENT_TABLE,
    ELEMENT_PLOT,   /* the text says what it shows */
    ELEMENT_PICTURE /* for a browser; the text is its name */
};

struct element {
    struct element *next;
    enum element_kind kind;
    const char *text;
    struct table table;
    const struct plot *plot;
    bool minor;                /* a heading that is not the first of its report */
    bool leads;                /* sentences that sum up the report */
    bool doubtful;             /* a verdict */
    struct instance instance;  /* a finding's worst */
    uint32_t ended_rank;       /* 1 + the rank whose last call a finding tells of, or 0 */
    const char *change;        /* that a finding advises, or NULL */
    double gain_s, gain_share; /* of a finding, or 0 */
    struct excerpt *excerpts;
};

struct document {
    const struct result *result; /* whose sites and instants the cells refer to */
    const struct view *view;
    struct element *first;
    struct element *last;
    struct result *memory;
};

struct document document_new(const struct result *result, const struct view *view);
void document_free(struct document *document);

struct element *document_add(struct document *document, enum element_kind kind, const char *format,
                             ...) __attribute__((format(printf, 3, 4)));
struct table *document_add_table(struct document *document, const char *key,
                                 const struct column *columns);
/* A cell with a copy of the text. */
struct cell document_text(struct document *document, const char *text);
/* The same for a text that shortens a name, which is not copied. */
struct cell document_name(struct document *document, const char *text, const char *whole);

/* excerpt.c. Does nothing unless the view asks for source lines and the place is known. */
void add_excerpt(struct document *document, struct element *finding, const struct run *run,
                 const char *path, uint32_t line);

/* extremes.c. Moves up the rows of `order` that are at either end of some figure's column, to
 * follow the first `kept`. Returns how many that makes. */
enum { EXTREME_ROWS = 32 };
size_t keep_extreme_rows(const struct table *table, size_t *order, size_t kept);

/* plot.c */
struct plot *document_add_plot(struct document *document, const char *title, struct plot plot);
/* Copies a number from each of the plot's count of records, which lie `stride` bytes apart. */
void plot_add_curve(struct document *document, struct plot *plot, const char *name,
                    const double *first, size_t stride);
/* A speed-up has two logarithmic axes, so that the ideal is a straight line. */
struct plot_axis {
    double low, high;
    bool is_logarithmic;
};
struct plot_axis plot_x_axis(const struct plot *plot);
struct plot_axis plot_y_axis(const struct plot *plot);
/* From 0 at the low end to 1 at the high one. */
double axis_position(struct plot_axis axis, double value);
/* The round value after `value`, so that there are at most about eight. */
double axis_next_tick(struct plot_axis axis, double value);

/* The cells are those of the columns that show no declared figure. */
void table_add_row(struct table *table, const struct cell *cells, size_t count);
#define ADD_ROW(table, ...)                                                                        \
    table_add_row(table, (struct cell[]){__VA_ARGS__},                                             \
                  sizeof((struct cell[]){__VA_ARGS__}) / sizeof(struct cell))
/* Gives the whole name that the first cell of the last row shortens. */
void name_last_row(struct table *table, const char *whole);
/* Sorts as --sort says, or else by `usual_sort`, and keeps --top rows, or else `usual_rows`.
 * A page, which can be sorted anew, then also keeps the extreme rows. */
void table_arrange(const struct document *document, struct table *table, enum sort_key usual_sort,
                   size_t usual_rows);
/* For a table that may get millions of rows: call it after each, with the arguments that
 * table_arrange will have. It drops rows that cannot be among those kept. */
void table_thin(const struct document *document, struct table *table, enum sort_key usual_sort,
                size_t usual_rows);

static inline const struct cell *cell_at(const struct table *table, size_t row, size_t column)
{
    return &table->cells[row * table->column_count + column];
}

static inline bool is_figure(enum cell_type type)
{
    return type != CELL_TEXT && type != CELL_CALL && type != CELL_STACK && type != CELL_BAR;
}

/* SIZE_MAX if there is none. */
size_t column_with_key(const struct table *table, const char *key);
bool cell_is_known(enum cell_type type, const struct cell *cell);
bool column_is_for_people(const struct table *table, size_t column);
/* An instant as the user asked for it: after the first event, or as Unix time. */
double instant_s(const struct document *document, double at_s);
struct words cell_text(const struct document *document, enum cell_type type,
                       const struct cell *cell);

#endif
