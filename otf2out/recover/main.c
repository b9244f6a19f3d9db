/* mpitrace-recover: converts the journals that a run has left, alone or under mpirun. */
#include "config.h"
#include "otf2out/common/files.h"
#include "otf2out/common/team.h"
#include "otf2out/common/text.h"
#include "otf2out/convert.h"
#include "otf2out/format/journal.h"
#include "otf2out/format/profile.h"
#include "otf2out/gather/gather.h"

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM "mpitrace-recover"

enum { EXIT_USAGE = 2, PROCEED = -1 };

struct options {
    const char *directory;
    const char *from; /* null if the run's own note is to say */
    bool keep_journal, only_gather;
};

static const char help[] =
    "Usage: " PROGRAM " [OPTION]... DIR\n"
    "Turn the journals of a traced run into DIR/trace.otf2, or those of a profiled one into\n"
    "DIR/profile.json. The run may have crashed, been killed, or still be going on.\n"
    "Under mpirun, any number of processes share the work. They first gather the journals\n"
    "that lie on their nodes' own disks, so start at least one on each node of the run.\n"
    "\n"
    "  -k, --keep-journal  keep the journals; without this they are deleted, unless the job\n"
    "                      is still running or one of them is missing or damaged\n"
    "  -g, --gather        only gather the journals into DIR, and do not convert them\n"
    "      --from FOLDER   copy them from this folder of each node, not from where DIR says\n"
    "  -h, --help          print this text\n"
    "  -V, --version       print the version\n"
    "\n"
    "Exit status: 0 if the output is there, even with losses; 1 if not; 2 for bad usage.\n";

static int usage_error(bool speaks, const char *problem, const char *argument)
{
    char *printable = text_printable(argument);
    if (speaks)
        fprintf(stderr, PROGRAM ": %s%s\nTry '" PROGRAM " --help'.\n", problem,
                printable ? printable : "");
    free(printable);
    return EXIT_USAGE;
}

/* Returns PROCEED or the exit status. */
static int parse(int argc, char **argv, bool speaks, struct options *options)
{
    static const struct option known[] = {
        {"keep-journal", no_argument, NULL, 'k'}, {"gather", no_argument, NULL, 'g'},
        {"from", required_argument, NULL, 'f'},   {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0}};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":kghV", known, NULL)) != -1;) {
        if (option == '?') {
            char letter[] = {'-', (char)optopt, '\0'};
            bool is_long = strncmp(argv[optind - 1], "--", 2) == 0;
            return usage_error(speaks, "unknown option ", is_long ? argv[optind - 1] : letter);
        }
        if (option == ':' || (option == 'f' && !*optarg))
            return usage_error(speaks, "--from needs a folder", "");
        if (option == 'h' || option == 'V') {
            if (speaks)
                fputs(option == 'h' ? help : PROGRAM " " PACKAGE_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        }
        options->from = option == 'f' ? optarg : options->from;
        options->keep_journal |= option == 'k';
        options->only_gather |= option == 'g';
    }
    if (optind == argc || !*argv[optind])
        return usage_error(speaks, "name the directory of a run", "");
    if (optind + 1 < argc)
        return usage_error(speaks, "one directory at a time; this is another: ", argv[optind + 1]);
    options->directory = argv[optind];
    return PROCEED;
}

/* The run's directory, given that or its journal folder. */
static void find_directory(const char *given, char directory[PATH_MAX])
{
    char inner[PATH_MAX + NAME_MAX], real[PATH_MAX];
    snprintf(directory, PATH_MAX, "%s", given);
    for (size_t length = strlen(directory); length > 1 && directory[length - 1] == '/';)
        directory[--length] = '\0';
    snprintf(inner, sizeof inner, "%s/" JOURNAL_FOLDER, directory);
    if (path_exists(inner))
        return;
    /* By its own name first: the folder may be a link to another disk. */
    const char *candidates[] = {directory, realpath(directory, real)};
    for (int i = 0; i < 2 && candidates[1]; i++) {
        const char *slash = strrchr(candidates[i], '/');
        if (strcmp(slash ? slash + 1 : candidates[i], JOURNAL_FOLDER) != 0)
            continue;
        snprintf(inner, sizeof inner, "%s/" ARCHIVE_NAME ".otf2", directory);
        if (access(inner, F_OK) == 0) /* a converted run that happens to have this name */
            return;
        size_t length = !slash ? 1 : slash == candidates[i] ? 1 : (size_t)(slash - candidates[i]);
        memmove(directory, slash ? candidates[i] : ".", length);
        directory[length] = '\0';
        return;
    }
}

static void print_lines(const char *lines)
{
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(stderr, PROGRAM ": %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void report(const char *directory, const struct options *options,
                   const struct conversion_result *result)
{
    char *printable = text_printable(directory);
    const char *shown = printable ? printable : "DIR";
    const char *name = result->profile ? PROFILE_FILE_NAME : ARCHIVE_NAME ".otf2";
    char size[16], word[4 * PATH_MAX];
    size_text((double)result->bytes, size);
    print_lines(result->losses);
    print_lines(result->summary);
    if (result->journals_kept && !options->keep_journal)
        print_lines("the journals are kept, since a later try may find more");
    if (result->ranks)
        printf("wrote %s/%s (%u rank%s, %s)\n", shown, name, result->ranks,
               result->ranks == 1 ? "" : "s", size);
    else
        printf("%s/%s is already there (%s)\n", shown, name, size);
    printf("next: mpitrace-stats %s%s\n", *shown == '-' ? "./" : "",
           shell_word(shown, word, sizeof word));
    free(printable);
}

static void print_printable(const char *before, const char *text, const char *after)
{
    char *printable = text_printable(text);
    fprintf(stderr, PROGRAM ": %s%s%s\n", before, printable ? printable : "", after);
    free(printable);
}

static void report_gathering(const struct options *options, const struct gathering *gathering)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    if (failed(&gathering->failure))
        print_printable("", gathering->failure.text, "");
    else if (gathering->unshared && gathering->journals)
        print_printable("the nodes do not share the directory, so the run is now on ", host, "");
    if (options->only_gather && !failed(&gathering->failure))
        printf("gathered %" PRIu64 " journal%s\n", gathering->journals,
               gathering->journals == 1 ? "" : "s");
}

static bool convert(const char *directory, const struct options *options,
                    const struct gathering *gathering, const struct peers *team)
{
    struct conversion_result result;
    struct peers sharers = team ? gathering_sharers(gathering, team) : (struct peers){0};
    bool succeeded =
        convert_directory(directory, team ? &sharers : NULL, options->keep_journal, &result);
    if (team_self() != LEADER)
        return succeeded;
    if (succeeded)
        report(directory, options, &result);
    else
        print_lines(result.error);
    if (*gathering->folder.text && (succeeded ? result.missing_ranks : !gathering->journals))
        print_printable("the run kept journals on its nodes, in ", gathering->folder.text,
                        "; to gather them, have the launcher start this command on each node");
    return succeeded;
}

static int recover(const struct options *options, const struct peers *team)
{
    char directory[PATH_MAX];
    find_directory(options->directory, directory);
    struct gathering gathering;
    gather_from_nodes(&gathering, directory, options->from, team);
    if (team_self() == LEADER)
        report_gathering(options, &gathering);
    bool has_failed = failed(&gathering.failure);
    if (!has_failed && !options->only_gather && (int)team_self() < gathering.sharers)
        has_failed = !convert(directory, options, &gathering, team);
    (void)fflush(stdout);
    has_failed = team_max(has_failed);
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    /* A limit on file sizes is to be reported like a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
    team_join(&argc, &argv);
    bool speaks = team_self() == LEADER;
    struct options options = {0};
    int status = parse(argc, argv, speaks, &options);
    if (status == PROCEED)
        status = recover(&options, team_peers());
    (void)fflush(stdout);
    team_leave();
    return status;
}
