/* The MPITRACE_ variables. Rank 0 reads them and sends this struct to the others, since launchers
 * do not pass variables to other nodes unless told to. Constant once the recorder runs. */
#ifndef MPITRACE_CORE_SETTINGS_H
#define MPITRACE_CORE_SETTINGS_H

#include "pmpi/base/shared.h"
#include "pmpi/core/routine.h"

#include <limits.h>
#include <stdbool.h>

enum mode { MODE_TRACE, MODE_PROFILE, MODE_OFF };
enum convert { CONVERT_AUTO, CONVERT_LIVE, CONVERT_FINALIZE, CONVERT_LATER };
enum sample_way { SAMPLE_AUTO, SAMPLE_PERF, SAMPLE_TIMER, SAMPLE_OFF };
enum call_sites { CALL_SITES_AUTO, CALL_SITES_APPLICATION, CALL_SITES_DIRECT };

enum { MAX_STACK_DEPTH = 32, MAX_LIST_BYTES = 2048 };
/* Leaves room for a numbered name and the journal's below it. */
enum { MAX_DIRECTORY_BYTES = PATH_MAX - 512 };

struct settings {
    enum mode mode;
    enum convert convert;
    enum call_sites call_sites;
    bool sync_flush, compress, merge_polls, keep_journal;
    enum sample_way sample;
    unsigned stack_depth, sample_rate;
    uint64_t buffer_bytes;
    uint64_t max_size_bytes;           /* 0: no limit */
    double window_from_s, window_to_s; /* 0: none */
    bool routine_hidden[ROUTINE_COUNT];
    char include[MAX_LIST_BYTES], exclude[MAX_LIST_BYTES], ranks[MAX_LIST_BYTES], window[64];
    char counters[MAX_LIST_BYTES];
    char directory[MAX_DIRECTORY_BYTES], journal_directory[MAX_DIRECTORY_BYTES];
};

extern HIDDEN struct settings settings;

/* A bad value leaves the default, with a warning if `warn`. */
void settings_read(bool warn);

/* The settings that each rank reads for itself: they are needed before any message. */
bool settings_ask_for_monotonic_clock(void);
uint64_t settings_start_timeout_ns(void);

bool settings_select_rank(int rank);

/* Puts them in the journal, for the archive's properties. */
void settings_define(void);
void define_setting(const char *name, const char *value);

#endif
