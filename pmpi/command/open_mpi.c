#include "pmpi/command/open_mpi.h"

#include "otf2out/common/macros.h"
#include "pmpi/command/environment.h"
#include "pmpi/command/installation.h"

#include <stdlib.h>
#include <string.h>

#define SENT "OMPI_"
#define SENT_PRELOAD SENT "PRELOAD_FOR_MPITRACE"

/* Open MPI splits the agent at spaces, and hands it to a remote shell. */
static bool can_be_agent(void)
{
    return !strpbrk(installed_command(), " \t\n\"$`\\") && !strchr(installed_library_folder(), ' ');
}

/* The user's own agent then runs under ours. */
static const char *with_our_agent(const char *agent)
{
    struct words words = words_split(agent, " ");
    if (!words_have(&words, installed_command()))
        words_insert(&words, 0, installed_command());
    return words_join(&words, " ");
}

void open_mpi_send_environment(void)
{
    static const char *const agents[] = {"OMPI_MCA_orte_fork_agent",
                                         "PRTE_MCA_odls_base_exec_agent"};
    if (!can_be_agent())
        return;
    struct words earlier = variables_named(SENT SETTING_PREFIX);
    FOR_EACH (name, earlier.at, earlier.count)
        unsetenv(*name);
    struct words settings = variables_named(SETTING_PREFIX);
    FOR_EACH (name, settings.at, settings.count)
        set_variable(formatted(SENT "%s", *name), getenv(*name));
    set_variable(SENT_PRELOAD, getenv("LD_PRELOAD"));
    for (size_t i = 0; i < COUNT_OF(agents); i++)
        set_variable(agents[i], with_our_agent(getenv(agents[i])));
}

/* Whether the options from `position` to the next program's have an -x for it. */
static bool is_exported(const struct words *line, size_t position, const char *name)
{
    for (size_t i = position; i + 1 < line->count && strcmp(line->at[i], ":") != 0; i++)
        if (strcmp(line->at[i], "-x") == 0 && is_about_variable(line->at[i + 1], name))
            return true;
    return false;
}

static void export_at(struct words *line, size_t position, const struct words *names)
{
    FOR_EACH (name, names->at, names->count) {
        if (is_exported(line, position, *name))
            continue;
        words_insert(line, position, *name);
        words_insert(line, position, "-x");
    }
}

static void export_for_each_program(struct words *line)
{
    const char *variable = "OMPI_MCA_mca_base_env_list", *list = getenv(variable);
    struct words names = environment_for_ranks();
    if (list)
        set_variable(variable, formatted("%s;%s", words_join(&names, ";"), list));
    if (list || words_have(line, "mca_base_env_list"))
        return;
    for (size_t i = line->count; i-- > 0;)
        if (i == 0 || strcmp(line->at[i], ":") == 0)
            export_at(line, i + 1, &names);
}

/* Unless mpirun has started it, it forwards nothing unasked. But its -x serves the whole job. */
static bool is_plain_prrte(const struct words *line)
{
    return is_one_of(basename(*line->at), "prterun|prun") && !getenv("PRTE_MCA_schizo_proxy");
}

void open_mpi_prepare_line(struct words *line)
{
    if (!can_be_agent()) {
        export_for_each_program(line);
        return;
    }
    for (size_t i = 1; i + 1 < line->count; i++)
        if (is_one_of(line->at[i], "orte_fork_agent|odls_base_exec_agent|--exec-agent"))
            line->at[i + 1] = (char *)with_our_agent(line->at[i + 1]);
    if (is_plain_prrte(line)) {
        struct words names = environment_for_ranks();
        words_add(&names, SENT_PRELOAD);
        export_at(line, 1, &names);
    }
}

bool open_mpi_receive_environment(void)
{
    const char *sent = getenv(SENT_PRELOAD), *own = getenv("LD_PRELOAD");
    if (!sent || !(getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK")))
        return false;
    /* What the rank has already is from the user's -x, or from this host's start-up files. */
    struct words settings = variables_named(SENT SETTING_PREFIX);
    FOR_EACH (name, settings.at, settings.count)
        if (!getenv(*name + strlen(SENT)))
            set_variable(*name + strlen(SENT), getenv(*name));
    if (!preload_has_library(own))
        set_variable("LD_PRELOAD", formatted("%s:%s", sent, own ? own : ""));
    return true;
}

const char *open_mpi_find_program(const char *name)
{
    const char *path = find_program(name, getenv("OMPI_exec_path"));
    if (!path && !find_program(name, getenv("PATH")))
        path = find_program(name, ".");
    return path ? path : name;
}
