/* Files that the application reads or writes without MPI. Only the samples show them, by the
 * library functions on their stacks. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/index.h"
#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"

#define WORTH_A_FINDING 0.1
#define WORTH_A_SERIAL_FINDING 0.05
#define ALONE 0.9 /* one rank's share of the access */
/* Of the access. Much of a formatted write is in parts of the runtime that have no name. */
#define TEXT_SHARE 0.25

enum deed { WRITES = 1, READS = 2, FORMATS = 4, PARSES = 8, KNOWN = 16 };

#define LIBC(names)                                                                                \
    "*(_)?(GI_*(_))?(libc_|IO_|IO_new_|isoc99_|isoc23_)@(" names ")?(64)"                          \
    "?(_unlocked|_nocancel|_internal)?(_chk)?([@.]*)"

static const struct {
    const char *pattern;
    unsigned deeds;
} library_functions[] = {
    {LIBC("?(v)?(f|d)printf|?(f)puts|?(f)putc|putchar"), WRITES | FORMATS},
    {LIBC("?(v)@(s|sn|as)printf|printf_fp*|printf_buffer*"), FORMATS},
    {LIBC("?(p|f)write|?(p)writev|fflush|fsync|fdatasync|file_write"), WRITES},
    {LIBC("?(v)?(f)scanf|fgets|getline|getdelim"), READS | PARSES},
    {LIBC("?(v)sscanf|strto@(d|f|ld)*|atof"), PARSES},
    {LIBC("?(p|f)read|?(p)readv|file_read"), READS},
    {"_gfortran_@(st_write*|transfer_*_write|st_flush)", WRITES},
    {"_gfortran_st_read*", READS},
    {"for_write_@(seq|dir)*", WRITES},
    {"for_read_@(seq|dir)*", READS},
    {"for_write_*_@(fmt|lis)*", FORMATS},
    {"for_read_*_@(fmt|lis)*", PARSES},
    {"*std::num_put<*", FORMATS},
    {"*std::num_get<*", PARSES},
    {"std::basic_filebuf<*>::@(overflow|xsputn|sync)*", WRITES},
    {"std::basic_filebuf<*>::@(underflow|xsgetn)*", READS},
    {"@(H5Dwrite|H5Fflush|nc_put_var*|nc_sync|gzwrite|PyArray_ToFile)", WRITES},
    {"@(H5Dread|nc_get_var*|gzread|PyArray_FromFile)", READS},
    {"savetxt", WRITES | FORMATS},
    {"@(loadtxt|genfromtxt)", READS | PARSES}};

static unsigned deeds_of_function(const char *name)
{
    unsigned deeds = KNOWN;
    for (size_t i = 0; i < COUNT_OF(library_functions); i++)
        if (fnmatch(library_functions[i].pattern, name, FNM_EXTMATCH) == 0)
            deeds |= library_functions[i].deeds;
    return deeds;
}

static const char *entry_module(const struct result *result, size_t stack)
{
    uint32_t entry = result->stacks[stack].library_entry;
    return entry == NONE ? NULL : result->functions[result->stacks[entry].function].module;
}

static bool is_in_gfortran(const struct result *result, size_t stack)
{
    const char *module = entry_module(result, stack);
    return module && strstr(basename(module), "libgfortran");
}

static uint32_t *deeds_of_line(struct map *lines, const struct result *result, size_t stack)
{
    const struct stack_frame *frame = &result->stacks[result->stacks[stack].charged];
    uint32_t *deeds = map_at(lines, key_of(frame->function, (uintptr_t)frame->file, frame->line));
    *deeds = *deeds == NONE ? 0 : *deeds;
    return deeds;
}

/* gfortran's entry points jump to functions that have no name. But it converts numbers only in READ
 * and WRITE statements, and what it is once seen to do for a line, it does there throughout. */
static void complete_fortran_statements(const struct result *result, uint8_t *of_stack)
{
    struct map lines = {0};
    for (size_t i = 0; i < result->stack_count; i++) {
        if (result->stacks[i].charged == NONE || !is_in_gfortran(result, i))
            continue;
        if (!(of_stack[i] & (WRITES | READS)))
            of_stack[i] |= of_stack[i] & FORMATS ? WRITES : of_stack[i] & PARSES ? READS : 0;
        *deeds_of_line(&lines, result, i) |= of_stack[i] & (WRITES | READS);
    }
    for (size_t i = 0; i < result->stack_count; i++) {
        if (result->stacks[i].charged == NONE || !is_in_gfortran(result, i) ||
            of_stack[i] & (WRITES | READS))
            continue;
        uint32_t seen = *deeds_of_line(&lines, result, i);
        of_stack[i] |= seen == (WRITES | READS) ? 0 : seen;
    }
    map_free(&lines);
}

/* By stack: what the libraries below the application's last frame do. Free it. */
static uint8_t *deeds_of_stacks(const struct result *result)
{
    uint8_t *of_function = allocate(result->function_count, 1);
    uint8_t *of_stack = allocate(result->stack_count, 1);
    for (size_t i = 0; i < result->stack_count; i++) {
        const struct stack_frame *frame = &result->stacks[i];
        const struct function *function = &result->functions[frame->function];
        if (function->owner != CODE_OF_LIBRARY)
            continue;
        if (!of_function[frame->function])
            of_function[frame->function] = (uint8_t)deeds_of_function(function->name);
        unsigned outer = frame->caller == NONE ? 0 : of_stack[frame->caller];
        /* A library may read in order to write: what it was asked for decides. */
        unsigned overruled = outer & (WRITES | READS) ? WRITES | READS : 0;
        of_stack[i] = (uint8_t)(outer | (of_function[frame->function] & ~overruled));
    }
    free(of_function);
    complete_fortran_statements(result, of_stack);
    return of_stack;
}

static const struct direction {
    enum deed moves, converts;
    const char *kind, *serial_kind, *doing;
    const char *advice_on_text, *advice, *serial_advice;
} directions[] = {{WRITES, FORMATS, "file_output", "serial_output", "writing",
                   "Turning numbers into text is slow: write binary data, or write less often.",
                   "Write less often or in larger pieces, or use a faster file system.",
                   "Let every rank write its own part, as with MPI-IO or parallel HDF5"},
                  {READS, PARSES, "file_input", "serial_input", "reading",
                   "Turning text into numbers is slow: keep the data in a binary file.",
                   "Read the data only once and in large pieces, or use a faster file system.",
                   "Let every rank read its own part, as with MPI-IO or parallel HDF5"}};

struct access {
    double time_s, text_s, blocked_s, moving_s;
    double *by_rank, *by_function, *by_frame;
};

static struct access access_of(const struct search *search, const uint8_t *deeds,
                               const struct direction *direction)
{
    const struct result *result = search->result;
    const struct sampled *sampled = search->figures->sampled;
    struct access access = {.by_rank = allocate(result->run.ranks + 1, sizeof(double)),
                            .by_function = allocate(result->function_count, sizeof(double)),
                            .by_frame = allocate(result->stack_count, sizeof(double))};
    for (const struct stack_time *time = sampled->stack_times;
         time < sampled->stack_times + sampled->stack_time_count; time++) {
        if (!is_own_work(time) || function_charged(result, time) == NONE)
            continue;
        unsigned done = deeds[time->stack];
        if (!(done & (done & (WRITES | READS) ? direction->moves : direction->converts)))
            continue;
        access.time_s += time->time_s;
        access.moving_s += done & direction->moves ? time->time_s : 0;
        access.text_s += done & direction->converts ? time->time_s : 0;
        access.blocked_s += time->activity == ACTIVITY_BLOCKED ? time->time_s : 0;
        if (time->rank != NONE)
            access.by_rank[time->rank] += time->time_s;
        access.by_function[function_charged(result, time)] += time->time_s;
        access.by_frame[result->stacks[time->stack].charged] += time->time_s;
    }
    return access;
}

/* The function with most of the access, and the line of it that has most. */
static struct culprit main_accessor(const struct search *search, const struct access *access)
{
    const struct result *result = search->result;
    const struct sampled *sampled = search->figures->sampled;
    uint32_t index = LARGEST(access->by_function, result->function_count);
    struct culprit culprit = {.share = ratio(access->by_function[index], access->time_s)};
    for (size_t i = 0; i < sampled->function_count; i++)
        if (sampled->functions[i].index == index)
            culprit.function = &sampled->functions[i];
    double most_s = 0;
    for (size_t i = 0; i < result->stack_count; i++)
        if (result->stacks[i].function == index && access->by_frame[i] > most_s) {
            most_s = access->by_frame[i];
            culprit.file = result->stacks[i].file;
            culprit.line = result->stacks[i].line;
        }
    return culprit;
}

/* Each function's part of the waiting is shared out by its time. */
static double waiting_for_access(const struct search *search, const struct access *access,
                                 uint32_t rank)
{
    const struct sampled *sampled = search->figures->sampled;
    double most_s = waiting_for_rank(search, rank);
    if (!search->figures->has_causes)
        return fmin(most_s, access->by_rank[rank] * (search->budget.ranks - 1));
    double wait_s = 0;
    for (const struct function_time *function = sampled->functions;
         function < sampled->functions + sampled->function_count; function++) {
        if (access->by_function[function->index] == 0)
            continue;
        struct function_load load = load_in(search->result, sampled, function, rank);
        wait_s += function->waiting_caused_s *
                  fmin(1, ratio(access->by_function[function->index], load.rank_s - load.others_s));
    }
    return fmin(most_s, wait_s);
}

static void weigh_access(struct search *search, const struct access *access,
                         const struct direction *direction)
{
    const struct result *result = search->result;
    /* Text that is never seen to reach a file may be for something else. */
    if (access->moving_s == 0 || !is_well_sampled(result, search->figures->sampled, access->time_s))
        return;
    uint32_t rank = LARGEST(access->by_rank, result->run.ranks + 1);
    struct culprit culprit = main_accessor(search, access);
    if (!culprit.function)
        return;
    bool is_text =
        access->text_s >= TEXT_SHARE * access->time_s && access->blocked_s < 0.5 * access->time_s;
    const char *files = is_text ? "text files" : "files";
    struct words where =
        words_of("%sin %s", culprit.share < 0.75 ? "above all " : "", culprit_text(culprit).text);
    double wait_s = search->budget.ranks > 1 && access->by_rank[rank] >= ALONE * access->time_s
                        ? waiting_for_access(search, access, rank)
                        : 0;
    double cost_s =
        access->time_s + fmin(wait_s, access->by_rank[rank] * (search->budget.ranks - 1));
    if (wait_s >= 0.25 * access->time_s &&
        cpu_time_matters(search, cost_s, WORTH_A_SERIAL_FINDING)) {
        add_finding(search,
                    blaming(culprit, (struct finding){direction->serial_kind, .cost_s = cost_s,
                                                      .site = NONE, .rank = rank}),
                    "Rank %u alone spends %s %s %s, %s, while the others wait for it (together "
                    "%s). %s, or do it in the background.%s%s",
                    rank, seconds_text(access->by_rank[rank]).text, direction->doing, files,
                    where.text, cost_text(search, cost_s).text, direction->serial_advice,
                    is_text ? " " : "", is_text ? direction->advice_on_text : "");
        offer_change(search, "balance:", target_of_function(result, culprit.function));
        explain_waiting(search, rank, wait_s);
    } else if (cpu_time_matters(search, access->time_s, WORTH_A_FINDING)) {
        add_finding(
            search,
            blaming(culprit, (struct finding){direction->kind, .cost_s = access->time_s,
                                              .site = NONE, .rank = NONE}),
            "The program spends %s of its time (%s%s) %s %s, %s. %s%s",
            percent_text(fmin(1, ratio(access->time_s, search->budget.total_s - search->lost_s)))
                .text,
            seconds_text(access->time_s).text, search->budget.ranks > 1 ? " summed over ranks" : "",
            direction->doing, files, where.text,
            is_text ? direction->advice_on_text : direction->advice,
            search->lost_s > 0 ? " The share leaves out the time lost without a CPU." : "");
        /* Half of the access, which may be only a part of the function. */
        double part = fmin(1, ratio(access->by_function[culprit.function->index],
                                    culprit.function->main_thread_s + culprit.function->blocked_s));
        offer_speed_up(search, "", target_of_function(result, culprit.function),
                       part > ALONE ? 2 : 1 / (1 - part / 2));
    }
}

void find_file_access(struct search *search)
{
    if (!search->figures->sampled || !search->result->stack_count)
        return;
    uint8_t *deeds = deeds_of_stacks(search->result);
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        struct access access = access_of(search, deeds, &directions[i]);
        weigh_access(search, &access, &directions[i]);
        free(access.by_rank);
        free(access.by_function);
        free(access.by_frame);
    }
    free(deeds);
}
