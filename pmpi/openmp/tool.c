/* The library as a tool of the OpenMP runtime (OMPT), which finds ompt_start_tool by name. */
#include "pmpi/openmp/constructs.h"
#include "pmpi/run/shutdown.h"

#include "otf2out/common/values.h"
#include "pmpi/core/recorder.h"
#include "pmpi/front/interface.h"
#include "pmpi/record/thread.h"

#include <dlfcn.h>
#include <omp-tools.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The runtime fixes the callbacks' parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Kinds that OpenMP 5.1 and 5.2 added, which an older header lacks and a newer runtime sends. */
enum { FIRST_SCHEDULED_LOOP = 10, LAST_SCHEDULED_LOOP = 13 };

/* A teams construct has no events, but the regions in it have. LLVM's runtime reports one more
 * region around each team's code, which only the team's first thread enters. These mark the task
 * that is about to fork that region, and then the region and its task. */
enum { IN_LEAGUE = 1, AROUND_TEAM };

/* Whether this is no region of the program's, in which case its data is set. */
static COLD bool is_runtimes_own(ompt_data_t *task, ompt_data_t *parallel, int flags,
                                 const void *address)
{
    if (flags & ompt_parallel_league) {
        if (openmp_is_inside_region()) /* its barriers would pass for those of the team around it */
            openmp_team_begin(NULL, 0, 0);
        return true;
    }
    if (!address && task && task->value == IN_LEAGUE && !openmp_is_inside_region()) {
        task->value = 0;
        parallel->value = AROUND_TEAM;
        return true;
    }
    /* The helpers for "target nowait" are a team that sleeps until the exit. */
    parallel->ptr = NULL;
    return !this_thread && !(task && task->value == AROUND_TEAM) &&
           module_contains(&openmp_runtime, (uintptr_t)address);
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned requested, int flags, const void *address)
{
    if (RARELY(flags & ompt_parallel_league || !address || !this_thread) &&
        is_runtimes_own(task, parallel, flags, address))
        return;
    static bool forked_before;
    if (RARELY(!ACQUIRE(forked_before))) {
        openmp_start_unless_mpi();
        PUBLISH(forked_before, true);
    }
    parallel->ptr = openmp_fork(requested, address);
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags,
                            const void *address)
{
    if (!(flags & ompt_parallel_league))
        openmp_join();
    else if (openmp_is_inside_region())
        openmp_team_end();
}

static void on_implicit_task(ompt_scope_endpoint_t end, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned size, unsigned index, int flags)
{
    if (end != ompt_scope_begin) {
        /* LLVM 14 calls a worker's task initial if the worker goes on to a teams construct. */
        if (!(flags & ompt_task_initial) || (index && !parallel))
            openmp_team_end();
    } else if (RARELY(flags & ompt_task_initial)) {
        task->value = index < size ? IN_LEAGUE : 0;
        if (this_thread)
            openmp_end_service(this_thread);
    } else if (RARELY(parallel && parallel->value == AROUND_TEAM)) {
        parallel->ptr = NULL;
        task->value = AROUND_TEAM;
    } else {
        openmp_team_begin(parallel ? parallel->ptr : NULL, size, index);
    }
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t end, ompt_data_t *parallel,
                    ompt_data_t *task, uint64_t count, const void *address)
{
    bool loop = kind == ompt_work_loop ||
                ((int)kind >= FIRST_SCHEDULED_LOOP && (int)kind <= LAST_SCHEDULED_LOOP);
    if (!loop && kind != ompt_work_sections)
        return;
    if (end == ompt_scope_begin)
        openmp_loop_begin(loop ? CONSTRUCT_LOOP : CONSTRUCT_SECTIONS, address);
    else
        openmp_loop_end();
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t end, ompt_data_t *parallel,
                    ompt_data_t *task, const void *address)
{
    if (kind == ompt_sync_region_reduction)
        return;
    if (end != ompt_scope_begin)
        openmp_wait_end(!parallel); /* the region may be gone by then, so none is given */
    else if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup)
        openmp_wait_begin(CONSTRUCT_TASKWAIT, address);
    else if (kind == ompt_sync_region_barrier_explicit)
        openmp_wait_begin(CONSTRUCT_BARRIER, address);
    else
        openmp_wait_begin(CONSTRUCT_IMPLICIT_BARRIER, address);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    if (next)
        openmp_task_switch(prior, next, status == ompt_task_switch);
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                             ompt_wait_id_t lock, const void *address)
{
    openmp_lock_wanted();
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    openmp_lock_acquired(kind == ompt_mutex_critical  ? CONSTRUCT_CRITICAL
                         : kind == ompt_mutex_atomic  ? CONSTRUCT_ATOMIC
                         : kind == ompt_mutex_ordered ? CONSTRUCT_ORDERED
                                                      : CONSTRUCT_LOCK,
                         address);
}

static pid_t exiting_thread;

static void note_exit(void)
{
    SHARE(exiting_thread, (pid_t)syscall(SYS_gettid));
}

/* The runtime's destructor runs before ours. It reports the thread that exits, and then ends the
 * workers, with all that the kernel knew of them. */
static void on_thread_end(ompt_data_t *thread)
{
    if (PEEK(exiting_thread) == syscall(SYS_gettid) && recorder_state() == RECORDER_RUNNING)
        shutdown_process();
}

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    static const struct {
        ompt_callbacks_t event;
        ompt_callback_t callback;
    } callbacks[] = {{ompt_callback_thread_end, (ompt_callback_t)on_thread_end},
                     {ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin},
                     {ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end},
                     {ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task},
                     {ompt_callback_work, (ompt_callback_t)on_work},
                     {ompt_callback_sync_region_wait, (ompt_callback_t)on_wait},
                     {ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule},
                     {ompt_callback_mutex_acquire, (ompt_callback_t)on_mutex_acquire},
                     {ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex_acquired}};
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    if (!set)
        return 0;
    module_at((uintptr_t)look_up, &openmp_runtime);
    for (size_t i = 0; i < COUNT_OF(callbacks); i++)
        set(callbacks[i].event, callbacks[i].callback);
    atexit(note_exit);
    return 1;
}

static void finalize(ompt_data_t *data)
{
}

EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

static bool is_this_library(const char *name, size_t length)
{
    char *path = strndup(name, length);
    void *named = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    free(path);
    return named && named == module_handle(&mpitrace_front.linkage.front);
}

/* Whether the runtime would load another tool if we declined: one that the user names before us, or
 * Archer, which it starts by itself in a program under ThreadSanitizer. It asks the loaded
 * libraries first and then the named ones in turn, so we may be asked twice. */
static bool runtime_has_tool_in_mind(void)
{
    static bool asked_before;
    bool our_turn =
        asked_before || !module_contains(&mpitrace_front.linkage.front,
                                         (uintptr_t)dlsym(RTLD_DEFAULT, "ompt_start_tool"));
    asked_before = true;
    const char *list = getenv("OMP_TOOL_LIBRARIES");
    bool other_first = false;
    for (size_t length; list && *(list += strspn(list, ":")); list += length) {
        length = strcspn(list, ":");
        if (is_this_library(list, length))
            return other_first && !our_turn;
        other_first = true;
    }
    return other_first || dlsym(RTLD_DEFAULT, "__tsan_init");
}

/* A runtime takes one tool, and any other has the first claim. */
EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t ours = {.initialize = initialize, .finalize = finalize};
    PRESERVE_ERRNO();
    openmp_undo_binding_of_libgomp();
    ompt_start_tool_result_t *(*next)(unsigned, const char *);
    *(void **)&next = mpitrace_front.next_function("ompt_start_tool");
    ompt_start_tool_result_t *tool = next ? next(version, runtime) : NULL;
    if (tool || runtime_has_tool_in_mind()) {
        openmp_note_obstacle(OPENMP_OTHER_TOOL);
    } else if (variables_ask_for_trace()) {
        openmp_note_obstacle(OPENMP_NO_OBSTACLE);
        tool = &ours;
    }
    dlerror(); /* not for the application to find */
    return tool;
}
