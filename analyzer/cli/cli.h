/* The command line of mpitrace-stats, and what else the files of cli/ share. */
#ifndef MPITRACE_CLI_H
#define MPITRACE_CLI_H

#include <stdio.h>

#include "analyzer/analyze.h"
#include "analyzer/report/document/view.h"

enum action {
    ACTION_REPORT,
    ACTION_DIFF,
    ACTION_SCALING,
    ACTION_HELP,
    ACTION_LIST_FIGURES,
    ACTION_VERSION
};
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_HTML, FORMAT_PERFETTO, FORMAT_FOLDED };

struct options {
    enum action action;
    enum format format;
    const char *const *inputs;
    size_t input_count;
    bool is_weak;      /* of --scaling */
    double fail_above; /* a share, or NAN */
    bool gate_measured;
    const char *output; /* or NULL */
    struct rank_range *ranks;
    size_t rank_range_count;
    const char **changes; /* of --what-if */
    size_t change_count;
    bool is_second_look; /* at the time loop, for the findings of the whole run */
    size_t threads;
    size_t wait_pairs; /* the most rows of rank_waits in JSON */
    struct view view;
};

/* Returns NULL, or a line that says what is wrong; free it. */
char *parse_options(int argc, char **argv, struct options *options);
void write_help(FILE *out);

/* values.c. Options' values as people type them: in any case, and with spaces around. */

/* Also takes _ for -, and a plural for a singular. */
bool is_word(const char *typed, const char *word);
/* The index in a list that ends with NULL, or -1. */
int find_word(const char *typed, const char *const *words);
bool parse_count(const char *typed, size_t *count);
/* "1.5", "250ms", "2 min", "1:30". */
bool parse_seconds(const char *typed, double *seconds);
/* "5%", "+2.5 percent", "5". Refuses "0.05", which may mean either. */
bool parse_percentage(const char *typed, double *share);
/* "0-3,8 12", added to the ranges there are. */
bool parse_ranks(const char *typed, struct rank_range **ranges, size_t *count);

/* profile.c. Loads a profile.json into the model that a trace fills, so that the same reports show
 * it. */

/* The profile that a path stands for, or NULL if it is for the trace reader. Free it. */
char *find_profile(const char *path);
struct analysis_outcome load_profile(const char *path);

/* progress.c. A progress bar on standard error, for a terminal. A quick analysis shows none. */
void progress_show(const char *stage, double done);
void progress_clear(void);

#endif
