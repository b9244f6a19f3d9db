/* Strings, lists of words and messages for the mpitrace command, which has one thread. Its memory
 * lasts until it ends, and a lack of memory ends it. */
#ifndef MPITRACE_COMMAND_BASE_H
#define MPITRACE_COMMAND_BASE_H

#include <stdbool.h>
#include <stddef.h>

/* The last three are those of env and timeout. */
enum { EXIT_USAGE = 2, EXIT_CANNOT_TRACE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Zeroed. */
void *allocate(size_t bytes);

__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);

/* What follows `prefix` in `text`, or null if that does not begin with it. */
const char *after_prefix(const char *text, const char *prefix);

/* Whether `word` is among `choices`, which are separated by '|'. */
bool is_one_of(const char *word, const char *choices);

/* `path` as a shell needs it typed. */
const char *quoted(const char *path);

/* A null follows the last word, as exec wants it. A zeroed list is empty. */
struct words {
    char **at;
    size_t count, capacity;
};

struct words words_of(char *const *vector);
/* Leaves out empty words. `text` may be null. */
struct words words_split(const char *text, const char *separators);
char *words_join(const struct words *words, const char *separator);
void words_insert(struct words *words, size_t position, const char *word);
void words_add(struct words *words, const char *word);
bool words_have(const struct words *words, const char *word);

/* The executable file that `name` means in one of the folders of `search_path`, or null. */
char *find_program(const char *name, const char *search_path);
/* The one that a launcher would start: it looks in PATH, and then in the current directory. */
char *find_launched_program(const char *name);

/* One line on standard error. The second also ends the command. */
__attribute__((format(printf, 1, 2))) void tell(const char *format, ...);
#define FAIL(status, ...) (tell(__VA_ARGS__), exit(status))

#endif
