#include "otf2out/common/team.h"

#include "generated/paths.h"
#include "otf2out/common/back_ends.h"
#include "otf2out/common/launcher.h"
#include "otf2out/common/team_mpi.h"
#include "otf2out/common/values.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* The user's word that all tasks run the tool, whatever has started it. */
#define SHARE_VARIABLE "MPITRACE_SHARE"

enum { PATIENCE_S = 60 };

static struct {
    const struct team_mpi *mpi; /* null unless it has started */
    struct peers peers;
    int on_node;
    int whole_size; /* while the leader has parted from the others */
} team = {.peers.size = 1, .on_node = 1};

static bool share_is(bool wanted)
{
    char value[32];
    bool on;
    return value_of_variable(SHARE_VARIABLE, value, sizeof value) && value_switch(value, &on) &&
           on == wanted;
}

static char complaint[512];

static void give_up_waiting(int number)
{
    (void)number;
    ssize_t written = write(STDERR_FILENO, complaint, strlen(complaint));
    (void)written;
    _exit(EXIT_FAILURE);
}

/* Not every launcher tells of a script that ends in `exec`, so the wait has a limit. */
static struct peers start_mpi(int *argc, char ***argv)
{
    snprintf(complaint, sizeof complaint,
             "%.100s: the other tasks have not joined this one within %d s; set " SHARE_VARIABLE
             "=off if only some of them run it, or " SHARE_VARIABLE "=on to wait for them\n",
             program_invocation_short_name, PATIENCE_S);
    (void)signal(SIGALRM, give_up_waiting);
    alarm(share_is(true) ? 0 : PATIENCE_S);
    struct peers all = team.mpi->start(argc, argv);
    alarm(0);
    (void)signal(SIGALRM, SIG_DFL);
    return all;
}

static uLong add_word(uLong sum, const char *word)
{
    return crc32_z(sum, (const Bytef *)word, strlen(word) + 1);
}

/* Tasks with different arguments or working directories are a farm, and each works alone. */
static bool all_have_one_command(int argc, char **argv)
{
    char directory[PATH_MAX];
    uLong sum = add_word(0, getcwd(directory, sizeof directory) ? directory : "");
    for (int i = 1; i < argc; i++)
        sum = add_word(sum, argv[i]);
    int64_t most = (int64_t)sum, least = -most;
    team.mpi->max(&most);
    team.mpi->max(&least);
    return most == -least;
}

static void warn_if_unconnected(const char *back_end)
{
    long tasks = launcher_srun_tasks();
    if (tasks > 1 && !share_is(false))
        fprintf(stderr,
                "%s: MPI does not connect the %ld tasks of this step, so each works alone; to "
                "share the work, give srun the --mpi option that your MPI needs\n",
                program_invocation_short_name, tasks);
    else if (team.mpi && launcher_is_mpirun() && launcher_says_first_rank())
        fprintf(stderr,
                "%s: the MPI of the back end %s does not connect this launcher's tasks, so each "
                "works alone; install mpitrace for the launcher's MPI too\n",
                program_invocation_short_name, back_end);
}

/* In a build directory, or else in the prefix, wherever that has been moved. */
static bool find_back_end(char folder[static PATH_MAX], char name[static NAME_MAX + 1])
{
    static const char *const ways[] = {".libs", LIBDIR_FROM_BINDIR};
    char *program = realpath("/proc/self/exe", NULL);
    bool found = false;
    for (size_t i = 0; program && !found && i < COUNT_OF(ways); i++) {
        snprintf(folder, PATH_MAX, "%.*s%s/" BACK_ENDS_FOLDER, (int)(basename(program) - program),
                 program, ways[i]);
        found = back_end_for_launcher(folder, name);
    }
    free(program);
    return found;
}

static const struct team_mpi *load_mpi(char back_end[static NAME_MAX + 1])
{
    char folder[PATH_MAX];
    const char *problem = "no back end is installed";
    if (find_back_end(folder, back_end)) {
        /* Open MPI's components look for their library in the global scope. */
        void *library = back_end_open(folder, back_end, TEAM_FILE, RTLD_LAZY | RTLD_GLOBAL);
        const struct team_mpi *mpi = library ? dlsym(library, "mpitrace_team_mpi") : NULL;
        if (mpi && mpi->interface == TEAM_INTERFACE)
            return mpi;
        problem = mpi ? "the back end is of another release" : dlerror();
    }
    if (launcher_says_first_rank())
        fprintf(stderr, "%s: each task works alone, since MPI cannot be loaded: %s\n",
                program_invocation_short_name, problem);
    return NULL;
}

void team_join(int *argc, char ***argv)
{
    char back_end[NAME_MAX + 1] = "";
    bool wanted = share_is(true) ? launcher_started_several()
                                 : !share_is(false) && launcher_started_this_program();
    if (wanted && !(team.mpi = load_mpi(back_end)))
        return;
    struct peers all = wanted ? start_mpi(argc, argv) : team.peers;
    if (all.size == 1)
        warn_if_unconnected(back_end);
    if (all.size == 1 || !all_have_one_command(*argc, *argv))
        return;
    team.peers = all;
    team.on_node = team.mpi->size_on_node();
}

void team_leave(void)
{
    if (team.mpi)
        team.mpi->finish();
    team.mpi = NULL;
}

void team_part(void)
{
    team.whole_size = team.peers.size;
    team.peers.size = 1;
}

void team_rejoin(void)
{
    team.peers.size = team.whole_size;
}

const struct peers *team_peers(void)
{
    return team.peers.size > 1 ? &team.peers : NULL;
}

uint32_t team_size(void)
{
    return (uint32_t)team.peers.size;
}

uint32_t team_self(void)
{
    return (uint32_t)team.peers.rank;
}

unsigned team_size_on_node(void)
{
    return team.peers.size > 1 ? (unsigned)team.on_node : 1;
}

void team_sum(uint64_t *values, size_t count)
{
    if (team.peers.size > 1)
        team.mpi->sum(values, (int)count);
}

int64_t team_max(int64_t value)
{
    if (team.peers.size > 1)
        team.mpi->max(&value);
    return value;
}

int64_t team_min(int64_t value)
{
    return -team_max(-value);
}

void team_tell_each(const uint64_t *sent, uint64_t *received, int count)
{
    team.mpi->tell_each(sent, received, count);
}

void team_deliver(const struct parcel *parcels, size_t count)
{
    team.mpi->deliver(parcels, count);
}
