#include "pmpi/front/survey.h"

#include "pmpi/base/shared.h"
#include "pmpi/front/choice.h"
#include "pmpi/front/interface.h"
#include "pmpi/front/routes.h"
#include "pmpi/front/untraced.h"

#include <dlfcn.h>
#include <pthread.h>

struct census {
    size_t modules;
    unsigned long long loads, unloads;
};

static struct census surveyed;
static bool begun;

static int count_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct census *census = context;
    *census = (struct census){census->modules + 1, info->dlpi_adds, info->dlpi_subs};
    return 0;
}

static struct census take_census(void)
{
    struct census census = {0};
    dl_iterate_phdr(count_module, &census);
    return census;
}

struct decision {
    void (*step)(void *);
    void *context;
};

static bool take_step(const struct module *first, void *context)
{
    (void)first;
    const struct decision *decision = context;
    decision->step(decision->context);
    return true;
}

void survey_decide(void (*step)(void *), void *context)
{
    modules_find(take_step, &(struct decision){step, context}, &(struct module){0});
}

bool survey_has_begun(void)
{
    return ACQUIRE(begun);
}

static void begin(void *unused)
{
    (void)unused;
    if (begun)
        return;
    module_at((uintptr_t)&begun, &mpitrace_front.linkage.front);
    mpitrace_front.linkage.global_modules = take_census().modules;
    choice_begin();
    untraced_begin();
    PUBLISH(begun, true);
}

/* The modules that one survey is about. */
struct round {
    struct census census;
    size_t first;
    bool lacks_mpi;
};

static bool is_in(const struct round *round, const struct module *module)
{
    return module->number >= round->first && module->number < round->census.modules;
}

/* The modules are numbered anew when one is unloaded. */
static bool open_round(struct round *round)
{
    round->first = round->census.unloads == surveyed.unloads ? surveyed.modules : 0;
    return take_census().unloads == round->census.unloads;
}

/* The linker may have dropped the MPI of a program that found all of its symbols in our library. */
static bool lacks_mpi(const struct module *module)
{
    const struct linkage *linkage = &mpitrace_front.linkage;
    if (!module_needs(module, &linkage->front))
        return false;
    EACH_IMPORT (import, module)
        if (!import.weak && is_mpi_name(import.name) &&
            module_lookup(&linkage->front, import.name) &&
            !definer_of(linkage, import.name, module, 0).address)
            return true;
    return false;
}

static bool is_new_mpi(const struct module *module, void *context)
{
    struct round *round = context;
    round->lacks_mpi |= is_in(round, module) && lacks_mpi(module);
    return is_in(round, module) && module_is_mpi(module);
}

static void find_mpi(void *context)
{
    struct module *mpi = &mpitrace_front.linkage.mpi;
    if (!mpi->headers && open_round(context) && modules_find(is_new_mpi, context, mpi))
        surveyed.modules = 0;
}

/* A weak symbol that nobody defines must be null. And a plug-in's own stubs, tool or second MPI
 * come after the front, but no route can lead to them, since the other modules must not get there.
 */
static void mend_imports(const struct module *module)
{
    const struct linkage *linkage = &mpitrace_front.linkage;
    EACH_IMPORT (import, module) {
        if (!is_mpi_name(import.name) || (!import.weak && module->number < linkage->global_modules))
            continue;
        uintptr_t stub = (uintptr_t)module_lookup(&linkage->front, import.name);
        if (!stub || (*import.slot != stub && !import.unbound))
            continue;
        struct definer own = definer_of(linkage, import.name, module, 0);
        bool is_private = own.address && own.module.number >= linkage->global_modules &&
                          !is_of_mpi(linkage, &own.module);
        bool to_be_explained = !linkage->mpi.headers && starts_mpi(import.name);
        if (own.address ? is_private && !to_be_explained : import.weak && !import.unbound)
            module_patch(module, import.slot, (uintptr_t)own.address);
    }
}

static void meet_module(const struct module *module, void *round)
{
    if (!is_in(round, module) || module_is_ours(module))
        return;
    mend_imports(module);
    if (mpitrace_front.traces_mpi)
        mpitrace_front.back_end->meet_module(module);
}

static void meet_modules(void *context)
{
    struct round *round = context;
    bool awaits_choice = mpitrace_front.linkage.mpi.headers && !choice_is_made();
    if (!open_round(round) || awaits_choice || round->census.loads < surveyed.loads)
        return;
    modules_each(meet_module, round);
    surveyed.modules = round->census.modules;
    surveyed.unloads = round->census.unloads;
    PUBLISH(surveyed.loads, round->census.loads);
}

static void survey(struct census census)
{
    /* A module is listed before it is relocated. This waits for another thread's dlopen. An
     * address in no module spares it a search through that module's symbols. */
    dladdr(&census, &(Dl_info){0});
    struct round round = {.census = census};
    survey_decide(find_mpi, &round);
    if (mpitrace_front.linkage.mpi.headers)
        choice_make();
    else if (round.lacks_mpi && choice_load_dropped_mpi())
        return;
    survey_decide(meet_modules, &round);
}

bool survey_modules(void)
{
    static _Thread_local bool busy __attribute__((tls_model("initial-exec")));
    if (busy)
        return false;
    busy = true;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!survey_has_begun())
        survey_decide(begin, NULL);
    unsigned long long loads = take_census().loads;
    while (ACQUIRE(surveyed.loads) < loads)
        survey(take_census());
    pthread_setcancelstate(cancel_state, NULL);
    busy = false;
    return true;
}
