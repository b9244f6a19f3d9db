#include "pmpi/run/wrong_mpi.h"

#include "pmpi/base/say.h"
#include "pmpi/sites/modules.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define OUR_MPI "Open MPI"
#else
#define OUR_MPI "MPICH"
#endif

struct search {
    unsigned count;
    const char *paths[2];
};

static void note_if_mpi(const struct module *module, void *context)
{
    struct search *search = context;
    if (search->count < 2 && (fnmatch("*/libmpi.so*", module->path, 0) == 0 ||
                              fnmatch("*/libmpich.so*", module->path, 0) == 0))
        search->paths[search->count++] = module->path;
}

static void *symbol_of(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return handle ? dlsym(handle, name) : NULL;
}

static bool is_first_rank(void)
{
    const char *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

/* Returns whether the library was in it. */
static bool remove_from_preload(const char *library)
{
    const char *name = strrchr(library, '/') + 1, *list = getenv("LD_PRELOAD");
    char *kept = list ? calloc(1, strlen(list) + 2) : NULL, *end = kept;
    bool found = false;
    while (kept && *(list += strspn(list, ": "))) {
        size_t length = strcspn(list, ": ");
        if (memmem(list, length, name, strcspn(name, ".") + 1))
            found = true;
        else
            end = stpcpy(mempcpy(end, list, length), ":");
        list += length;
    }
    found = found && setenv("LD_PRELOAD", kept, 1) == 0;
    free(kept);
    return found;
}

void refuse_wrong_mpi(char **argv)
{
    struct search search = {0};
    struct module own;
    modules_each(note_if_mpi, &search);
    if (search.count < 2 || !module_at((uintptr_t)refuse_wrong_mpi, &own))
        return;
    bool first_is_ours =
        symbol_of(search.paths[0], "PMPI_Init") == symbol_of(own.path, "PMPI_Init");
    const char *ours = search.paths[!first_is_ours], *theirs = search.paths[first_is_ours];
    char *program = realpath("/proc/self/exe", NULL);
    bool can_restart = argv && program && remove_from_preload(own.path);
    if (is_first_rank() || !can_restart)
        say("this libmpitrace is for " OUR_MPI " (%s), but the program uses %s (%s), so it %s; "
            "use a libmpitrace built with the program's mpicc",
            ours, symbol_of(theirs, "ompi_mpi_init") ? "Open MPI" : "MPICH", theirs,
            can_restart ? "runs untraced" : "cannot run with it");
    if (can_restart)
        execv(program, argv);
    _exit(EXIT_FAILURE);
}
