#include "analyzer/cli/cli.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/base/memory.h"
#include "analyzer/cli/profile_loader.h"
#include "analyzer/findings/budget.h"
#include "analyzer/model/figure_set.h"
#include "otf2out/common/files.h"
#include "otf2out/format/profile.h"

/* Skips the byte order mark that some editors add. */
static FILE *open_json(const char *path)
{
    FILE *file = fopen(path, "r");
    char mark[3];
    if (file && (fread(mark, 1, 3, file) != 3 || memcmp(mark, "\xef\xbb\xbf", 3) != 0))
        fseek(file, 0, SEEK_SET);
    return file;
}

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

static bool starts_like_json(const char *path)
{
    FILE *file = open_json(path);
    char first = 0;
    bool found = file && fscanf(file, " %c", &first) == 1 && first == '{';
    if (file)
        fclose(file);
    return found;
}

char *find_profile(const char *path)
{
    path_refresh(path); /* the first look at any input, which another node may just have written */
    if (is_file(path)) {
        const char *suffix = strrchr(path, '.');
        return (suffix && strcmp(suffix, ".json") == 0) || starts_like_json(path)
                   ? format_text("%s", path)
                   : NULL;
    }
    char *inside = format_text("%s/" PROFILE_FILE_NAME, path);
    if (is_file(inside))
        return inside;
    free(inside);
    return NULL;
}

bool refuse_profile(struct loader *loader, const char *reason)
{
    snprintf(loader->error.text, sizeof loader->error.text, "%s", reason);
    return false;
}

static bool load_count(struct loader *loader, json_t *row, const char *key, uint64_t *count)
{
    json_int_t value;
    if (json_unpack_ex(row, &loader->error, 0, "{sI}", key, &value) != 0)
        return false;
    *count = (uint64_t)value;
    return value >= 0 || refuse_profile(loader, "a figure is negative");
}

static bool load_sizes(struct loader *loader, json_t *classes, uint64_t *sizes)
{
    for (size_t i = 0; i < json_array_size(classes); i++) {
        uint64_t least, calls;
        if (!load_count(loader, json_array_get(classes, i), "min_bytes", &least) ||
            !load_count(loader, json_array_get(classes, i), "calls", &calls))
            return false;
        sizes[size_class_of(least)] += calls;
    }
    return true;
}

bool load_by_rank(struct loader *loader, json_t *numbers, double **by_rank)
{
    uint32_t ranks = loader->result->run.ranks;
    if (json_array_size(numbers) != ranks)
        return refuse_profile(loader, "by_rank does not have one entry per rank");
    *by_rank = result_alloc(loader->result, ranks, sizeof(double));
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (!json_is_number(json_array_get(numbers, rank)))
            return refuse_profile(loader, "by_rank holds something other than a number");
        (*by_rank)[rank] = json_number_value(json_array_get(numbers, rank));
    }
    return true;
}

static bool load_field(struct loader *loader, json_t *row, const struct field *field, void *value)
{
    const char *text;
    uint64_t count;
    int flag;
    switch (field->unit) {
    case UNIT_SECONDS:
        return json_unpack_ex(row, &loader->error, 0, "{sF}", field->key, value) == 0 &&
               (*(double *)value >= 0 || refuse_profile(loader, "a figure is negative"));
    case UNIT_COUNT:
    case UNIT_BYTES:
        return load_count(loader, row, field->key, value);
    case UNIT_FLAG:
        if (json_unpack_ex(row, &loader->error, 0, "{sb}", field->key, &flag) != 0)
            return false;
        *(bool *)value = flag;
        return true;
    case UNIT_TEXT:
        if (json_unpack_ex(row, &loader->error, 0, "{ss}", field->key, &text) != 0)
            return false;
        if (*text || field->profile == PROFILE_HAS)
            *(const char **)value = result_string(loader->result, text);
        return true;
    case UNIT_SIZES:
        return load_sizes(loader, json_object_get(row, field->key), value);
    case UNIT_BY_RANK:
        return load_by_rank(loader, json_object_get(row, field->key), value);
    default:
        if (!load_count(loader, row, field->key, &count))
            return false;
        *(uint32_t *)value = count < NONE ? (uint32_t)count : NONE;
        return true;
    }
}

static bool load_fields(struct loader *loader, json_t *row, const struct field *fields, void *owner)
{
    for (const struct field *field = fields; field->key; field++) {
        json_t *given = json_object_get(row, field->key);
        bool wanted =
            field->profile == PROFILE_HAS || (field->profile && given && !json_is_null(given));
        if (wanted && !load_field(loader, row, field, field_in(field, owner)))
            return false;
    }
    return true;
}

static bool load_routine(struct loader *loader, json_t *row, size_t index)
{
    struct routine *routine = &loader->result->routines[index];
    struct figures *figures = &loader->result->measured;
    if (!load_fields(loader, row, FIELDS_OF(routine), routine) ||
        !load_fields(loader, row, FIELDS_OF(volume), &routine->volume) ||
        !load_fields(loader, row, FIELDS_OF(routine_time), &figures->routines[index]))
        return false;
    if (!routine->name)
        return refuse_profile(loader, "a routine has no name");
    routine->class = routine_kind_of(routine->name).class;
    json_object_set_new(loader->routine_index, routine->name, json_integer((json_int_t)index));
    figures->mpi_s += figures->routines[index].time_s;
    return true;
}

static bool load_site(struct loader *loader, json_t *row, size_t index)
{
    struct result *result = loader->result;
    struct site *site = &result->sites[index];
    const char *name = json_string_value(json_object_get(row, "routine"));
    json_t *routine = name ? json_object_get(loader->routine_index, name) : NULL;
    if (!routine)
        return refuse_profile(loader, "a call site's routine is not among the routines");
    site->routine = (uint32_t)json_integer_value(routine);
    if (!load_fields(loader, row, FIELDS_OF(site), site) ||
        !load_fields(loader, row, FIELDS_OF(volume), &site->volume))
        return false;
    if (site->callers) {
        site->stack = result_alloc(result, site->stack_depth = 1, sizeof *site->stack);
        site->stack->function = site->callers;
    }
    result->has.call_sites |= site->function || site->file || site->address;
    return load_fields(loader, row, FIELDS_OF(site_time), &result->measured.sites[index]);
}

static bool load_programs(struct loader *loader, json_t *rows)
{
    struct run *run = &loader->result->run;
    run->programs = result_alloc(loader->result, json_array_size(rows), sizeof *run->programs);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct program *program = &run->programs[run->program_count++];
        if (!load_fields(loader, json_array_get(rows, i), FIELDS_OF(program), program))
            return false;
        if (program->ranks < 1 || (uint64_t)program->first_rank + program->ranks > run->ranks)
            return refuse_profile(loader, "a program has ranks that the run has not");
    }
    return true;
}

static bool load_run(struct loader *loader, json_t *run)
{
    enum { MOST_RANKS = 1 << 24 };
    struct result *result = loader->result;
    if (!load_fields(loader, run, FIELDS_OF(run), &result->run) ||
        !load_fields(loader, run, FIELDS_OF(figures), &result->measured))
        return false;
    if (result->run.ranks < 1 || result->run.ranks > MOST_RANKS)
        return refuse_profile(loader, "the number of ranks is not between 1 and 16,777,216");
    result->run.selected_ranks = result->run.ranks;
    result_note_stand_in(result, result->run.openmp_stand_in);
    if (!result->run.complete)
        result_warn(result, "the run did not reach MPI_Finalize on every rank");
    return load_programs(loader, json_object_get(run, "programs"));
}

static bool load_set(struct loader *loader, json_t *rows, const struct figure_set *set)
{
    struct figures *figures = &loader->result->measured;
    size_t count = json_array_size(rows);
    figures->sets[set->number] =
        (struct set_values){result_alloc(loader->result, count, set->subject_bytes), count};
    for (size_t i = 0; i < count; i++)
        if (!load_fields(loader, json_array_get(rows, i), set->fields, subject_in(figures, set, i)))
            return false;
    return true;
}

/* A profile has no rank's own start and end, so each is taken to span the run. */
static void sum_ranks(struct result *result)
{
    struct figures *figures = &result->measured;
    result->ranks = result_alloc(result, result->run.ranks, sizeof *result->ranks);
    figures->ranks = result_alloc(result, result->run.ranks, sizeof *figures->ranks);
    for (uint32_t rank = 0; rank < result->run.ranks; rank++) {
        struct share *share = &figures->ranks[rank].share;
        result->ranks[rank] = (struct rank){.node = NONE, .selected = true};
        for (size_t i = 0; i < result->routine_count; i++)
            if (!starts_or_ends_mpi(&result->routines[i]))
                share->mpi_s += figures->routines[i].by_rank[rank];
        share->useful_s = fmax(0, figures->wall_s - share->mpi_s);
    }
}

static bool load(struct loader *loader, json_t *profile)
{
    struct result *result = loader->result;
    json_t *run, *routines, *sites = NULL;
    if (json_unpack_ex(profile, &loader->error, 0, "{so so s?o}", "run", &run, "routines",
                       &routines, "call_sites", &sites) != 0 ||
        !load_run(loader, run))
        return false;
    if (!json_is_array(routines) || (sites && !json_is_array(sites)))
        return refuse_profile(loader, "routines and call_sites must be lists");
    size_t count = result->routine_count = json_array_size(routines);
    result->routines = result_alloc(result, count, sizeof(struct routine));
    result->measured.routines = result_alloc(result, count, sizeof(struct routine_time));
    for (size_t i = 0; i < count; i++)
        if (!load_routine(loader, json_array_get(routines, i), i))
            return false;
    count = result->site_count = json_array_size(sites);
    result->sites = result_alloc(result, count, sizeof(struct site));
    result->measured.sites = result_alloc(result, count, sizeof(struct site_time));
    for (size_t i = 0; i < count; i++)
        if (!load_site(loader, json_array_get(sites, i), i))
            return false;
    for (const struct figure_set *const *set = figure_sets; *set; set++)
        if (!load_set(loader, json_object_get(profile, (*set)->key), *set))
            return false;
    sum_ranks(result);
    return load_samples(loader, profile) &&
           load_counters(loader, json_object_get(profile, "counters"));
}

/* Returns NULL, or why the file cannot be used; free that. */
static char *read_profile(struct loader *loader, const char *path)
{
    FILE *file = open_json(path);
    if (!file)
        return format_text("%s", strerror(errno));
    json_t *profile = json_loadf(file, 0, &loader->error);
    fclose(file);
    const char *format = json_string_value(json_object_get(profile, "format"));
    json_int_t version = json_integer_value(json_object_get(profile, "version"));
    char *reason = NULL;
    if (!profile)
        reason = format_text("not valid JSON: line %d: %s", loader->error.line, loader->error.text);
    else if (!format || strcmp(format, PROFILE_FORMAT) != 0)
        reason = format_text("JSON, but not a profile that MPITRACE_MODE=profile wrote");
    else if (version != PROFILE_VERSION)
        reason = format_text("a profile of version %lld; this program reads version %d",
                             (long long)version, PROFILE_VERSION);
    else if (!load(loader, profile))
        reason = format_text("a damaged profile: %s", loader->error.text);
    json_decref(profile);
    return reason;
}

struct analysis_outcome load_profile(const char *path)
{
    struct loader loader = {.result = result_new(), .routine_index = json_object()};
    struct analysis_outcome outcome = {.result = loader.result};
    char *reason = read_profile(&loader, path);
    if (reason) {
        result_free(loader.result);
        outcome = (struct analysis_outcome){.status = ANALYSIS_UNREADABLE};
        snprintf(outcome.error, sizeof outcome.error, "%s: %s", path, reason);
    }
    free(reason);
    json_decref(loader.routine_index);
    return outcome;
}
