/* Writes the global definitions and the anchor file, on the root. */
#ifndef MPITRACE_ARCHIVE_GLOBAL_H
#define MPITRACE_ARCHIVE_GLOBAL_H

#include "otf2out/source/places.h"
#include "otf2out/unify/job.h"

/* `folder` is empty so far. Call it between library_enter and library_leave. */
void global_write(const struct job *job, const struct places *places, const char *folder);

#endif
