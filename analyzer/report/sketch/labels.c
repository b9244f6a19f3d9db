/* A label is a name, a source location or "", and the CSS variable that has its colour, or "". */
#include <stdlib.h>

#include "analyzer/report/sketch/sheet.h"
#include "analyzer/words/names.h"

enum { MOST_LABELS = 4000, HUES = 6 };

struct label {
    struct words name, place, colour;
};

static struct words hue(size_t number)
{
    return number < HUES ? words_of("hue-%zu", number) : words_of("other");
}

/* The functions with most time have a hue of their own. */
static struct label sampled_label(const struct labels *labels, enum band_kind kind,
                                  uint32_t function)
{
    if (kind == BAND_PREEMPTED)
        return (struct label){.name = {"preempted"}};
    if (function == NONE)
        return (struct label){.name = {"blocked"}, .colour = {"off-cpu"}};
    struct words name = function_text(labels->result->functions[function].name);
    if (kind == BAND_BLOCKED)
        return (struct label){words_of("blocked in %s", name.text), .colour = {"off-cpu"}};
    const struct sampled *sampled = labels->figures->sampled;
    uint32_t entry = sampled ? sampled->function_entries[function] : 0;
    return (struct label){name, .colour = hue(entry ? entry - 1 : HUES)};
}

static struct label describe(const struct labels *labels, enum track track, uint64_t subject)
{
    const struct result *result = labels->result;
    uint32_t kind = (uint32_t)(subject >> 32), index = (uint32_t)subject;
    switch (track) {
    case TRACK_CALLS:
        return (struct label){.name = short_name(routine_name_at(result, index)),
                              .place = place_text(result, index)};
    case TRACK_OPENMP:
        return (struct label){.name = construct_text(kind),
                              .place = construct_place_text(result, index)};
    case TRACK_SAMPLES:
        return sampled_label(labels, kind, index);
    case TRACK_PAUSES:
        return (struct label){.name = words_of("%s", pause_titles[index])};
    case TRACK_PHASES:
        return (struct label){.name = short_name(result->phases[index].name),
                              .colour = words_of("phase-%u", index % 3)};
    default:
        return (struct label){.name = {"critical path"}};
    }
}

static void add_label(struct labels *labels, struct label label)
{
    char *name = printable(label.name.text), *place = printable(label.place.text);
    json_array_append_new(labels->list, json_pack("{ss ss ss}", "name", name, "place", place,
                                                  "colour", label.colour.text));
    free(name);
    free(place);
}

struct labels labels_new(const struct result *result, const struct figures *figures)
{
    struct labels labels = {result, figures, .list = json_array()};
    add_label(&labels, (struct label){.name = {"(name left out)"}, .colour = {"other"}});
    return labels;
}

uint32_t label_of(struct labels *labels, enum track track, uint64_t subject)
{
    track = track < TRACK_PHASES ? track : TRACK_PHASES;
    uint32_t *number = map_at(&labels->numbers, key_of(track, subject, 0));
    if (*number != NONE)
        return *number;
    labels->is_full = json_array_size(labels->list) == MOST_LABELS;
    *number = labels->is_full ? 0 : (uint32_t)json_array_size(labels->list);
    if (*number)
        add_label(labels, describe(labels, track, subject));
    return *number;
}

void labels_free(struct labels *labels)
{
    json_decref(labels->list);
    map_free(&labels->numbers);
}
