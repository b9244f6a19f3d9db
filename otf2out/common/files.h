/* Files that several nodes use. A network file system remembers for a minute that a name was there
 * or was not, stamps files by its server's clock, and leaves names of its own. Any thread may call
 * these. */
#ifndef MPITRACE_COMMON_FILES_H
#define MPITRACE_COMMON_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Makes this node forget what it knows of the names on the way to `path`, and in it. */
void path_refresh(const char *path);

/* Even if another node has only just made it. If not, errno says why. */
bool path_exists(const char *path);

/* With its parents. Returns 0 or an errno value. */
int folders_make(const char *path);

/* The present by the clock that stamps the files in `folder`, which it touches. */
time_t file_system_time(const char *folder);

/* NFS keeps a deleted file under such a name for as long as it is open. */
bool is_deleted_but_open(const char *name);

/* For a name that no other process chooses, on any node. */
uint64_t unique_number(void);

#endif
