#include "pmpi/record/callers.h"

#include "pmpi/base/clock.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/front/interface.h"
#include "pmpi/record/selection.h"
#include "pmpi/record/thread.h"
#include "pmpi/sites/python.h"
#include "pmpi/sites/sites.h"

#include <dlfcn.h>
#include <errno.h>

static const struct caller not_recorded = {.keep = KEEP_NOTHING};

/* Below this, a look-up is timed with its call and not worth a record of its own. */
enum { NOTABLE_PAUSE_NS = 20000 };

static struct key caller_key(unsigned routine, const void *return_address)
{
    return (struct key){routine + 1, (uintptr_t)return_address};
}

void callers_forget(struct callers *callers)
{
    memset(callers->recent, 0, sizeof callers->recent);
    map_free(&callers->all);
    stack_forget(&callers->stacks);
    map_free(&callers->libraries.python_sites);
}

void callers_free(struct callers *callers)
{
    callers_forget(callers);
    map_free(&callers->python_steps);
}

struct caller callers_at_site(struct thread *thread, unsigned routine, uint32_t site)
{
    struct caller caller = {.site = site, .keep = (uint8_t)thread->keep};
    if (thread->keep != KEEP_EVENTS && thread->keep != KEEP_TOTALS)
        return caller;
    if (selection_hides_routine(routine, thread->hiding))
        caller.keep = KEEP_COUNTS;
    else if (thread->keep == KEEP_TOTALS && !(caller.totals = totals_for(&thread->totals, site)))
        caller.keep = KEEP_NOTHING;
    return caller;
}

static unsigned stack_depth(const struct thread *thread)
{
    return thread->keep == KEEP_EARLY ? 1 : settings.stack_depth;
}

struct user_frames {
    unsigned wanted, count;
    uintptr_t in_tool; /* the last of another tool's frames, before the first of the user's */
    struct code_address addresses[MAX_STACK_DEPTH];
};

static bool collect(uintptr_t address, void *context)
{
    struct user_frames *frames = context;
    struct code_address code = sites_locate(address);
    if (code.role == MODULE_TOOL && !frames->count)
        frames->in_tool = address;
    if (code.role == MODULE_APPLICATION)
        frames->addresses[frames->count++] = code;
    return frames->count < frames->wanted;
}

static COLD uint32_t unwind_to_user(struct thread *thread, struct stack_start start)
{
    struct user_frames frames;
    frames.wanted = stack_depth(thread);
    frames.count = 0;
    frames.in_tool = 0;
    struct stack_trail trail;
    stack_walk(start, collect, &frames, &trail);
    if (frames.in_tool && tool_calls_for_itself(frames.in_tool, routines[start.routine].name)) {
        stack_remember(&thread->callers.stacks, start, &trail, NONE);
        return NONE;
    }
    uint32_t frame = 0;
    while (frames.count > 0)
        frame = sites_frame(frames.addresses[--frames.count], frame);
    uint32_t site = sites_site(start.routine, frame, 0);
    stack_remember(&thread->callers.stacks, start, &trail, site);
    return site;
}

/* NONE for a call that another tool makes for itself. */
static uint32_t site_on_stack(struct thread *thread, struct stack_start start)
{
    const uint32_t *site = stack_recall(&thread->callers.stacks, start);
    return site ? *site : unwind_to_user(thread, start);
}

static struct python_asker python_asker(struct thread *thread)
{
    /* Until MPI has started, the stack depth is not the one that will hold. */
    return (struct python_asker){thread->keep == KEEP_EARLY ? NULL : &thread->callers.python_steps,
                                 stack_depth(thread), thread->kernel_id == process.id};
}

static uint32_t site_in_python(struct thread *thread, struct stack_start start)
{
    struct python_asker asker = python_asker(thread);
    uint32_t site;
    if (python_site(&asker, start.routine, &site))
        return site;
    return sites_site(start.routine, sites_frame(sites_locate((uintptr_t)start.return_address), 0),
                      0);
}

/* The few calls before the settings are known, MPI_Init among them, always do. */
static bool looks_past_libraries(const struct thread *thread)
{
    if (thread->keep == KEEP_EARLY)
        return true;
    return settings.call_sites == CALL_SITES_AUTO ? STACK_WALKS_ARE_REMEMBERED
                                                  : settings.call_sites == CALL_SITES_APPLICATION;
}

static uint32_t site_past_library(struct thread *thread, struct stack_start start)
{
    struct callers *callers = &thread->callers;
    return library_call_site(&(struct library_call){start, &callers->stacks, &callers->libraries,
                                                    python_asker(thread),
                                                    thread->keep != KEEP_TOTALS});
}

/* A callback that ends in an MPI call returns straight into MPI, and seems to be called from
 * there. But MPI cannot have called a name that it does not import. */
static bool is_tail_call(unsigned routine, const void *return_address)
{
    struct module module;
    return module_at((uintptr_t)return_address, &module) &&
           !module_imports(&module, routines[routine].name);
}

/* A program with a routine of its own is a tool as far as that routine goes. */
static bool has_own(unsigned routine, const void *return_address)
{
    struct module module;
    return module_at((uintptr_t)return_address, &module) &&
           module_lookup(&module, routines[routine].name);
}

static COLD struct caller learn(struct thread *thread, unsigned routine, const void *return_address)
{
    uint64_t start_ticks = now_ticks();
    struct code_address code = sites_locate((uintptr_t)return_address);
    if (code.role == MODULE_MPI && is_tail_call(routine, return_address))
        code.role = MODULE_RUNTIME;
    if (code.role == MODULE_APPLICATION && has_own(routine, return_address))
        code.role = MODULE_TOOL;
    if (code.role == MODULE_APPLICATION && code.owner != OWNED_BY_APPLICATION &&
        code.owner != OWNED_BY_NOBODY && looks_past_libraries(thread))
        code.role = MODULE_LIBRARY;
    struct caller caller = not_recorded;
    if (code.role == MODULE_APPLICATION && stack_depth(thread) == 1) {
        caller = callers_at_site(thread, routine, sites_site(routine, sites_frame(code, 0), 0));
        caller.direct = caller.keep != KEEP_NOTHING;
    }
    caller.role = (uint8_t)code.role;
    struct caller *remembered =
        recorder_insert(&thread->callers.all, caller_key(routine, return_address), sizeof caller);
    if (remembered)
        *remembered = caller;
    if (thread->keep == KEEP_EVENTS && now_ticks() - start_ticks > clock_ticks_in(NOTABLE_PAUSE_NS))
        stream_pause(&thread->stream, PAUSE_BOOKKEEPING, start_ticks);
    return caller;
}

static struct caller look_up(struct thread *thread, unsigned routine, const void *return_address)
{
    const struct caller *known =
        map_find(&thread->callers.all, caller_key(routine, return_address));
    return known ? *known : learn(thread, routine, return_address);
}

struct caller callers_resolve(struct thread *thread, struct stack_start start)
{
    unsigned routine = start.routine;
    if (thread->keep == KEEP_NOTHING)
        return not_recorded;
    struct caller caller = look_up(thread, routine, start.return_address);
    if (caller.direct)
        *callers_recent(&thread->callers, start.return_address) =
            (struct recent_caller){start.return_address, routine,
                                   caller.keep == KEEP_EVENTS ? routine : ROUTINE_COUNT, caller};
    struct fortran_note *note = &thread->callers.fortran;
    if ((caller.role == MODULE_BINDING || caller.role == MODULE_TOOL) && note->caller) {
        /* Anything but the routine that Fortran asked for is one of the binding's helpers. */
        if (note->recorded || routines[routine].base != routines[note->routine].base)
            return not_recorded;
        note->recorded = true;
        start.return_address = note->caller;
        caller = look_up(thread, routine, start.return_address);
    }
    if (caller.direct || caller.role == MODULE_MPI)
        return caller;
    /* A hidden call needs no site, and filters should make a run cheaper. */
    if (thread->keep != KEEP_EARLY && selection_hides_routine(routine, thread->hiding))
        return (struct caller){.site = UINT32_MAX, .keep = KEEP_COUNTS};
    if (caller.role == MODULE_MPI4PY && thread->keep == KEEP_EVENTS &&
        thread->kernel_id == process.id)
        *callers_recent(&thread->callers, start.return_address) = (struct recent_caller){
            start.return_address, routine | FROM_PYTHON, ROUTINE_COUNT, not_recorded};
    uint32_t site = caller.role == MODULE_MPI4PY    ? site_in_python(thread, start)
                    : caller.role == MODULE_LIBRARY ? site_past_library(thread, start)
                                                    : site_on_stack(thread, start);
    return site == NONE ? not_recorded : callers_at_site(thread, routine, site);
}

/* Another library may be mapped where this one was, and its calls must not get this one's lines. */
EXPORT int dlclose(void *handle)
{
    int (*next)(void *);
    *(void **)&next = mpitrace_front.next_function("dlclose");
    if (recorder_state() == RECORDER_RUNNING) {
        COST_DETOUR(this_thread);
        int saved_errno = errno;
        NOTIFY_DATA_SOURCES(dlclose, false);
        errno = saved_errno;
    }
    int result = next(handle);
    if (recorder_state() != RECORDER_STOPPED) {
        COST_DETOUR(this_thread);
        int saved_errno = errno;
        sites_forget_addresses();
        threads_request_review();
        NOTIFY_DATA_SOURCES(dlclose, true);
        errno = saved_errno;
    }
    return result;
}
