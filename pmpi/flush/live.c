#include "pmpi/flush/live.h"

#include "otf2out/common/descriptor.h"
#include "otf2out/convert.h"
#include "otf2out/output/folder.h"
#include "pmpi/core/process.h"
#include "pmpi/sites/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

static struct converter *converter;
static const char *output_directory;
/* Not called by name: if libotf2 is linked into us, that name leads to open_file too. */
static FILE *(*next_fopen)(const char *, const char *);

static ssize_t write_file(void *file, const char *data, size_t bytes)
{
    errno = descriptor_write(file, &(struct iovec){(void *)data, bytes}, 1);
    return errno ? 0 : (ssize_t)bytes;
}

static int close_file(void *file)
{
    int error = descriptor_close(file);
    free(file);
    errno = error;
    return error ? EOF : 0;
}

static bool is_in_draft(const char *path)
{
    size_t length = strlen(output_directory);
    return strncmp(path, output_directory, length) == 0 &&
           strncmp(path + length, "/" JOB_DRAFT "/", strlen("/" JOB_DRAFT "/")) == 0;
}

static FILE *open_file(const char *path, const char *mode)
{
    if (*mode != 'w' || !is_in_draft(path))
        return next_fopen(path, mode);
    struct descriptor *file = malloc(sizeof *file);
    if (!file || !descriptor_open(file, path, O_WRONLY | O_CREAT | O_TRUNC, 0)) {
        free(file);
        return NULL;
    }
    FILE *stream =
        fopencookie(file, mode, (cookie_io_functions_t){.write = write_file, .close = close_file});
    if (!stream) {
        close_file(file);
        errno = ENOMEM;
        return NULL;
    }
    /* Or the child of a fork would write the buffer again as it exits. libotf2 has its own. */
    setvbuf(stream, NULL, _IONBF, 0);
    return stream;
}

/* libotf2 would hold its event files by plain numbers, which the application may close and use for
 * files of its own. So those below `directory` go through checked descriptors. */
void live_start(const char *journal_path, const char *directory, unsigned writers)
{
    struct module library;
    output_directory = directory;
    *(void **)&next_fopen = dlsym(RTLD_DEFAULT, "fopen");
    /* The address of a function could be a stub's in the executable; that of a text cannot. */
    module_at((uintptr_t)OTF2_Error_GetName(OTF2_SUCCESS), &library);
    EACH_IMPORT (import, &library)
        if (strcmp(import.name, "fopen") == 0 || strcmp(import.name, "fopen64") == 0)
            module_patch(&library, import.slot, (uintptr_t)open_file);
    if (process.rank == 0)
        converter_prepare(directory);
    converter = converter_open(journal_path, directory, writers);
}

struct converter *live_converter(void)
{
    return converter;
}

bool live_step(void)
{
    return converter && converter_step(converter);
}
