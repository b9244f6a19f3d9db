#include "pmpi/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_directly(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void close_directly(int fd)
{
    if (fd >= 0)
        syscall(SYS_close, fd);
}

size_t read_small_file(const char *path, char *text, size_t capacity)
{
    int fd = open_directly(path);
    long bytes = fd < 0 ? 0 : syscall(SYS_read, fd, text, capacity - 1);
    close_directly(fd);
    size_t length = bytes > 0 ? (size_t)bytes : 0;
    text[length] = '\0';
    return length;
}

char *read_thread_file(pid_t thread, const char *name, char *text, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%ld/%s", (long)thread, name);
    read_small_file(path, text, capacity);
    return text;
}

const char *after_label(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

int each_numbered_entry(const char *folder, void (*callback)(int number))
{
    _Alignas(struct dirent64) char entries[4096];
    int fd = open_directly(folder);
    for (long bytes; (bytes = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < bytes;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (entry->d_name[0] != '.')
                callback((int)strtol(entry->d_name, NULL, 10));
            at += entry->d_reclen;
        }
    }
    close_directly(fd);
    return fd;
}

void each_kernel_thread(void (*callback)(pid_t thread))
{
    each_numbered_entry("/proc/self/task", callback);
}
