#include "pmpi/intercept/fortran.h"

#include "pmpi/base/say.h"
#include "pmpi/front/interface.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int compare_name(const void *name, const void *routine)
{
    return strcmp(name, ((const struct routine *)routine)->name);
}

void fortran_redirect_binding(const struct module *binding)
{
    const struct linkage *linkage = &mpitrace_front.linkage;
    EACH_IMPORT (import, binding) {
        if (strncmp(import.name, "PMPI", strlen("PMPI")) != 0)
            continue;
        const struct routine *routine =
            bsearch(import.name + 1, routines, ROUTINE_COUNT, sizeof *routines, compare_name);
        /* A tool that has the PMPI name itself gets the call first. */
        if (routine && routine->flags & ROUTINE_HOOKED &&
            definer_of(linkage, import.name, binding, 0).module.headers == linkage->mpi.headers)
            module_patch(binding, import.slot, (uintptr_t)routine->wrapper);
    }
}

/* If a tool has the routine, the call has been there already, and goes on by its profiling name. */
static void *find_in_bindings(const char *symbol)
{
    static const char *const prefixes[] = {"mpi", "pmpi", "pmpir"};
    const struct linkage *linkage = &mpitrace_front.linkage;
    FOR_EACH (prefix, &prefixes[0], COUNT_OF(prefixes)) {
        char name[128];
        snprintf(name, sizeof name, "%s%s", *prefix, symbol + strlen("mpi"));
        struct definer definer = definer_of(linkage, name, NULL, 0);
        if (!is_of_mpi(linkage, &definer.module))
            continue;
        if (definer.module.number >= linkage->global_modules)
            module_handle(&definer.module); /* the target would outlive a dlclose */
        return definer.address;
    }
    return NULL;
}

/* The linker drops a binding library whose every symbol we supply. It is taken from beside the
 * process's MPI, since the one that we were built with may belong to another. */
static void *open_binding_for(const char *symbol)
{
    char *mpi = realpath(mpitrace_front.linkage.mpi.path, NULL), path[PATH_MAX];
    void *target = NULL;
    for (const char *const *name = fortran_libraries; mpi && *name && !target; name++) {
        snprintf(path, sizeof path, "%.*s%s", (int)(basename(mpi) - mpi), mpi, *name);
        if (dlopen(path, RTLD_LAZY) && mpitrace_front.survey_modules())
            target = find_in_bindings(symbol);
    }
    free(mpi);
    return target;
}

static COLD fortran_function resolve(unsigned index)
{
    COST_DETOUR(this_thread);
    PRESERVE_ERRNO();
    const char *symbol = fortran_entries[index].symbol;
    fortran_function target;
    mpitrace_front.survey_modules();
    *(void **)&target = find_in_bindings(symbol);
    if (!target)
        *(void **)&target = open_binding_for(symbol);
    if (!target) {
        /* As the dynamic linker would have, had we not supplied the symbol. */
        say("cannot find %s: MPI's Fortran library is not installed here", symbol);
        _exit(127);
    }
    PUBLISH(fortran_targets[index], target);
    return target;
}

NOINLINE void fortran_note(struct fortran_call *call, uint16_t routine, const void *caller)
{
    struct thread *thread = call->thread = this_thread ? this_thread : thread_attach();
    if (!thread)
        return;
    if (thread->keep == KEEP_EVENTS)
        thread->cost.owed_ticks += calibrated_cost.fortran_ticks;
    bool hooked = routines[routine].flags & ROUTINE_HOOKED;
    call->begun = !hooked && call_begin(&call->call, routine, caller);
    call->outer = thread->callers.fortran;
    thread->callers.fortran = (struct fortran_note){caller, routine, !hooked};
}

fortran_function fortran_enter(struct fortran_call *call, unsigned index, const void *caller)
{
    fortran_function target = ACQUIRE(fortran_targets[index]);
    if (RARELY(!target))
        target = resolve(index);
    fortran_note(call, fortran_entries[index].routine, caller);
    return target;
}

void fortran_leave(struct fortran_call *call)
{
    if (!call->thread)
        return;
    struct fortran_note note = call->thread->callers.fortran;
    call->thread->callers.fortran = call->outer;
    /* A binding may answer by itself, as for an empty array of requests. It is still a call. */
    if (call->begun ||
        (RARELY(!note.recorded) && call_begin(&call->call, note.routine, note.caller))) {
        call_end(&call->call);
        call_finish(&call->call);
    }
}
