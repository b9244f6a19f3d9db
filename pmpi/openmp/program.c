/* What kind of program this is: whether it will call MPI_Init, and why its OpenMP went unseen. */
#include "pmpi/openmp/tool.h"

#include "config.h"
#include "pmpi/base/say.h"
#include "pmpi/record/recorder.h"
#include "pmpi/run/startup.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

/* In order of trust: a launcher inside a batch job also inherits that job's variables. */
static const struct {
    const char *sign, *rank, *size;
} launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                 {"PMI_RANK", "PMI_RANK", "PMI_SIZE"},
                 {"PALS_RANKID", "PALS_RANKID", NULL},
                 {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                 {"PMIX_RANK", "PMIX_RANK", NULL}};

struct launch {
    bool alone, first;
};

static bool variable_is(const char *name, const char *value)
{
    const char *found = name ? getenv(name) : NULL;
    return found && strcmp(found, value) == 0;
}

static struct launch find_launch(void)
{
    for (size_t i = 0; i < LENGTH(launchers); i++)
        if (getenv(launchers[i].sign))
            return (struct launch){variable_is(launchers[i].size, "1"),
                                   variable_is(launchers[i].rank, "0")};
    return (struct launch){true, true};
}

struct import_search {
    const char *pattern;
    const struct module *bound_to; /* or null: it need not have been called */
    bool found;
};

static void match_import(const char *name, uintptr_t *slot, void *context)
{
    struct import_search *search = context;
    search->found |= fnmatch(search->pattern, name, FNM_CASEFOLD) == 0 &&
                     (!search->bound_to || module_contains(search->bound_to, *slot));
}

static void search_module(const struct module *module, void *context)
{
    enum module_role role = module_role(module);
    if (role != MODULE_MPI && role != MODULE_BINDING)
        module_each_import(module, match_import, context);
}

static bool program_imports(const char *pattern, const struct module *bound_to)
{
    struct import_search search = {pattern, bound_to, false};
    modules_each(search_module, &search);
    return search.found;
}

bool openmp_is_wanted(void)
{
    struct settings *settings = calloc(1, sizeof *settings);
    if (settings)
        settings_read(settings, false);
    bool wanted = settings && settings->mode == MODE_TRACE;
    free(settings);
    return wanted;
}

/* MPI itself is always loaded, by us. So a program has MPI if its own code can start it, or if it
 * is one of several processes of a launcher, and may be about to load such code. */
void openmp_start_unless_mpi(void)
{
    struct openmp *openmp = &recorder.openmp;
    int saved_errno = errno;
    if (recorder_state() == RECORDER_EARLY) {
        if (find_launch().alone && !program_imports("mpi_init", NULL) &&
            !program_imports("mpi_init_*", NULL) && !program_imports("mpi_session_init*", NULL)) {
            startup_without_mpi();
        } else {
            SHARE(openmp->obstacle, OPENMP_AWAITS_MPI);
            SHARE(openmp->obstacle_process, getpid());
        }
    }
    PUBLISH(openmp->forked, true);
    errno = saved_errno;
}

/* Many programs link libgomp and run no region, or run them all on one thread. */
static bool ran_threads_of_libgomp(void)
{
    struct module runtime;
    int (*most_threads)(void);
    *(void **)&most_threads = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
    return most_threads && module_at((uintptr_t)most_threads, &runtime) &&
           fnmatch("*/libgomp*", runtime.path, 0) == 0 &&
           program_imports("GOMP_parallel*", &runtime) && most_threads() > 1;
}

static const char *reason_for_absence(void)
{
    const struct openmp *openmp = &recorder.openmp;
    enum openmp_obstacle obstacle =
        PEEK(openmp->obstacle_process) == getpid() ? PEEK(openmp->obstacle) : OPENMP_NO_OBSTACLE;
    if (obstacle == OPENMP_OTHER_TOOL)
        return "the runtime takes one tool, and another was asked for (OMP_TOOL_LIBRARIES, a "
               "library with ompt_start_tool, or ThreadSanitizer)";
    if (obstacle == OPENMP_AWAITS_MPI && recorder.job.stage == JOB_UNSTARTED)
        return "the program is linked with MPI or was started by a launcher, so recording was to "
               "begin in MPI_Init, which it never called";
    if (!ran_threads_of_libgomp())
        return NULL;
#ifdef HAVE_OMPT
    return "libgomp has no interface for tools; run the same program on LLVM's runtime, with "
           "LD_PRELOAD=libmpitrace.so:libomp.so.5";
#else
    return "libgomp has no interface for tools; build mpitrace with libomp-dev installed, and run "
           "with LD_PRELOAD=libmpitrace.so:libomp.so.5";
#endif
}

void openmp_explain_absence(void)
{
    const struct job *job = &recorder.job;
    bool started = job->stage != JOB_UNSTARTED;
    if (started ? job->rank != 0 || job->process != getpid() : !find_launch().first)
        return;
    const char *reason = reason_for_absence();
    if (reason && openmp_is_wanted())
        say("OpenMP was not recorded: %s", reason);
}
