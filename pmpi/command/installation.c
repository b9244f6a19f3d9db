#include "pmpi/command/installation.h"

#include "otf2out/common/macros.h"
#include "pmpi/command/base.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef BINDIR /* make gives both; a linter does not */
#define BINDIR "/bin"
#define LIBDIR "/lib"
#endif

const char *installed_command(void)
{
    static char path[PATH_MAX];
    if (!*path && !realpath("/proc/self/exe", path))
        FAIL(EXIT_CANNOT_TRACE, "cannot find my own file in /proc/self/exe: %s", strerror(errno));
    return path;
}

static const char *own_folder(void)
{
    return dirname(formatted("%s", installed_command()));
}

const char *installed_tool(const char *name)
{
    return formatted("%s/%s", own_folder(), name);
}

/* The way from the programs' folder to the libraries', as they were configured. */
static const char *way_to_libraries(void)
{
    struct words from = words_split(BINDIR, "/"), to = words_split(LIBDIR, "/"), way = {0};
    size_t common = 0;
    while (common < from.count && common < to.count && strcmp(from.at[common], to.at[common]) == 0)
        common++;
    for (size_t i = common; i < from.count; i++)
        words_add(&way, "..");
    for (size_t i = common; i < to.count; i++)
        words_add(&way, to.at[i]);
    return words_join(&way, "/");
}

const char *installed_library_folder(void)
{
    static char found[PATH_MAX];
    if (*found)
        return found;
    const char *in_prefix = installed_tool(way_to_libraries());
    const char *folders[] = {installed_tool(".libs"), in_prefix};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (access(formatted("%s/" LIBRARY_NAME, folders[i]), R_OK) == 0 &&
            realpath(folders[i], found))
            return found;
    FAIL(EXIT_CANNOT_TRACE,
         "cannot find %s/" LIBRARY_NAME "; move the whole installation, or link to the command",
         in_prefix);
}
