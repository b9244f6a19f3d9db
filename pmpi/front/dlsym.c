#include "pmpi/front/dlsym.h"

#include "pmpi/base/shared.h"
#include "pmpi/front/interface.h"
#include "pmpi/front/routes.h"
#include "pmpi/front/survey.h"

#include <dlfcn.h>

#ifdef __x86_64__
#define FIRST_VERSION_OF_LIBC "GLIBC_2.2.5"
#else
#define FIRST_VERSION_OF_LIBC "GLIBC_2.17"
#endif

typedef void *dlsym_function(void *, const char *);

/* The C library's, unless another library stands between. */
static dlsym_function *next_dlsym(void)
{
    static dlsym_function *next;
    if (!PEEK(next)) {
        dlsym_function *of_libc = dlvsym(RTLD_NEXT, "dlsym", FIRST_VERSION_OF_LIBC);
        SHARE(next, (dlsym_function *)of_libc(RTLD_NEXT, "dlsym"));
    }
    return PEEK(next);
}

void *real_dlsym(void *handle, const char *name)
{
    /* Volatile forbids a tail call: the caller decides what RTLD_NEXT means. */
    void *volatile found = next_dlsym()(handle, name);
    return found;
}

void *function_after_front(const char *name)
{
    return real_dlsym(RTLD_NEXT, name);
}

static void *first_argument(void *argument)
{
    return argument;
}

static void *answer(uintptr_t *arguments, void *address)
{
    if (address)
        dlerror();
    else
        function_after_front((const char *)arguments[1]); /* fails, and leaves dlerror its text */
    arguments[0] = (uintptr_t)address;
    return first_argument;
}

/* What the question would find, where the stubs may count. */
static struct definer find(void *handle, const char *name, const struct module *asker)
{
    if (handle == RTLD_NEXT)
        return definer_of(&mpitrace_front.linkage, name, asker, asker->number + 1);
    struct definer found = {.address = real_dlsym(handle, name)};
    /* dlsym passes over an unlinkable stub. */
    if (!found.address && real_dlsym(handle, "mpitrace_front"))
        found.address = module_lookup(&mpitrace_front.linkage.front, name);
    module_at((uintptr_t)found.address, &found.module);
    return found;
}

static void *resolve_mpi_name(uintptr_t caller, uintptr_t *arguments)
{
    const struct linkage *linkage = &mpitrace_front.linkage;
    void *handle = (void *)arguments[0];
    const char *name = (const char *)arguments[1], *routine = public_name(name);
    struct module asker;
    module_at(caller, &asker);
    bool by_tool = module_lookup(&asker, routine) && !is_of_mpi(linkage, &asker);
    if (!module_lookup(&linkage->front, routine) || (routine != name && !by_tool))
        return next_dlsym();
    if (!definer_of(linkage, name, NULL, 0).address)
        return answer(arguments, NULL);
    struct definer found = find(handle, name, &asker);
    if (found.module.headers == linkage->front.headers)
        return answer(arguments, found.address);
    if (!found.address && handle == RTLD_NEXT)
        return answer(arguments, NULL);
    bool leads_to_mpi = is_of_mpi(linkage, &found.module) && !is_of_mpi(linkage, &asker);
    void *wrapper = leads_to_mpi ? wrapper_named(routine) : NULL;
    return wrapper ? answer(arguments, wrapper) : (void *)next_dlsym();
}

/* Sanitizers and allocators ask while they are still starting, and such a question calls nothing.
 */
void *dlsym_resolve(uintptr_t caller, uintptr_t *arguments)
{
    void *handle = (void *)arguments[0];
    if (arguments[1] && is_mpi_name(public_name((const char *)arguments[1]))) {
        survey_modules();
        return resolve_mpi_name(caller, arguments);
    }
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT && survey_has_begun())
        survey_modules();
    return next_dlsym();
}
