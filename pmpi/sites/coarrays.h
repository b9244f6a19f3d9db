/* OpenCoarrays' runtime inside the executable. Any thread; never in the hot path. */
#ifndef MPITRACE_SITES_COARRAYS_H
#define MPITRACE_SITES_COARRAYS_H

#include "pmpi/sites/modules.h"

struct code_range {
    uintptr_t start, end;
};

/* Empty if the executable has no such runtime, or no symbols. */
struct code_range coarray_runtime_in(const struct module *executable);

#endif
