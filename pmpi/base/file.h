/* The kernel's small files in /proc and /sys. Any thread; uses no memory of its own. */
#ifndef MPITRACE_BASE_FILE_H
#define MPITRACE_BASE_FILE_H

#include <stddef.h>

/* Returns the length of the text, which is empty if the file cannot be read. */
size_t read_small_file(const char *path, char *text, size_t capacity);

#endif
