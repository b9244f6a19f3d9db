/* The library's messages: one line each on stderr, with its prefix. */
#ifndef MPITRACE_BASE_SAY_H
#define MPITRACE_BASE_SAY_H

#include <stddef.h>

/* Control characters in the arguments are shown as '?'. Bypasses the application's stdio. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One message for each line of `text`. */
void say_lines(const char *text);

/* `path` as a shell needs it typed, in `word`, which it returns. */
const char *shell_word(const char *path, char *word, size_t capacity);

/* A size such as "12.3 MB", in `text`, which it returns. */
const char *size_text(double bytes, char text[16]);

#endif
