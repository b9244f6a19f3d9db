/* The reports that --report names. Each adds a section to a document. A new one is a figure set,
 * or else a function and an entry in the list in sections.c. */
#ifndef MPITRACE_REPORT_SECTIONS_H
#define MPITRACE_REPORT_SECTIONS_H

#include "analyzer/base/order.h"
#include "analyzer/compare/gate.h"
#include "analyzer/compare/scaling.h"
#include "analyzer/findings/budget.h"
#include "analyzer/findings/findings.h"
#include "analyzer/model/figure_set.h"
#include "analyzer/report/document/document.h"
#include "analyzer/words/names.h"

/* What every section works from. */
struct page {
    struct document *document;
    const struct result *result;
    const struct view *view;
    const struct figures *figures; /* corrected or measured, as the view says */
    const struct findings *findings;
    struct budget budget;
    bool overview; /* no report was named */
    size_t rows;   /* how many suit a table here */
};

struct report {
    const char *name;
    const char *summary; /* for --help */
    void (*add)(const struct page *page);
    int need; /* what the input must supply, from the list in sections.c */
    bool in_overview;
};

/* Ends with one that has no name. */
const struct report *all_reports(void);

struct document compose_report(const struct result *result, const struct view *view,
                               const struct findings *findings);
/* Two runs side by side, with the largest changes first. */
struct document compose_diff(struct result *const results[2], const char *const paths[2],
                             const struct view *view);

/* Ends a comparison with the outcome of --fail-above. */
void add_gate(struct document *document, const struct gate *gate);
struct document compose_scaling(const struct scaling *scaling, const struct view *view);

/* A share of the time between MPI_Init and MPI_Finalize. */
struct cell share_of_run(const struct page *page, double time_s);
/* Efficiency and blame speak of the calls that returned, which are then not the story. */
bool is_mostly_stuck(const struct page *page);
/* After the sentence `counted`, the bytes that a count of messages does not have. */
void say_what_is_left_out(const struct page *page, const char *counted, bool one_sided_too);
/* Describes the communicators that a table has just named: a flag for each, which it frees. */
void add_comm_legend(const struct page *page, bool *named);
/* The same for those in the table's column "comm", if it has one. */
void add_comm_legend_for(const struct page *page, const struct table *table);

/* The summary's rows below "Computing", and the sentence that says where they come from. */
void add_parts_of_computing(const struct page *page, struct table *table);
void say_how_it_was_sampled(const struct page *page);

/* The summary's sentence on the time loop, if much of the run lies outside it. */
void say_what_recurs(const struct page *page);

/* what_if.c. The sentence that says what a predicted run is, and takes. Free it. */
char *prediction_text(const struct result *result);
/* With its gain, and its source lines if the view asks for them. */
struct element *add_finding_text(struct document *document, const struct result *result,
                                 const struct finding *finding);

void add_what_if(const struct page *page);
void add_title(const struct page *page);
void add_summary(const struct page *page);
void add_findings(const struct page *page);
void add_efficiency(const struct page *page);
void add_intervals(const struct page *page);
void add_routines(const struct page *page);
void add_call_sites(const struct page *page);
void add_waits(const struct page *page);
void add_wait_sites(const struct page *page);
void add_wait_ranks(const struct page *page);
void add_collectives(const struct page *page);
void add_causes(const struct page *page);
void add_critical_path(const struct page *page);
void add_ranks(const struct page *page);
void add_nodes(const struct page *page);
void add_phases(const struct page *page);
void add_openmp(const struct page *page);
void add_threads(const struct page *page);
void add_functions(const struct page *page);
void add_off_cpu(const struct page *page);
void add_counters(const struct page *page);
void add_call_tree(const struct page *page);
void add_callers(const struct page *page);
void add_matrix(const struct page *page);
void add_sizes(const struct page *page);
void add_io(const struct page *page);
void add_comms(const struct page *page);
void add_flush_skew(const struct page *page);
void add_last_calls(const struct page *page);
void add_trace_size(const struct page *page);
void add_figure_set(const struct page *page, const struct figure_set *set);

/* Has the listed columns, then one for each other field of their structs that has a title. */
struct table *add_table(const struct page *page, const char *key, const struct column *listed);
/* Fills in one struct's columns of the last row. */
void fill_row(const struct page *page, struct table *table, const struct field *fields,
              const void *owner);
#define FILL_ROW(page, table, type, owner)                                                         \
    fill_row(page, table, FIELDS_OF(type), (const struct type *){owner})
const struct field *field_at(const struct field *fields, size_t offset);
/* For people, leaves out the times that are 0, and so a column that has no other. */
void blank_zeros(const struct page *page, struct table *table);
struct cell wait_kind_cell(const struct page *page, enum wait_kind kind);

#define HEADING(page, ...) document_add((page)->document, ELEMENT_HEADING, __VA_ARGS__)
#define SAY(page, ...) document_add((page)->document, ELEMENT_SENTENCES, __VA_ARGS__)

/* A column that the section works out: title, key, then any of .sort and .under. And one that
 * shows a declared figure, with or without .under. */
// clang-format off
#define COLUMN(kind, heading, ...) {.type = CELL_##kind, .title = (heading), .key = __VA_ARGS__}
#define DECLARED(type, ...) DECLARED_(type, __VA_ARGS__, )
#define DECLARED_(type, member, ...)                                                               \
    {.fields = FIELDS_OF(type), .field = field_at(FIELDS_OF(type), offsetof(struct type, member)), \
     __VA_ARGS__}
// clang-format on

#endif
