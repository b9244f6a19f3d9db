#include "pmpi/command/runs.h"

#include "otf2out/common/files.h"
#include "otf2out/common/macros.h"
#include "otf2out/common/values.h"
#include "pmpi/command/child.h"
#include "pmpi/command/environment.h"
#include "pmpi/command/gatherer.h"
#include "pmpi/command/installation.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A script may start hundreds. */
enum { MOST_REPORTS = 4 };

static bool is_run(const struct note *note)
{
    return note->kind == NOTE_STARTED || note->kind == NOTE_CONVERTED;
}

bool runs_exist(const struct notes *notes)
{
    return first_note(notes, NOTE_STARTED) || first_note(notes, NOTE_CONVERTED);
}

static const char *shown(const char *directory)
{
    char here[PATH_MAX];
    const char *below =
        getcwd(here, sizeof here) ? after_prefix(directory, formatted("%s/", here)) : NULL;
    return below && *below != '-' ? below : directory;
}

void runs_advise(const struct notes *notes)
{
    FOR_EACH (note, notes->at, notes->count) {
        const char *word = quoted(shown(note->text));
        if (note->kind == NOTE_STARTED)
            tell("for the report, run this when the job has ended: mpitrace-recover %s && "
                 "mpitrace-stats %s",
                 word, word);
    }
}

static bool keeps_journals(void)
{
    char value[32];
    bool on;
    return value_of_variable(SETTING_PREFIX "KEEP_JOURNAL", value, sizeof value) &&
           value_switch(value, &on) && on;
}

enum outcome { DONE, FAILED, INTERRUPTED };

static enum outcome run_tool(const char *tool, const char *option, const char *directory,
                             char **environment)
{
    struct words line = {0};
    words_add(&line, installed_tool(tool));
    if (option)
        words_add(&line, option);
    words_add(&line, shown(directory));
    struct child_end end = child_run_tool(line.at, environment);
    if (!WIFSIGNALED(end.status))
        return end.status == 0 ? DONE : FAILED;
    tell("%s was ended by signal %d; to try again: %s %s", tool, WTERMSIG(end.status), tool,
         quoted(shown(directory)));
    return end.signalled ? INTERRUPTED : FAILED;
}

static enum outcome make_ready(const struct notes *notes, const struct note *run,
                               char **environment)
{
    if (!path_exists(run->text)) {
        tell("no report on %s: it has been moved, or only rank 0's host has it", shown(run->text));
        return FAILED;
    }
    if (run->kind == NOTE_CONVERTED)
        return DONE;
    tell("the run has left only its journals; recovering %s", quoted(shown(run->text)));
    /* If that fails, the recovery goes on with what is here, and says how to fetch the rest. */
    struct words gatherer = gatherer_line(notes, run);
    if (gatherer.count && child_run_tool(gatherer.at, environment).signalled) {
        tell("gathering was interrupted; have the launcher run on each node: mpitrace-recover %s",
             quoted(run->text));
        return INTERRUPTED;
    }
    return run_tool("mpitrace-recover", keeps_journals() ? "--keep-journal" : NULL, run->text,
                    environment);
}

void runs_report(const struct notes *notes, char **environment)
{
    /* A script dies of a signal at once, while its launcher is still ending the ranks. */
    if (first_note(notes, NOTE_STARTED))
        children_await_orphans();
    struct words ready = {0};
    FOR_EACH (note, notes->at, notes->count) {
        enum outcome outcome = is_run(note) ? make_ready(notes, note, environment) : FAILED;
        if (outcome == INTERRUPTED)
            return;
        if (outcome == DONE)
            words_add(&ready, note->text);
    }
    size_t first = ready.count > MOST_REPORTS ? ready.count - 1 : 0;
    if (first)
        tell("%zu runs were traced; mpitrace-stats reports on the others", ready.count);
    for (size_t i = first; i < ready.count; i++) {
        (void)fputc('\n', stderr);
        if (ready.count > 1)
            tell("run %zu of %zu, in %s", i + 1, ready.count, quoted(shown(ready.at[i])));
        if (run_tool("mpitrace-stats", NULL, ready.at[i], environment) == INTERRUPTED)
            return;
    }
}
