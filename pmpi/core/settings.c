#include "pmpi/core/settings.h"

#include "otf2out/common/values.h"
#include "pmpi/base/clock.h"
#include "pmpi/base/say.h"
#include "pmpi/core/definitions.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PREFIX "MPITRACE_"

enum { SMALLEST_BUFFER_BYTES = 4 << 10 };
#define LARGEST_BUFFER_BYTES ((uint64_t)64 << 30)

struct settings settings;

static bool read_mode(const char *value)
{
    int choice = value_word(value, "trace|profile|off");
    settings.mode = choice < 0 ? settings.mode : (enum mode)choice;
    return choice >= 0;
}

static bool read_convert(const char *value)
{
    int choice = value_word(value, "auto|live|finalize|later|finalise");
    if (choice >= 0)
        settings.convert = choice > CONVERT_LATER ? CONVERT_FINALIZE : (enum convert)choice;
    return choice >= 0;
}

static bool read_call_sites(const char *value)
{
    int choice = value_word(value, "auto|application|direct");
    settings.call_sites = choice < 0 ? settings.call_sites : (enum call_sites)choice;
    return choice >= 0;
}

static bool read_flush(const char *value)
{
    int choice = value_word(value, "async|sync");
    settings.sync_flush = choice == 1;
    return choice >= 0;
}

static bool read_polls(const char *value)
{
    int choice = value_word(value, "merge|keep");
    settings.merge_polls = choice != 1;
    return choice >= 0;
}

static bool read_clock(const char *value)
{
    return value_word(value, "auto|monotonic") >= 0;
}

static bool read_start_timeout(const char *value)
{
    double seconds;
    return value_time(value, &seconds) && seconds > 0;
}

static bool read_buffer(const char *value)
{
    uint64_t bytes;
    if (!value_size(value, &bytes) || bytes < SMALLEST_BUFFER_BYTES || bytes > LARGEST_BUFFER_BYTES)
        return false;
    settings.buffer_bytes = bytes;
    return true;
}

static bool read_max_size(const char *value)
{
    uint64_t bytes;
    if (!value_size(value, &bytes) || bytes < SMALLEST_BUFFER_BYTES)
        return false;
    settings.max_size_bytes = bytes;
    return true;
}

static bool read_stack_depth(const char *value)
{
    char *end;
    long depth = strtol(value, &end, 10);
    if (*end || depth < 1 || depth > MAX_STACK_DEPTH)
        return false;
    settings.stack_depth = (unsigned)depth;
    return true;
}

static bool copy(char *to, size_t capacity, const char *value)
{
    return strlen(value) < capacity && memcpy(to, value, strlen(value) + 1);
}

static bool read_window(const char *value)
{
    return strlen(value) < sizeof settings.window &&
           value_window(value, &settings.window_from_s, &settings.window_to_s) &&
           copy(settings.window, sizeof settings.window, value);
}

static bool read_ranks(const char *value)
{
    bool listed;
    return value_word(value, "all") == 0 ||
           (value_ranks(value, 0, &listed) && copy(settings.ranks, sizeof settings.ranks, value));
}

static bool read_sample(const char *value)
{
    bool on;
    int found = value_word(value, "auto|perf|timer|none");
    if (found < 0 && value_switch(value, &on))
        found = on ? SAMPLE_AUTO : SAMPLE_OFF;
    settings.sample = found < 0 ? settings.sample : (enum sample_way)found;
    return found >= 0;
}

static bool read_sample_rate(const char *value)
{
    char *unit;
    double rate = strtod(value, &unit);
    unit += strspn(unit, " ");
    if (value_word(unit, "k|khz") >= 0)
        rate *= 1000;
    else if (*unit && value_word(unit, "hz|/s") < 0)
        return false;
    if (!(rate >= 1 && rate <= 10000))
        return false;
    settings.sample_rate = (unsigned)rate;
    return true;
}

/* A shell leaves the tilde alone in `mpirun -x NAME=~/x` and inside quotes. */
static bool copy_path(char *to, const char *value)
{
    const char *home = strncmp(value, "~/", 2) == 0 ? getenv("HOME") : NULL;
    if (strlen(value) + (home ? strlen(home) : 0) >= MAX_DIRECTORY_BYTES)
        return false;
    char *end = stpcpy(stpcpy(to, home ? home : ""), home ? value + 1 : value);
    while (end > to + 1 && end[-1] == '/')
        *--end = '\0';
    return true;
}

/* Each is read by a function, or else is a switch, a list or a path that goes straight to its
 * field. */
static const struct variable {
    const char *name, *expected;
    bool (*read)(const char *);
    bool *on;
    char *list, *path;
} variables[] = {
    {"BACK_END", "a name", .list = (char[MAX_LIST_BYTES]){0}}, /* the front's and the tools' */
    {"BUFFER", "a size from 4K to 64G, such as 64M", .read = read_buffer},
    {"CALL_SITES", "auto, application or direct", .read = read_call_sites},
    {"CLOCK", "auto or monotonic", .read = read_clock},
    {"COMPRESS", "on or off", .on = &settings.compress},
    {"CONVERT", "auto, live, finalize or later", .read = read_convert},
    {"COUNTERS", "a list of under 2048 bytes", .list = settings.counters},
    {"DIR", "a path of under 3584 bytes", .path = settings.directory},
    {"EXCLUDE", "a list of under 2048 bytes", .list = settings.exclude},
    {"FLUSH", "async or sync", .read = read_flush},
    {"INCLUDE", "a list of under 2048 bytes", .list = settings.include},
    {"JOURNAL_DIR", "a path of under 3584 bytes", .path = settings.journal_directory},
    {"KEEP_JOURNAL", "on or off", .on = &settings.keep_journal},
    {"MAX_SIZE", "a size of 4K or more, such as 10G", .read = read_max_size},
    {"MODE", "trace, profile or off", .read = read_mode},
    {"NOTES", "a path", .path = (char[MAX_DIRECTORY_BYTES]){0}}, /* see common/notes.h */
    {"POLLS", "merge or keep", .read = read_polls},
    {"RANKS", "ranks and ranges, such as 0,4-7", .read = read_ranks},
    {"SAMPLE", "auto, perf, timer or off", .read = read_sample},
    {"SAMPLE_RATE", "samples per second, from 1 to 10000", .read = read_sample_rate},
    {"SHARE", "on or off", .on = &(bool){false}}, /* the tools', which the ranks may inherit */
    {"STACK_DEPTH", "a number from 1 to 32", .read = read_stack_depth},
    {"START_TIMEOUT", "a time above zero, such as 60s", .read = read_start_timeout},
    {"WINDOW", "FROM:TO after MPI_Init, such as 10s:2min", .read = read_window},
};

static bool read_value(const struct variable *variable, const char *value)
{
    if (variable->on)
        return value_switch(value, variable->on);
    if (variable->list)
        return copy(variable->list, MAX_LIST_BYTES, value);
    return variable->path ? copy_path(variable->path, value) : variable->read(value);
}

/* `assignment` is what follows the prefix. */
static void read_variable(const char *assignment, bool warn)
{
    size_t length = strcspn(assignment, "=");
    const char *typed = assignment + length + (assignment[length] == '=');
    for (const struct variable *variable = variables; variable < variables + COUNT_OF(variables);
         variable++) {
        if (strlen(variable->name) != length || strncmp(variable->name, assignment, length) != 0)
            continue;
        char value[PATH_MAX];
        bool good =
            value_trim(typed, value, sizeof value) && (!*value || read_value(variable, value));
        if (!good && warn)
            say("ignoring " PREFIX "%s=\"%.80s\": expected %s", variable->name, typed,
                variable->expected);
        return;
    }
    if (warn)
        say("ignoring " PREFIX "%.*s: there is no such setting (see man 7 mpitrace)",
            length < 80 ? (int)length : 80, assignment);
}

/* MPI_Send also stands for MPI_Send_c, and Send for MPI_Send. */
static bool matches(const char *pattern, const struct routine *routine)
{
    const char *names[] = {routine->name, routines[routine->base].name, routine->family};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *prefix_end = strchr(names[i], '_');
        if (fnmatch(pattern, names[i], FNM_CASEFOLD) == 0 ||
            (prefix_end && fnmatch(pattern, prefix_end + 1, FNM_CASEFOLD) == 0))
            return true;
    }
    return false;
}

/* Marks what the list names, and returns whether that is anything. */
static bool mark_listed(const char *variable, const char *list, bool *listed, bool warn)
{
    bool any = false;
    size_t length;
    for (const char *item = list; (item = value_next_item(item, &length)); item += length) {
        char pattern[MAX_LIST_BYTES];
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, item);
        bool found = false;
        for (unsigned i = 0; i < ROUTINE_COUNT; i++)
            if (matches(pattern, &routines[i]))
                found = listed[i] = true;
        if (!found && warn)
            say("ignoring \"%.80s\" in " PREFIX "%s: it names no routine or family of this MPI",
                pattern, variable);
        any |= found;
    }
    return any;
}

void settings_read(bool warn)
{
    settings = (struct settings){
        .merge_polls = true, .stack_depth = 1, .sample_rate = 200, .buffer_bytes = 64 << 20};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) == 0)
            read_variable(*variable + strlen(PREFIX), warn);
    bool included[ROUTINE_COUNT] = {0};
    bool restricted = mark_listed("INCLUDE", settings.include, included, warn);
    mark_listed("EXCLUDE", settings.exclude, settings.routine_hidden, warn);
    for (unsigned i = 0; restricted && i < ROUTINE_COUNT; i++)
        settings.routine_hidden[i] |= !included[i];
}

bool settings_ask_for_monotonic_clock(void)
{
    char value[PATH_MAX];
    return value_of_variable(PREFIX "CLOCK", value, sizeof value) &&
           value_word(value, "monotonic") == 0;
}

uint64_t settings_start_timeout_ns(void)
{
    enum { DEFAULT_S = 15 };
    char value[PATH_MAX];
    double seconds;
    bool set = value_of_variable(PREFIX "START_TIMEOUT", value, sizeof value) &&
               value_time(value, &seconds) && seconds > 0;
    return (uint64_t)((set ? seconds : DEFAULT_S) * 1e9);
}

bool settings_select_rank(int rank)
{
    bool listed;
    return !value_ranks(settings.ranks, rank, &listed) || listed;
}

void define_setting(const char *name, const char *value)
{
    if (*value)
        define((struct definition){DEFINE_SETTING, NULL, 0, TEXTS(text_of(name), text_of(value))});
}

static void define_number(const char *name, uint64_t number)
{
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, number);
    define_setting(name, number ? value : "");
}

void settings_define(void)
{
    static const char *const conversions[] = {"auto", "live", "finalize", "later"};
    static const char *const ways[] = {"auto", "perf", "timer", "off"};
    static const char *const call_sites[] = {"auto", "application", "direct"};
    define_setting("MODE", settings.mode == MODE_PROFILE ? "profile" : "trace");
    define_setting("FLUSH", settings.sync_flush ? "sync" : "async");
    define_setting("CONVERT", conversions[settings.convert]);
    define_setting("COMPRESS", settings.compress ? "on" : "off");
    define_setting("CLOCK", rank_clock.counter ? "auto" : "monotonic");
    define_setting("POLLS", settings.merge_polls ? "merge" : "keep");
    define_number("BUFFER", settings.buffer_bytes);
    define_number("MAX_SIZE", settings.max_size_bytes);
    define_number("STACK_DEPTH", settings.stack_depth);
    define_setting("SAMPLE", ways[settings.sample]);
    define_number("SAMPLE_RATE", settings.sample_rate);
    define_setting("COUNTERS", settings.counters);
    define_setting("CALL_SITES", call_sites[settings.call_sites]);
    define_setting("INCLUDE", settings.include);
    define_setting("EXCLUDE", settings.exclude);
    define_setting("RANKS", settings.ranks);
    define_setting("WINDOW", settings.window);
    define_setting("JOURNAL_DIR", settings.journal_directory);
}
