#include "pmpi/run/shutdown.h"

#include "otf2out/common/exchange.h"
#include "otf2out/gather/gather.h"
#include "otf2out/gather/nodes.h"
#include "otf2out/gather/parcel.h"
#include "pmpi/base/app_state.h"
#include "pmpi/base/large_stack.h"
#include "pmpi/flush/drain.h"
#include "pmpi/flush/flusher.h"
#include "pmpi/flush/live.h"
#include "pmpi/intercept/redirect.h"
#include "pmpi/record/call.h"
#include "pmpi/record/skipped.h"
#include "pmpi/run/job.h"
#include "pmpi/run/signals.h"
#include "pmpi/track/comms.h"

#include <unistd.h>

/* How long a rank waits for the others' MPI_COMM_SELF callbacks. Open MPI skips ours on a rank
 * where one of them fails. We see that of C's callbacks, so the limit is for Fortran's alone. */
#ifdef OPEN_MPI
#define CALLBACK_PATIENCE_NS 300000000000
#else
#define CALLBACK_PATIENCE_NS 0
#endif

static struct call *finalize_call;
static MPI_Request finalize_barrier;
static bool sources_stopped, aborted, interrupted;

static void stop_data_sources(void)
{
    if (process.started_ticks && !__atomic_exchange_n(&sources_stopped, true, __ATOMIC_RELAXED))
        NOTIFY_DATA_SOURCES(stop);
}

static void finish_finalize_call(void)
{
    struct thread *thread = this_thread;
    if (thread && thread->keep == KEEP_EVENTS)
        skipped_record_all(thread);
    if (finalize_call) {
        call_end(finalize_call);
        call_finish(finalize_call);
        finalize_call = NULL;
    }
    if (thread && thread->keep == KEEP_EVENTS)
        call_settle(thread, now_ticks());
}

static void close_journal(void)
{
    recorder_set_state(RECORDER_STOPPED);
    flusher_stop();
    drain_close(ENDING_FINALIZE);
    NOTIFY_DATA_SOURCES(close);
    signals_remove();
    pool_shrink();
    job.stage = JOB_OVER;
}

static void convert_own_journals(struct outcome *outcome)
{
    struct converter *converter = live_converter();
    if (!converter)
        converter = converter_open(job.journal_path, job.directory.path, 0);
    struct peers team = exchange_peers(job.team);
    outcome->converted = converter_finish(converter, job.directory.path, &team,
                                          settings.keep_journal, &outcome->result);
}

/* If the nodes do not share the directory, only now can those that see it convert. */
static void gather_journals(struct outcome *outcome)
{
    struct gathering gathering;
    struct peers team = exchange_peers(job.team);
    gather_own(&gathering, job.directory.path, !job.elsewhere,
               directory_holds_journal() ? NULL : job.journal_path, &team);
    if (!directory_holds_journal() && !failed(&gathering.failure))
        directory_remove_journal();
    directory_leave();
    outcome->stranded = gathering.failure;
    struct peers sharers = gathering_sharers(&gathering, &team);
    if (!failed(&outcome->stranded) && process.rank == 0)
        on_nodes_remove(job.directory.path);
    if (!failed(&outcome->stranded) && outcome->attempted && job.unshared &&
        process.rank < gathering.sharers)
        outcome->converted = convert_directory(job.directory.path, &sharers, settings.keep_journal,
                                               &outcome->result);
}

static void end_together(void)
{
    /* The other ranks wait for rank 0 in the clocks' exchange, so they will find this done. */
    if (process.rank == 0 && settings.mode == MODE_TRACE && settings.convert != CONVERT_LATER &&
        !job.unshared)
        converter_prepare(job.directory.path);
    if (settings.mode == MODE_TRACE)
        clock_offset_measure();
    close_journal();

    struct outcome outcome = {.attempted = settings.convert != CONVERT_LATER ||
                                           settings.mode == MODE_PROFILE};
    if (outcome.attempted && !job.unshared)
        convert_own_journals(&outcome);
    if (job.unshared || *settings.journal_directory)
        gather_journals(&outcome);
    outcome.failure = failure_of_rank(recorder_failure());
    exchange_reduce(&outcome.failure, 1, MPI_MAX, job.team);
    if (process.rank == 0)
        say_outcome(&outcome);
    exchange_leave_together(job.team);
    PMPI_Comm_free(&job.team);
}

/* Without MPI, the last rank to close its journal converts them all. */
static void end_alone(void)
{
    close_journal();
    struct outcome outcome = {.attempted = settings.convert != CONVERT_LATER};
    if (!directory_holds_journal() && !job.elsewhere &&
        parcel_copy(job.journal_path, (uint32_t)process.rank, ORIGINAL_CLOSED, job.directory.path,
                    &outcome.stranded))
        directory_remove_journal();
    if (job.unshared) {
        fail(&outcome.stranded, "the ranks did not end together");
        if (process.rank == 0)
            say_outcome(&outcome);
    } else if (directory_is_last_to_finish()) {
        outcome.failure = failure_of_rank(recorder_failure());
        outcome.converted =
            outcome.attempted &&
            convert_directory(job.directory.path, NULL, settings.keep_journal, &outcome.result);
        say_outcome(&outcome);
    }
}

static int on_finalize(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    if (job.stage != JOB_TOGETHER)
        return MPI_SUCCESS;
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    struct call call;
    if (!process.finalize_ticks) /* the program reached MPI_Finalize past our wrapper */
        shutdown_enter(call_begin(&call, ROUTINE_MPI_Finalize, CALLER) ? &call : NULL);
    /* A rank may take any time to reach MPI_Finalize, but little from there to here. */
    MPI_Request all_here;
    bool together = exchange_wait(&finalize_barrier, 0) &&
                    PMPI_Ibarrier(job.team, &all_here) == MPI_SUCCESS &&
                    exchange_wait(&all_here, CALLBACK_PATIENCE_NS);
    /* One that came just after the others gave up would find that barrier complete. */
    together = together && PMPI_Ibarrier(job.team, &all_here) == MPI_SUCCESS &&
               exchange_wait(&all_here, CALLBACK_PATIENCE_NS);
    finish_finalize_call();
    comms_drop_world(0);
    on_large_stack(together ? end_together : end_alone);
    return MPI_SUCCESS;
}

void shutdown_register(void)
{
    int key;
    if (PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL) == MPI_SUCCESS)
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

void shutdown_after_failed_callback(void)
{
    if (process.finalize_ticks)
        on_finalize(MPI_COMM_SELF, MPI_KEYVAL_INVALID, NULL, NULL);
}

static bool is_recording(void)
{
    return job.stage != JOB_UNSTARTED && job.stage != JOB_OVER && !PEEK(aborted);
}

void shutdown_enter(struct call *call)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    finalize_call = call;
    stop_data_sources();
    if (!process.finalize_ticks) {
        SHARE(process.finalize_ticks, now_ticks());
        if (job.stage == JOB_TOGETHER)
            PMPI_Ibarrier(job.team, &finalize_barrier);
    }
    if (job.stage == JOB_ALONE)
        comms_drop_world(0);
}

void shutdown_leave(void)
{
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    __atomic_sub_fetch(&job.sessions, 1, __ATOMIC_RELAXED);
    finish_finalize_call();
    if (job.stage == JOB_TOGETHER)
        on_large_stack(end_alone);
}

void shutdown_in_case_of(int signal)
{
    if (is_recording())
        drain_for_ending(ENDING_SIGNAL, signal);
}

void shutdown_abruptly(enum ending ending, int detail)
{
    if (!is_recording())
        return;
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    SHARE(aborted, ending == ENDING_ABORT);
    drain_for_ending(ending, detail);
    bool told_to_stop = ending == ENDING_UNKNOWN ||
                        (ending == ENDING_SIGNAL && (detail == SIGTERM || detail == SIGINT ||
                                                     detail == SIGHUP || detail == SIGXCPU));
    if (!__atomic_exchange_n(&interrupted, true, __ATOMIC_RELAXED)) {
        if (!told_to_stop || process.rank == 0)
            say_abrupt_ending(ending, detail);
        /* The launcher is about to kill the other ranks, perhaps without warning. Let their
         * flushers first write what led up to this. */
        if (!told_to_stop && process.ranks > 1 && !settings.sync_flush)
            sleep_ns(CHECKPOINT_PERIOD_NS * 3 / 2);
    }
}

void shutdown_alone(void)
{
    stop_data_sources();
    finish_finalize_call();
    on_large_stack(end_alone);
}

void shutdown_process(void)
{
    static bool is_done;
    if (__atomic_exchange_n(&is_done, true, __ATOMIC_RELAXED))
        return;
    PRESERVE_APP_STATE(BLOCK_WRITE_SIGNALS);
    bool saw_no_mpi = job.stage == JOB_UNSTARTED || (job.without_mpi && !PEEK(job.sessions) &&
                                                     !process.finalize_ticks && is_recording());
    if (job.stage == JOB_ALONE && PEEK(job.sessions) == 0) {
        shutdown_alone();
    } else {
        stop_data_sources();
        shutdown_abruptly(ENDING_EXIT, 0);
    }
    if (!(saw_no_mpi && redirect_explain_unseen_mpi()))
        NOTIFY_DATA_SOURCES(explain_absence);
}

static void end_in_child(void)
{
    job.stage = JOB_OVER;
    sources_stopped = true;
}

DATA_SOURCE(shutdown_source, .forked = end_in_child);
