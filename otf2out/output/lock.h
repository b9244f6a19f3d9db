/* Locks on folders, for the conversions that meet in one output directory. flock ends with its
 * holder, but on NFS, GPFS and many a Lustre it reaches no other node. So a locked folder also
 * holds a link that names the holder's host. */
#ifndef MPITRACE_OUTPUT_LOCK_H
#define MPITRACE_OUTPUT_LOCK_H

#include <stdbool.h>

/* Returns a descriptor for folder_unlock. It waits for some seconds at most, since a stopped
 * mpitrace-recover must not hold up the application. */
int folder_lock(const char *folder);
void folder_unlock(int lock);

enum holder { HOLDER_GONE, HOLDER_ALIVE, HOLDER_UNKNOWN };

/* Only the holder's own node can tell that it is gone. */
enum holder folder_holder(const char *folder);

#endif
