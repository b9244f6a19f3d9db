#include "pmpi/base/say.h"

#include "otf2out/common/descriptor.h"
#include "pmpi/base/app_state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct descriptor standard_error, diverted, copy;

void say_note_stderr(const struct descriptor *at_start)
{
    standard_error = *at_start;
}

void say_keep_stderr(void)
{
    struct stat status;
    /* Sent to a terminal or a pipe meanwhile, it is still for messages. But we keep no copy of
     * that, since the application may close the pipe and wait for its reader to end. */
    if (fstat(STDERR_FILENO, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)))
        diverted = descriptor_of(STDERR_FILENO);
    if (descriptor_fd(&standard_error) >= 0)
        copy = descriptor_copy(&standard_error);
}

void say_release_stderr(void)
{
    descriptor_close(&copy);
}

static struct descriptor *destination(void)
{
    if (descriptor_fd(&standard_error) >= 0)
        return &standard_error;
    return descriptor_fd(&diverted) >= 0 ? &diverted : &copy;
}

void say(const char *format, ...)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    char line[4096] = "mpitrace: ";
    size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = '?';
    line[length++] = '\n';
    descriptor_write(destination(), &(struct iovec){line, length}, 1);
}

void say_lines(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        say("%.*s", (int)length, text);
        text += length + (text[length] == '\n');
    }
}
