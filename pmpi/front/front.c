/* libmpitrace.so, as it is loaded and as the process ends. It comes into every process that
 * inherits LD_PRELOAD, so it needs only the C library and does nothing until it sees a reason. */
#include "pmpi/base/shared.h"
#include "pmpi/front/choice.h"
#include "pmpi/front/dlsym.h"
#include "pmpi/front/interface.h"
#include "pmpi/front/routes.h"
#include "pmpi/front/survey.h"
#include "pmpi/front/thread_words.h"
#include "pmpi/front/untraced.h"

#include <string.h>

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

static bool has_forked_team(const struct module *module, void *unused)
{
    (void)unused;
    EACH_IMPORT (import, module)
        if (!import.unbound && *import.slot && !module_contains(module, *import.slot) &&
            (strncmp(import.name, "GOMP_parallel", strlen("GOMP_parallel")) == 0 ||
             strcmp(import.name, "__kmpc_fork_call") == 0))
            return true;
    return false;
}

/* A runtime that takes no tool has not called us. The back end knows what to say of that. */
static bool used_openmp(void)
{
    return definer_of(&mpitrace_front.linkage, "omp_get_max_threads", NULL, 0).address &&
           modules_find(has_forked_team, NULL, &(struct module){0});
}

/* A back end has a destructor of its own. A forked child must not list its modules: if another
 * thread was doing so at the fork, the C library's lock stays held for good. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    PRESERVE_ERRNO();
    if (ACQUIRE(mpitrace_front.back_end) || untraced_is_child() || untraced_explain_at_exit() ||
        !used_openmp())
        return;
    choice_load_any_back_end();
    if (mpitrace_front.back_end)
        mpitrace_front.back_end->end_process();
}
