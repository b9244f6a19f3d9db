#include "otf2out/recover/launch.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* -1 if it is not set. */
static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : -1;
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

bool launch_is_shared(void)
{
    /* These come first: mpirun and Hydra inherit the variables of the Slurm step around them. */
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return number_in("OMPI_COMM_WORLD_SIZE") > 1;
    if (getenv("MPI_LOCALNRANKS"))
        return number_in("PMI_SIZE") != 1;

    enum step pmi2 = step_named_by("PMI_JOBID", "");
    enum step pmix = step_named_by("PMIX_NAMESPACE", "slurm.pmix.");
    if (pmi2 != STEP_NONE || pmix != STEP_NONE) {
        bool typed_in_shell = getenv("SLURM_PTY_PORT") && !is_slurm_task(); /* srun --pty */
        return (pmi2 == STEP_OURS || pmix == STEP_OURS) && !typed_in_shell &&
               number_in("SLURM_STEP_NUM_TASKS") > 1;
    }

    if (getenv("PMI_SIZE"))
        return number_in("PMI_SIZE") > 1;
    /* These launchers tell the size only to MPI. */
    return getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("PMI_ID") || getenv("PALS_RANKID") ||
           getenv("ALPS_APP_PE");
}

static uLong add_word(uLong sum, const char *word)
{
    return crc32_z(sum, (const Bytef *)word, strlen(word) + 1);
}

bool launch_has_one_command(int argc, char **argv)
{
    char directory[PATH_MAX];
    uLong sum = add_word(0, getcwd(directory, sizeof directory) ? directory : "");
    for (int i = 1; i < argc; i++)
        sum = add_word(sum, argv[i]);
    unsigned long own[] = {sum, ~sum}, most[2];
    PMPI_Allreduce(own, most, 2, MPI_UNSIGNED_LONG, MPI_MAX, MPI_COMM_WORLD);
    return most[0] == ~most[1];
}

void launch_warn_if_unconnected(void)
{
    long tasks = number_in("SLURM_STEP_NUM_TASKS");
    if (tasks > 1 && is_slurm_task() && number_in("SLURM_PROCID") == 0)
        fprintf(stderr,
                "%s: MPI does not connect the %ld tasks of this step, so each works alone; to "
                "share the work, give srun the --mpi option that your MPI needs\n",
                program_invocation_short_name, tasks);
}
