/* The Python lines behind a call from mpi4py, asked of the interpreter that is in the process. */
#ifndef MPITRACE_SITES_PYTHON_H
#define MPITRACE_SITES_PYTHON_H

#include <stdint.h>

/* The innermost of up to `depth` frames of the user's, as an id+1, or 0 if there is none. Holds
 * the interpreter's lock for a moment, as the thread will again when the call returns. */
uint32_t python_frames(unsigned depth);

#endif
