/* The command's part in libmpitrace. It runs as any process under the command loads the library,
 * and does nothing elsewhere. */
#include "pmpi/command/lookout.h"

#include "otf2out/common/launcher.h"
#include "otf2out/common/macros.h"
#include "otf2out/common/notes.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The link that the launcher was started by gives the process its name, which ps and pkill go by.
 */
static char *path_as_started(char *real_path)
{
    char *started = (char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char real[PATH_MAX];
    bool same =
        started && strchr(started, '/') && realpath(started, real) && strcmp(real, real_path) == 0;
    return same ? started : real_path;
}

/* Returns if the command has ended, or is not to be seen from this host. */
static void have_prepared(const char *notes, char *launcher, int argc, char **argv)
{
    char command[PATH_MAX];
    char **line = calloc((size_t)argc + 4, sizeof *line);
    if (line && snprintf(command, sizeof command, "%s/" COMMAND_LINK, notes) < PATH_MAX) {
        line[0] = "mpitrace";
        line[1] = PREPARE_OPTION;
        line[2] = launcher;
        memcpy(line + 3, argv, (size_t)argc * sizeof *line);
        execv(command, line);
    }
    free(line);
}

static int is_mpi(struct dl_phdr_info *module, size_t bytes, void *unused)
{
    (void)bytes, (void)unused;
    const char *name = basename(module->dlpi_name);
    return strncmp(name, "libmpi", strlen("libmpi")) == 0 &&
           strncmp(name, "libmpitrace", strlen("libmpitrace")) != 0;
}

__attribute__((constructor)) static void look_out(int argc, char **argv)
{
    const char *notes = secure_getenv(NOTES_VARIABLE);
    if (!notes)
        return;
    PRESERVE_ERRNO();
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    if (getenv(PREPARED_VARIABLE))
        unsetenv(PREPARED_VARIABLE);
    else if (launcher_family_of(program) != NO_LAUNCHER && argc > 0)
        have_prepared(notes, path_as_started(program), argc, argv);
    else if (launcher_says_first_rank() && dl_iterate_phdr(is_mpi, NULL))
        note_leave(NOTE_HAS_MPI, program);
}
