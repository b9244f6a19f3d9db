/* The routines that start, stop and steer the tracer, and so must act when nothing is recorded. */
#include "pmpi/flush/drain.h"
#include "pmpi/intercept/hooks.h"
#include "pmpi/record/selection.h"
#include "pmpi/run/job.h"
#include "pmpi/run/shutdown.h"
#include "pmpi/run/startup.h"

#include <errno.h>

static void finish_if(bool begun, struct call *call)
{
    if (!begun)
        return;
    call_end(call);
    call_finish(call);
}

static int after_init(bool begun, struct call *call, uint64_t start_ns, int result)
{
    PRESERVE_ERRNO();
    if (result == MPI_SUCCESS)
        startup_after_init(clock_ns(CLOCK_MONOTONIC) - start_ns);
    if (begun)
        call_adopt(call);
    /* However soon the process dies, there is then a trace to recover. */
    if (begun && call->keep == KEEP_EVENTS) {
        call_settle(call->thread, now_ticks());
        drain_all(false);
    }
    finish_if(begun, call);
    return result;
}

EXPORT int MPI_Init(int *argc, char ***argv)
{
    struct call call;
    startup_before_init();
    bool begun = call_begin(&call, ROUTINE_MPI_Init, CALLER);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    return after_init(begun, &call, start_ns, PMPI_Init(argc, argv));
}

EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    struct call call;
    startup_before_init();
    bool begun = call_begin(&call, ROUTINE_MPI_Init_thread, CALLER);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    return after_init(begun, &call, start_ns, PMPI_Init_thread(argc, argv, required, provided));
}

EXPORT int MPI_Finalize(void)
{
    struct call call;
    bool begun = call_begin(&call, ROUTINE_MPI_Finalize, CALLER);
    shutdown_enter(begun ? &call : NULL);
    int result = PMPI_Finalize();
    shutdown_leave();
    return result;
}

EXPORT int MPI_Abort(MPI_Comm comm, int code)
{
    struct call call;
    /* From a watchdog or an error handler, the call that it interrupts is the one to show. */
    bool interrupts = this_thread && this_thread->depth > 0 && this_thread->keep == KEEP_EVENTS;
    finish_if(!interrupts && call_begin(&call, ROUTINE_MPI_Abort, CALLER), &call);
    shutdown_abruptly(ENDING_ABORT, code);
    return PMPI_Abort(comm, code);
}

EXPORT int MPI_Pcontrol(const int level, ...)
{
    /* IBM's tracer stops at 100 and starts at 101. */
    enum { STOP = 0, START = 1, FLUSH = 2, IBM_STOP = 100, IBM_START = 101 };
    struct call call;
    bool begun = call_begin(&call, ROUTINE_MPI_Pcontrol, CALLER);
    int result = PMPI_Pcontrol(level);
    finish_if(begun, &call);
    if (!begun)
        return result;
    PRESERVE_ERRNO();
    if (level == STOP || level == START || level == IBM_STOP || level == IBM_START) {
        selection_pause(level == STOP || level == IBM_STOP);
        threads_request_review();
        thread_review(call.thread);
    } else if (level == FLUSH && call.keep == KEEP_EVENTS) {
        drain_all(false);
        stream_pause(&call.thread->stream, PAUSE_SYNC_FLUSH, call.leave_ticks);
    }
    return result;
}

#ifdef HAVE_MPI_Session_init
EXPORT int MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
    struct call call;
    startup_before_init();
    bool begun = call_begin(&call, ROUTINE_MPI_Session_init, CALLER);
    int result = PMPI_Session_init(info, handler, session), saved_errno = errno;
    MPI_Group world;
    if (begun && result == MPI_SUCCESS &&
        PMPI_Group_from_session_pset(*session, "mpi://WORLD", &world) == MPI_SUCCESS) {
        startup_after_session(world);
        comms_add_world((uintptr_t)*session, world);
        call_adopt(&call);
    }
    finish_if(begun, &call);
    errno = saved_errno;
    return result;
}

EXPORT int MPI_Session_finalize(MPI_Session *session)
{
    struct call call;
    bool begun = call_begin(&call, ROUTINE_MPI_Session_finalize, CALLER);
    if (session)
        comms_drop_world((uintptr_t)*session);
    int result = PMPI_Session_finalize(session);
    if (result == MPI_SUCCESS)
        __atomic_sub_fetch(&job.sessions, 1, __ATOMIC_RELAXED);
    finish_if(begun, &call);
    return result;
}
#endif
