/* Looks over a running thread's shoulder: its polls and its call in progress, which are not in its
 * block yet, and are all that tells of a hang. For the drainer. */
#ifndef MPITRACE_FLUSH_PROGRESS_H
#define MPITRACE_FLUSH_PROGRESS_H

#include "pmpi/record/thread.h"

enum { PROGRESS_MAX_BYTES = 2048 };

/* The payload of a CHUNK_PROGRESS, and its size: 0 if there is nothing to tell. */
size_t progress_encode(const struct thread *thread, bool mark_unfinished,
                       uint8_t items[PROGRESS_MAX_BYTES]);

#endif
