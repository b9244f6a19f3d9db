#include "otf2out/journal/reader.h"

#include "otf2out/journal/facts.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum verdict { SOUND, CUT_SHORT, DAMAGED };

void journal_reader_open(struct journal_reader *reader, const char *path, struct failure *failure)
{
    *reader = (struct journal_reader){.failure = failure, .size = UINT64_MAX, .path = strdup(path)};
    if (!descriptor_open(&reader->file, path, O_RDONLY | O_NONBLOCK, 0))
        fail_on_file(failure, "read", path);
    allocated(failure, reader->path);
}

void journal_reader_freeze(struct journal_reader *reader)
{
    struct stat status;
    if (failed(reader->failure))
        return;
    if (fstat(descriptor_fd(&reader->file), &status) == 0)
        reader->size = (uint64_t)status.st_size;
    else
        fail_on_file(reader->failure, "read", reader->path);
}

size_t journal_reader_bytes(struct journal_reader *reader, uint64_t position, void *into,
                            size_t bytes)
{
    size_t done = 0;
    while (done < bytes && position + done < reader->size && !failed(reader->failure)) {
        ssize_t got =
            descriptor_read(&reader->file, (uint8_t *)into + done, bytes - done, position + done);
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else
            fail_on_file(reader->failure, "read", reader->path);
    }
    return done;
}

static struct chunk_header in_host_order(struct chunk_header header)
{
    header.magic = le32toh(header.magic);
    header.crc = le32toh(header.crc);
    header.version = le16toh(header.version);
    header.stored_bytes = le32toh(header.stored_bytes);
    header.raw_bytes = le32toh(header.raw_bytes);
    header.thread = le32toh(header.thread);
    header.block = le32toh(header.block);
    header.offset = le32toh(header.offset);
    return header;
}

static enum verdict unpack(struct journal_reader *reader, struct chunk *chunk)
{
    const struct chunk_header *header = &chunk->header;
    const uint8_t *raw = reader->storage.stored.at;
    uLongf raw_bytes = header->stored_bytes;
    if (header->flags & CHUNK_DEFLATED) {
        raw_bytes = header->raw_bytes;
        if (!allocated(reader->failure, VECTOR_REACH(&reader->storage.inflated, raw_bytes + 1)))
            return DAMAGED;
        int status = uncompress(reader->storage.inflated.at, &raw_bytes, raw, header->stored_bytes);
        if (!allocated(reader->failure, status != Z_MEM_ERROR) || status != Z_OK)
            return DAMAGED;
        raw = reader->storage.inflated.at;
    }
    chunk->payload = (struct cursor){raw, raw + raw_bytes, false};
    return raw_bytes == header->raw_bytes ? SOUND : DAMAGED;
}

static bool matches_checksum(const struct chunk_header *on_disk, const uint8_t *stored,
                             size_t bytes)
{
    size_t unchecked = offsetof(struct chunk_header, version);
    uLong crc = crc32_z(0, (const uint8_t *)on_disk + unchecked, sizeof *on_disk - unchecked);
    return crc32_z(crc, stored, bytes) == le32toh(on_disk->crc);
}

enum reading { FIRST_READING, LATER_READING };

/* A journal only grows, so a chunk's checksum is tested once. */
static enum verdict read_chunk(struct journal_reader *reader, uint64_t position,
                               enum reading reading, struct chunk *chunk)
{
    struct chunk_header on_disk;
    if (journal_reader_bytes(reader, position, &on_disk, sizeof on_disk) < sizeof on_disk)
        return CUT_SHORT;
    *chunk = (struct chunk){.header = in_host_order(on_disk), .position = position};
    const struct chunk_header *header = &chunk->header;
    size_t bytes = header->stored_bytes;
    if (header->magic != JOURNAL_MAGIC || bytes > JOURNAL_MAX_PAYLOAD_BYTES ||
        header->raw_bytes > JOURNAL_MAX_PAYLOAD_BYTES)
        return DAMAGED;
    position += sizeof on_disk;
    if (position + bytes > reader->size ||
        !allocated(reader->failure, VECTOR_REACH(&reader->storage.stored, bytes + 1)) ||
        journal_reader_bytes(reader, position, reader->storage.stored.at, bytes) < bytes)
        return CUT_SHORT;
    if (reading == FIRST_READING && !matches_checksum(&on_disk, reader->storage.stored.at, bytes))
        return DAMAGED;
    if (header->version == 0 || header->version > JOURNAL_VERSION) {
        fail(reader->failure,
             "%.300s has format version %u, and this mpitrace reads up to version %d", reader->path,
             header->version, JOURNAL_VERSION);
        return DAMAGED;
    }
    return unpack(reader, chunk);
}

static bool find_sound_chunk(struct journal_reader *reader, uint64_t position, struct chunk *chunk)
{
    const uint32_t magic = htole32(JOURNAL_MAGIC);
    uint8_t window[4096];
    size_t bytes;
    while ((bytes = journal_reader_bytes(reader, position, window, sizeof window)) >=
           sizeof magic) {
        const uint8_t *found = memmem(window, bytes, &magic, sizeof magic);
        if (!found) {
            position += bytes - sizeof magic + 1;
            continue;
        }
        position += (uint64_t)(found - window);
        if (read_chunk(reader, position++, FIRST_READING, chunk) == SOUND)
            return true;
    }
    return false;
}

bool journal_reader_next(struct journal_reader *reader, struct chunk *chunk)
{
    if (reader->position >= reader->size)
        return false;
    enum verdict verdict = read_chunk(reader, reader->position, FIRST_READING, chunk);
    if (verdict != SOUND) {
        if (reader->size == UINT64_MAX)
            return false;
        bool found = find_sound_chunk(reader, reader->position + 1, chunk);
        uint64_t skipped = (found ? chunk->position : reader->size) - reader->position;
        reader->position += skipped;
        if (found || verdict == DAMAGED) {
            reader->damages++;
            reader->damaged_bytes += skipped;
        } else {
            reader->torn_bytes = skipped;
        }
        if (!found)
            return false;
    }
    reader->position += sizeof chunk->header + chunk->header.stored_bytes;
    return true;
}

bool journal_reader_again(struct journal_reader *reader, uint64_t position, struct chunk *chunk)
{
    if (read_chunk(reader, position, LATER_READING, chunk) == SOUND)
        return true;
    fail(reader->failure, "%.400s changed while it was being read", reader->path);
    return false;
}

bool journal_reader_aside(struct journal_reader *reader, uint64_t position, struct chunk *chunk,
                          struct chunk_storage *storage)
{
    struct chunk_storage own = reader->storage;
    reader->storage = *storage;
    bool sound = journal_reader_again(reader, position, chunk);
    *storage = reader->storage;
    reader->storage = own;
    return sound;
}

void chunk_storage_free(struct chunk_storage *storage)
{
    VECTOR_FREE(&storage->stored);
    VECTOR_FREE(&storage->inflated);
}

enum journal_use journal_reader_probe(struct journal_reader *reader)
{
    /* Only an exclusive lock meets the shared one of earlier releases, but NFS refuses it to a
     * reader. */
    int fd = descriptor_fd(&reader->file);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 && (errno != EBADF || flock(fd, LOCK_SH | LOCK_NB) != 0))
        return errno == EWOULDBLOCK ? JOURNAL_LOCKED : JOURNAL_WITHOUT_LOCKS;
    (void)flock(fd, LOCK_UN);
    return JOURNAL_UNLOCKED;
}

/* Open MPI's ranks outlive a killed mpirun by a second. */
enum journal_use journal_reader_await_end(struct journal_reader *reader, unsigned *waited_ms)
{
    enum { PATIENCE_MS = 2000, STEP_MS = 20 };
    enum journal_use use;
    while ((use = journal_reader_probe(reader)) == JOURNAL_LOCKED && *waited_ms < PATIENCE_MS) {
        nanosleep(&(struct timespec){.tv_nsec = STEP_MS * 1000000L}, NULL);
        *waited_ms += STEP_MS;
    }
    return use;
}

bool journal_reader_was_written_here(struct journal_reader *reader)
{
    enum { NUMBERS_BEFORE_HOST = 6 };
    struct chunk first;
    struct utsname here;
    if (read_chunk(reader, 0, FIRST_READING, &first) != SOUND ||
        cursor_number(&first.payload) != DEFINE_RANK)
        return false;
    struct cursor fields = cursor_string(&first.payload);
    for (int i = 0; i < NUMBERS_BEFORE_HOST; i++)
        cursor_number(&fields);
    struct cursor host = cursor_string(&fields);
    return uname(&here) == 0 && cursor_left(&host) == strlen(here.nodename) &&
           memcmp(host.at, here.nodename, cursor_left(&host)) == 0;
}

int journal_reader_running(struct journal_reader *reader, enum journal_use probed, bool has_ending,
                           time_t now)
{
    struct stat status;
    if (probed == JOURNAL_LOCKED)
        return RUNNING_SURELY;
    if (fstat(descriptor_fd(&reader->file), &status) != 0)
        return has_ending ? 0 : RUNNING_PERHAPS;
    if (status.st_mode & JOURNAL_SNAPSHOT_MODE)
        return RUNNING_SURELY;
    /* A lock says nothing where there are none, and some file systems keep them per node. */
    if (has_ending || (probed == JOURNAL_UNLOCKED && journal_reader_was_written_here(reader)))
        return 0;
    return now - status.st_mtime < SILENCE_OF_THE_DEAD_S ? RUNNING_PERHAPS : 0;
}

void journal_reader_close(struct journal_reader *reader)
{
    descriptor_close(&reader->file);
    free(reader->path);
    chunk_storage_free(&reader->storage);
}
