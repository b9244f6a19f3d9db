/* Orders names by how little would have to be retyped to get them. */
#include <ctype.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/predict/target.h"

enum { MOST_SUGGESTED = 6, COMPARED_BYTES = 128 };

struct suggestion {
    char *text;
    size_t distance;
    uint32_t tie;
};

/* Levenshtein's distance to the part of the name that fits best: a scope may have been left out. */
static size_t distance_between(const char *typed, const char *name)
{
    size_t length = strnlen(typed, COMPARED_BYTES), edits[COMPARED_BYTES + 1], least = length;
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (const char *c = name; *c; c++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)*c) != tolower((unsigned char)typed[i - 1]));
            size_t skipped = 1 + (edits[i] < edits[i - 1] ? edits[i] : edits[i - 1]);
            diagonal = edits[i];
            edits[i] = replaced < skipped ? replaced : skipped;
        }
        least = edits[length] < least ? edits[length] : least;
    }
    return least;
}

void suggest(struct suggestions *suggestions, char *text, uint32_t tie)
{
    *VECTOR_PUSH(&suggestions->all) =
        (struct suggestion){text, distance_between(suggestions->typed, text), tie};
}

static int nearest_first(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    return COMPARE(a->distance, b->distance)
               ?: COMPARE(a->tie, b->tie)
                      ?: COMPARE(strlen(a->text), strlen(b->text)) ?: strcmp(a->text, b->text);
}

void append_nearest(char **message, const char *lead_in, struct suggestions *suggestions)
{
    VECTOR_QSORT(&suggestions->all, nearest_first);
    const char *listed[MOST_SUGGESTED];
    size_t count = 0;
    FOR_EACH (suggestion, suggestions->all.at, suggestions->all.count) {
        size_t same = 0;
        while (same < count && strcmp(listed[same], suggestion->text) != 0)
            same++;
        if (same < count || count == MOST_SUGGESTED)
            continue;
        append_text(message, count ? ", " : lead_in, "\"%s\"", suggestion->text);
        listed[count++] = suggestion->text;
    }
    FOR_EACH (suggestion, suggestions->all.at, suggestions->all.count)
        free(suggestion->text);
    VECTOR_FREE(&suggestions->all);
}
