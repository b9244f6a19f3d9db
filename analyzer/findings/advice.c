/* A finding's advice as a CHANGE of --what-if, and what the replay of that change has gained. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "analyzer/base/index.h"
#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"
#include "otf2out/common/dictionary.h"

#define LEAST_GAIN 0.01 /* of the run time */
/* A change that gains this much of what the finding costs a rank needs no second opinion. */
#define CONVINCING 0.75
enum { MOST_PLACES_OF_A_ROUTINE = 3 };

char *construct_place(const struct site *place)
{
    if (place->file && place->line)
        return format_text("%s:%u", basename(place->file), place->line);
    return format_text("%s", place->address ?: place->function ?: "all");
}

/* The sites that have one line of a file, whatever its folder. */
struct shared_line {
    const struct site *first;
    bool has_routines, has_folders; /* several */
};

struct shared_lines {
    struct map known;
    VECTOR(struct shared_line) all;
};

static struct index_key line_key(const struct site *site)
{
    const char *name = basename(site->file);
    return key_of(hash_text(0, name, strlen(name)), site->line, 0);
}

static struct shared_lines lines_of(const struct result *result, const bool *sites)
{
    struct shared_lines lines = {0};
    for (size_t i = 0; i < result->site_count; i++) {
        uint32_t *index = sites[i] && result->sites[i].file
                              ? map_at(&lines.known, line_key(&result->sites[i]))
                              : NULL;
        if (index && *index == NONE) {
            *index = (uint32_t)lines.all.count;
            VECTOR_PUSH(&lines.all)->first = &result->sites[i];
        }
    }
    for (size_t i = 0; lines.all.count && i < result->site_count; i++) {
        const struct site *site = &result->sites[i];
        uint32_t index = site->file ? map_index(&lines.known, line_key(site)) : NONE;
        if (index == NONE)
            continue;
        struct shared_line *line = &lines.all.at[index];
        line->has_routines |= site->routine != line->first->routine;
        line->has_folders |= strcmp(site->file, line->first->file) != 0;
    }
    return lines;
}

/* As short as tells it from the other sites, apart from those that differ only in their callers. */
static char *place_of_site(const struct result *result, uint32_t index,
                           const struct shared_lines *lines)
{
    const struct site *site = &result->sites[index];
    const char *routine = routine_name_at(result, index);
    if (!site->file || !site->line)
        return site->address    ? format_text("%s@%s", routine, address_text(site->address).text)
               : site->function ? format_text("%s@%s", routine, function_text(site->function).text)
                                : format_text("%s", routine);
    const struct shared_line *line = &lines->all.at[map_index(&lines->known, line_key(site))];
    return format_text("%s%s%s:%u", line->has_routines ? routine : "",
                       line->has_routines ? "@" : "",
                       line->has_folders ? site->file : basename(site->file), site->line);
}

/* Frees them. NULL if there are none. */
static char *join_places(struct dictionary *places)
{
    char *list = places->keys.count ? allocate(places->bytes.count, 1) : NULL, *end = list;
    for (uint32_t i = 0; i < places->keys.count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), dictionary_key(places, i));
    dictionary_free(places);
    return list;
}

char *places_of(const struct result *result, const bool *sites)
{
    struct {
        uint32_t chosen, all;
        bool is_named_alone, is_listed;
    } *routines = allocate(result->routine_count, sizeof *routines);
    for (size_t i = 0; i < result->site_count; i++) {
        routines[result->sites[i].routine].chosen += sites[i];
        routines[result->sites[i].routine].all += sites[i] || result->sites[i].volume.calls;
    }
    FOR_EACH (routine, routines, result->routine_count)
        routine->is_named_alone =
            routine->chosen > MOST_PLACES_OF_A_ROUTINE && routine->chosen == routine->all;
    bool *by_line = allocate(result->site_count, sizeof *by_line);
    for (size_t i = 0; i < result->site_count; i++)
        by_line[i] = sites[i] && !routines[result->sites[i].routine].is_named_alone;
    struct shared_lines lines = lines_of(result, by_line);

    struct dictionary places = {0};
    for (uint32_t i = 0; i < result->site_count; i++) {
        if (!sites[i] || routines[result->sites[i].routine].is_listed)
            continue;
        routines[result->sites[i].routine].is_listed = !by_line[i];
        char *place = by_line[i] ? place_of_site(result, i, &lines)
                                 : format_text("%s", routine_name_at(result, i));
        dictionary_intern(&places, place, strlen(place));
        free(place);
    }
    map_free(&lines.known);
    VECTOR_FREE(&lines.all);
    free(by_line);
    free(routines);
    return join_places(&places);
}

char *places_of_spread(const struct search *search, const struct spread *spread)
{
    const struct result *result = search->result;
    bool *sites = allocate(result->site_count, sizeof *sites);
    for (uint32_t site = 0; site < result->site_count; site++)
        sites[site] = result->sites[site].routine == result->sites[spread->site].routine &&
                      spread->cost_at(search, site) > 0;
    char *list = places_of(result, sites);
    free(sites);
    return list;
}

char *places_of_pair(const struct result *result, uint32_t site, uint32_t other)
{
    bool *sites = allocate(result->site_count, sizeof *sites);
    for (uint32_t i = 0; i < result->site_count; i++)
        sites[i] = i == site || i == other;
    char *list = places_of(result, sites);
    free(sites);
    return list;
}

/* A finding blames a function's own time, which for most is all of it. */
char *target_of_function(const struct result *result, const struct function_time *function)
{
    if (!function)
        return NULL;
    const struct function *own = &result->functions[function->index];
    struct words printed = function_text(own->name);
    bool needs_whole_name = strstr(printed.text, "...") != NULL, needs_module = false;
    bool may_be_other_kind = strchr(printed.text, ':') && !strstr(printed.text, "::");
    FOR_EACH (other, result->functions, result->function_count) {
        bool is_namesake = strcmp(other->name, own->name) == 0;
        needs_module |= other != own && is_namesake && own->module && other->owner <= own->owner;
        needs_whole_name |=
            !is_namesake && strcmp(function_text(other->name).text, printed.text) == 0;
    }
    may_be_other_kind |= strcasecmp(printed.text, "all") == 0;
    FOR_EACH (phase, result->phases, result->phase_count)
        may_be_other_kind |= strcmp(phase->name, printed.text) == 0;
    return format_text("%s%s%s%s",
                       function->inclusive_s > 1.02 * function->time_s ? "own:"
                       : may_be_other_kind                             ? "function:"
                                                                       : "",
                       needs_whole_name ? own->name : printed.text, needs_module ? "@" : "",
                       needs_module ? basename(own->module) : "");
}

static void offer_for(const struct search *search, struct finding *finding, char *change)
{
    size_t count = 0;
    while (count < COUNT_OF(finding->offers) && finding->offers[count])
        count++;
    if (search->result->has.events && count < COUNT_OF(finding->offers))
        finding->offers[count] = change;
    else
        free(change);
}

static void offer(struct search *search, char *change)
{
    offer_for(search, &search->found.items[search->found.count - 1], change);
}

void offer_wider_balance(const struct search *search, struct finding *finding)
{
    if (finding->what_if && !finding->offers[0])
        offer_for(search, finding, format_text("%s", finding->what_if));
    offer_for(search, finding, format_text("balance:all"));
}

void offer_change(struct search *search, const char *prefix, char *target)
{
    if (target)
        offer(search, format_text("%s%s", prefix, target));
    free(target);
}

static char *speed_up_of(const char *prefix, const char *target, double factor)
{
    return format_text("faster:%s%s=%.4g", prefix, target, factor);
}

void offer_speed_up(struct search *search, const char *prefix, char *target, double factor)
{
    if (target)
        offer(search, speed_up_of(prefix, target, factor));
    free(target);
}

void offer_balance(struct search *search, const struct cause *cause, uint32_t waiting_site,
                   struct culprit culprit)
{
    const struct result *result = search->result;
    uint32_t site = cause ? cause->site : NONE;
    /* Calls bound the code exactly, but a function's name says more than their addresses. */
    bool has_line = site != NONE && result->sites[site].file;
    if (!has_line)
        offer_change(search, "balance:", target_of_function(result, culprit.function));
    offer_change(search, "balance:before:", places_of_pair(result, site, waiting_site));
    if (has_line)
        offer_change(search, "balance:", target_of_function(result, culprit.function));
    if (site == NONE)
        offer_change(search, "balance:", format_text("all"));
}

static const struct gain *gain_of(const struct result *result, const char *change)
{
    FOR_EACH (gain, result->gains, result->gain_count)
        if (strcmp(gain->change, change) == 0)
            return gain;
    return NULL;
}

double share_gained_by_speed_up(const struct result *result, const char *target, double factor)
{
    char *change = speed_up_of("", target, factor);
    const struct gain *gain = gain_of(result, change);
    free(change);
    return gain ? ratio(gain->gain_s, result->time_before_gains_s) : NAN;
}

static void ask_for(struct findings *found, const char *change)
{
    for (size_t i = 0; i < found->untried_count; i++)
        if (strcmp(found->untried[i], change) == 0)
            return;
    found->untried = reallocate(found->untried, found->untried_count + 2, sizeof *found->untried);
    found->untried[found->untried_count++] = format_text("%s", change);
    found->untried[found->untried_count] = NULL;
}

bool balances_ranks(const char *change)
{
    return change && fnmatch("balance:!(region:*)", change, FNM_EXTMATCH) == 0;
}

double least_gain_s(const struct result *result)
{
    return LEAST_GAIN * run_time_s(result, figures_of(result, false));
}

bool is_worth_advising(struct search *search, struct finding *finding)
{
    const struct result *result = search->result;
    double least_s = least_gain_s(result);
    const struct gain *best = NULL;
    /* No fix saves more than all ranks together lose, which spares the replay. */
    bool is_small = finding->offers[0] && finding->cost_s < least_s, is_open = false;
    bool offers_balance = balances_ranks(finding->offers[0]);
    FOR_EACH (change, finding->offers, COUNT_OF(finding->offers)) {
        bool is_settled =
            best && best->gain_s >= CONVINCING * ratio(finding->cost_s, search->budget.ranks);
        if (*change && !is_small && !is_open && !is_settled) {
            const struct gain *gain = gain_of(result, *change);
            is_open = !gain;
            if (is_open)
                ask_for(&search->found, *change);
            else if (!isnan(gain->gain_s) && (!best || gain->gain_s > best->gain_s))
                best = gain;
        }
        free(*change);
        *change = NULL;
    }
    /* The measured figures show what the tracer did to the run, which no change takes back. */
    double tracing_s =
        run_time_s(result, search->figures) - run_time_s(result, figures_of(result, false));
    bool is_of_tracing = best && best->gain_s < least_s &&
                         tracing_s > 0.5 * ratio(finding->cost_s, search->budget.ranks);
    if (best && !is_open && !is_of_tracing) {
        finding->gain_s = best->gain_s;
        finding->what_if = best->change;
    }
    bool is_in_vain = finding->what_if && (finding->gain_s < least_s || finding->gain_s <= 0);
    search->balanced_in_vain |= is_in_vain && offers_balance;
    return !is_small && !is_in_vain;
}
