/* The Python lines behind an MPI call, asked of the interpreter that is in the process. */
#ifndef MPITRACE_SITES_PYTHON_H
#define MPITRACE_SITES_PYTHON_H

#include "otf2out/common/map.h"

struct python_asker {
    struct map *steps; /* the thread's memory of earlier answers, or null */
    unsigned depth;    /* of the user's frames that a site has */
    bool is_main_thread;
};

/* For a call from mpi4py. False if the thread runs no Python code. Without an answer in memory, it
 * holds the interpreter's lock for a moment, as the thread will again when the call returns. */
bool python_site(const struct python_asker *asker, unsigned routine, uint32_t *site);

/* The same from the main thread's memory alone. It leaves errno as it is. */
bool python_known_site(const struct map *steps, unsigned routine, uint32_t *site);

/* Each is an id+1. */
struct python_frames {
    uint32_t users;     /* the site's: outside installed packages, if there is such a frame */
    uint32_t innermost; /* of the whole stack */
};

/* For a call from any other library. Zeros if the thread runs no Python code, or would have to wait
 * for the interpreter's lock: the library may hold one that the lock's owner needs. */
struct python_frames python_frames_under_library(const struct python_asker *asker);

#endif
