/* Finds what a target's name stands for: a sampled or instrumented function, a phase or a rank. */
#include "analyzer/predict/target.h"

#include <fnmatch.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/predict/predict.h"
#include "analyzer/words/names.h"

enum fit { FIT_NONE, FIT_LOOSELY, FIT_UNQUALIFIED, FIT_AS_PRINTED, FIT_EXACTLY };

struct candidate {
    enum { A_SAMPLED_FUNCTION, A_REGION, A_PHASE } kind;
    uint32_t index;
    const char *name;
    const char *module; /* or NULL */
    bool is_library;
    enum fit fit;
};

typedef VECTOR(struct candidate) candidate_vector;

/* Without what a compiler adds to the parts and copies that it makes of a function. */
static size_t stem_length(const char *name)
{
    static const char *const suffixes[] = {" [clone ", ".constprop.", ".isra.", ".part.",
                                           ".cold",    "._omp_fn.",   ".omp_"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name && (size_t)(suffix - name) < length)
            length = (size_t)(suffix - name);
    }
    return length;
}

/* Whether the name ends with the typed one, after a scope of C++, Fortran or Python. */
static bool ends_with_name(const char *name, size_t length, const char *typed,
                           int (*compare)(const char *, const char *, size_t))
{
    size_t typed_length = strlen(typed);
    if (typed_length > length || compare(name + length - typed_length, typed, typed_length) != 0)
        return false;
    size_t scope = length - typed_length;
    return scope == 0 || strchr(":. ", name[scope - 1]) ||
           (scope >= 5 && strncmp(name + scope - 5, "_MOD_", 5) == 0);
}

static enum fit fit_of_name(const char *name, const char *typed)
{
    char *stem = format_text("%.*s", (int)stem_length(name), name);
    struct words printed = function_text(stem);
    size_t length = strlen(printed.text), without_arguments = strcspn(stem, "(");
    enum fit fit = FIT_NONE;
    if (strcmp(name, typed) == 0 || strcmp(stem, typed) == 0)
        fit = FIT_EXACTLY;
    else if (strcmp(printed.text, typed) == 0 || strcmp(function_text(name).text, typed) == 0)
        fit = FIT_AS_PRINTED;
    else if (ends_with_name(printed.text, length, typed, strncmp) ||
             ends_with_name(stem, without_arguments, typed, strncmp))
        fit = FIT_UNQUALIFIED;
    else if (ends_with_name(printed.text, length, typed, strncasecmp) ||
             (length && printed.text[length - 1] == '_' &&
              ends_with_name(printed.text, length - 1, typed, strncasecmp)))
        fit = FIT_LOOSELY;
    free(stem);
    return fit;
}

/* The name may be followed by "@MODULE", by "()", or by its line as a report prints it. */
static enum fit fit_of(const char *name, const char *module, const char *typed)
{
    enum fit fit = fit_of_name(name, typed);
    const char *at = strrchr(typed, '@'), *bracket = strrchr(typed, '('), *end = NULL;
    if (at && module && (strcmp(at + 1, module) == 0 || strcmp(at + 1, basename(module)) == 0))
        end = at;
    else if (bracket && fnmatch("\\(?(*:?(~)+([0-9]))\\)", bracket, FNM_EXTMATCH) == 0)
        end = bracket;
    if (fit == FIT_NONE && end && end > typed) {
        char *bare = trimmed_copy(typed, end);
        fit = fit_of_name(name, bare);
        free(bare);
    }
    return fit;
}

void watch_regions(struct trace *trace)
{
    struct definitions *definitions = &trace->definitions;
    const struct analysis_options *options = trace->options;
    if (options->change_count)
        trace->crossings = allocate(definitions->locations.count, sizeof *trace->crossings);
    FOR_EACH (typed, options->changes, options->change_count) {
        struct change change;
        free(change_parse(*typed, &change));
        for (size_t i = 0; change.name && i < definitions->regions.count; i++)
            if (change.target_kind <= TARGET_OWN && definitions->regions.at[i].name)
                definitions->regions.at[i].is_watched |=
                    change.target_kind == TARGET_OWN ||
                    fit_of(definitions->regions.at[i].name, NULL, change.name) != FIT_NONE;
        free(change.name);
    }
}

/* A tracer that samples defines regions too, but enters none of them. */
static void list_regions(const struct trace *trace, candidate_vector *candidates)
{
    const struct definitions *definitions = &trace->definitions;
    uint64_t *visits = allocate(definitions->regions.count, sizeof *visits);
    for (uint32_t i = trace->first_location; trace->crossings && i < trace->end_location; i++)
        FOR_EACH (crossing, trace->crossings[i].at, trace->crossings[i].count)
            visits[crossing->region]++;
    if (trace->crossings)
        team_sum(visits, definitions->regions.count);
    for (uint32_t i = 0; i < definitions->regions.count; i++)
        if (definitions->regions.at[i].name &&
            (visits[i] || (!definitions->is_ours && !definitions->functions.count)))
            *VECTOR_PUSH(candidates) =
                (struct candidate){A_REGION, i, .name = definitions->regions.at[i].name};
    free(visits);
}

static candidate_vector list_candidates(const struct trace *trace, enum target_kind kind)
{
    const struct definitions *definitions = &trace->definitions;
    candidate_vector candidates = {0};
    for (uint32_t i = 0;
         (kind == TARGET_NAME || kind == TARGET_PHASE) && i < definitions->phases.count; i++)
        *VECTOR_PUSH(&candidates) =
            (struct candidate){A_PHASE, i, .name = definitions->phases.at[i]};
    if (kind == TARGET_PHASE)
        return candidates;
    list_regions(trace, &candidates);
    for (uint32_t i = 0; trace->sampled && i < definitions->functions.count; i++) {
        const struct function *function = &definitions->functions.at[i];
        if (function->owner == CODE_OF_APPLICATION || function->owner == CODE_OF_LIBRARY)
            *VECTOR_PUSH(&candidates) =
                (struct candidate){A_SAMPLED_FUNCTION, i, function->name, function->module,
                                   .is_library = function->owner == CODE_OF_LIBRARY};
    }
    return candidates;
}

/* A script's `main` goes before its interpreter's. */
static int rank_of_fit(const struct candidate *candidate)
{
    return candidate->fit == FIT_NONE ? 0 : 2 * (int)candidate->fit - candidate->is_library;
}

static bool have_one_stem(const struct candidate *a, const struct candidate *b)
{
    size_t length = stem_length(a->name);
    return length == stem_length(b->name) && strncmp(a->name, b->name, length) == 0;
}

static bool are_one(const struct candidate *a, const struct candidate *b)
{
    return (a->kind == A_PHASE) == (b->kind == A_PHASE) && have_one_stem(a, b) &&
           (!a->module || !b->module || a->module == b->module);
}

static char *ambiguous_name(const char *typed, const candidate_vector *fitting)
{
    bool has_phase = false;
    FOR_EACH (candidate, fitting->at, fitting->count)
        has_phase |= candidate->kind == A_PHASE;
    struct suggestions choices = {.typed = typed};
    FOR_EACH (candidate, fitting->at, fitting->count) {
        const char *module = NULL;
        FOR_EACH (other, fitting->at, candidate->module ? fitting->count : 0)
            if (other->module && other->module != candidate->module &&
                have_one_stem(candidate, other))
                module = strcmp(basename(other->module), basename(candidate->module)) == 0 ||
                                 module == candidate->module
                             ? candidate->module
                             : basename(candidate->module);
        suggest(&choices,
                format_text("%s%s%s%s",
                            candidate->kind == A_PHASE ? "phase:"
                            : has_phase                ? "function:"
                                                       : "",
                            candidate->name, module ? "@" : "", module ? module : ""),
                0);
    }
    char *message = format_text("\"%s\" is ambiguous", typed);
    append_nearest(&message, "; choose among ", &choices);
    return message;
}

static char *unknown_name(const struct trace *trace, const struct change *change,
                          const candidate_vector *candidates)
{
    struct suggestions nearest = {.typed = change->name};
    FOR_EACH (candidate, candidates->at, candidates->count)
        suggest(&nearest,
                format_text("%s", candidate->kind == A_PHASE ? candidate->name
                                                             : function_text(candidate->name).text),
                candidate->is_library);
    enum target_kind kind = change->target_kind;
    char *message = format_text("the trace has no %s \"%s\"",
                                kind == TARGET_NAME    ? "function or phase"
                                : kind == TARGET_PHASE ? "phase"
                                                       : "function",
                                change->name);
    if (kind != TARGET_PHASE && !trace->sampled && trace->definitions.is_ours)
        append_text(&message, ", ", "and no samples to show functions");
    append_nearest(&message, "; the nearest are ", &nearest);
    if (kind == TARGET_NAME && fnmatch("*:?(~)+([0-9])", change->name, FNM_EXTMATCH) == 0)
        append_text(&message, "; ", "the code that leads to a call is before:%s", change->name);
    else if (!candidates->count || strncasecmp(change->name, "rank", strlen("rank")) == 0)
        append_text(&message, "; ", "other targets are all, rank:N and before:FILE:LINE");
    return message;
}

/* Where a function is both instrumented and sampled, its events are the better guide. */
static void adopt(const struct trace *trace, const candidate_vector *fitting, struct target *target)
{
    const struct candidate *first = fitting->at;
    target->index = first->index;
    target->kind = first->kind == A_PHASE        ? TARGET_PHASE
                   : target->kind == TARGET_NAME ? TARGET_FUNCTION
                                                 : target->kind;
    if (first->kind == A_PHASE)
        return;
    bool is_region = first->kind == A_REGION;
    bool *members = allocate(
        is_region ? trace->definitions.regions.count : trace->definitions.functions.count, 1);
    *(is_region ? &target->regions : &target->functions) = members;
    FOR_EACH (candidate, fitting->at, fitting->count)
        if (candidate->kind == first->kind)
            members[candidate->index] = true;
}

static char *resolve_name(const struct trace *trace, const struct change *change,
                          struct target *target)
{
    candidate_vector candidates = list_candidates(trace, change->target_kind), fitting = {0};
    int best = 1;
    FOR_EACH (candidate, candidates.at, candidates.count) {
        candidate->fit = fit_of(candidate->name, candidate->module, change->name);
        if (rank_of_fit(candidate) > best) {
            best = rank_of_fit(candidate);
            fitting.count = 0;
        }
        if (rank_of_fit(candidate) == best)
            *VECTOR_PUSH(&fitting) = *candidate;
    }
    char *error = fitting.count ? NULL : unknown_name(trace, change, &candidates);
    for (size_t i = 1; !error && i < fitting.count; i++)
        if (!are_one(&fitting.at[i - 1], &fitting.at[i]))
            error = ambiguous_name(change->name, &fitting);
    if (!error && fitting.count)
        adopt(trace, &fitting, target);
    VECTOR_FREE(&candidates);
    VECTOR_FREE(&fitting);
    return error;
}

static char *resolve_rank(const struct trace *trace, const char *typed, struct target *target)
{
    size_t ranks = trace->definitions.ranks.count;
    unsigned long rank = strtoul(typed, NULL, 10);
    target->index = (uint32_t)rank;
    if (typed[strspn(typed, "0123456789")] || rank >= ranks)
        return format_text("there is no rank %s: the trace has rank:0 to rank:%zu", typed,
                           ranks - 1);
    return NULL;
}

static bool names_routine(const struct trace *trace, const char *typed)
{
    FOR_EACH (site, trace->sites.at, trace->sites.count)
        if (strcasecmp(trace->definitions.routines.at[site->routine].name, typed) == 0)
            return true;
    return false;
}

char *target_resolve(const struct trace *trace, const struct change *change, struct target *target)
{
    *target = (struct target){.kind = change->target_kind};
    if (!change->name)
        return NULL;
    if (target->kind == TARGET_NAME && names_routine(trace, change->name)) {
        if (change->kind == CHANGE_BALANCE)
            return format_text("only the application's code can be balanced; try before:%s",
                               change->name);
        target->kind = TARGET_CALL;
    }
    if (target->kind <= TARGET_PHASE)
        return resolve_name(trace, change, target);
    if (target->kind == TARGET_RANK)
        return resolve_rank(trace, change->name, target);
    if (target->kind < TARGET_ALL)
        return resolve_places(trace, change, target);
    if (target->kind == TARGET_OUTSIDE_REGIONS && !trace->definitions.has_openmp)
        return format_text("no OpenMP was recorded");
    if (target->kind == TARGET_PREEMPTED && !trace->sampled)
        return format_text("the trace has no samples to show preemption");
    return NULL;
}

void target_free(struct target *target)
{
    free(target->functions);
    free(target->regions);
    free(target->sites);
    free(target->contexts);
}
