#include "pmpi/loader/openmp.h"

#include "config.h"

#include <fnmatch.h>
#include <string.h>

static bool is_libgomp(const struct module *module, void *unused)
{
    (void)unused;
    return fnmatch("*/libgomp*", module->path, 0) == 0;
}

struct module openmp_find_libgomp(void)
{
    struct module found;
    return modules_find(is_libgomp, NULL, &found) ? found : (struct module){0};
}

/* Under any name: it may be installed as libgomp. */
static bool is_llvm_runtime(const struct module *module, void *unused)
{
    (void)unused;
    return module_lookup(module, "__kmpc_fork_call");
}

struct fork_search {
    const struct module *runtime;
    bool (*is_programs)(const struct module *);
};

static bool forks_teams(const struct module *module, void *context)
{
    const struct fork_search *search = context;
    if (module->headers == search->runtime->headers ||
        (search->is_programs && !search->is_programs(module)))
        return false;
    EACH_IMPORT (import, module)
        if (module_contains(search->runtime, *import.slot) &&
            (fnmatch("GOMP_parallel*", import.name, 0) == 0 ||
             strcmp(import.name, "__kmpc_fork_call") == 0))
            return true;
    return false;
}

/* Many programs link a runtime and run no region, or run them all on one thread. LLVM's runtime may
 * have ended by now, and a question would start it again. */
static bool ran_threads(const struct module *runtime, bool (*is_programs)(const struct module *))
{
    int (*most_threads)(void);
    *(void **)&most_threads = module_lookup(runtime, "omp_get_max_threads");
    return modules_find(forks_teams, &(struct fork_search){runtime, is_programs},
                        &(struct module){0}) &&
           most_threads && (is_llvm_runtime(runtime, NULL) || most_threads() > 1);
}

const char *openmp_why_unseen(bool (*is_programs)(const struct module *))
{
    struct module runtime;
#ifndef HAVE_OMPT
    if (modules_find(is_llvm_runtime, NULL, &runtime) && ran_threads(&runtime, is_programs))
        return "this mpitrace was built without omp-tools.h; build it with libomp-dev installed";
#endif
    runtime = openmp_find_libgomp();
    if (!runtime.path || is_llvm_runtime(&runtime, NULL) || !ran_threads(&runtime, is_programs))
        return NULL;
#ifdef HAVE_OMPT
    return "libgomp has no interface for tools; run the same program on LLVM's runtime, with "
           "LD_PRELOAD=libmpitrace.so:libomp.so.5";
#else
    return "libgomp has no interface for tools; build mpitrace with libomp-dev installed, and run "
           "with LD_PRELOAD=libmpitrace.so:libomp.so.5";
#endif
}
