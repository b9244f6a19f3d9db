/* What kind of program this is: whether it will call MPI_Init, and why its OpenMP went unseen. */
#include "pmpi/openmp/constructs.h"

#include "otf2out/common/launcher.h"
#include "otf2out/common/values.h"
#include "otf2out/format/archive.h"
#include "pmpi/base/say.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/loader/openmp.h"
#include "pmpi/run/job.h"
#include "pmpi/run/startup.h"
#include "pmpi/sites/modules.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_programs(const struct module *module)
{
    enum module_role role = module_role(module);
    return role != MODULE_MPI && role != MODULE_BINDING;
}

static bool imports_for_program(const struct module *module, void *pattern)
{
    if (is_programs(module))
        EACH_IMPORT (import, module)
            if (fnmatch(pattern, import.name, FNM_CASEFOLD) == 0)
                return true;
    return false;
}

static bool program_imports(const char *pattern)
{
    return modules_find(imports_for_program, (void *)pattern, &(struct module){0});
}

static enum openmp_obstacle noted_obstacle;
static pid_t obstacle_process;

void openmp_note_obstacle(enum openmp_obstacle found)
{
    SHARE(noted_obstacle, found);
    SHARE(obstacle_process, getpid());
}

/* A program has MPI if its own code can start it, or if it is one of several processes of a
 * launcher, and may be about to load such code. */
void openmp_start_unless_mpi(void)
{
    if (recorder_state() != RECORDER_EARLY)
        return;
    PRESERVE_ERRNO();
    if (launcher_says_only_rank() && !program_imports("mpi_init") &&
        !program_imports("mpi_init_*") && !program_imports("mpi_session_init*"))
        startup_without_mpi();
    else
        openmp_note_obstacle(OPENMP_AWAITS_MPI);
}

/* The CPUs of libgomp's first so many places, in OpenMP's sense. */
static cpu_set_t cpus_of_places(void *libgomp, int most)
{
    int (*count_places)(void), (*count_cpus)(int);
    void (*list_cpus)(int, int *);
    *(void **)&count_places = dlsym(libgomp, "omp_get_num_places");
    *(void **)&count_cpus = dlsym(libgomp, "omp_get_place_num_procs");
    *(void **)&list_cpus = dlsym(libgomp, "omp_get_place_proc_ids");
    int places = count_places && count_cpus && list_cpus ? count_places() : 0, list[CPU_SETSIZE];
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int place = 0; place < places && place < most; place++) {
        int count = count_cpus(place);
        if (count > CPU_SETSIZE)
            break;
        list_cpus(place, list);
        while (count--)
            CPU_SET(list[count], &cpus);
    }
    return cpus;
}

static bool preloads_llvm_runtime(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && (strstr(preloaded, "libomp") || strstr(preloaded, "libiomp5"));
}

/* With OMP_PROC_BIND or OMP_PLACES, libgomp binds the thread to its first place as it is loaded.
 * The other runtime would take that for all that there is, and run the whole team on one core. A
 * program that has both runtimes by itself does so untraced too, and is left as it is. */
void openmp_undo_binding_of_libgomp(void)
{
    if (!preloads_llvm_runtime())
        return;
    const char *path = openmp_find_libgomp().path;
    void *libgomp = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!libgomp)
        return;
    if (!dlsym(libgomp, "__kmpc_fork_call")) { /* or it is LLVM's under that name, half started */
        cpu_set_t now, first = cpus_of_places(libgomp, 1), all = cpus_of_places(libgomp, INT_MAX);
        if (sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &first))
            sched_setaffinity(0, sizeof all, &all);
    }
    dlclose(libgomp);
}

/* Records that a preloaded runtime stands in for libgomp. At the end too, for code loaded since. */
static void define_stand_in(void)
{
    if (!preloads_llvm_runtime())
        return;
    struct module own = openmp_find_libgomp(), used;
    if (own.path && module_at((uintptr_t)dlsym(RTLD_DEFAULT, "GOMP_parallel"), &used) &&
        used.headers != own.headers && program_imports("GOMP_parallel*"))
        define_setting(SETTING_OPENMP_STAND_IN, basename(used.path));
}

static const char *reason_for_absence(void)
{
    enum openmp_obstacle obstacle =
        PEEK(obstacle_process) == getpid() ? PEEK(noted_obstacle) : OPENMP_NO_OBSTACLE;
    if (obstacle == OPENMP_OTHER_TOOL)
        return "the runtime takes one tool, and another was asked for (OMP_TOOL_LIBRARIES, a "
               "library with ompt_start_tool, or ThreadSanitizer)";
    if (obstacle == OPENMP_AWAITS_MPI && job.stage == JOB_UNSTARTED)
        return "the program is linked with MPI or was started by a launcher, so recording was to "
               "begin in MPI_Init, which it never called";
    return openmp_why_unseen(is_programs);
}

/* One line, from one rank, if the program used OpenMP and none of it was recorded. */
static void explain_absence(void)
{
    bool started = job.stage != JOB_UNSTARTED;
    if (started ? process.rank != 0 || process.id != getpid() : !launcher_says_first_rank())
        return;
    const char *reason = reason_for_absence();
    if (reason && variables_ask_for_trace())
        say(OPENMP_UNSEEN_OPENING "%s", reason);
}

DATA_SOURCE(openmp_program_source, .start = define_stand_in, .stop = define_stand_in,
            .explain_absence = explain_absence);
