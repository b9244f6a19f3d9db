/* The kernel's small files in /proc and /sys. Any thread; uses no memory of its own. The calls go
 * straight to the kernel, past any library that keeps track of the application's descriptors. */
#ifndef MPITRACE_BASE_FILE_H
#define MPITRACE_BASE_FILE_H

#include <stddef.h>
#include <sys/types.h>

/* Returns the length of the text, which is empty if the file cannot be read. */
size_t read_small_file(const char *path, char *text, size_t capacity);
/* The same for a file in the folder of one of this process's threads. Returns the text. */
char *read_thread_file(pid_t thread, const char *name, char *text, size_t capacity);
/* What follows the label, or an empty text. */
const char *after_label(const char *text, const char *label);

/* Calls back with each number that names an entry of the folder. Returns the descriptor that the
 * folder had meanwhile, or -1. */
int each_numbered_entry(const char *folder, void (*callback)(int number));
void each_kernel_thread(void (*callback)(pid_t thread));

void close_directly(int fd);

#endif
