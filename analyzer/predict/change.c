#include "analyzer/predict/change.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"

#define LEAST_FACTOR 1e-6
#define LONGEST_LATENCY_S 3600

static const char *const change_words[CHANGE_KINDS] = {"faster",  "balance", "without",
                                                       "overlap", "latency", "bandwidth"};
static const char *const target_words[TARGET_KINDS] = {
    NULL,     "function", "own", "phase",           "rank",        "before",    "call",
    "region", "runtime",  "all", "outside-regions", "[preempted]", "whole-run", "all-cpus"};

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

char *trimmed_copy(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return format_text("%.*s", (int)(end - start), start);
}

/* Moves past the word, in any case, and the spaces after it. */
static bool take(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text = skip_spaces(*text + strlen(word));
    return true;
}

static bool take_number(const char **text, double *number)
{
    char *end;
    *number = strtod(*text, &end);
    bool valid = end != *text && !isnan(*number) && !signbit(*number) && **text != '+';
    *text = skip_spaces(end);
    return valid;
}

static char *bad_value(const char *typed, const char *wanted)
{
    const char *comma = strchr(typed, ',');
    bool decimal_comma = comma && isdigit((unsigned char)comma[1]);
    return format_text("\"%s\" is not %s%s", typed, wanted,
                       decimal_comma ? "; write a decimal point, and no comma" : "");
}

static char *parse_factor(const char *typed, double *factor)
{
    const char *text = typed;
    bool times = take(&text, "x") || take(&text, "×"), valid = take_number(&text, factor);
    if (!times && !take(&text, "x"))
        take(&text, "×");
    return valid && !*text && *factor >= LEAST_FACTOR
               ? NULL
               : bad_value(typed, "a factor above zero, such as 2 for half the time");
}

static char *parse_latency(const char *typed, double *seconds)
{
    /* The micro sign and the Greek letter look alike. */
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"n", 1e-9}, {"u", 1e-6}, {"µ", 1e-6}, {"μ", 1e-6}, {"m", 1e-3}};
    const char *text = typed;
    bool less = !take(&text, "+") && (take(&text, "-") || take(&text, "−"));
    bool valid = take_number(&text, seconds);
    if (valid && *seconds == 0 && !*text)
        return NULL;
    FOR_EACH (unit, units, COUNT_OF(units))
        if (take(&text, unit->name)) {
            *seconds *= unit->seconds;
            break;
        }
    valid &= (take(&text, "sec") || take(&text, "s")) && !*text && *seconds <= LONGEST_LATENCY_S;
    *seconds *= less ? -1 : 1;
    return valid ? NULL : bad_value(typed, "a time of up to an hour with its unit, such as +5us");
}

/* "Gb" is bits, as on a data sheet. Who types "gb" has not used the shift key, and means bytes. */
static char *parse_bandwidth(const char *typed, double *bytes_per_s)
{
    static const char prefixes[] = "kmgt";
    const char *text = typed;
    bool valid = take_number(&text, bytes_per_s), is_capital = isupper((unsigned char)*text);
    const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
    if (prefix) {
        text++;
        *bytes_per_s *= pow(take(&text, "i") ? 1024 : 1000, (double)(prefix - prefixes + 1));
    }
    bool is_small = *text == 'b', bits = false;
    if (take(&text, "bits") || take(&text, "bit"))
        bits = true;
    else if (take(&text, "bytes") || take(&text, "byte"))
        bits = false;
    else if (take(&text, "b"))
        bits = is_small && (is_capital || *text == 'p');
    else
        valid = false;
    *bytes_per_s /= bits ? 8 : 1;
    valid &= (take(&text, "/") || take(&text, "p")) && (take(&text, "sec") || take(&text, "s"));
    return valid && !*text && *bytes_per_s >= 1
               ? NULL
               : bad_value(typed, "a rate such as 1GB/s, 500MiB/s or 10Gbit/s");
}

/* "rank::step" is a name of C++. */
static bool take_prefix(const char **text, const char *word)
{
    const char *rest = *text;
    if (!take(&rest, word) || !take(&rest, ":") || *rest == ':')
        return false;
    *text = rest;
    return true;
}

static char *parse_target(const char *start, const char *end, struct change *change)
{
    char *whole = trimmed_copy(start, end);
    const char *name = whole;
    for (enum target_kind kind = TARGET_FUNCTION; kind < TARGET_KINDS && name == whole; kind++)
        if (kind >= TARGET_ALL ? strcasecmp(name, target_words[kind]) == 0
                               : take_prefix(&name, target_words[kind]))
            change->target_kind = kind;
    change->name = format_text("%s", name);
    free(whole);
    if (!*change->name)
        return format_text("it names no target");
    bool is_code = change->target_kind != TARGET_CALL && change->target_kind != TARGET_RUNTIME &&
                   !is_all_code_and_calls(change->target_kind);
    return change->kind == CHANGE_BALANCE && !is_code
               ? format_text("only the application's code can be balanced")
               : NULL;
}

static char *parse_argument(const char *text, struct change *change)
{
    const char *end = text + strlen(text), *equals = strrchr(text, '=');
    switch (change->kind) {
    case CHANGE_FASTER:
        if (!equals)
            return format_text("it needs a factor, as in faster:solve=2");
        return parse_target(text, equals, change)
                   ?: parse_factor(skip_spaces(equals + 1), &change->amount);
    case CHANGE_BALANCE:
        if (equals && isdigit((unsigned char)*skip_spaces(equals + 1)))
            return format_text("balance takes no factor");
        return parse_target(text, end, change);
    case CHANGE_LATENCY:
        return parse_latency(text, &change->amount);
    case CHANGE_BANDWIDTH:
        return parse_bandwidth(text, &change->amount);
    default:
        change->target_kind = TARGET_CALL;
        change->name = trimmed_copy(text, end);
        return *change->name ? NULL : format_text("it needs a place, such as halo.c:12");
    }
}

char *change_parse(const char *typed, struct change *change)
{
    char *whole = trimmed_copy(typed, typed + strlen(typed));
    const char *text = whole;
    *change = (struct change){0};
    while (change->kind < CHANGE_KINDS && !take(&text, change_words[change->kind]))
        change->kind++;
    char *error = change->kind < CHANGE_KINDS && (take(&text, ":") || take(&text, "="))
                      ? parse_argument(text, change)
                      : format_text("a change starts with faster:, balance:, without:, overlap:, "
                                    "latency: or bandwidth:");
    free(whole);
    return error;
}
