/* mpitrace: runs a command with libmpitrace in all its ranks, and ends with the report. */
#include "config.h"
#include "otf2out/common/launcher.h"
#include "otf2out/common/macros.h"
#include "pmpi/command/absence.h"
#include "pmpi/command/child.h"
#include "pmpi/command/environment.h"
#include "pmpi/command/gatherer.h"
#include "pmpi/command/launch_line.h"
#include "pmpi/command/open_mpi.h"
#include "pmpi/command/runs.h"
#include "pmpi/command/witness.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
    "Usage: mpitrace [OPTION]... [--] mpirun -n 4 ./app     around a launcher or a job script\n"
    "       srun -n 4 mpitrace [OPTION]... [--] ./app       inside a launcher\n"
    "Trace an MPI program, and end with its report on standard error. After a crash or a time\n"
    "limit, recover the trace first.\n"
    "\n"
    "  -d, --dir DIR    write the trace to DIR, or to DIR-2 if that holds an earlier run\n"
    "                   (default: mpitrace-PROGRAM-TIME, linked as mpitrace-latest)\n"
    "  -p, --profile    keep only totals, which take little space however long the run\n"
    "      --no-report  end with the job, and leave recovery and report for later\n"
    "  -h, --help       print this text\n"
    "  -V, --version    print the version\n"
    "\n"
    "MPITRACE_ variables reach every rank; see man 7 mpitrace.\n"
    "Exit status: the command's; 127 if it is not found, 126 if it cannot be run, 125 if mpitrace\n"
    "cannot start, 2 for bad usage.\n";

struct options {
    const char *directory;
    bool profile, no_report;
    struct words line;
};

static noreturn void usage_error(const char *problem)
{
    if (launcher_says_first_rank())
        tell("%s; try 'mpitrace --help'", problem);
    exit(EXIT_USAGE);
}

static noreturn void print_and_exit(const char *text)
{
    bool failed = launcher_says_first_rank() && (fputs(text, stdout) < 0 || fflush(stdout) != 0);
    exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

static struct options parse(int argc, char **argv)
{
    enum { NO_REPORT = 256 };
    static const struct option known[] = {
        {"dir", required_argument, NULL, 'd'},       {"profile", no_argument, NULL, 'p'},
        {"no-report", no_argument, NULL, NO_REPORT}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},         {0}};
    struct options options = {0};
    for (int option, word = 1; (option = getopt_long(argc, argv, "+:d:phV", known, NULL)) != -1;
         word = optind) {
        if (option == 'h' || option == 'V')
            print_and_exit(option == 'h' ? help : "mpitrace " PACKAGE_VERSION "\n");
        if (option == ':' || (option == 'd' && (!*optarg || *optarg == '-')))
            usage_error("--dir needs the name of a directory");
        if (option == '?' && is_one_of(argv[word], "-n|-np|--np"))
            usage_error(
                formatted("name the launcher too, as in: mpitrace mpirun %s ...", argv[word]));
        if (option == '?')
            usage_error(formatted("unknown option %s", argv[word]));
        options.directory = option == 'd' ? optarg : options.directory;
        options.profile |= option == 'p';
        options.no_report |= option == NO_REPORT;
    }
    if (optind >= argc)
        usage_error("name a command, as in: mpitrace mpirun -n 4 ./app");
    options.line = words_of(argv + optind);
    return options;
}

/* The ranks may start in another directory. The library knows what "~/" means. */
static const char *absolute(const char *path)
{
    char here[PATH_MAX];
    if (*path == '/' || after_prefix(path, "~/") || !getcwd(here, sizeof here))
        return path;
    return formatted("%s/%s", here, path);
}

static void prepare(struct words *line, enum launcher_family family)
{
    environment_add_library();
    open_mpi_send_environment();
    launch_line_prepare(line, family);
}

/* See lookout.h. */
static noreturn void prepare_launcher(const char *file, char **argv)
{
    struct words line = words_of(argv), programs = launch_line_programs(&line);
    FOR_EACH (program, programs.at, programs.count)
        note_leave(NOTE_LAUNCHED, *program);
    char real[PATH_MAX];
    enum launcher_family family = launcher_family_of(realpath(file, real) ? real : file);
    gatherer_note(file, &line, family);
    prepare(&line, family);
    set_variable(PREPARED_VARIABLE, "1");
    become(file, line.at);
}

/* Without our preload, and so that a tool never waits for the launcher's other tasks. */
static char **environment_for_tools(void)
{
    struct words variables = words_of(environ);
    words_insert(&variables, 0, SETTING_PREFIX "SHARE=off");
    return variables.at;
}

/* Of the tasks of a launcher, only the first stays to report. If the launcher does not say which
 * that is, rank 0's last line has to do. */
static bool is_silent_task(void)
{
    return !launcher_says_first_rank() || (launcher_started_several() && !launcher_rank_variable());
}

static noreturn void run_and_report(struct options *options, char **argv, char **tool_environment)
{
    bool among_tasks = launcher_started_several();
    children_prepare();
    inbox_open(!among_tasks);
    witnesses_start(argv, inbox_remove);
    prepare(&options->line, NO_LAUNCHER);
    struct child_end end = child_run(options->line.at);
    bool lost_notes = !inbox_exists();
    struct notes notes = inbox_read();
    witnesses_dismiss();
    inbox_remove();

    /* Where this task has failed alone, the launcher ends the others only when we end. */
    bool holds_job_up =
        among_tasks && end.status != 0 && !end.signalled && first_note(&notes, NOTE_STARTED);
    if (among_tasks || options->no_report)
        runs_advise(&notes);
    if (lost_notes)
        tell("no report: the command has deleted mpitrace's hidden folder in %s", inbox_parent());
    else if (end.started && !runs_exist(&notes))
        explain_absence(&notes, &options->line, end.status != 0);
    else if (!options->no_report && !holds_job_up)
        runs_report(&notes, tool_environment);
    end_like(end.status);
}

int main(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], PREPARE_OPTION) == 0)
        prepare_launcher(argv[2], argv + 3);
    struct options options = parse(argc, argv);
    char **tool_environment = environment_for_tools();
    bool is_agent = open_mpi_receive_environment();
    if (options.directory)
        set_variable(SETTING_PREFIX "DIR", absolute(options.directory));
    if (options.profile)
        set_variable(SETTING_PREFIX "MODE", "profile");
    /* Launchers find a program in the current directory too. */
    const char *file = *options.line.at;
    if (launcher_rank_variable())
        file = open_mpi_find_program(file);
    if (!is_agent && !inbox_exists() && !is_silent_task()) {
        *options.line.at = (char *)file;
        run_and_report(&options, argv, tool_environment);
    }
    prepare(&options.line, NO_LAUNCHER);
    become(file, options.line.at);
}
