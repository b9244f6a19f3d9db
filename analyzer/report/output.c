#include "analyzer/report/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/base/memory.h"

static void release(struct output *output)
{
    int error = errno;
    free(output->path);
    free(output->temporary);
    errno = error;
}

bool output_replaces(const char *path, const char *input)
{
    struct stat a, b;
    return path && stat(path, &a) == 0 && stat(input, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool output_open(struct output *output, const char *path)
{
    *output = (struct output){.stream = path ? NULL : stdout};
    if (!path)
        return true;
    struct stat about;
    bool exists = lstat(path, &about) == 0;
    if (exists && access(path, W_OK) != 0 && errno != ENOENT)
        return false;
    output->path = format_text("%s", path);
    if (!exists || S_ISREG(about.st_mode))
        output->temporary = format_text("%s.%ld.part", path, (long)getpid());
    output->stream = output->temporary ? fopen(output->temporary, "wx") : fopen(path, "w");
    if (!output->stream)
        release(output);
    else if (exists && output->temporary)
        fchmod(fileno(output->stream), about.st_mode & ACCESSPERMS);
    return output->stream;
}

bool output_close(struct output *output, bool whole)
{
    bool written = whole && !ferror(output->stream);
    written &= fclose(output->stream) == 0;
    if (output->temporary && !(written = written && rename(output->temporary, output->path) == 0)) {
        int error = errno;
        unlink(output->temporary);
        errno = error;
    }
    release(output);
    return written;
}
