#include "otf2out/common/values.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

bool value_trim(const char *text, char *trimmed, size_t capacity)
{
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    /* Job scripts and module files often pass the quotes along. */
    bool quoted = length >= 2 && strchr("'\"", *text) && text[length - 1] == *text;
    if (quoted)
        length -= 2;
    if (length >= capacity)
        return false;
    memmove(trimmed, text + quoted, length);
    trimmed[length] = '\0';
    return !quoted || value_trim(trimmed, trimmed, capacity);
}

bool value_of_variable(const char *name, char *trimmed, size_t capacity)
{
    const char *typed = getenv(name);
    return typed && value_trim(typed, trimmed, capacity);
}

static int word_of_length(const char *text, size_t length, const char *words)
{
    for (int position = 0;; position++) {
        size_t word_length = strcspn(words, "|");
        if (word_length == length && strncasecmp(text, words, length) == 0)
            return position;
        if (!words[word_length])
            return -1;
        words += word_length + 1;
    }
}

int value_word(const char *text, const char *words)
{
    return word_of_length(text, strlen(text), words);
}

bool value_switch(const char *text, bool *on)
{
    int position = value_word(text, "off|on|0|1|no|yes|false|true");
    if (position >= 0)
        *on = position % 2;
    return position >= 0;
}

/* Digits with at most one point, whatever the locale, and none of strtod's other forms. */
static bool read_number(const char **text, double *number)
{
    const char *at = *text;
    size_t whole = strspn(at, DIGITS),
           fraction = at[whole] == '.' ? strspn(at + whole + 1, DIGITS) : 0;
    if (!whole && !fraction)
        return false;
    double scale = 1;
    for (*number = 0; at < *text + whole; at++)
        *number = *number * 10 + (*at - '0');
    for (at += *at == '.'; fraction; fraction--, at++, scale *= 10)
        *number = *number * 10 + (*at - '0');
    *number /= scale;
    *text = at + strspn(at, SPACES);
    return true;
}

bool value_size(const char *text, uint64_t *bytes)
{
    double number;
    if (!read_number(&text, &number))
        return false;
    int unit = value_word(text, "|b|bytes|k|kb|kib|m|mb|mib|g|gb|gib|t|tb|tib");
    if (unit < 0)
        return false;
    number *= (double)((uint64_t)1 << unit / 3 * 10);
    if (number >= 0x1p62)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

static bool read_time(const char *text, size_t length, double *seconds)
{
    static const double unit_s[] = {1, 1, 1, 1e-3, 1e-6, 60, 60, 3600};
    const char *end = text + length;
    text += strspn(text, SPACES);
    while (end > text && strchr(SPACES, end[-1]))
        end--;
    *seconds = 0;
    if (text >= end)
        return true;
    if (!read_number(&text, seconds))
        return false;
    int unit = word_of_length(text, text < end ? (size_t)(end - text) : 0, "|s|sec|ms|us|m|min|h");
    *seconds *= unit < 0 ? 0 : unit_s[unit];
    return unit >= 0 && *seconds < 1e9;
}

bool value_time(const char *text, double *seconds)
{
    return read_time(text, strlen(text), seconds);
}

bool value_window(const char *text, double *from_s, double *to_s)
{
    size_t split = strcspn(text, ":-");
    double from, to;
    if (!text[split] || !read_time(text, split, &from) ||
        !read_time(text + split + 1, strlen(text + split + 1), &to))
        return false;
    bool has_end = strpbrk(text + split, DIGITS);
    if (has_end && to <= from)
        return false;
    *from_s = from;
    *to_s = to;
    return true;
}

static bool read_rank(const char **text, long *rank)
{
    char *end;
    *text += strspn(*text, SPACES);
    if (!strspn(*text, DIGITS))
        return false;
    *rank = strtol(*text, &end, 10);
    *text = end + strspn(end, SPACES);
    return *rank <= INT_MAX;
}

bool value_ranks(const char *text, int rank, bool *listed)
{
    *listed = false;
    do {
        long first, last;
        if (!read_rank(&text, &first))
            return false;
        last = first;
        if (*text == '-') {
            text++;
            if (!read_rank(&text, &last) || last < first)
                return false;
        }
        *listed |= rank >= first && rank <= last;
        text += strspn(text, "," SPACES);
    } while (*text);
    return true;
}

const char *value_next_item(const char *text, size_t *length)
{
    text += strspn(text, ",;" SPACES);
    *length = strcspn(text, ",;" SPACES);
    return *length ? text : NULL;
}

bool variables_ask_for_trace(void)
{
    char value[PATH_MAX];
    return !value_of_variable("MPITRACE_MODE", value, sizeof value) ||
           value_word(value, "profile|off") < 0;
}
