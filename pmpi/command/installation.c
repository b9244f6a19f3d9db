#include "pmpi/command/installation.h"

#include "generated/paths.h"
#include "otf2out/common/macros.h"
#include "pmpi/command/base.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char command[PATH_MAX], library_folder[PATH_MAX];

static const char *beside_command(const char *name)
{
    return formatted("%s/%s", dirname(formatted("%s", command)), name);
}

static bool is_installed(const char *program)
{
    static const char *const ways[] = {".libs", LIBDIR_FROM_BINDIR};
    if (!program || !realpath(program, command))
        return false;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *folder = beside_command(ways[i]);
        if (access(formatted("%s/" LIBRARY_NAME, folder), R_OK) == 0 &&
            realpath(folder, library_folder))
            return true;
    }
    return false;
}

/* aprun, PALS and srun --bcast run a copy of the command that they have made on each node. */
static void locate(void)
{
    if (*library_folder || is_installed("/proc/self/exe"))
        return;
    const char *expected = beside_command(LIBDIR_FROM_BINDIR);
    if (!is_installed(find_program("mpitrace", getenv("PATH"))))
        FAIL(EXIT_CANNOT_TRACE,
             "cannot find %s/" LIBRARY_NAME "; if this is a copy of the command, have the "
             "installed one in PATH",
             expected);
}

const char *installed_command(void)
{
    locate();
    return command;
}

const char *installed_tool(const char *name)
{
    locate();
    return beside_command(name);
}

const char *installed_library_folder(void)
{
    locate();
    return library_folder;
}
