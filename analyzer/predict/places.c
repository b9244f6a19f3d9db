/* Finds the call sites, or OpenMP's constructs, that a list of places names. A place is FILE:LINE,
 * a function or an address, with "ROUTINE@" before it if need be; or a routine alone; or "all". */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/predict/target.h"
#include "analyzer/words/names.h"

struct place {
    char *routine; /* or NULL */
    char *where;   /* the file, if there is a line; or NULL */
    uint32_t line;
};

/* From this many places on, an index of the sites is quicker than going through them for each. */
enum { MANY_PLACES = 8 };

/* One of the ways to name a site's own context. */
struct spelling {
    uint32_t hash;
    uint32_t site;
};

struct lookup {
    const struct trace *trace;
    const struct change *change;
    struct target *target;
    bool *constructs;                  /* by context: those that the change can apply to */
    VECTOR(struct spelling) spellings; /* in order; or empty */
};

static struct place place_of(const char *text)
{
    const char *end = text + strlen(text), *at = strchr(text, '@'), *colon = strrchr(text, ':');
    struct place place = {0};
    if (strncasecmp(text, "MPI", 3) == 0 && text[strcspn(text, ".:+@")] == (at ? '@' : '\0')) {
        place.routine = trimmed_copy(text, at ? at : end);
        text = at ? at + 1 : end;
    }
    const char *digits = colon && colon >= text ? colon + 1 + strspn(colon + 1, " ~") : end;
    if (*digits && !digits[strspn(digits, "0123456789")] && end - digits < 10) {
        place.line = (uint32_t)strtoul(digits, NULL, 10);
        end = colon;
    }
    text += strncmp(text, "./", 2) == 0 ? 2 : 0;
    if (text < end && strcasecmp(text, "all") != 0)
        place.where = trimmed_copy(text, end);
    return place;
}

static bool ends_path(const char *path, const char *tail)
{
    size_t length = strlen(path), tail_length = strlen(tail);
    return tail_length <= length && strcmp(path + length - tail_length, tail) == 0 &&
           (tail_length == length || path[length - tail_length - 1] == '/');
}

static bool is_at(const struct context_def *context, const struct place *place)
{
    if (place->line)
        return context->file && context->line == place->line &&
               ends_path(context->file, place->where);
    return (context->function &&
            (strcmp(context->function, place->where) == 0 ||
             strcmp(function_text(context->function).text, place->where) == 0)) ||
           (context->address && (strcmp(context->address, place->where) == 0 ||
                                 strcmp(address_text(context->address).text, place->where) == 0));
}

/* Equal for a place and for the contexts that are at it. */
static uint32_t hash_of_place(const char *where, uint32_t line)
{
    const char *name = line ? basename(where) : where;
    return (uint32_t)hash_text(line, name, strlen(name));
}

static void add_spelling(struct lookup *lookup, uint32_t site, const char *where, uint32_t line)
{
    *VECTOR_PUSH(&lookup->spellings) = (struct spelling){hash_of_place(where, line), site};
}

static void list_spellings(struct lookup *lookup)
{
    const struct trace *trace = lookup->trace;
    for (uint32_t site = 0; site < trace->sites.count; site++) {
        if (trace->sites.at[site].context == NONE)
            continue;
        const struct context_def *context =
            &trace->definitions.contexts.at[trace->sites.at[site].context];
        if (context->file && context->line)
            add_spelling(lookup, site, context->file, context->line);
        if (context->function) {
            add_spelling(lookup, site, context->function, 0);
            add_spelling(lookup, site, function_text(context->function).text, 0);
        }
        if (context->address) {
            add_spelling(lookup, site, context->address, 0);
            add_spelling(lookup, site, address_text(context->address).text, 0);
        }
    }
    VECTOR_SORT(&lookup->spellings, hash, 1);
}

/* Another call does its waiting. */
static bool only_starts_collective(const struct routine_def *routine)
{
    return (routine->class == ROUTINE_BARRIER || routine->class == ROUTINE_COLLECTIVE) &&
           fnmatch("MPI?(X)_@(I!(nter*)|*_init*)", routine->name, FNM_EXTMATCH) == 0;
}

static bool suits(const struct lookup *lookup, const struct site_key *site)
{
    const struct routine_def *routine = &lookup->trace->definitions.routines.at[site->routine];
    enum routine_class class = routine->class;
    if (lookup->change->kind == CHANGE_WITHOUT)
        return (class == ROUTINE_BARRIER || class == ROUTINE_COLLECTIVE) &&
               !only_starts_collective(routine);
    if (lookup->target->kind == TARGET_BEFORE)
        return class != ROUTINE_STARTUP;
    return lookup->target->kind == TARGET_CALL && class != ROUTINE_STARTUP &&
           class != ROUTINE_SHUTDOWN;
}

/* The site's own context, or with `in_callers` one of its callers', that is at the place. */
static const struct context_def *context_at(const struct definitions *definitions, uint32_t index,
                                            const struct place *place, bool in_callers)
{
    for (; index != NONE; index = in_callers ? definitions->contexts.at[index].caller : NONE)
        if (is_at(&definitions->contexts.at[index], place))
            return &definitions->contexts.at[index];
    return NULL;
}

/* The files in which a line was found. */
struct matches {
    size_t count;
    const struct context_def *last;
    bool is_ambiguous;
    struct suggestions others;
};

static void note_match(struct matches *matches, const struct place *place,
                       const struct context_def *context)
{
    matches->count++;
    const struct context_def *last = matches->last;
    if (!place->line || !context || (last && context->file == last->file))
        return;
    if (last && !matches->is_ambiguous)
        suggest(&matches->others, format_text("%s:%u", last->file, last->line), 0);
    if (last)
        suggest(&matches->others, format_text("%s:%u", context->file, context->line), 0);
    matches->is_ambiguous = last != NULL;
    matches->last = context;
}

static void match_site(const struct lookup *lookup, size_t index, const struct place *place,
                       bool in_callers, struct matches *matches)
{
    const struct trace *trace = lookup->trace;
    const struct site_key *site = &trace->sites.at[index];
    const char *routine = trace->definitions.routines.at[site->routine].name;
    if (!suits(lookup, site) || (place->routine && strcasecmp(place->routine, routine) != 0))
        return;
    const struct context_def *context =
        place->where ? context_at(&trace->definitions, site->context, place, in_callers) : NULL;
    if (context || !place->where) {
        lookup->target->sites[index] = true;
        note_match(matches, place, context);
    }
}

static void match_sites(const struct lookup *lookup, const struct place *place, bool in_callers,
                        struct matches *matches)
{
    const struct spelling *spellings = lookup->spellings.at;
    size_t count = lookup->spellings.count;
    if (!count || !place->where || in_callers) {
        for (size_t site = 0; site < lookup->trace->sites.count; site++)
            match_site(lookup, site, place, in_callers, matches);
        return;
    }
    uint32_t hash = hash_of_place(place->where, place->line);
    for (size_t i = FIRST_WHERE(k, 0, count, spellings[k].hash >= hash);
         i < count && spellings[i].hash == hash; i++)
        match_site(lookup, spellings[i].site, place, false, matches);
}

static void match_constructs(const struct lookup *lookup, const struct place *place,
                             struct matches *matches)
{
    const struct definitions *definitions = &lookup->trace->definitions;
    for (size_t i = 0; !place->routine && i < definitions->contexts.count; i++) {
        const struct context_def *context = &definitions->contexts.at[i];
        if (lookup->constructs[i] && (!place->where || is_at(context, place))) {
            lookup->target->contexts[i] = true;
            note_match(matches, place, context);
        }
    }
}

static void suggest_place(struct suggestions *suggestions, const struct place *typed,
                          const char *routine, const struct context_def *context)
{
    const char *prefix = typed->routine && routine ? routine : "";
    if (context && context->file && context->line)
        suggest(suggestions,
                format_text("%s%s%s:%u", prefix, *prefix ? "@" : "", basename(context->file),
                            context->line),
                context->line > typed->line ? context->line - typed->line
                                            : typed->line - context->line);
    else if (context && (context->function || context->address))
        suggest(suggestions,
                format_text("%s%s%s", routine ? routine : "", routine ? "@" : "",
                            function_text(context->function ?: context->address).text),
                0);
    else if (routine)
        suggest(suggestions, format_text("%s", routine), 0);
}

static char *unknown_place(const struct lookup *lookup, const char *text, const struct place *place)
{
    const struct trace *trace = lookup->trace;
    const struct context_def *contexts = trace->definitions.contexts.at;
    /* The line is compared as a number. */
    struct suggestions nearest = {.typed = place->line && !place->routine ? place->where : text};
    FOR_EACH (site, trace->sites.at, trace->sites.count)
        if (suits(lookup, site))
            suggest_place(&nearest, place, trace->definitions.routines.at[site->routine].name,
                          site->context == NONE ? NULL : &contexts[site->context]);
    for (size_t i = 0; i < trace->definitions.contexts.count; i++)
        if (lookup->constructs[i])
            suggest_place(&nearest, place, NULL, &contexts[i]);
    char *message = format_text("the trace has no %s at \"%s\"",
                                lookup->change->kind == CHANGE_WITHOUT  ? "barrier or collective"
                                : lookup->target->kind >= TARGET_REGION ? "OpenMP construct"
                                                                        : "MPI call",
                                text);
    append_nearest(&message, "; the nearest are ", &nearest);
    bool has_nonblocking = false;
    FOR_EACH (site, trace->sites.at, trace->sites.count)
        has_nonblocking |= only_starts_collective(&trace->definitions.routines.at[site->routine]);
    if (has_nonblocking && lookup->change->kind == CHANGE_WITHOUT)
        append_text(&message, "; ",
                    "for a nonblocking one, give overlap: the call that completes it");
    return message;
}

static char *resolve_place(const struct lookup *lookup, const char *text)
{
    struct place place = place_of(text);
    struct matches matches = {.others.typed = text};
    if (place.where || !place.line)
        match_sites(lookup, &place, false, &matches);
    if (!matches.count && (place.where || !place.line))
        match_constructs(lookup, &place, &matches);
    if (!matches.count && place.where)
        match_sites(lookup, &place, true, &matches);
    char *message;
    if (matches.is_ambiguous) {
        message = format_text("\"%s\" is ambiguous", text);
        append_nearest(&message, "; choose among ", &matches.others);
    } else {
        place.line = place.where ? place.line : 0;
        message = matches.count ? NULL : unknown_place(lookup, text, &place);
    }
    free(place.routine);
    free(place.where);
    return message;
}

/* Only the events say which contexts are constructs, and of what kind. */
static bool *find_constructs(const struct trace *trace, const struct change *change,
                             const struct target *target)
{
    size_t count = trace->definitions.contexts.count;
    bool *constructs = allocate(count, sizeof *constructs);
    bool only_waits = change->kind == CHANGE_WITHOUT;
    if (!trace->definitions.has_openmp || (!only_waits && target->kind < TARGET_REGION))
        return constructs;
    uint64_t *seen = allocate(count, sizeof *seen);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread *thread = &trace->threads[location];
        for (uint32_t call = thread->first_call; call < thread->end_call; call++) {
            struct construct_event event = extra_of(trace, call).event;
            if (is_construct(trace, call) && event.edge == EDGE_BEGIN && event.context != NONE)
                seen[event.context] |= !only_waits || openmp_waits_in(event.kind);
        }
    }
    team_sum(seen, count);
    for (size_t i = 0; i < count; i++)
        constructs[i] = seen[i];
    free(seen);
    return constructs;
}

/* A comma inside brackets belongs to a name of C++. */
static const char *end_of_place(const char *text)
{
    for (int depth = 0; *text && (*text != ',' || depth > 0); text++)
        depth += (*text == '(' || *text == '<') - (*text == ')' || *text == '>');
    return text;
}

char *resolve_places(const struct trace *trace, const struct change *change, struct target *target)
{
    target->sites = allocate(trace->sites.count, sizeof(bool));
    target->contexts = allocate(trace->definitions.contexts.count, sizeof(bool));
    struct lookup lookup = {trace, change, target,
                            .constructs = find_constructs(trace, change, target)};
    char *error = NULL;
    size_t count = 0;
    for (const char *start = change->name, *end = NULL; !error && (!end || *end); start = end + 1) {
        if (++count == MANY_PLACES)
            list_spellings(&lookup);
        end = end_of_place(start);
        char *text = trimmed_copy(start, end);
        error = *text ? resolve_place(&lookup, text) : format_text("one of its places is empty");
        free(text);
    }
    free(lookup.constructs);
    VECTOR_FREE(&lookup.spellings);
    return error;
}
