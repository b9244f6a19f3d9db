#include "pmpi/flush/drain.h"

#include "pmpi/base/app_state.h"
#include "pmpi/base/clock.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/core/settings.h"
#include "pmpi/flush/live.h"

static struct {
    pthread_mutex_t lock;
    struct journal_writer *writer; /* null before it is opened and after it is closed */
    bool halted;                   /* by a write error or the size limit */
    uint64_t budget_bytes;         /* left of MPITRACE_MAX_SIZE, or UINT64_MAX */
    uint64_t sampled_ticks, first_pause_ticks;
    size_t pause_bytes;
    uint8_t pauses[1024];
} drain;

static void append(struct chunk_header header, const uint8_t *payload, size_t bytes)
{
    if (!drain.writer || drain.halted || (!bytes && header.kind != CHUNK_PAUSES))
        return;
    int error = journal_writer_append(drain.writer, header, payload, bytes);
    if (error) {
        drain.halted = true;
        recorder_fail(ENDING_WRITE_ERROR, error);
    }
}

/* As one chunk, past the queue: that needs no memory. */
static void write_definitions(const struct definition *definitions, size_t count)
{
    uint8_t encoded[2048], *end = encoded;
    _Static_assert((2 + TOTALS_MAX_NUMBERS) * JOURNAL_MAX_NUMBER_BYTES <= 2048, "totals must fit");
    for (size_t i = 0; i < count; i++)
        if (definition_bound(definitions[i]) <= (size_t)(encoded + sizeof encoded - end))
            end = definition_encode(end, definitions[i]);
    append((struct chunk_header){.kind = CHUNK_DEFINITIONS}, encoded, (size_t)(end - encoded));
}

static void write_definition(struct definition definition)
{
    write_definitions(&definition, 1);
}

static void write_clock_sample(void)
{
    struct clock_sample now = clock_sample();
    drain.sampled_ticks = now.ticks;
    write_definition((struct definition){
        DEFINE_CLOCK_SAMPLE, NUMBERS(now.ticks, now.monotonic_ns, now.unix_ns), NULL, 0});
}

static void write_ending(enum ending ending, int detail)
{
    write_clock_sample();
    write_definition(
        (struct definition){DEFINE_ENDING, NUMBERS(ending, (uint32_t)detail), NULL, 0});
}

static void write_queued_definitions(void)
{
    struct text queued = definitions_take();
    append((struct chunk_header){.kind = CHUNK_DEFINITIONS}, (const uint8_t *)queued.bytes,
           queued.length);
}

static void halt_at_size_limit(void)
{
    if (drain.halted)
        return;
    write_ending(ENDING_SIZE_LIMIT, 0);
    drain.halted = true;
    recorder_fail(ENDING_SIZE_LIMIT, 0);
}

void drain_append(struct chunk_header header, const uint8_t *payload, size_t bytes)
{
    write_queued_definitions();
    if (header.kind == CHUNK_SAMPLES && !size_limit_charge_samples(&drain.budget_bytes, bytes))
        halt_at_size_limit();
    append(header, payload, bytes);
}

static void drain_sources(bool ending)
{
    if (ACQUIRE(process.started_ticks))
        NOTIFY_DATA_SOURCES(drain, ending);
}

static void write_pauses(void)
{
    append((struct chunk_header){.kind = CHUNK_PAUSES}, drain.pauses, drain.pause_bytes);
    drain.pause_bytes = 0;
}

/* Writes what is new in the thread's oldest block, and returns how far that is written. */
static uint32_t write_events(struct thread *thread, struct block *block, uint64_t until_ticks)
{
    uint32_t published = ACQUIRE(block->published);
    if (published == block->written)
        return published;
    write_queued_definitions();
    /* The converter streams, so it must know of a pause before the events that follow it. */
    if (drain.pause_bytes && drain.first_pause_ticks <= until_ticks)
        write_pauses();
    const uint8_t *items = block->data + block->written;
    size_t bytes = published - block->written;
    size_t allowed = size_limit_charge(&drain.budget_bytes, items, bytes);
    append((struct chunk_header){.kind = CHUNK_EVENTS,
                                 .thread = thread->number,
                                 .block = block->number,
                                 .offset = block->written},
           items, allowed);
    if (allowed < bytes)
        halt_at_size_limit();
    return block->written = published;
}

static bool write_full_block(struct thread *thread)
{
    struct block *block = ACQUIRE(thread->oldest);
    struct block *next = block ? ACQUIRE(block->next) : NULL;
    if (!next)
        return false;
    write_events(thread, block, block->closed_ticks);
    PUBLISH(thread->oldest, next);
    pool_give_back(block);
    return true;
}

static void write_current_block(struct thread *thread, bool finalized)
{
    struct block *block = ACQUIRE(thread->oldest);
    if (!block || ACQUIRE(block->next))
        return;
    uint32_t offset = write_events(thread, block, UINT64_MAX);
    uint8_t items[PROGRESS_MAX_BYTES];
    size_t bytes = progress_encode(thread, !finalized, items);
    /* If the thread has moved on meanwhile, the next round will do better. */
    if (!bytes || ACQUIRE(block->published) != offset || ACQUIRE(block->next))
        return;
    drain_append((struct chunk_header){.kind = CHUNK_PROGRESS,
                                       .thread = thread->number,
                                       .block = block->number,
                                       .offset = offset},
                 items, bytes);
}

static void write_everything(bool finalized)
{
    write_queued_definitions();
    EACH_THREAD (thread) {
        /* Bounded, or a thread that fills blocks as fast as they are written would keep us. */
        for (uint32_t left = pool_block_count() + 1; left && write_full_block(thread); left--)
            ;
        write_current_block(thread, finalized);
    }
    write_pauses();
}

static void write_profile(void)
{
    uint64_t numbers[TOTALS_MAX_NUMBERS];
    EACH_THREAD (thread) {
        const struct totals *totals = ACQUIRE(thread->totals.first);
        write_queued_definitions();
        for (; totals; totals = totals->next)
            write_definition((struct definition){
                DEFINE_TOTALS, numbers, totals_fields(totals, thread->number, numbers), NULL, 0});
    }
    write_definition((struct definition){DEFINE_SPAN,
                                         NUMBERS(rank_clock.first.ticks, process.started_ticks,
                                                 PEEK(process.finalize_ticks), now_ticks()),
                                         NULL, 0});
}

static void write_last_words(enum ending ending, int detail)
{
    drain_sources(true);
    write_everything(ending == ENDING_FINALIZE);
    if (settings.mode == MODE_PROFILE)
        write_profile();
    uint64_t failure = recorder_failure();
    if (failure)
        write_ending((enum ending)(failure >> 32), (int)(uint32_t)failure);
    else
        write_ending(ending, detail);
}

/* Without a flusher, live conversion too falls to the thread that drains. */
static void write_and_convert_everything(void)
{
    drain_sources(false);
    write_everything(false);
    write_clock_sample();
    while (settings.sync_flush && live_step())
        ;
}

void drain_open(struct journal_writer *writer, uint64_t budget_bytes,
                const struct definition *opening, size_t count)
{
    PRESERVE_APP_STATE(BLOCK_ALL_SIGNALS);
    pthread_mutex_lock(&drain.lock);
    drain.budget_bytes = budget_bytes;
    drain.writer = writer;
    write_definitions(opening, count);
    pthread_mutex_unlock(&drain.lock);
}

bool drain_full_block(struct thread *thread)
{
    pthread_mutex_lock(&drain.lock);
    bool wrote = write_full_block(thread);
    pthread_mutex_unlock(&drain.lock);
    return wrote;
}

static void reap(void)
{
    threads_reap();
    pool_free_spent();
}

void drain_checkpoint(void)
{
    pthread_mutex_lock(&drain.lock);
    drain_sources(false);
    /* Even an empty one tells a live converter that it may go on with the events before it. */
    if (drain.pause_bytes || live_converter())
        write_pauses();
    write_queued_definitions();
    EACH_THREAD (thread) {
        write_current_block(thread, false);
        /* It may have slowed down, and would then go untimed for long. */
        polls_time_next(&thread->polls);
    }
    if (now_ticks() - drain.sampled_ticks > clock_ticks_in(700000000))
        write_clock_sample();
    reap();
    pthread_mutex_unlock(&drain.lock);
}

void drain_totals(void)
{
    pthread_mutex_lock(&drain.lock);
    drain_sources(false);
    write_profile();
    write_clock_sample();
    pthread_mutex_unlock(&drain.lock);
}

void drain_all(bool and_reap)
{
    PRESERVE_APP_STATE(BLOCK_ALL_SIGNALS);
    pthread_mutex_lock(&drain.lock);
    write_and_convert_everything();
    if (and_reap)
        reap();
    pthread_mutex_unlock(&drain.lock);
}

struct block *drain_for_block(struct thread *thread)
{
    PRESERVE_APP_STATE(BLOCK_ALL_SIGNALS);
    pthread_mutex_lock(&drain.lock);
    struct block *block = pool_take();
    if (!block && settings.sync_flush)
        write_and_convert_everything();
    while (!block && !(block = pool_take()) && write_full_block(thread))
        ;
    if (!block) {
        /* Other threads hold all the rest. */
        block = thread->stream.block;
        write_events(thread, block, UINT64_MAX);
        block->number++;
        block->published = block->written = 0;
    }
    pthread_mutex_unlock(&drain.lock);
    return recorder_state() == RECORDER_RUNNING ? block : NULL;
}

static void add_pause(uint32_t thread, uint64_t start_ticks, uint64_t length_ticks)
{
    if (drain.pause_bytes + 3 * (size_t)JOURNAL_MAX_NUMBER_BYTES > sizeof drain.pauses)
        write_pauses();
    if (!drain.pause_bytes)
        drain.first_pause_ticks = start_ticks;
    uint8_t *at = journal_put_number(drain.pauses + drain.pause_bytes, thread);
    at = journal_put_number(journal_put_number(at, start_ticks), length_ticks);
    if (size_limit_charge_pause(&drain.budget_bytes))
        drain.pause_bytes = (size_t)(at - drain.pauses);
}

void drain_add_pause(uint32_t thread, uint64_t start_ticks, uint64_t length_ticks)
{
    pthread_mutex_lock(&drain.lock);
    add_pause(thread, start_ticks, length_ticks);
    pthread_mutex_unlock(&drain.lock);
}

void drain_for_ending(enum ending ending, int detail)
{
    uint64_t start_ticks = now_ticks();
    PRESERVE_APP_STATE(BLOCK_ALL_SIGNALS);
    /* Events are worthless without the definitions. */
    if (definitions_are_free() && lock_patiently(&drain.lock)) {
        write_last_words(ending, detail);
        const struct thread *thread = this_thread;
        if (thread && thread->keep == KEEP_EVENTS) /* in case it goes on */
            add_pause(thread->number, start_ticks, now_ticks() - start_ticks);
        pthread_mutex_unlock(&drain.lock);
    }
}

void drain_close(enum ending ending)
{
    PRESERVE_APP_STATE(BLOCK_ALL_SIGNALS);
    pthread_mutex_lock(&drain.lock);
    write_last_words(ending, 0);
    int error = drain.writer ? journal_writer_close(drain.writer) : 0;
    if (error)
        recorder_fail(ENDING_WRITE_ERROR, error);
    drain.writer = NULL;
    pthread_mutex_unlock(&drain.lock);
}

static void disown_journal(void)
{
    if (drain.writer)
        journal_writer_disown(drain.writer);
    drain.writer = NULL;
}

DATA_SOURCE(drain_source, .forked = disown_journal);
