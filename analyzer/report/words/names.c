#include "analyzer/report/words/names.h"

#include <string.h>

enum { LONGEST_NAME_BYTES = 72 };

const char *const pause_titles[PAUSE_CAUSES] = {"buffer flush", "waiting for a buffer",
                                                "synchronous flush", "flusher on the rank's CPU",
                                                "tracer's bookkeeping"};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

struct words short_name(const char *name)
{
    size_t length = strlen(name);
    if (length <= LONGEST_NAME_BYTES)
        return words_of("%s", name);
    int head = LONGEST_NAME_BYTES / 2;
    const char *tail = name + length - (LONGEST_NAME_BYTES / 2 - 3);
    while (head && continues_character(name[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    return words_of("%.*s...%s", head, name, tail);
}

/* A function outside any namespace shows it only by its arguments. */
static bool is_cxx(const char *name)
{
    const char *close = strrchr(name, ')');
    return strstr(name, "::") || (close && (!close[1] || strstr(close, ") [clone ") == close));
}

/* "void md::Comm<3>::exchange(int)" is "Comm::exchange". Other than C++ names stay whole. */
static struct words function_text(const char *name)
{
    if (!is_cxx(name) || strstr(name, "operator"))
        return short_name(name);
    struct words bare = {""};
    size_t length = 0, scope = 0, outer_scope = 0;
    int depth = 0;
    for (const char *c = name; *c; c++) {
        if (*c == '(' && depth == 0 && length > scope)
            break;
        depth += *c == '<' || *c == '(';
        if (length + 1 == sizeof bare.text)
            return short_name(name);
        if (depth == 0)
            bare.text[length++] = *c;
        if (depth == 0 && *c == ' ')
            outer_scope = scope = length;
        if (depth == 0 && *c == ':' && c > name && c[-1] == ':') {
            outer_scope = length - scope > 2 ? scope : length;
            scope = length;
        }
        depth -= depth > 0 && (*c == '>' || *c == ')');
    }
    bare.text[length] = '\0';
    return short_name(length > scope ? bare.text + outer_scope : name);
}

static struct words line_text(const struct site *site)
{
    struct words file = short_name(basename(site->file));
    if (!site->line)
        return file;
    return words_of("%s:%s%u", file.text, site->approximate_line ? "~" : "", site->line);
}

const char *routine_name_at(const struct result *result, uint32_t site)
{
    return site == NONE ? "" : result->routines[result->sites[site].routine].name;
}

struct words site_text(const struct site *site)
{
    struct words function = function_text(site->function ? site->function : "");
    struct words first = site->file ? line_text(site) : function;
    const char *address = site->address ? site->address : "", *offset = strrchr(address, '+');
    struct words second =
        site->file ? function : short_name(site->function && offset ? offset : address);
    if (strcmp(first.text, address) == 0)
        return first;
    return words_of("%s%s%s", first.text, *first.text && *second.text ? " " : "", second.text);
}

struct words place_text(const struct result *result, uint32_t index)
{
    return index == NONE ? (struct words){""} : site_text(&result->sites[index]);
}

struct words call_text(const struct result *result, uint32_t index)
{
    if (index == NONE)
        return words_of("an unrecorded call");
    const struct site *site = &result->sites[index];
    struct words routine = short_name(routine_name_at(result, index));
    if (site->file && site->line)
        return words_of("%s at %s", routine.text, line_text(site).text);
    if (site->function && !(site->address && strcmp(site->function, site->address) == 0))
        return words_of("%s in %s", routine.text, function_text(site->function).text);
    if (site->address)
        return words_of("%s at %s", routine.text, short_name(site->address).text);
    return routine;
}
