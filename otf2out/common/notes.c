#include "otf2out/common/notes.h"

#include "otf2out/common/macros.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static uint64_t fnv_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

bool note_leave(enum note_kind kind, const char *text)
{
    PRESERVE_ERRNO();
    const char *folder = secure_getenv(NOTES_VARIABLE);
    char path[PATH_MAX], letter = (char)kind;
    int subject = kind == NOTE_CONVERTED ? NOTE_STARTED : (int)kind;
    if (!folder || *folder != '/' ||
        snprintf(path, sizeof path, "%s/%c%016" PRIx64, folder, subject, fnv_hash(text)) >=
            PATH_MAX)
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    struct iovec parts[] = {{&letter, 1}, {(char *)text, strlen(text)}};
    bool written = writev(fd, parts, COUNT_OF(parts)) > 0;
    return close(fd) == 0 && written;
}
