/* The line of a parallel region's directive. GCC gives the call that forks the region no line of
 * its own, but moves the body into a function, "main._omp_fn.0", which begins at that line. */
#ifndef MPITRACE_SOURCE_OUTLINED_H
#define MPITRACE_SOURCE_OUTLINED_H

#include "otf2out/source/module.h"

#include <elfutils/libdw.h>

/* Corrects `found`, which is what the unit's line table says of the call at `address`. The unit's
 * addresses are lower than that and the forks' by `bias`. */
void outlined_find_directive(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Addr bias,
                             const struct forks *forks, struct source_line *found);

#endif
