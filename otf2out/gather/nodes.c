#include "otf2out/gather/nodes.h"

#include "otf2out/common/files.h"
#include "otf2out/format/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int mark_set(const char *directory, uint64_t mark)
{
    struct path path = path_of_temporary(directory, mark, &(struct failure){0});
    int fd = *path.text ? open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    return fd >= 0 && close(fd) == 0 ? 0 : errno;
}

bool mark_is_visible(const char *directory, uint64_t mark)
{
    struct path path = path_of_temporary(directory, mark, &(struct failure){0});
    return path_exists(path.text);
}

void mark_remove(const char *directory, uint64_t mark)
{
    struct path path = path_of_temporary(directory, mark, &(struct failure){0});
    unlink(path.text);
}

static struct path path_of_note(const char *directory)
{
    return path_join(directory, JOURNAL_FOLDER "/" ON_NODES_FILE, &(struct failure){0});
}

void on_nodes_write(const char *directory, const char *folder)
{
    struct path path = path_of_note(directory);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return;
    bool written = dprintf(fd, "%s\n", folder) > 0;
    if (close(fd) != 0 || !written)
        unlink(path.text);
}

bool on_nodes_read(const char *directory, struct path *folder)
{
    struct path path = path_of_note(directory);
    int fd = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t bytes = fd < 0 ? 0 : read(fd, folder->text, sizeof folder->text);
    if (fd >= 0)
        close(fd);
    bool whole = bytes > 1 && folder->text[bytes - 1] == '\n';
    folder->text[whole ? bytes - 1 : 0] = '\0';
    return whole;
}

void on_nodes_remove(const char *directory)
{
    struct path path = path_of_note(directory);
    unlink(path.text);
}
