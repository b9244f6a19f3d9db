/* The run's last line: where its output is and what to run next, or what went wrong. */
#include "pmpi/run/shutdown.h"

#include "otf2out/common/notes.h"
#include "otf2out/common/text.h"
#include "otf2out/format/profile.h"
#include "pmpi/base/say.h"
#include "pmpi/core/process.h"
#include "pmpi/run/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ON_EACH_NODE "have the launcher run on each node"

uint64_t failure_of_rank(uint64_t failure)
{
    uint32_t precedence = (uint32_t)(INT_MAX - process.rank);
    return failure ? failure >> 32 << 48 | (failure & 0xffff) << 32 | precedence : 0;
}

static void describe_failure(uint64_t failure, char *text, size_t capacity)
{
    int rank = INT_MAX - (int)(uint32_t)failure;
    *text = '\0';
    if (failure >> 48 == ENDING_SIZE_LIMIT)
        snprintf(text, capacity, "rank %d stopped recording at its share of MPITRACE_MAX_SIZE; ",
                 rank);
    else if (failure)
        snprintf(text, capacity, "rank %d stopped recording early (%s); ", rank,
                 strerror((uint16_t)(failure >> 32)));
}

/* As the user named it, unless the application has since moved to where that means another. */
static const char *directory_name(void)
{
    char resolved[PATH_MAX];
    bool same = *job.directory.shown != '-' && realpath(job.directory.shown, resolved) &&
                strcmp(resolved, job.directory.path) == 0;
    return same ? job.directory.shown : job.directory.path;
}

static void say_converted(const struct outcome *outcome, const char *preface)
{
    const struct conversion_result *result = &outcome->result;
    char path[PATH_MAX + 16], word[PATH_MAX], size[16];
    snprintf(path, sizeof path, "%s/%s", directory_name(),
             result->profile ? PROFILE_FILE_NAME : ARCHIVE_NAME ".otf2");
    /* The mpitrace command's report takes the place of the summary. */
    if (!note_leave(NOTE_CONVERTED, job.directory.path))
        say_lines(result->summary);
    if (!outcome->failure)
        say_lines(result->losses);
    say("%swrote a %s of %s; next: mpitrace-stats %s", preface,
        result->profile ? "profile" : "trace", size_text((double)result->bytes, size),
        shell_word(path, word, sizeof word));
}

void say_outcome(const struct outcome *outcome)
{
    char failure[384], word[PATH_MAX], host[HOST_NAME_MAX + 1] = "";
    describe_failure(outcome->failure, failure, sizeof failure);
    shell_word(directory_name(), word, sizeof word);
    if (job.unshared && !failed(&outcome->stranded) && gethostname(host, HOST_NAME_MAX) == 0)
        text_append(failure, sizeof failure,
                    "the directory is not shared between the nodes, so all is on %s; ", host);
    if (outcome->converted)
        say_converted(outcome, failure);
    else if (failed(&outcome->stranded))
        say("%sjournals are still on the nodes (%s); " ON_EACH_NODE ": mpitrace-recover %s",
            failure, outcome->stranded.text, word);
    else if (outcome->attempted)
        say("%scannot write the archive: %s; the journals are kept, for: mpitrace-recover %s",
            failure, outcome->result.error, word);
    else
        say("%swrote the journals; next: mpitrace-recover %s", failure, word);
}

void say_abrupt_ending(enum ending ending, int detail)
{
    char cause[48], word[1024];
    if (ending == ENDING_SIGNAL)
        snprintf(cause, sizeof cause, "got signal %d", detail);
    else if (ending == ENDING_UNKNOWN)
        snprintf(cause, sizeof cause, "is being stopped");
    else
        snprintf(cause, sizeof cause,
                 ending == ENDING_ABORT ? "aborts" : "exits without MPI_Finalize");
    say("rank %d %s; if the job ends here, %s: mpitrace-recover %s", process.rank, cause,
        *settings.journal_directory || job.unshared ? ON_EACH_NODE : "run",
        shell_word(job.directory.path, word, sizeof word));
}
