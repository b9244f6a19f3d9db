/* Under MPI_ERRORS_ARE_FATAL the process ends inside a call, with no signal and no exit handler.
 * Open MPI gets there through a slot of its own, where the journal can be saved first, with the
 * failing call in it. MPICH has no such slot. */
#include "pmpi/core/data_source.h"
#include "pmpi/front/interface.h"
#include "pmpi/run/shutdown.h"

#include <mpi.h>
#include <string.h>

#define ABORT_FUNCTION "ompi_mpi_abort"

static int (*abort_job)(MPI_Comm, int);

/* A negative code is no error of the rank's: Open MPI has lost its launcher, or another rank. */
static int save_and_abort(MPI_Comm comm, int code)
{
    shutdown_abruptly(code < 0 ? ENDING_UNKNOWN : ENDING_ABORT, code < 0 ? 0 : code);
    return abort_job(comm, code);
}

static void watch_for_abort(void)
{
    const struct module *library = &mpitrace_front.linkage.mpi;
    *(void **)&abort_job = module_lookup(library, ABORT_FUNCTION);
    if (abort_job)
        EACH_IMPORT (import, library)
            if (strcmp(import.name, ABORT_FUNCTION) == 0)
                module_patch(library, import.slot, (uintptr_t)save_and_abort);
}

DATA_SOURCE(fatal_errors_source, .start = watch_for_abort);
