/* What the command and its lookout in libmpitrace agree on. A launcher may be started by a script,
 * out of the command's sight. But it then loads the library, whose lookout has it replaced by
 *
 *     mpitrace --prepare-launcher FILE ARGV0 ARGUMENT...
 *
 * which mends its arguments and environment, and becomes the launcher again. */
#ifndef MPITRACE_COMMAND_LOOKOUT_H
#define MPITRACE_COMMAND_LOOKOUT_H

#include <string.h>

#define PREPARE_OPTION "--prepare-launcher"
/* In the folder of notes: a link to the command. */
#define COMMAND_LINK "command"
/* Set for the launcher's second start, and removed as it begins. */
#define PREPARED_VARIABLE "LAUNCHER_PREPARED_BY_MPITRACE"

enum launcher_family {
    NO_LAUNCHER,
    LAUNCHER_OPEN_MPI,
    LAUNCHER_HYDRA,
    LAUNCHER_SRUN,
    LAUNCHER_MPIRUN_RSH,
    LAUNCHER_JSRUN,
    LAUNCHER_APRUN,
    LAUNCHER_PALS,
    LAUNCHER_FLUX,
    LAUNCHER_OF_LAUNCHER, /* as Open MPI 5's mpirun, which passes its arguments on to prterun */
};

/* By the name of the real file, since mpirun and mpiexec are links to one of many. */
static inline enum launcher_family launcher_family_of(const char *real_path)
{
    static const struct {
        char name[16];
        enum launcher_family family;
    } known[] = {{"orterun", LAUNCHER_OPEN_MPI},      {"prte", LAUNCHER_OPEN_MPI},
                 {"prterun", LAUNCHER_OPEN_MPI},      {"prun", LAUNCHER_OPEN_MPI},
                 {"mpiexec.hydra", LAUNCHER_HYDRA},   {"srun", LAUNCHER_SRUN},
                 {"mpirun_rsh", LAUNCHER_MPIRUN_RSH}, {"jsrun", LAUNCHER_JSRUN},
                 {"aprun", LAUNCHER_APRUN},           {"mpiexec", LAUNCHER_PALS},
                 {"mpirun", LAUNCHER_OF_LAUNCHER},    {"flux", LAUNCHER_FLUX}};
    const char *slash = strrchr(real_path, '/');
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(slash ? slash + 1 : real_path, known[i].name) == 0)
            return known[i].family;
    return NO_LAUNCHER;
}

#endif
