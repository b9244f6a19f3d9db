/* libmpitrace.so, as it is loaded and as the process ends. It comes into every process that
 * inherits LD_PRELOAD, so it needs only the C library and does nothing until it sees a reason. */
#include "pmpi/base/shared.h"
#include "pmpi/front/dlsym.h"
#include "pmpi/front/interface.h"
#include "pmpi/front/routes.h"
#include "pmpi/front/survey.h"
#include "pmpi/front/thread_words.h"
#include "pmpi/front/untraced.h"

struct front mpitrace_front = {.next_function = function_after_front,
                               .survey_modules = survey_modules,
                               .explain_untraced_mpi = untraced_explain_at_exit};

_Thread_local struct thread *this_thread;
_Thread_local struct sampled_thread *this_sampled_thread;
_Thread_local bool starting_background_thread;

__attribute__((constructor)) static void on_load(void)
{
    PRESERVE_ERRNO();
    routes_resolve_libc();
    survey_modules();
}

/* A back end has a destructor of its own. A forked child must not list its modules: if another
 * thread was doing so at the fork, the C library's lock stays held for good. Nothing may be
 * loaded now: libraries that have ended would be started again. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    PRESERVE_ERRNO();
    if (!ACQUIRE(mpitrace_front.back_end) && !untraced_is_child() && !untraced_explain_at_exit())
        untraced_explain_openmp();
}
