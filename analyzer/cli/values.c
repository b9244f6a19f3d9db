#include "analyzer/cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

bool is_word(const char *typed, const char *word)
{
    typed = skip_spaces(typed);
    while (*word && (*typed == '_' ? '-' : tolower((unsigned char)*typed)) == *word)
        typed++, word++;
    if (!*word && tolower((unsigned char)*typed) == 's')
        typed++;
    return !*skip_spaces(typed) && (!*word || strcmp(word, "s") == 0);
}

int find_word(const char *typed, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (is_word(typed, words[i]))
            return i;
    return -1;
}

/* Moves *text past the number and the spaces around it. */
static bool take_number(const char **text, unsigned long long *number)
{
    const char *start = skip_spaces(*text);
    if (!isdigit((unsigned char)*start))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(start, &end, 10);
    *text = skip_spaces(end);
    return errno == 0;
}

bool parse_count(const char *typed, size_t *count)
{
    unsigned long long number;
    if (!take_number(&typed, &number) || *typed)
        return false;
    *count = number;
    return true;
}

bool parse_seconds(const char *typed, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6},   {"µs", 1e-6},  {"ms", 1e-3},
                 {"s", 1},     {"sec", 1},     {"second", 1}, {"m", 60},
                 {"min", 60},  {"minute", 60}, {"h", 3600},   {"hour", 3600}};
    *seconds = 0;
    for (int part = 0; part < 3; part++) {
        char *end;
        double value = strtod(typed, &end);
        if (end == typed || !isfinite(value) || value < 0)
            return false;
        *seconds = *seconds * 60 + value;
        typed = skip_spaces(end);
        if (!*typed)
            return true;
        /* Whole words only: is_word would take the "m" of minutes for "ms". */
        size_t length = strcspn(typed, " \t\r\n");
        for (size_t i = 0; part == 0 && !*skip_spaces(typed + length) && i < COUNT_OF(units); i++)
            if (length >= strlen(units[i].name) && is_word(typed, units[i].name)) {
                *seconds *= units[i].seconds;
                return isfinite(*seconds);
            }
        if (*typed++ != ':')
            return false;
    }
    return false;
}

bool parse_percentage(const char *typed, double *share)
{
    char *end;
    double percent = strtod(typed, &end);
    if (end == typed || !isfinite(percent) || percent < 0 || strpbrk(typed, "xX"))
        return false;
    *share = percent / 100;
    if (!*skip_spaces(end))
        return percent == 0 || percent >= 1;
    return find_word(end, (const char *[]){"%", "percent", "per cent", "pct", NULL}) >= 0;
}

bool parse_ranks(const char *typed, struct rank_range **ranges, size_t *count)
{
    do {
        unsigned long long first, last;
        if (!take_number(&typed, &first))
            return false;
        last = first;
        if (*typed == '-' && (typed++, !take_number(&typed, &last)))
            return false;
        if (last < first || last >= NONE)
            return false;
        *ranges = reallocate(*ranges, *count + 1, sizeof **ranges);
        (*ranges)[(*count)++] = (struct rank_range){(uint32_t)first, (uint32_t)last};
        if (*typed == ',')
            typed = skip_spaces(typed + 1);
    } while (*typed);
    return true;
}
