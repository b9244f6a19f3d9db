#include "pmpi/command/base.h"

#include "otf2out/common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void *allocate(size_t bytes)
{
    /* Chained, so that a leak checker sees them as in use. */
    static struct allocation {
        struct allocation *earlier;
        max_align_t data[];
    } *volatile latest;
    struct allocation *allocation = calloc(1, sizeof *allocation + bytes);
    if (!allocation) {
        (void)fputs("mpitrace: out of memory\n", stderr);
        exit(EXIT_CANNOT_TRACE);
    }
    allocation->earlier = latest;
    latest = allocation;
    return allocation->data;
}

__attribute__((format(printf, 1, 0))) static char *formatted_list(const char *format,
                                                                  va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    char *text = allocate(bytes);
    vsnprintf(text, bytes, format, arguments);
    return text;
}

char *formatted(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted_list(format, arguments);
    va_end(arguments);
    return text;
}

const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool is_one_of(const char *word, const char *choices)
{
    return !strchr(word, '|') && strstr(formatted("|%s|", choices), formatted("|%s|", word));
}

const char *quoted(const char *path)
{
    size_t capacity = 4 * strlen(path) + 16;
    return shell_word(path, allocate(capacity), capacity);
}

struct words words_of(char *const *vector)
{
    struct words words = {0};
    for (; *vector; vector++)
        words_add(&words, *vector);
    return words;
}

struct words words_split(const char *text, const char *separators)
{
    struct words words = {0};
    char *rest = formatted("%s", text ? text : "");
    for (const char *word; (word = strsep(&rest, separators));)
        if (*word)
            words_add(&words, word);
    return words;
}

char *words_join(const struct words *words, const char *separator)
{
    size_t bytes = 1;
    for (size_t i = 0; i < words->count; i++)
        bytes += strlen(separator) + strlen(words->at[i]);
    char *text = allocate(bytes), *end = text;
    for (size_t i = 0; i < words->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), words->at[i]);
    return text;
}

void words_insert(struct words *words, size_t position, const char *word)
{
    if (words->count == words->capacity) {
        words->capacity = 2 * words->capacity + 8;
        char **larger = allocate((words->capacity + 1) * sizeof *larger);
        for (size_t i = 0; i < words->count; i++)
            larger[i] = words->at[i];
        words->at = larger;
    }
    for (size_t i = words->count++; i > position; i--)
        words->at[i] = words->at[i - 1];
    words->at[position] = (char *)word;
}

void words_add(struct words *words, const char *word)
{
    words_insert(words, words->count, word);
}

bool words_have(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->at[i], word) == 0)
            return true;
    return false;
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *find_program(const char *name, const char *search_path)
{
    if (strchr(name, '/'))
        return is_program(name) ? formatted("%s", name) : NULL;
    struct words folders = words_split(search_path, ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *path = formatted("%s/%s", folders.at[i], name);
        if (is_program(path))
            return path;
    }
    return NULL;
}

char *find_launched_program(const char *name)
{
    return find_program(name, getenv("PATH")) ?: find_program(name, ".");
}

void tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_printable(formatted_list(format, arguments));
    va_end(arguments);
    fprintf(stderr, "mpitrace: %s\n", line ? line : "out of memory");
    free(line);
}
