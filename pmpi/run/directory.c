/* The output directory: its name, and the rule that an earlier run's output is never touched. */
#include "pmpi/run/job.h"

#include "otf2out/common/files.h"
#include "otf2out/common/map.h"
#include "otf2out/format/archive.h"
#include "otf2out/format/journal.h"
#include "otf2out/format/profile.h"
#include "otf2out/gather/nodes.h"
#include "pmpi/base/clock.h"
#include "pmpi/base/say.h"
#include "pmpi/core/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LATEST_LINK "mpitrace-latest"
#define FINISHED_FOLDER ".finished"

enum { MAX_ATTEMPTS = 100000 };

static bool made_namesake;

/* Null, with errno set, if it does not fit. */
__attribute__((format(printf, 2, 3))) static char *path_of(char path[PATH_MAX], const char *format,
                                                           ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    errno = ENAMETOOLONG;
    return length < PATH_MAX ? path : NULL;
}

static bool holds(const char *name, struct stat *status)
{
    char path[PATH_MAX];
    return path_of(path, "%s/%s", job.directory.path, name) && lstat(path, status) == 0;
}

static bool holds_output(void)
{
    static const char *const names[] = {ARCHIVE_NAME ".otf2", ARCHIVE_NAME ".def", ARCHIVE_NAME,
                                        PROFILE_FILE_NAME};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (holds(names[i], &status))
            return true;
    return false;
}

static int make_candidate(const char *name, unsigned attempt)
{
    /* ".-2" would be hidden, and "..-2" elsewhere than it seems. */
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    const char *separator = last[strspn(last, ".")] ? "-" : "/mpitrace-";
    if (!(attempt == 1 ? path_of(job.directory.shown, "%s", name)
                       : path_of(job.directory.shown, "%s%s%u", name, separator, attempt)))
        return errno;
    /* Another node may have filled or deleted it since this one last looked. */
    path_refresh(job.directory.shown);
    int error = folders_make(job.directory.shown);
    return error ? error : realpath(job.directory.shown, job.directory.path) ? 0 : errno;
}

static void default_name(char name[PATH_MAX], const char *suffix)
{
    char program[65];
    snprintf(program, sizeof program, "%s", program_invocation_short_name);
    for (char *c = program; *c; c++)
        if ((unsigned char)*c <= ' ' || strchr("'\"\\$`*?;&|<>()\177", *c))
            *c = '_';
    path_of(name, "mpitrace-%s-%s", program, suffix);
}

static void link_as_latest(void)
{
    struct stat status;
    if (lstat(LATEST_LINK, &status) == 0 && S_ISLNK(status.st_mode))
        unlink(LATEST_LINK);
    int failed = symlink(job.directory.shown, LATEST_LINK);
    (void)failed; /* a convenience only, and the last line names the directory itself */
}

int directory_claim(bool spawned)
{
    char base[PATH_MAX], name[PATH_MAX], journals[PATH_MAX], stamp[32];
    struct tm local;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    default_name(base, stamp);
    path_of(name, "%s%s", *settings.directory ? settings.directory : base, spawned ? "-spawn" : "");
    job.directory.job = unique_number();
    for (unsigned attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
        int error = make_candidate(name, attempt);
        if (error || !path_of(journals, "%s/" JOURNAL_FOLDER, job.directory.path))
            return error ? error : errno;
        if (holds_output())
            continue;
        /* Of two jobs that start at once, only one can make this folder. */
        if (mkdir(journals, 0777) != 0) {
            if (errno == EEXIST)
                continue;
            return errno;
        }
        if (!*settings.directory && !spawned)
            link_as_latest();
        else if (attempt > 1 && !spawned)
            say("%s holds an earlier run, so this one goes to %s", name, job.directory.shown);
        return 0;
    }
    return EEXIST;
}

/* This rank's own journal, or rank 0's from well before this process, is an earlier run's. */
static bool holds_earlier_journals(void)
{
    enum { LAUNCH_SPREAD_S = 30 };
    char name[PATH_MAX];
    struct stat status;
    if (holds(path_of(name, JOURNAL_FOLDER "/" JOURNAL_FILE_FORMAT, process.rank), &status))
        return true;
    if (!holds(path_of(name, JOURNAL_FOLDER "/" JOURNAL_FILE_FORMAT, 0), &status))
        return false;
    uint64_t running_ns = clock_ns(CLOCK_MONOTONIC_RAW) - rank_clock.first.monotonic_ns;
    time_t started = file_system_time(job.directory.path) - (time_t)(running_ns / 1000000000);
    return status.st_mtime < started - LAUNCH_SPREAD_S;
}

int directory_join(void)
{
    char name[PATH_MAX];
    default_name(name, "session");
    for (unsigned attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
        int error = make_candidate(*settings.directory ? settings.directory : name, attempt);
        if (error)
            return error;
        if (holds_output() || holds_earlier_journals())
            continue;
        job.directory.job = hash_text(0, job.directory.shown, strlen(job.directory.shown));
        if (!*settings.directory && process.rank == 0)
            link_as_latest();
        return 0;
    }
    return EEXIST;
}

bool directory_holds_journal(void)
{
    return !*settings.journal_directory && !job.elsewhere;
}

/* Named after the run, so that it never meets what another has left on the node. */
static char *folder_on_nodes(char folder[PATH_MAX])
{
    const char *local =
        *settings.journal_directory ? settings.journal_directory : job.directory.path;
    return path_of(folder, "%s/mpitrace-%016" PRIx64, local, job.directory.job);
}

int directory_place_journal(void)
{
    char folder[PATH_MAX], absolute[PATH_MAX];
    made_namesake = job.elsewhere && access(job.directory.path, F_OK) != 0;
    if (!(directory_holds_journal() ? path_of(folder, "%s/" JOURNAL_FOLDER, job.directory.path)
                                    : folder_on_nodes(folder)))
        return errno;
    const char *real = folder;
    bool is_claimed = job.stage == JOB_TOGETHER && directory_holds_journal();
    if (!is_claimed) {
        int error = folders_make(folder);
        if (error)
            return error;
        if (!(real = realpath(folder, absolute)))
            return errno;
    }
    return path_of(job.journal_path, "%s/" JOURNAL_FILE_FORMAT, real, process.rank) ? 0 : errno;
}

void directory_note_nodes(void)
{
    char folder[PATH_MAX], here[PATH_MAX], absolute[PATH_MAX];
    if ((!*settings.journal_directory && !job.unshared) || !folder_on_nodes(folder))
        return;
    /* Its links are left alone, since they may lead elsewhere on each node. */
    if (*folder == '/')
        on_nodes_write(job.directory.path, folder);
    else if (getcwd(here, sizeof here) && path_of(absolute, "%s/%s", here, folder))
        on_nodes_write(job.directory.path, absolute);
}

void directory_leave(void)
{
    if (made_namesake)
        rmdir(job.directory.path);
}

void directory_remove_journal(void)
{
    char folder[PATH_MAX];
    unlink(job.journal_path);
    rmdir(dirname(path_of(folder, "%s", job.journal_path)));
}

/* Ranks meet in pairs, then pairs of pairs, and so on. The first to come leaves a file, and the
 * second goes on. Of all that could count them, only O_EXCL is atomic across the nodes of NFS. */
bool directory_is_last_to_finish(void)
{
    char folder[PATH_MAX], path[PATH_MAX];
    if (process.ranks == 1)
        return true;
    if (!path_of(folder, "%s/" FINISHED_FOLDER, job.directory.path) || folders_make(folder) != 0)
        return false;
    for (int half = 1; half < process.ranks; half *= 2) {
        int first = process.rank - process.rank % (2 * half);
        if (first + half >= process.ranks)
            continue;
        if (!path_of(path, "%s/%d", folder, first + half))
            return false;
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0)
            close(fd);
        if (fd >= 0 || errno != EEXIST)
            return false;
    }
    for (int meeting = 1; meeting < process.ranks; meeting++)
        if (path_of(path, "%s/%d", folder, meeting) && unlink(path) != 0 && path_exists(path))
            unlink(path);
    rmdir(folder);
    return true;
}
