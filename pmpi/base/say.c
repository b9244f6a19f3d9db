#include "pmpi/base/say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void say(const char *format, ...)
{
    int saved_errno = errno;
    char line[4096] = "mpitrace: ";
    size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = '?';
    line[length++] = '\n';
    ssize_t written = write(STDERR_FILENO, line, length);
    (void)written; /* there is nowhere else to complain */
    errno = saved_errno;
}

void say_lines(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        say("%.*s", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

const char *shell_word(const char *path, char *word, size_t capacity)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";
    if (!path[strspn(path, plain)]) {
        snprintf(word, capacity, "%s", path);
        return word;
    }
    size_t used = 0;
    word[used++] = '\'';
    for (; *path && used + sizeof "'\\'''" < capacity; path++) {
        if (*path == '\'')
            used = (size_t)(stpcpy(word + used, "'\\'") - word);
        word[used++] = *path;
    }
    word[used++] = '\'';
    word[used] = '\0';
    return word;
}

const char *size_text(double bytes, char text[16])
{
    const char *unit = "kMGTP";
    for (bytes /= 1e3; bytes >= 1e3 && unit[1]; unit++)
        bytes /= 1e3;
    snprintf(text, 16, "%.1f %cB", bytes, *unit);
    return text;
}
