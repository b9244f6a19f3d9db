#include "otf2out/common/launcher.h"

#include "otf2out/common/macros.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { OPEN_MPI_RUN, HYDRA, PMI, PMI_WITHOUT_SIZE, PALS, SLURM, PMIX, PMI_BY_PORT, ALPS };

/* In order of trust: a launcher inside a batch job also inherits that job's variables. Some tell
 * the size, or the rank too, only to MPI. */
static const struct launcher {
    const char *sign, *rank, *size;
} launchers[] = {
    [OPEN_MPI_RUN] = {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    [HYDRA] = {"MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE"},
    [PMI] = {"PMI_SIZE", "PMI_RANK", "PMI_SIZE"},
    [PMI_WITHOUT_SIZE] = {"PMI_RANK", "PMI_RANK", NULL},
    [PALS] = {"PALS_RANKID", "PALS_RANKID", NULL},
    [SLURM] = {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    [PMIX] = {"PMIX_RANK", "PMIX_RANK", NULL},
    [PMI_BY_PORT] = {"PMI_ID", NULL, NULL},
    [ALPS] = {"ALPS_APP_PE", NULL, NULL},
};

static bool is_set_to(const char *variable, const char *value)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text && strcmp(text, value) == 0;
}

/* -1 if it is not set. */
static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : -1;
}

static const struct launcher *find_launcher(bool (*suits)(const struct launcher *))
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (getenv(launchers[i].sign) && suits(&launchers[i]))
            return &launchers[i];
    return NULL;
}

static bool tells_rank(const struct launcher *launcher)
{
    return launcher->rank && getenv(launcher->rank);
}

/* srun connects its tasks only through a plugin, which has variables of its own. */
static bool serves_mpi(const struct launcher *launcher)
{
    return launcher != &launchers[SLURM];
}

const char *launcher_rank_variable(void)
{
    const struct launcher *launcher = find_launcher(tells_rank);
    return launcher ? launcher->rank : NULL;
}

bool launcher_says_first_rank(void)
{
    const struct launcher *launcher = find_launcher(tells_rank);
    return !launcher || is_set_to(launcher->rank, "0");
}

bool launcher_says_only_rank(void)
{
    const struct launcher *launcher = find_launcher(tells_rank);
    return !launcher || is_set_to(launcher->size, "1");
}

bool launcher_is_mpirun(void)
{
    return getenv(launchers[OPEN_MPI_RUN].rank) || getenv(launchers[HYDRA].sign);
}

const char *launcher_usual_mpi(void)
{
    const struct launcher *launcher = find_launcher(serves_mpi);
    if (launcher == &launchers[OPEN_MPI_RUN])
        return getenv("PRTE_LAUNCHED") ? "openmpi-5" : "openmpi-4";
    /* Either family may use PMIx. */
    return launcher && launcher != &launchers[PMIX] ? "mpich" : "";
}

/* The process that Slurm started, and not a child of it. */
static bool is_slurm_task(void)
{
    return number_in("SLURM_TASK_PID") == getpid();
}

enum step { STEP_NONE, STEP_OURS, STEP_INHERITED };

/* Slurm's MPI plugins name their step as PREFIX JOB.STEP. sbatch and srun hand the variables of the
 * step that they were called in on to the new one. */
static enum step step_named_by(const char *variable, const char *prefix)
{
    const char *name = getenv(variable);
    if (!name || strncmp(name, prefix, strlen(prefix)) != 0 || !getenv("SLURM_JOB_ID"))
        return STEP_NONE;
    char *end;
    long job = strtol(name + strlen(prefix), &end, 10);
    if (*end != '.')
        return STEP_NONE;
    bool ours =
        job == number_in("SLURM_JOB_ID") && strtol(end + 1, NULL, 10) == number_in("SLURM_STEP_ID");
    return ours ? STEP_OURS : STEP_INHERITED;
}

/* The launcher that has made this process one of several, or null. */
static const struct launcher *launcher_of_several(void)
{
    const struct launcher *launcher = find_launcher(serves_mpi);
    bool is_mpirun = launcher == &launchers[OPEN_MPI_RUN] || launcher == &launchers[HYDRA];
    enum step pmi2 = step_named_by("PMI_JOBID", "");
    enum step pmix = step_named_by("PMIX_NAMESPACE", "slurm.pmix.");
    if (!is_mpirun && (pmi2 != STEP_NONE || pmix != STEP_NONE)) {
        bool ours = pmi2 == STEP_OURS || pmix == STEP_OURS;
        bool typed_in_shell = getenv("SLURM_PTY_PORT") && !is_slurm_task(); /* srun --pty */
        launcher = ours && !typed_in_shell ? &launchers[SLURM] : NULL;
    }
    if (!launcher || !launcher->size)
        return launcher;
    long size = number_in(launcher->size);
    /* Hydra leaves the size out when it serves MPI through a port. */
    return size > 1 || (size < 0 && launcher == &launchers[HYDRA]) ? launcher : NULL;
}

/* A script between the launcher and this process has the launcher's variable too. A parent that
 * may not be looked into is another user's, and so a launcher's daemon. */
static bool parent_has(const char *variable)
{
    char path[64], *entry = NULL;
    snprintf(path, sizeof path, "/proc/%ld/environ", (long)getppid());
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t capacity = 0, length = strlen(variable);
    bool found = false;
    while (!found && getdelim(&entry, &capacity, '\0', file) > 0)
        found = strncmp(entry, variable, length) == 0 && entry[length] == '=';
    free(entry);
    (void)fclose(file);
    return found;
}

static bool is_the_command_of(const struct launcher *launcher)
{
    /* bash replaces itself by its last command, and leaves that command's path here. */
    const char *path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    if (path && is_set_to("_", path))
        return false;
    if (launcher == &launchers[SLURM])
        return is_slurm_task();
    /* Open MPI names the command, and says whether there are others. */
    const char *command = getenv("OMPI_COMMAND");
    if (launcher == &launchers[OPEN_MPI_RUN] && command &&
        (strcmp(basename(command), program_invocation_short_name) != 0 ||
         number_in("OMPI_NUM_APP_CTX") > 1))
        return false;
    return !parent_has(launcher->sign);
}

bool launcher_started_several(void)
{
    return launcher_of_several();
}

bool launcher_started_this_program(void)
{
    const struct launcher *launcher = launcher_of_several();
    return launcher && is_the_command_of(launcher);
}

long launcher_srun_tasks(void)
{
    const struct launcher *srun = &launchers[SLURM];
    return number_in(srun->rank) == 0 && is_the_command_of(srun) ? number_in(srun->size) : 0;
}
