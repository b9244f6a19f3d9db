#include "pmpi/front/routes.h"

#include "pmpi/base/shared.h"
#include "pmpi/front/choice.h"
#include "pmpi/front/dlsym.h"
#include "pmpi/front/interface.h"
#include "pmpi/front/survey.h"
#include "pmpi/front/untraced.h"

#include <string.h>

static const char *name_of(void **route)
{
    const int32_t *entry = &route_names[route - route_of_dlsym];
    return (const char *)entry + *entry;
}

/* A sanitizer's runtime gets here while it is still starting, so this calls only dlsym. */
static void *resolve_libc(void **route)
{
    void *unresolved = route_unresolved;
    /* The back end may have taken the route meanwhile. */
    __atomic_compare_exchange_n(route, &unresolved, function_after_front(name_of(route)), false,
                                __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return ACQUIRE(*route);
}

void routes_resolve_libc(void)
{
    for (void **route = routes_of_libc; route < route_of_openmp; route++)
        resolve_libc(route);
}

void routes_lead_libc_to(const struct module *back_end)
{
    for (void **route = routes_of_libc; route < route_of_openmp; route++)
        PUBLISH(*route, module_lookup(back_end, name_of(route)));
}

static void *do_nothing(void)
{
    return NULL;
}

/* OpenMP and phases are recorded without MPI too. */
static void *resolve_without_mpi(void **route)
{
    survey_modules();
    choice_load_any_back_end();
    void *target = choice_back_end_function(name_of(route));
    if (target)
        PUBLISH(*route, target);
    else if (route == route_of_openmp)
        target = function_after_front(name_of(route));
    return target ? target : (void *)do_nothing;
}

bool starts_mpi(const char *name)
{
    return strncasecmp(name, "mpi_session_init", strlen("mpi_session_init")) == 0 ||
           (strncasecmp(name, "mpi_init", strlen("mpi_init")) == 0 &&
            strchr("_", name[strlen("mpi_init")]));
}

static bool is_c_name(const char *name)
{
    return *name == 'M' && strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

void *wrapper_named(const char *name)
{
    if (!ACQUIRE(mpitrace_front.traces_mpi))
        return NULL;
    if (is_c_name(name) && !module_lookup(&mpitrace_front.linkage.mpi, name))
        return NULL;
    return choice_back_end_function(name);
}

static int answer_no(int *flag)
{
    *flag = 0;
    return 0;
}

/* A constructor that runs before ours may have taken a weak symbol's stub for MPI. */
static void *stand_in_for(const char *name)
{
    if (strcmp(name, "MPI_Initialized") != 0 && strcmp(name, "MPI_Finalized") != 0)
        untraced_end_for_lack_of(name);
    return answer_no;
}

/* Another tool gets the call first, whatever the order. The back end catches it on its way on. */
static void *resolve_mpi(void **route, uintptr_t caller)
{
    const struct linkage *linkage = &mpitrace_front.linkage;
    const char *name = name_of(route);
    bool surveyed = survey_modules();
    struct module importer;
    module_at(caller, &importer);
    struct definer next = definer_of(linkage, name, &importer, linkage->front.number + 1);
    if (!next.address && linkage->mpi.headers)
        next = (struct definer){module_lookup(&linkage->mpi, name), linkage->mpi};
    if (surveyed && starts_mpi(name))
        untraced_explain_start(&next);
    void *wrapper = !next.address || is_of_mpi(linkage, &next.module) ? wrapper_named(name) : NULL;
    void *target = wrapper ? wrapper : next.address;
    if (!target)
        return stand_in_for(name);
    bool for_all_callers = wrapper || next.module.number < linkage->global_modules ||
                           next.module.headers == linkage->mpi.headers;
    if (surveyed && for_all_callers)
        PUBLISH(*route, target);
    return target;
}

void *route_resolve(void **route, uintptr_t caller, uintptr_t *arguments)
{
    PRESERVE_ERRNO();
    if (route < routes_of_libc)
        return dlsym_resolve(caller, arguments);
    if (route < route_of_openmp)
        return resolve_libc(route);
    return route < routes_of_mpi ? resolve_without_mpi(route) : resolve_mpi(route, caller);
}
