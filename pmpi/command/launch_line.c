#include "pmpi/command/launch_line.h"

#include "otf2out/common/macros.h"
#include "otf2out/common/notes.h"
#include "pmpi/command/environment.h"
#include "pmpi/command/installation.h"
#include "pmpi/command/open_mpi.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* Adds the library if the word is LD_PRELOAD=... */
static char *mended_assignment(const char *word)
{
    const char *list = after_prefix(word, "LD_PRELOAD=");
    return list ? formatted("LD_PRELOAD=%s", preload_with_library(list)) : (char *)word;
}

/* In `env A=1 LD_PRELOAD=...`, on either side of a launcher. */
static void mend_env_commands(struct words *line)
{
    bool in_env = false;
    FOR_EACH (word, line->at, line->count) {
        in_env = (in_env && strchr(*word, '=')) || strcmp(basename(*word), "env") == 0;
        if (in_env)
            *word = mended_assignment(*word);
    }
}

/* `options` set a variable, as OPTION NAME=VALUE or OPTION=NAME=VALUE. */
static void mend_options(struct words *line, const char *options)
{
    for (size_t i = 0; i < line->count; i++) {
        char *value = formatted("%s", line->at[i]);
        const char *option = strsep(&value, "=");
        if (!is_one_of(option, options))
            continue;
        if (value)
            line->at[i] = formatted("%s=%s", option, mended_assignment(value));
        else if (i + 1 < line->count)
            line->at[i + 1] = mended_assignment(line->at[i + 1]);
    }
}

/* A job or a partition may well be called "test". */
static bool starts_program(const struct words *line, size_t i)
{
    return *line->at[i] != '-' &&
           !is_one_of(line->at[i - 1], "-A|--account|-C|--constraint|-J|--job-name|-p|--partition|"
                                       "-q|--qos|--prolog|--epilog|--task-prolog|--task-epilog|"
                                       "--export") &&
           find_launched_program(line->at[i]);
}

/* The launcher's next word after the one at `i`. A program may have options of the same names. */
static size_t next_own(const struct words *line, size_t i)
{
    if (++i < line->count && starts_program(line, i))
        while (i < line->count && strcmp(line->at[i], ":") != 0)
            i++;
    return i;
}

#define EACH_OWN_WORD(i, line, after)                                                              \
    for (size_t i = next_own(line, after); (i) < (line)->count; (i) = next_own(line, i))

static bool has_one_of(const struct words *line, const char *options)
{
    EACH_OWN_WORD (i, line, 0)
        if (is_one_of(line->at[i], options))
            return true;
    return false;
}

/* Whether the line gives the variable a value after one of `options`. */
static bool sets_variable(const struct words *line, const char *options, const char *name)
{
    for (size_t i = 1; i + 1 < line->count; i++)
        if (is_about_variable(line->at[i + 1], name) && is_one_of(line->at[i], options))
            return true;
    return false;
}

#define HYDRA_GLOBAL "-genv|--genv"
#define HYDRA_SETTERS HYDRA_GLOBAL "|-env|--env"

static void mend_hydra_options(struct words *line)
{
    mend_options(line, HYDRA_SETTERS);
    for (size_t i = 0; i + 2 < line->count; i++)
        if (is_one_of(line->at[i], HYDRA_SETTERS) && strcmp(line->at[i + 1], "LD_PRELOAD") == 0)
            line->at[i + 2] = (char *)preload_with_library(line->at[i + 2]);
}

/* The path of a mended copy, if the file sets LD_PRELOAD. A pipe is left unread, for Hydra. */
static char *mended_config_file(char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return path;
    char *text = allocate((size_t)status.st_size + 1);
    bool sets_preload = fread(text, 1, (size_t)status.st_size, file) && strstr(text, "LD_PRELOAD");
    (void)fclose(file);
    char *copy = formatted("%s/config-%ld", getenv(NOTES_VARIABLE), (long)getpid());
    if (!sets_preload || !(file = fopen(copy, "we")))
        return path;
    (void)fputs("#\n", file); /* which no note begins with */
    for (const char *entry; (entry = strsep(&text, "\n"));) {
        struct words words = words_split(entry, " \t");
        mend_env_commands(&words);
        mend_hydra_options(&words);
        fprintf(file, "%s\n", strstr(entry, "LD_PRELOAD") ? words_join(&words, " ") : entry);
    }
    return fclose(file) == 0 ? copy : path;
}

/* Hydra passes the whole environment on, unless an option, a variable or a file of defaults says
 * otherwise. What -genv names arrives in any case. */
static void prepare_hydra(struct words *line)
{
    mend_hydra_options(line);
    for (size_t i = 1; i + 1 < line->count; i++)
        if (is_one_of(line->at[i], "-configfile|--configfile"))
            line->at[i + 1] = mended_config_file(line->at[i + 1]);
    struct words names = environment_for_ranks();
    FOR_EACH (name, names.at, names.count) {
        if (sets_variable(line, HYDRA_GLOBAL, *name))
            continue;
        words_insert(line, 1, getenv(*name));
        words_insert(line, 1, *name);
        words_insert(line, 1, "-genv");
    }
}

/* ALL, NONE, or a list of names and assignments that may begin with ALL. */
static char *mended_export(const char *value)
{
    struct words items = words_split(value, ","), names = environment_for_ranks();
    if (strcasecmp(value, "NONE") == 0 || strcasecmp(value, "NIL") == 0)
        return words_join(&names, ",");
    /* Only the one item is replaced, since another may have commas between quotes. */
    char *mended = formatted(",%s,", value);
    const char *preload = strstr(mended, ",LD_PRELOAD=");
    if (preload) {
        const char *end = strchr(++preload, ',');
        mended =
            formatted("%.*s%s%s", (int)(preload - mended), mended,
                      mended_assignment(formatted("%.*s", (int)(end - preload), preload)), end);
    }
    bool all = false;
    FOR_EACH (item, items.at, items.count)
        all |= strcasecmp(*item, "ALL") == 0;
    FOR_EACH (name, names.at, names.count)
        if (!all && !words_have(&items, *name) && !strstr(mended, formatted(",%s=", *name)))
            mended = formatted("%s%s,", mended, *name);
    mended[strlen(mended) - 1] = '\0';
    return mended + 1;
}

static void prepare_srun(struct words *line)
{
    /* sbatch --export leaves its value in the first, for every srun of the job. */
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            set_variable(variables[i], mended_export(value));
    }
    EACH_OWN_WORD (i, line, 0) {
        const char *value = after_prefix(line->at[i], "--export=");
        if (value)
            line->at[i] = formatted("--export=%s", mended_export(value));
        else if (strcmp(line->at[i - 1], "--export") == 0)
            line->at[i] = mended_export(line->at[i]);
    }
}

/* It passes nothing on by itself, and takes NAME=VALUE before the program. */
static void prepare_mpirun_rsh(struct words *line)
{
    FOR_EACH (word, line->at, line->count)
        *word = mended_assignment(*word);
    if (!has_one_of(line, "-export|-export-all|--export|--export-all"))
        words_insert(line, 1, "-export");
}

/* It makes the ranks' LD_PRELOAD itself, and puts this variable at the front. */
static void prepare_jsrun(struct words *line)
{
    const char *variable = "OMPI_LD_PRELOAD_PREPEND";
    set_variable(variable, preload_with_library(getenv(variable)));
    mend_options(line, "-E|--env");
}

static bool limits_pals_environment(const struct words *line)
{
    EACH_OWN_WORD (i, line, 0) {
        char *word = formatted("%s", line->at[i] + strspn(line->at[i], "-"));
        if (is_one_of(strsep(&word, "="), "envnone|envlist|genvnone|genvlist"))
            return true;
    }
    return getenv("PALS_ENVLIST") || getenv("PALS_ENVALL");
}

/* It has Hydra's options, and passes the environment on unless it is told not to. */
static void prepare_pals(struct words *line)
{
    mend_hydra_options(line);
    if (!limits_pals_environment(line))
        return;
    struct words names = environment_for_ranks();
    FOR_EACH (name, names.at, names.count) {
        if (sets_variable(line, HYDRA_SETTERS, *name))
            continue;
        words_insert(line, 1, formatted("%s=%s", *name, getenv(*name)));
        words_insert(line, 1, "--env");
    }
}

/* It applies its rules to the environment in order. A bare name brings a removed variable back. */
static void prepare_flux(struct words *line)
{
    enum { SUBCOMMAND = 1 };
    mend_options(line, "--env");
    size_t after_rules = 0;
    EACH_OWN_WORD (i, line, SUBCOMMAND) {
        char *value = formatted("%s", line->at[i]);
        if (is_one_of(strsep(&value, "="), "--env|--env-remove|--env-file"))
            after_rules = i + (value ? 1 : 2);
    }
    if (!after_rules || after_rules > line->count)
        return;
    struct words names = environment_for_ranks();
    FOR_EACH (name, names.at, names.count)
        words_insert(line, after_rules++, formatted("--env=%s", *name));
}

void launch_line_prepare(struct words *line, enum launcher_family family)
{
    mend_env_commands(line);
    switch (family) {
    case LAUNCHER_OPEN_MPI:
        mend_options(line, "-x|--x|--set-env");
        open_mpi_prepare_line(line);
        break;
    case LAUNCHER_HYDRA:
        prepare_hydra(line);
        break;
    case LAUNCHER_SRUN:
        prepare_srun(line);
        break;
    case LAUNCHER_MPIRUN_RSH:
        prepare_mpirun_rsh(line);
        break;
    case LAUNCHER_JSRUN:
        prepare_jsrun(line);
        break;
    case LAUNCHER_APRUN:
        mend_options(line, "-e|--environment-override");
        break;
    case LAUNCHER_PALS:
        prepare_pals(line);
        break;
    case LAUNCHER_FLUX:
        prepare_flux(line);
        break;
    case LAUNCHER_OF_LAUNCHER:
    case NO_LAUNCHER:
        break;
    }
}

struct words launch_line_programs(const struct words *line)
{
    /* A line may list thousands of inputs, and each costs a search of PATH. */
    enum { MOST_WORDS = 256, MOST_PROGRAMS = 16 };
    struct words programs = {0};
    for (size_t i = 0; i < line->count && i < MOST_WORDS && programs.count < MOST_PROGRAMS; i++) {
        const char *path = find_launched_program(line->at[i]);
        char real[PATH_MAX];
        if (path && realpath(path, real) && launcher_family_of(real) == NO_LAUNCHER &&
            strcmp(real, installed_command()) != 0)
            words_add(&programs, formatted("%s", real));
    }
    return programs;
}
