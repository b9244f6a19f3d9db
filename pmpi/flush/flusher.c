#include "pmpi/flush/flusher.h"

#include "pmpi/base/clock.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/flush/background.h"
#include "pmpi/flush/drain.h"
#include "pmpi/flush/live.h"

enum { NAP_NS = 200000 };

/* A rank that waits for another loses that one's pauses as well as its own, unless they coincide.
 * So a node's flushers all wake at multiples of the same periods. */
enum { BEAT_NS = 400000, SHORTEST_REST_NS = CHECKPOINT_PERIOD_NS / 64 };

/* The rests are halved or doubled until this many blocks fill up during one. */
enum { FEW_BLOCKS = 4, MANY_BLOCKS = 16 };

/* Waking costs as much as writing a block, so a second follows one that took less than this. */
enum { QUICK_WRITE_NS = 60000 };

static struct {
    bool started, resting, stopping;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t roused;
} flusher;

static void tell_sources_of_waking(void)
{
    if (ACQUIRE(process.started_ticks))
        NOTIFY_DATA_SOURCES(flusher_woke);
}

static uint64_t next_multiple(uint64_t period_ns, uint64_t after_ns)
{
    return after_ns - after_ns % period_ns + period_ns;
}

/* On spare CPUs it holds up no rank, and with naps a live conversion would fall behind. */
static void nap(uint64_t ns)
{
    if (!ACQUIRE(process.started_ticks) || !has_spare_cpus())
        sleep_ns(ns);
    tell_sources_of_waking();
}

static void nap_until_beat(void)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    nap(next_multiple(BEAT_NS, now_ns + NAP_NS / 2) - now_ns);
}

static void rest(uint64_t until_ns)
{
    struct timespec until = timespec_of(until_ns);
    pthread_mutex_lock(&flusher.lock);
    SHARE(flusher.resting, true);
    if (!PEEK(flusher.stopping))
        pthread_cond_timedwait(&flusher.roused, &flusher.lock, &until);
    SHARE(flusher.resting, false);
    pthread_mutex_unlock(&flusher.lock);
    tell_sources_of_waking();
}

/* One or two blocks of each thread. Returns how many in all. */
static unsigned write_a_round(void)
{
    unsigned blocks = 0;
    EACH_THREAD (thread) {
        uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
        if (!drain_full_block(thread))
            continue;
        bool quick = clock_ns(CLOCK_MONOTONIC) - start_ns < QUICK_WRITE_NS;
        blocks += 1 + (quick && drain_full_block(thread));
        nap_until_beat();
        if (pool_touch_ahead())
            nap_until_beat();
    }
    return blocks;
}

static uint64_t adapt_rest(uint64_t rest_ns, uint64_t blocks)
{
    if (blocks > MANY_BLOCKS && rest_ns > SHORTEST_REST_NS)
        return rest_ns / 2;
    return blocks < FEW_BLOCKS && rest_ns < CHECKPOINT_PERIOD_NS ? 2 * rest_ns : rest_ns;
}

static void write_events_until_stopped(void)
{
    uint64_t checkpoint_ns = next_multiple(CHECKPOINT_PERIOD_NS, clock_ns(CLOCK_MONOTONIC));
    uint64_t rest_ns = CHECKPOINT_PERIOD_NS, blocks_since_rest = 0;
    while (!PEEK(flusher.stopping)) {
        unsigned blocks = write_a_round();
        blocks_since_rest += blocks;
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        bool overdue = now_ns >= checkpoint_ns + CHECKPOINT_PERIOD_NS / 4;
        /* A thread with a backlog gets no checkpoint, so give that a moment to clear. */
        if (now_ns >= checkpoint_ns && (!blocks || overdue)) {
            drain_checkpoint();
            checkpoint_ns = next_multiple(CHECKPOINT_PERIOD_NS, now_ns);
        }
        if (blocks)
            continue;
        if (live_step()) {
            nap(NAP_NS);
            continue;
        }
        rest_ns = adapt_rest(rest_ns, blocks_since_rest);
        blocks_since_rest = 0;
        rest(next_multiple(rest_ns, now_ns));
    }
}

/* Ever more rarely, so that the journal of a long run stays small, and a kill loses a sixteenth. */
static void write_totals_until_stopped(void)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    while (!PEEK(flusher.stopping)) {
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), period_ns = (now_ns - start_ns) / 16;
        rest(now_ns + (period_ns > CHECKPOINT_PERIOD_NS ? period_ns : CHECKPOINT_PERIOD_NS));
        if (!PEEK(flusher.stopping) && recorder_state() == RECORDER_RUNNING)
            drain_totals();
    }
}

static void *run(void *unused)
{
    (void)unused;
    background_thread_begin();
    if (settings.mode == MODE_PROFILE)
        write_totals_until_stopped();
    else
        write_events_until_stopped();
    return NULL;
}

int flusher_start(void (*bind)(pthread_t))
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&flusher.roused, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int error = background_thread_start(&flusher.thread, run);
    flusher.started = error == 0;
    if (flusher.started) {
        bind(flusher.thread);
        background_threads_follow(flusher.thread);
    }
    return error;
}

static void rouse(void)
{
    pthread_mutex_lock(&flusher.lock);
    SHARE(flusher.resting, false);
    pthread_mutex_unlock(&flusher.lock);
    pthread_cond_signal(&flusher.roused);
}

/* Costs a system call only if it is resting. */
static void wake(void)
{
    if (PEEK(flusher.resting))
        rouse();
}

void flusher_stop(void)
{
    if (!flusher.started || PEEK(flusher.stopping))
        return;
    SHARE(flusher.stopping, true);
    rouse();
    pthread_join(flusher.thread, NULL);
}

static void connect_threads(void)
{
    drainer = (struct drainer){wake, drain_for_block, drain_all};
}

DATA_SOURCE(flusher_source, .start = connect_threads);
