#include "pmpi/command/gatherer.h"

#include "otf2out/common/files.h"
#include "otf2out/common/macros.h"
#include "otf2out/format/journal.h"
#include "pmpi/command/installation.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "PROGRAM" /* stands in the note for what each task is to run */
#define SEPARATOR "\n"

/* Options are named without their dashes, since Open MPI and Hydra take one or two. */
struct known_options {
    const char *switches, *with_value, *with_path, *with_name_and_value;
};

static const struct known_options open_mpi = {
    "oversubscribe|allow-run-as-root|pernode|bynode|nolocal|use-hwthread-cpus",
    "n|np|c|N|npernode|npersocket|H|host|map-by|bind-to|x|prefix|launch-agent",
    "hostfile|machinefile|default-hostfile|rankfile|rf|tune|am", "mca|gmca|omca|prtemca|pmixmca"};

static const struct known_options hydra = {
    "rr|disable-x",
    "n|np|ppn|perhost|hosts|host|hostlist|launcher|launcher-exec|bootstrap|bootstrap-exec|rmk|"
    "iface|localhost",
    "f|hostfile|machinefile|machine", "genv|env"};

static size_t values_after(const struct known_options *known, const char *name, const char *next)
{
    if (is_one_of(name, known->with_name_and_value))
        return next && strchr(next, '=') ? 1 : 2;
    return is_one_of(name, known->with_value) || is_one_of(name, known->with_path);
}

/* Each part of a line of several programs keeps its own hosts. */
static void keep_known_options(struct words *kept, const struct words *line,
                               const struct known_options *known)
{
    bool in_program = false;
    for (size_t i = 1; i < line->count; i++) {
        const char *word = line->at[i], *name = word + strspn(word, "-");
        if (strcmp(word, ":") == 0) {
            words_add(kept, PROGRAM);
            words_add(kept, word);
            in_program = false;
        } else if (in_program || name == word) {
            in_program = in_program || find_launched_program(word);
        } else {
            char *value = formatted("%s", name), real[PATH_MAX];
            name = strsep(&value, "=");
            size_t values = values_after(known, name, line->at[i + 1]);
            if (!values && !is_one_of(name, known->switches))
                continue;
            words_add(kept, word);
            for (; !value && values && i + 1 < line->count; values--) {
                bool is_path = realpath(line->at[++i], real) && is_one_of(name, known->with_path);
                words_add(kept, is_path ? formatted("%s", real) : line->at[i]);
            }
        }
    }
}

/* mpirun may start its daemons through srun, but only mpirun itself can connect the tasks. */
static bool starts_daemons(const struct words *line)
{
    FOR_EACH (word, line->at, line->count)
        if (is_one_of(basename(*word), "orted|prted|hydra_pmi_proxy|hydra_bstrap_proxy"))
            return true;
    return false;
}

/* Open MPI 5's mpirun sets these and becomes prterun, which without them ignores all OMPI_ ones. */
static void keep_mpirun_variables(struct words *kept)
{
    static const char *const names[] = {"PRTE_MCA_schizo_proxy", "PRTE_PREFIX",
                                        "OMPI_VERSION",          "OMPI_TOOL_NAME",
                                        "OMPI_LIBDIR_LOC",       "OMPI_MCA_PREFIXES"};
    if (!getenv(*names))
        return;
    words_add(kept, "env");
    FOR_EACH (name, names, COUNT_OF(names))
        if (getenv(*name))
            words_add(kept, formatted("%s=%s", *name, getenv(*name)));
}

void gatherer_note(const char *file, const struct words *line, enum launcher_family family)
{
    struct words kept = {0};
    /* Without an allocation, srun would ask for one. */
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    if (family == LAUNCHER_OPEN_MPI)
        keep_mpirun_variables(&kept);
    words_add(&kept, file);
    if (family == LAUNCHER_OPEN_MPI || family == LAUNCHER_HYDRA) {
        keep_known_options(&kept, line, family == LAUNCHER_HYDRA ? &hydra : &open_mpi);
    } else if (family == LAUNCHER_SRUN && nodes && !starts_daemons(line)) {
        words_add(&kept, formatted("--nodes=%s", nodes));
        words_add(&kept, formatted("--ntasks=%s", nodes));
        words_add(&kept, "--ntasks-per-node=1");
        FOR_EACH (word, line->at, line->count)
            if (after_prefix(*word, "--mpi="))
                words_add(&kept, *word);
    } else {
        return;
    }
    words_add(&kept, PROGRAM);
    note_leave(NOTE_GATHERER, words_join(&kept, SEPARATOR));
}

/* The last one before the run. A note that a later launch repeats moves behind it. */
static const char *launch_of(const struct notes *notes, const struct note *run)
{
    const char *text = NULL;
    FOR_EACH (note, notes->at, notes->count)
        if (note->kind == NOTE_GATHERER && (note < run || !text))
            text = note->text;
    return text;
}

struct words gatherer_line(const struct notes *notes, const struct note *run)
{
    struct words line = {0}, noted = words_split(launch_of(notes, run), SEPARATOR);
    bool is_whole = noted.count && strcmp(noted.at[noted.count - 1], PROGRAM) == 0;
    if (!is_whole || !path_exists(formatted("%s/" JOURNAL_FOLDER "/" ON_NODES_FILE, run->text)))
        return line;
    const char *const task[] = {"env", "MPITRACE_SHARE=on", installed_tool("mpitrace-recover"),
                                "--gather", run->text};
    FOR_EACH (word, noted.at, noted.count) {
        if (strcmp(*word, PROGRAM) != 0)
            words_add(&line, *word);
        else
            FOR_EACH (part, task, COUNT_OF(task))
                words_add(&line, *part);
    }
    return line;
}
