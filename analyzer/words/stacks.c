#include "analyzer/words/names.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "otf2out/common/map.h"

enum { LINE_BYTES = 96, MOST_FRAMES = 64 };

static uint32_t named_frames(const struct site *site, const struct frame *named[MOST_FRAMES])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < site->stack_depth && count < MOST_FRAMES; i++)
        if (site->stack[i].function)
            named[count++] = &site->stack[i];
    return count;
}

struct lookalike {
    struct site *site;
    char *text;
    double time_s;
};

static int by_text(const struct lookalike *a, const struct lookalike *b)
{
    return COMPARE(a->site->routine, b->site->routine) ?: strcmp(a->text, b->text);
}

static int compare_stacks(const struct site *a, const struct site *b, uint32_t *shared)
{
    const struct frame *first[MOST_FRAMES], *second[MOST_FRAMES];
    uint32_t first_count = named_frames(a, first), second_count = named_frames(b, second);
    for (*shared = 0; *shared < first_count && *shared < second_count; ++*shared) {
        const struct frame *x = first[*shared], *y = second[*shared];
        int order = strcmp(x->function, y->function) ?: COMPARE(x->line, y->line);
        if (order)
            return order;
    }
    return COMPARE(first_count, second_count);
}

static int by_text_and_stack(const void *left, const void *right)
{
    const struct lookalike *a = left, *b = right;
    return by_text(a, b) ?: compare_stacks(a->site, b->site, &(uint32_t){0});
}

static int by_text_and_time(const void *left, const void *right)
{
    const struct lookalike *a = left, *b = right;
    return by_text(a, b) ?: COMPARE(b->time_s, a->time_s) ?: COMPARE(a->site, b->site);
}

/* Equal for sites that read alike, and quicker to make than their text. */
static uint64_t hash_of_look(const struct site *site)
{
    enum { NEVER_SHORTENED_BYTES = 32 };
    if (site->file && site->line) {
        const char *name = basename(site->file);
        return hash_text(hash_number(site->routine, site->line), name,
                         strnlen(name, NEVER_SHORTENED_BYTES));
    }
    struct words text = site_text(site);
    return hash_text(site->routine, text.text, strlen(text.text));
}

/* The sites that may read like another. Free them, and their texts. */
static struct lookalike *list_suspects(struct result *result, size_t *count)
{
    struct look {
        uint32_t hash, site;
    };
    VECTOR(struct look) looks = {0};
    for (uint32_t i = 0; i < result->site_count; i++)
        *VECTOR_PUSH(&looks) = (struct look){(uint32_t)hash_of_look(&result->sites[i]), i};
    VECTOR_SORT(&looks, hash, 1);
    struct lookalike *all = allocate(looks.count, sizeof *all);
    for (size_t i = 0; i < looks.count; i++) {
        struct look look = looks.at[i];
        if ((i && looks.at[i - 1].hash == look.hash) ||
            (i + 1 < looks.count && looks.at[i + 1].hash == look.hash))
            all[(*count)++] =
                (struct lookalike){&result->sites[look.site],
                                   format_text("%s", site_text(&result->sites[look.site]).text),
                                   result->measured.sites[look.site].time_s};
    }
    VECTOR_FREE(&looks);
    return all;
}

void number_lookalikes(struct result *result)
{
    size_t count = 0;
    struct lookalike *all = list_suspects(result, &count);
    /* In this order a site's most similar one is next to it. */
    qsort(all, count, sizeof *all, by_text_and_stack);
    for (size_t i = 1; i < count; i++) {
        struct site *before = all[i - 1].site, *site = all[i].site;
        if (by_text(&all[i - 1], &all[i]) != 0)
            continue;
        if (compare_stacks(before, site, &site->shared_callers) == 0)
            site->shared_callers = before->shared_callers;
        if (site->shared_callers > before->shared_callers)
            before->shared_callers = site->shared_callers;
    }
    qsort(all, count, sizeof *all, by_text_and_time);
    for (size_t i = 1; i < count; i++)
        if (by_text(&all[i - 1], &all[i]) == 0) {
            all[i - 1].site->variant += !all[i - 1].site->variant;
            all[i].site->variant = all[i - 1].site->variant + 1;
        }
    for (size_t i = 0; i < count; i++)
        free(all[i].text);
    free(all);
}

static struct words join(const struct frame *const *frames, const bool *shown, uint32_t count)
{
    struct words line = {""};
    for (uint32_t i = 0; i < count; i++) {
        const struct frame *frame = frames[i];
        if (!shown[i] && !shown[i - 1])
            continue;
        struct words name = shown[i] ? function_text(frame->function) : words_of("...");
        if (shown[i] && frame->file)
            name = words_of("%s (%s:%u)", name.text, short_name(basename(frame->file)).text,
                            frame->line);
        line = words_of("%s%s%s", line.text, i ? " < " : "", name.text);
    }
    return line;
}

struct words stack_text(const struct site *site)
{
    const struct frame *frames[MOST_FRAMES];
    uint32_t count = named_frames(site, frames), with_line = 0;
    if (!count)
        return address_text(site->stack_depth && site->stack->address ? site->stack->address : "");
    while (with_line < count && !frames[with_line]->file)
        with_line++;
    bool shown[MOST_FRAMES + 1] = {true};
    shown[site->shared_callers] = shown[with_line] = true;
    for (uint32_t i = 1; i < count; i++) {
        if (shown[i])
            continue;
        shown[i] = true;
        if (strlen(join(frames, shown, count).text) > LINE_BYTES) {
            shown[i] = false;
            break;
        }
    }
    return join(frames, shown, count);
}
