#include "pmpi/command/inbox.h"

#include "otf2out/common/macros.h"
#include "otf2out/common/values.h"
#include "pmpi/command/environment.h"
#include "pmpi/command/installation.h"
#include "pmpi/command/lookout.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *parent, *folder;

static bool make_in(const char *directory)
{
    char real[PATH_MAX];
    if (!directory || !realpath(directory, real))
        return false;
    parent = formatted("%s", real);
    folder = mkdtemp(formatted("%s/.mpitrace-XXXXXX", real));
    return folder;
}

/* The nearest directory above the trace that exists. The ranks have to share that anyway. */
static const char *above_output(void)
{
    char value[PATH_MAX];
    if (!value_of_variable(SETTING_PREFIX "DIR", value, sizeof value) || !*value)
        return ".";
    const char *home = after_prefix(value, "~/") ? getenv("HOME") : NULL;
    char *path = home ? formatted("%s%s", home, value + 1) : formatted("%s", value);
    do
        path = dirname(formatted("%s", path));
    while (access(path, F_OK) != 0 && strlen(path) > 1);
    return path;
}

void inbox_open(bool shared)
{
    const char *command = installed_command(); /* which may end us, so it goes first */
    bool made = shared && (make_in(above_output()) || make_in(".") || make_in(getenv("HOME")));
    if (!made && !make_in(getenv("TMPDIR")) && !make_in("/tmp") && !make_in("."))
        FAIL(EXIT_CANNOT_TRACE, "cannot make a folder in /tmp or in the current directory: %s",
             strerror(errno));
    if (symlink(command, formatted("%s/" COMMAND_LINK, folder)) != 0)
        tell("cannot make a link in %s (%s), so a launcher's options may keep the library from its "
             "ranks",
             parent, strerror(errno));
    set_variable(NOTES_VARIABLE, folder);
}

bool inbox_exists(void)
{
    const char *named = getenv(NOTES_VARIABLE);
    return named && access(named, W_OK) == 0;
}

const char *inbox_parent(void)
{
    return parent;
}

static struct words file_paths(void)
{
    struct words paths = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (*entry->d_name != '.')
            words_add(&paths, formatted("%s/%s", folder, entry->d_name));
    if (listing)
        closedir(listing);
    return paths;
}

static bool read_note(const char *path, struct note *note)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t bytes = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *content = allocate(bytes + 1);
    bool whole = bytes > 1 && read(fd, content, bytes) > 1;
    close(fd);
    if (whole)
        *note = (struct note){(enum note_kind)content[0], content + 1, status.st_mtim};
    return whole;
}

static int oldest_first(const void *left, const void *right)
{
    const struct note *a = left, *b = right;
    return COMPARE(a->time.tv_sec, b->time.tv_sec)
               ?: COMPARE(a->time.tv_nsec, b->time.tv_nsec) ?: strverscmp(a->text, b->text);
}

struct notes inbox_read(void)
{
    struct words paths = file_paths();
    struct notes notes = {allocate(paths.count * sizeof *notes.at), 0};
    FOR_EACH (path, paths.at, paths.count)
        notes.count += read_note(*path, &notes.at[notes.count]);
    qsort(notes.at, notes.count, sizeof *notes.at, oldest_first);
    return notes;
}

void inbox_remove(void)
{
    struct words paths = file_paths();
    FOR_EACH (path, paths.at, paths.count)
        unlink(*path);
    rmdir(folder);
}

const char *first_note(const struct notes *notes, enum note_kind kind)
{
    FOR_EACH (note, notes->at, notes->count)
        if (note->kind == kind)
            return note->text;
    return NULL;
}
