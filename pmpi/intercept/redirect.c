#include "pmpi/intercept/redirect.h"

#include "otf2out/common/launcher.h"
#include "otf2out/common/notes.h"
#include "otf2out/format/routines.h"
#include "pmpi/base/say.h"
#include "pmpi/core/routine.h"
#include "pmpi/front/interface.h"
#include "pmpi/intercept/fortran.h"
#include "pmpi/sites/modules.h"

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static const struct linkage *const linkage = &mpitrace_front.linkage;

static struct {
    pid_t process;      /* that loaded us, unlike its children */
    bool after_mpi;     /* MPI had started by then */
    bool shuns_tracers; /* the program starts MPI by its PMPI name, and calls no other */
} loading;

static struct module own;

/* Whether our call of a PMPI name would come back to us: through a tool that has both names, as
 * Darshan does, or through the stub of an executable that is not position-independent. */
static bool leads_back(const struct import *import)
{
    struct module module;
    const char *routine = public_name(import->name);
    return routine != import->name && !module_contains(&linkage->mpi, *import->slot) &&
           module_at(*import->slot, &module) &&
           (module_lookup(&module, routine) || !module_lookup(&module, import->name));
}

/* The back end links no MPI, and all that it takes from one is weak. So what it could not see as it
 * was loaded is null until now. */
static void bind_own_imports(void)
{
    EACH_IMPORT (import, &own) {
        void *target = import.weak && (!*import.slot || leads_back(&import))
                           ? module_lookup(&linkage->mpi, import.name)
                           : NULL;
        if (target)
            module_patch(&own, import.slot, (uintptr_t)target);
    }
}

static bool mpi_has_started(void)
{
    int started = 0;
    return PMPI_Initialized(&started) == MPI_SUCCESS && started;
}

void redirect_meet_mpi(void)
{
    module_at((uintptr_t)routines, &own);
    bind_own_imports();
    loading.process = getpid();
    loading.after_mpi = mpi_has_started();
}

static bool uses_public_names(const struct module *module)
{
    EACH_IMPORT (import, module)
        if (is_mpi_name(import.name))
            return true;
    return false;
}

static bool defines_in_any_language(const struct module *module, const char *name)
{
    char fortran[128];
    snprintf(fortran, sizeof fortran, "%s_", name);
    for (char *at = fortran; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at | ('a' - 'A') : *at);
    return module_lookup(module, name) || module_lookup(module, fortran);
}

/* Any other call of a PMPI name is MPI's own way to hide from tools, and stays hidden. */
static bool passes_on(const struct module *module, const char *profiling_name)
{
    const char *name = public_name(profiling_name);
    if (module_lookup(module, profiling_name)) /* it calls its own, which asks dlsym */
        return false;
    if (defines_in_any_language(module, name))
        return true;
    if (!(routine_kind_of(name).traits & TRAIT_OUTSIDE_RUN) && strcmp(name, "MPI_Abort") != 0)
        return false;
    bool wants = uses_public_names(module);
    loading.shuns_tracers |= !wants;
    return wants;
}

/* As under RTLD_DEEPBIND, or if the front comes after MPI or lacks the name. */
static bool misses_front(const struct module *module, const struct import *import)
{
    uintptr_t stub = (uintptr_t)module_lookup(&linkage->front, import->name);
    bool front_is_first =
        module->number < linkage->global_modules && linkage->front.number < linkage->mpi.number;
    if (stub && (*import->slot == stub || front_is_first))
        return false;
    struct definer definer = definer_of(linkage, import->name, module, 0);
    return is_of_mpi(linkage, &definer.module) &&
           (import->unbound || *import->slot == (uintptr_t)definer.address);
}

void redirect_module(const struct module *module)
{
    enum module_role role = module_role(module);
    if (loading.after_mpi || role == MODULE_MPI)
        return;
    if (role == MODULE_BINDING)
        fortran_redirect_binding(module);
    EACH_IMPORT (import, module) {
        const char *name = public_name(import.name);
        void *wrapper = is_mpi_name(name) ? module_lookup(&own, name) : NULL;
        if (!wrapper || *import.slot == (uintptr_t)wrapper)
            continue;
        if (name == import.name ? misses_front(module, &import)
                                : role != MODULE_BINDING && passes_on(module, import.name))
            module_patch(module, import.slot, (uintptr_t)wrapper);
    }
}

/* The front hands a wrapper to one that asks dlsym for the way on. */
static bool can_be_followed(const struct module *taker, const char *name)
{
    char profiling_name[128];
    snprintf(profiling_name, sizeof profiling_name, "P%s", name);
    return module_imports(taker, profiling_name) || module_imports(taker, "dlsym");
}

void redirect_explain_taken_routines(void)
{
    const char *first = NULL, *owner = NULL;
    unsigned count = 0;
    FOR_EACH (routine, &routines[0], ROUTINE_COUNT) {
        struct module taker = definer_of(linkage, routine->name, NULL, 0).module;
        if (!module_lookup(&linkage->mpi, routine->name) || is_of_mpi(linkage, &taker) ||
            taker.number >= linkage->global_modules || can_be_followed(&taker, routine->name))
            continue;
        if (!count++) {
            first = routine->name;
            owner = *taker.path ? taker.path : program_invocation_short_name;
        }
    }
    if (count)
        say("calls may be missing: %s has its own %s%s, and mpitrace cannot see where %s", owner,
            first, count > 1 ? " and other routines" : "", count > 1 ? "they lead" : "it leads");
}

static const char *reason_for_unseen_mpi(void)
{
    if (loading.after_mpi)
        return "MPI had started before libmpitrace was loaded; name the library in LD_PRELOAD";
    return mpi_has_started() ? "the program reached MPI past libmpitrace, as it does through the "
                               "PMPI names"
                             : NULL;
}

bool redirect_explain_unseen_mpi(void)
{
    if (!mpitrace_front.traces_mpi)
        return mpitrace_front.explain_untraced_mpi();
    if (loading.process != getpid() || loading.shuns_tracers || !launcher_says_first_rank())
        return false;
    const char *reason = reason_for_unseen_mpi();
    if (!reason)
        return mpitrace_front.explain_untraced_mpi();
    say("no MPI call was recorded: %s", reason);
    note_leave(NOTE_UNTRACED, reason);
    return true;
}
