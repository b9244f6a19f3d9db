#include "pmpi/command/environment.h"

#include "pmpi/command/installation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD_SEPARATORS ": "

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        FAIL(EXIT_CANNOT_TRACE, "cannot set %s: %s", name, strerror(errno));
}

bool is_about_variable(const char *word, const char *name)
{
    const char *rest = after_prefix(word, name);
    return rest && (!*rest || *rest == '=');
}

struct words variables_named(const char *prefix)
{
    struct words names = {0};
    for (char **variable = environ; *variable; variable++)
        if (after_prefix(*variable, prefix) && strchr(*variable, '='))
            words_add(&names, formatted("%.*s", (int)strcspn(*variable, "="), *variable));
    return names;
}

/* LD_PRELOAD cannot hold a space, but LD_LIBRARY_PATH can. */
static bool needs_search_path(void)
{
    return strchr(installed_library_folder(), ' ');
}

static const char *library_to_preload(void)
{
    const char *folder = installed_library_folder();
    if (strpbrk(folder, needs_search_path() ? ":;" : ":"))
        FAIL(EXIT_CANNOT_TRACE,
             "cannot preload from %s, since the loader takes a colon or semicolon for the end of a "
             "path; move the installation",
             folder);
    return needs_search_path() ? LIBRARY_NAME : formatted("%s/" LIBRARY_NAME, folder);
}

static bool is_sanitizer(const char *name)
{
    return after_prefix(name, "libasan.") || after_prefix(name, "libtsan.") ||
           after_prefix(name, "libclang_rt.");
}

/* Ours goes before another MPI tool, which would hide the calls. A sanitizer has to be first. */
const char *preload_with_library(const char *list)
{
    struct words given = words_split(list, PRELOAD_SEPARATORS), merged = {0};
    size_t position = 0;
    for (size_t i = 0; i < given.count; i++) {
        const char *name = basename(given.at[i]);
        if (after_prefix(name, LIBRARY_NAME) || words_have(&merged, given.at[i]))
            continue;
        position += position == merged.count && is_sanitizer(name);
        words_add(&merged, given.at[i]);
    }
    words_insert(&merged, position, library_to_preload());
    return words_join(&merged, ":");
}

bool preload_has_library(const char *list)
{
    struct words given = words_split(list, PRELOAD_SEPARATORS);
    return words_have(&given, library_to_preload());
}

static void append_to_list(const char *name, const char *item)
{
    const char *list = getenv(name);
    struct words items = words_split(list, ":");
    if (!words_have(&items, item))
        set_variable(name, list && *list ? formatted("%s:%s", list, item) : item);
}

void environment_add_library(void)
{
    set_variable("LD_PRELOAD", preload_with_library(getenv("LD_PRELOAD")));
    if (needs_search_path())
        append_to_list("LD_LIBRARY_PATH", installed_library_folder());
    /* A program built with AddressSanitizer would refuse to start beside any preload. */
    append_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

struct words environment_for_ranks(void)
{
    struct words settings = variables_named(SETTING_PREFIX), names = {0};
    words_add(&names, "LD_PRELOAD");
    if (needs_search_path())
        words_add(&names, "LD_LIBRARY_PATH");
    for (size_t i = 0; i < settings.count; i++) {
        const char *value = getenv(settings.at[i]);
        if (value && *value)
            words_add(&names, settings.at[i]);
    }
    return names;
}
