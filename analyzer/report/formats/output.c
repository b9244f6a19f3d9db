#include "analyzer/report/formats/formats.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "otf2out/common/files.h"

/* The temporary file, for whichever thread ends the program. It is a copy, so that it is never
 * freed under that thread. */
static char unfinished_path[PATH_MAX];
static atomic_bool is_unfinished;

static void remove_unfinished(void)
{
    if (is_unfinished)
        unlink(unfinished_path);
}

static void on_fatal_signal(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that is ignored, as under nohup, or that MPI or a sanitizer handles, stays as it is. */
static void remove_if_ended(const char *temporary)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM,
                                SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT, SIGBUS,  SIGSEGV};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction now;
        if (sigaction(fatal[i], NULL, &now) == 0 && now.sa_handler == SIG_DFL)
            signal(fatal[i], on_fatal_signal);
    }
    at_quick_exit(remove_unfinished); /* for give_up */
    is_unfinished = snprintf(unfinished_path, PATH_MAX, "%s", temporary) < PATH_MAX;
}

static void release(struct output *output)
{
    PRESERVE_ERRNO();
    is_unfinished = false;
    free(output->path);
    free(output->temporary);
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
        output->temporary = format_text("%s.%08x.part", path, (unsigned)unique_number());
    if (output->temporary)
        remove_if_ended(output->temporary);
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
        PRESERVE_ERRNO();
        unlink(output->temporary);
    }
    release(output);
    return written;
}
