#include "pmpi/front/choice.h"

#include "otf2out/common/back_ends.h"
#include "pmpi/base/shared.h"
#include "pmpi/front/dlsym.h"
#include "pmpi/front/interface.h"
#include "pmpi/front/routes.h"
#include "pmpi/front/survey.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_BYTES = 1024 };

struct candidate {
    char name[NAME_MAX + 1];
    const struct back_end *functions; /* null if it is not loaded */
    struct module module;
};

static char folder[PATH_MAX];
static struct candidate in_use;
static char refusal[REASON_BYTES];
static bool made;

void choice_begin(void)
{
    char *path = realpath(mpitrace_front.linkage.front.path, NULL);
    if (path)
        snprintf(folder, sizeof folder, "%.*s" BACK_ENDS_FOLDER, (int)(basename(path) - path),
                 path);
    free(path);
}

static enum mpi_family family_of(const struct module *mpi)
{
    if (!module_lookup(mpi, "PMPI_Iallreduce")) /* older than MPI 3 */
        return FAMILY_UNKNOWN;
    if (module_lookup(mpi, "ompi_mpi_comm_world"))
        return FAMILY_OPEN_MPI;
    if (module_lookup(mpi, "MPIR_Dup_fn"))
        return FAMILY_MPICH;
    /* A library with an ABI of its own has this routine too, and answers -1. */
    int (*get_version)(int *, int *) = module_lookup(mpi, "PMPI_Abi_get_version"), major = 0, minor;
    return get_version && get_version(&major, &minor) == 0 && major == 1 ? FAMILY_STANDARD_ABI
                                                                         : FAMILY_UNKNOWN;
}

/* The first number in what the MPI says of itself, which it may be asked before it has started. */
static void read_version(const struct module *mpi, char version[static 32])
{
    enum { LONGEST_IN_ANY_MPI = 8192 };
    int (*describe)(char *, int *) = module_lookup(mpi, "PMPI_Get_library_version"), length;
    char *text = calloc(1, LONGEST_IN_ANY_MPI + 1);
    const char *number =
        text && describe && describe(text, &length) == 0 ? text + strcspn(text, "0123456789") : "";
    snprintf(version, 32, "%.*s", (int)strspn(number, "0123456789."), number);
    free(text);
}

static bool load(struct candidate *candidate, char reason[static REASON_BYTES])
{
    void *handle = back_end_open(folder, candidate->name, BACK_END_FILE, RTLD_LAZY | RTLD_LOCAL);
    const struct back_end *functions = handle ? real_dlsym(handle, "mpitrace_back_end") : NULL;
    if (!functions || functions->interface != FRONT_INTERFACE) {
        snprintf(reason, REASON_BYTES, "its back end %s cannot be loaded: %.700s", candidate->name,
                 functions ? "it is of another release of mpitrace; install it again" : dlerror());
        return false;
    }
    candidate->functions = functions;
    return module_at((uintptr_t)functions, &candidate->module);
}

static void adopt(void *context)
{
    const struct candidate *candidate = context;
    if (mpitrace_front.back_end || !candidate->functions)
        return;
    in_use = *candidate;
    PUBLISH(mpitrace_front.back_end, candidate->functions);
    routes_lead_libc_to(&in_use.module);
}

struct proposal {
    enum mpi_family family;
    struct candidate candidate;
    char reason[REASON_BYTES];
};

static void describe_absence(struct proposal *proposal)
{
    char installed[128] = "";
    for (enum mpi_family family = 0; family < FAMILY_UNKNOWN; family++) {
        size_t length = strlen(installed);
        if (back_end_for_mpi(folder, family, "", proposal->candidate.name))
            snprintf(installed + length, sizeof installed - length, "%s%s",
                     length ? " and " : ", only for ", family_title(family));
    }
    snprintf(proposal->reason, sizeof proposal->reason,
             "%.400s has no back end for that%s; build mpitrace with the program's mpicc, and "
             "install it in the same prefix",
             folder, installed);
}

static void propose(const struct module *mpi, struct proposal *proposal)
{
    char version[32];
    if (!*mpi->path) {
        strcpy(proposal->reason, "that is linked statically; link it with MPI's shared library");
    } else if (proposal->family == FAMILY_UNKNOWN) {
        strcpy(proposal->reason, "mpitrace knows only Open MPI, the MPICH family and the standard "
                                 "ABI, from MPI 3 on");
    } else if (!ACQUIRE(mpitrace_front.back_end)) {
        read_version(mpi, version);
        if (back_end_for_mpi(folder, proposal->family, version, proposal->candidate.name))
            load(&proposal->candidate, proposal->reason);
        else
            describe_absence(proposal);
    }
}

static void decide(void *context)
{
    struct proposal *proposal = context;
    if (made)
        return;
    adopt(&proposal->candidate);
    const char *path = mpitrace_front.linkage.mpi.path;
    if (!*proposal->reason && back_end_family(in_use.name) != proposal->family)
        snprintf(proposal->reason, sizeof proposal->reason,
                 "OpenMP or a phase came first and took the back end %s; name the right one in "
                 "MPITRACE_BACK_END",
                 in_use.name);
    if (*proposal->reason) {
        snprintf(refusal, sizeof refusal, "it uses %s (%.200s), and %.750s",
                 family_title(proposal->family), *path ? path : program_invocation_short_name,
                 proposal->reason);
    } else {
        in_use.functions->meet_mpi();
        PUBLISH(mpitrace_front.traces_mpi, true);
    }
    PUBLISH(made, true);
}

void choice_make(void)
{
    if (choice_is_made())
        return;
    const struct module *mpi = &mpitrace_front.linkage.mpi;
    if (mpi->number >= mpitrace_front.linkage.global_modules)
        module_handle(mpi); /* the routes would outlive a dlclose */
    struct proposal proposal = {.family = family_of(mpi)};
    propose(mpi, &proposal);
    survey_decide(decide, &proposal);
}

bool choice_is_made(void)
{
    return ACQUIRE(made);
}

const char *choice_refusal(void)
{
    return choice_is_made() && *refusal ? refusal : NULL;
}

void choice_load_any_back_end(void)
{
    struct candidate candidate = {0};
    char reason[REASON_BYTES];
    static bool failed;
    if (ACQUIRE(mpitrace_front.back_end) || mpitrace_front.linkage.mpi.headers || PEEK(failed))
        return;
    if (back_end_for_launcher(folder, candidate.name) && load(&candidate, reason))
        survey_decide(adopt, &candidate);
    else
        SHARE(failed, true);
}

/* Open MPI's handles are symbols, so its C programs keep it. Its Fortran programs have its common
 * blocks. */
bool choice_load_dropped_mpi(void)
{
    static bool tried;
    if (__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED))
        return false;
    bool is_open_mpi =
        definer_of(&mpitrace_front.linkage, "mpi_fortran_in_place_", NULL, 0).address;
    char name[NAME_MAX + 1];
    bool found = back_end_for_mpi(folder, is_open_mpi ? FAMILY_OPEN_MPI : FAMILY_MPICH, "", name) ||
                 (!is_open_mpi && back_end_for_launcher(folder, name));
    return found && back_end_open(folder, name, TEAM_FILE, RTLD_LAZY | RTLD_GLOBAL);
}

void *choice_back_end_function(const char *name)
{
    return ACQUIRE(mpitrace_front.back_end) ? module_lookup(&in_use.module, name) : NULL;
}
