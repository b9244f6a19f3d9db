#include "otf2out/events/stream.h"

#include "otf2out/format/archive.h"
#include "otf2out/output/folder.h"

#include <stdlib.h>

void stream_open(struct stream *stream, const char *journal_path, const char *folder,
                 unsigned writers, struct failure *failure)
{
    *stream = (struct stream){.failure = failure, .folder = folder, .writers = writers};
    journal_reader_open(&stream->reader, journal_path, failure);
    definitions_init(&stream->definitions, failure);
}

/* Null on failure. */
static struct thread_stream *find_thread(struct stream *stream, uint32_t id)
{
    uint32_t number = dictionary_intern(&stream->thread_ids, &id, sizeof id);
    if (number < stream->threads.count)
        return stream->threads.at[number];
    struct thread_stream *thread =
        number == DICTIONARY_NO_MEMORY ? NULL : calloc(1, sizeof *thread);
    if (!thread || !VECTOR_REACH(&stream->threads, (size_t)number + 1)) {
        allocated(stream->failure, false);
        free(thread);
        return NULL;
    }
    stream->threads.at[number] = thread;
    thread->thread = id;
    return thread;
}

static void read_pauses(struct stream *stream, struct cursor payload)
{
    while (cursor_left(&payload) && !failed(stream->failure)) {
        uint64_t id = cursor_number(&payload);
        struct pause pause = {.start_ticks = cursor_ticks(&payload), .cause = PAUSE_FLUSHER_CPU};
        pause.length_ticks = cursor_ticks(&payload);
        struct thread_stream *thread = payload.broken ? NULL : find_thread(stream, (uint32_t)id);
        if (thread)
            allocated(stream->failure, pause_queue_push(&thread->sources.flusher_pauses, pause));
    }
}

static void read_definitions(struct stream *stream, const struct chunk *chunk)
{
    uint64_t samples = stream->definitions.facts.samples;
    definitions_read(&stream->definitions, chunk->payload);
    if (stream->definitions.facts.samples == samples)
        return;
    /* After a whole second, no more of them will come. */
    if (stream->clock_position > stream->pauses_position)
        stream->pauses_position = stream->clock_position;
    if (stream->clock_position > stream->samples_position)
        stream->samples_position = stream->clock_position;
    stream->clock_position = chunk->position;
}

static void note_samples(struct stream *stream, const struct chunk *chunk)
{
    if (!cursor_left(&chunk->payload)) {
        stream->samples_position = chunk->position;
        return;
    }
    uint32_t number = chunk->header.thread;
    struct thread_stream *thread =
        find_thread(stream, number == THREAD_WITHOUT_EVENTS ? 0 : number);
    if (!thread)
        return;
    thread->has_items = true;
    sample_queue_add(&thread->sources.samples, &stream->reader, chunk, &stream->definitions.facts);
}

/* Whether all that goes between the events of a chunk has been read. */
static bool is_settled(const struct stream *stream, uint64_t position)
{
    const struct sampling_facts *sampling = &stream->definitions.facts.sampling;
    return position < stream->pauses_position &&
           (position < stream->samples_position || !sampling->method || sampling->stopped);
}

static void note_items(struct stream *stream, const struct chunk *chunk)
{
    struct thread_stream *thread = find_thread(stream, chunk->header.thread);
    if (!thread)
        return;
    thread->has_items = true;
    if (chunk->header.kind == CHUNK_PROGRESS) {
        thread->progress_position = chunk->position;
        return;
    }
    struct chunk_note note = {chunk->position, stream->reader.damages};
    allocated(stream->failure, VECTOR_APPEND(&thread->chunks, note));
    definitions_note_events(&stream->definitions);
}

static bool scan_chunk(struct stream *stream)
{
    const struct rank_facts *facts = &stream->definitions.facts;
    uint64_t damaged_bytes = stream->reader.damaged_bytes;
    struct chunk chunk;
    if (failed(stream->failure) || !journal_reader_next(&stream->reader, &chunk))
        return false;
    stream->definitions.id_limit += stream->reader.damaged_bytes - damaged_bytes;
    uint8_t kind = chunk.header.kind;
    if (kind == CHUNK_DEFINITIONS)
        read_definitions(stream, &chunk);
    if (!facts->ranks || facts->profile)
        return true;
    /* Thread 0 always has a location, and the first claim to a writer. */
    if (stream->threads.count == 0 && !find_thread(stream, 0))
        return false;
    if (kind == CHUNK_EVENTS || kind == CHUNK_PROGRESS) {
        note_items(stream, &chunk);
    } else if (kind == CHUNK_PAUSES) {
        read_pauses(stream, chunk.payload);
        stream->pauses_position = chunk.position;
    } else if (kind == CHUNK_SAMPLES) {
        note_samples(stream, &chunk);
    }
    return true;
}

static bool open_location(struct stream *stream, struct thread_stream *thread)
{
    if (!stream->folder_made)
        folder_make_for_locations(stream->folder, stream->failure);
    stream->folder_made = true;
    if (!thread->location && !failed(stream->failure))
        thread->location =
            location_open(stream->folder, thread->thread, &stream->definitions, &thread->sources);
    return !failed(stream->failure);
}

static void begin_gap(struct thread_stream *thread)
{
    if (!thread->in_gap)
        location_note_gap(thread->location);
    thread->in_gap = true;
}

/* Damage may have taken a block's last chunk, and nothing in the next block would show it. So any
 * damage counts against each thread that cannot prove that it lost nothing. */
static void convert_chunk(struct stream *stream, struct thread_stream *thread,
                          struct chunk_note note)
{
    struct chunk chunk;
    if (!open_location(stream, thread) ||
        !journal_reader_again(&stream->reader, note.position, &chunk))
        return;
    const struct chunk_header *header = &chunk.header;
    bool same_block = header->block == thread->block;
    if (header->block < thread->block || (same_block && header->offset < thread->offset))
        return;
    bool follows = same_block ? header->offset == thread->offset
                              : header->block - 1 == thread->block && header->offset == 0 &&
                                    note.damages == thread->damages;
    if (!follows)
        begin_gap(thread);
    if (header->offset == 0 || header->kind == CHUNK_PROGRESS)
        thread->in_gap = false;
    thread->block = header->block;
    thread->offset = header->offset + header->raw_bytes;
    thread->damages = note.damages;
    if (!thread->in_gap && !location_convert(thread->location, chunk.payload, header->version))
        begin_gap(thread);
}

static bool convert_next_chunk(struct stream *stream, struct thread_stream *thread)
{
    if (failed(stream->failure) || thread->next_chunk == thread->chunks.count ||
        !is_settled(stream, thread->chunks.at[thread->next_chunk].position))
        return false;
    convert_chunk(stream, thread, thread->chunks.at[thread->next_chunk++]);

    size_t waiting = thread->chunks.count - thread->next_chunk;
    if (thread->next_chunk > waiting) {
        for (size_t i = 0; i < waiting; i++)
            thread->chunks.at[i] = thread->chunks.at[thread->next_chunk + i];
        thread->chunks.count = waiting;
        thread->next_chunk = 0;
    }
    return true;
}

bool stream_step(struct stream *stream)
{
    for (size_t i = 0; i < stream->threads.count && i < stream->writers; i++)
        if (stream->threads.at[i]->thread < FIRST_SHARING_THREAD &&
            convert_next_chunk(stream, stream->threads.at[i]))
            return !failed(stream->failure);
    return scan_chunk(stream) && !failed(stream->failure);
}

static void convert_rest(struct stream *stream, struct thread_stream *thread)
{
    while (convert_next_chunk(stream, thread))
        continue;
    uint32_t damages = stream->reader.damages;
    if (thread->progress_position)
        convert_chunk(stream, thread, (struct chunk_note){thread->progress_position, damages});
    if (thread->damages != damages && !failed(stream->failure))
        begin_gap(thread);
}

/* Writes a thread's location, and with `sharers` goes on with as many of them as fit after it. */
static void finish_location(struct stream *stream, struct thread_stream *thread,
                            sharer_vector *sharers)
{
    if (!open_location(stream, thread))
        return;
    struct location *location = thread->location;
    convert_rest(stream, thread);
    for (struct sharer *next; sharers && !failed(stream->failure) &&
                              (next = sharers_take(sharers, location_end_thread(location)));) {
        location_begin_next_thread(location, next->first_ticks, &next->thread->sources);
        next->thread->location = location;
        convert_rest(stream, next->thread);
        next->thread->location = NULL;
    }
    thread->events = location_close(location);
    thread->location = NULL;
    thread->has_location = true;
}

/* 0 if the thread is to have a location to itself. */
static uint64_t first_ticks_of_sharer(struct stream *stream, const struct thread_stream *thread)
{
    struct chunk chunk;
    if (thread->thread < FIRST_SHARING_THREAD || thread->keeps_apart || !thread->chunks.count ||
        !journal_reader_again(&stream->reader, thread->chunks.at[0].position, &chunk))
        return 0;
    uint64_t ticks = chunk.header.offset == 0 ? items_first_ticks(chunk.payload) : 0;
    return earlier_ticks(ticks, sample_queue_first_ticks(&thread->sources.samples));
}

static void finish_threads(struct stream *stream)
{
    /* What the kernel counted for a thread that lived to the end names it by its location. */
    const id_vector *living = &stream->definitions.living_threads;
    for (size_t i = 0; stream->threads.count && i < living->count; i++) {
        struct thread_stream *thread = find_thread(stream, living->at[i]);
        if (thread)
            thread->keeps_apart = true;
    }
    sharer_vector sharers = {0};
    for (size_t i = 0; i < stream->threads.count; i++) {
        struct thread_stream *thread = stream->threads.at[i];
        struct sharer sharer = {first_ticks_of_sharer(stream, thread), thread, 0};
        if (sharer.first_ticks)
            allocated(stream->failure, VECTOR_APPEND(&sharers, sharer));
        else if (thread->has_items || thread->thread == 0)
            finish_location(stream, thread, NULL);
    }
    sharers_sort(&sharers);
    for (struct sharer *first; (first = sharers_take(&sharers, 0));)
        finish_location(stream, first->thread, &sharers);
    VECTOR_FREE(&sharers);
}

void stream_finish(struct stream *stream)
{
    journal_reader_freeze(&stream->reader);
    if (stream->writers == 0)
        stream->writers = 1;
    while (stream_step(stream))
        continue;
    stream->pauses_position = stream->samples_position = UINT64_MAX;
    finish_threads(stream);

    struct rank_facts *facts = &stream->definitions.facts;
    facts->damages = stream->reader.damages;
    facts->damaged_bytes = stream->reader.damaged_bytes;
    facts->torn_bytes = stream->reader.torn_bytes;
}

void stream_free(struct stream *stream)
{
    for (size_t i = 0; i < stream->threads.count; i++) {
        struct thread_stream *thread = stream->threads.at[i];
        if (thread->location)
            location_close(thread->location);
        VECTOR_FREE(&thread->chunks);
        VECTOR_FREE(&thread->sources.flusher_pauses.pauses);
        sample_queue_free(&thread->sources.samples);
        free(thread);
    }
    VECTOR_FREE(&stream->threads);
    dictionary_free(&stream->thread_ids);
    definitions_free(&stream->definitions);
    journal_reader_close(&stream->reader);
}
