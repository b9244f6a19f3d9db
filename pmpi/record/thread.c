#include "pmpi/record/thread.h"

#include "pmpi/core/data_source.h"
#include "pmpi/core/definitions.h"
#include "pmpi/record/call.h"
#include "pmpi/record/selection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SYNC_PERIOD_NS = 900000000, CACHE_LINE_BYTES = _Alignof(struct thread) };

struct thread *first_thread;
/* To change the list, and to walk it without the drainer's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static size_t thread_bytes = sizeof(struct thread);
static uint32_t last_number;
static uint64_t requested_reviews;

struct thread *thread_allocate(void)
{
    struct thread *thread = aligned_alloc(CACHE_LINE_BYTES, thread_bytes);
    return thread ? memset(thread, 0, thread_bytes) : NULL;
}

struct thread *thread_attach(void)
{
    if (this_thread)
        return this_thread;
    if (recorder_state() == RECORDER_STOPPED)
        return NULL;
    PRESERVE_ERRNO();
    recorder_prepare();
    struct thread *thread = thread_allocate();
    if (!thread) {
        recorder_out_of_memory();
        return NULL;
    }
    thread->keep = KEEP_EARLY;
    thread->kernel_id = (pid_t)syscall(SYS_gettid);
    pthread_mutex_lock(&lock);
    thread->next = first_thread;
    PUBLISH(first_thread, thread);
    pthread_mutex_unlock(&lock);
    pthread_setspecific(exit_key, thread);
    return this_thread = thread;
}

static void join_recording(struct thread *thread)
{
    bool first = thread->kernel_id == process.starter;
    thread->number = first ? 0 : __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED);
    PUBLISH(thread->numbered, true);
    DEFINE(DEFINE_THREAD, thread->number, (uint64_t)thread->kernel_id);
    thread->keep = settings.mode == MODE_PROFILE ? KEEP_TOTALS : KEEP_EVENTS;
    thread->flushed_ticks = now_ticks();
    if (thread->keep == KEEP_EVENTS) {
        thread->stream.clock_ticks = rank_clock.first.ticks;
        stream_next_block(&thread->stream);
    }
    if (first)
        early_calls_record(thread);
    NOTIFY_DATA_SOURCES(thread_start, thread);
}

/* Without a flusher, the threads take turns at keeping the journal fresh. */
static uint64_t flush_if_due(struct thread *thread, uint64_t now)
{
    if (!settings.sync_flush || thread->keep != KEEP_EVENTS)
        return UINT64_MAX;
    uint64_t period_ticks = clock_ticks_in(SYNC_PERIOD_NS);
    if (now >= thread->flushed_ticks + period_ticks) {
        drainer.drain_all(false);
        stream_pause(&thread->stream, PAUSE_SYNC_FLUSH, now);
        thread->flushed_ticks = now_ticks();
    }
    return thread->flushed_ticks + period_ticks;
}

static uint64_t apply_selection(struct thread *thread, uint64_t now)
{
    uint64_t until_ticks;
    bool hiding = selection_hides(now, &until_ticks);
    if (hiding != thread->hiding) {
        thread->hiding = hiding;
        callers_forget(&thread->callers);
        if (thread->keep == KEEP_EVENTS) {
            call_settle(thread, now);
            uint64_t gap = stream_gap(&thread->stream, now);
            STREAM_ITEM(&thread->stream, ITEM_RECORDING, !hiding, gap);
            stream_publish(&thread->stream);
        }
    }
    return until_ticks;
}

void thread_review(struct thread *thread)
{
    COST_DETOUR(thread);
    /* Set first: a request that comes during the review must not be overwritten. */
    uint64_t never = UINT64_MAX;
    __atomic_store_n(&thread->review_ticks, never, __ATOMIC_SEQ_CST);
    uint64_t generation = __atomic_load_n(&requested_reviews, __ATOMIC_SEQ_CST);
    if (generation != thread->generation) {
        thread->generation = generation;
        callers_forget(&thread->callers);
    }
    enum recorder_state state = recorder_state();
    if (state == RECORDER_STOPPED) {
        thread->keep = KEEP_NOTHING;
        callers_forget(&thread->callers);
    }
    if (state != RECORDER_RUNNING)
        return;
    if (!thread->numbered) {
        callers_forget(&thread->callers);
        join_recording(thread);
    }
    uint64_t now = now_ticks();
    uint64_t selection_ticks = apply_selection(thread, now);
    uint64_t flush_ticks = flush_if_due(thread, now);
    __atomic_compare_exchange_n(&thread->review_ticks, &never,
                                selection_ticks < flush_ticks ? selection_ticks : flush_ticks,
                                false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

void threads_request_review(void)
{
    __atomic_add_fetch(&requested_reviews, 1, __ATOMIC_SEQ_CST);
    pthread_mutex_lock(&lock);
    for (struct thread *thread = first_thread; thread; thread = thread->next) {
        __atomic_store_n(&thread->review_ticks, 0, __ATOMIC_SEQ_CST);
        polls_time_next(&thread->polls);
    }
    pthread_mutex_unlock(&lock);
}

uint32_t thread_number_plus_1(pid_t kernel_id)
{
    uint32_t found = kernel_id == process.starter;
    pthread_mutex_lock(&lock);
    for (const struct thread *thread = first_thread; thread; thread = thread->next)
        if (thread->kernel_id == kernel_id && ACQUIRE(thread->numbered) && !PEEK(thread->exited))
            found = thread->number + 1;
    pthread_mutex_unlock(&lock);
    return found;
}

static bool is_written(const struct block *oldest)
{
    return !oldest || (!oldest->next && oldest->written == oldest->published);
}

static void thread_free(struct thread *thread)
{
    NOTIFY_DATA_SOURCES(thread_free, thread);
    if (thread->oldest)
        pool_give_back(thread->oldest);
    for (unsigned depth = 0; depth < MAX_CALL_DEPTH; depth++)
        free(thread->calls[depth].scratch);
    callers_free(&thread->callers);
    totals_free(&thread->totals);
    free(thread);
}

void threads_reap(void)
{
    pthread_mutex_lock(&lock);
    for (struct thread **link = &first_thread; *link;) {
        struct thread *thread = *link;
        if (ACQUIRE(thread->exited) && is_written(thread->oldest)) {
            PUBLISH(*link, thread->next);
            thread_free(thread);
        } else {
            link = &thread->next;
        }
    }
    pthread_mutex_unlock(&lock);
}

static void thread_exit(void *exiting)
{
    struct thread *thread = exiting;
    this_thread = NULL;
    if (recorder_state() == RECORDER_STOPPED)
        return;
    if (thread->keep == KEEP_EVENTS) {
        call_abandon_from(thread, 0);
        call_settle(thread, now_ticks());
    }
    NOTIFY_DATA_SOURCES(thread_end, thread);
    totals_retire(thread);
    PUBLISH(thread->exited, true);
    /* Only the flusher of a trace frees threads by itself. */
    if (recorder_state() == RECORDER_RUNNING &&
        (settings.sync_flush || settings.mode != MODE_TRACE))
        drainer.drain_all(true);
}

static void prepare_threads(void)
{
    pthread_key_create(&exit_key, thread_exit);
    EACH_DATA_SOURCE (each) {
        size_t lines = ((*each)->thread_bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
        (*each)->thread_offset = thread_bytes;
        thread_bytes += lines * CACHE_LINE_BYTES;
    }
}

static void forget_this_thread(void)
{
    this_thread = NULL;
}

DATA_SOURCE(threads_source, .prepare = prepare_threads, .state_changed = threads_request_review,
            .forked = forget_this_thread);
