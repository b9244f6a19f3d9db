/* The back end as the front sees it. It may be loaded at any time, and before any MPI. */
#include "pmpi/base/say.h"
#include "pmpi/front/interface.h"
#include "pmpi/intercept/redirect.h"
#include "pmpi/run/job.h"
#include "pmpi/run/shutdown.h"

#include <unistd.h>

const struct back_end mpitrace_back_end = {FRONT_INTERFACE, redirect_meet_mpi, redirect_module};

static pid_t first_process;

__attribute__((constructor)) static void on_load(void)
{
    first_process = getpid();
    say_note_stderr(&mpitrace_front.standard_error);
}

/* After the application's exit handlers, which may still call MPI_Finalize. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    /* It has nothing to end, and could hang as it lists its modules; see front.c. */
    bool is_idle_child = job.stage == JOB_UNSTARTED && first_process != getpid();
    if (mpitrace_front.back_end == &mpitrace_back_end && !is_idle_child)
        shutdown_process();
}
