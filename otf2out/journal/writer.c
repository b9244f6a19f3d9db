#include "otf2out/journal/writer.h"

#include "otf2out/common/descriptor.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#define ZLIB_CONST
#include <zlib.h>

struct journal_writer {
    struct descriptor file;
    bool deflating;
    z_stream stream;
    uint8_t deflated[32 << 10]; /* a payload that does not shrink to this is stored as it is */
};

struct journal_writer *journal_writer_create(const char *path, bool deflate)
{
    struct journal_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    if (!descriptor_open(&writer->file, path, O_WRONLY | O_CREAT | O_EXCL, LOCK_EX)) {
        free(writer);
        return NULL;
    }
    writer->deflating = deflate && deflateInit(&writer->stream, Z_BEST_SPEED) == Z_OK;
    return writer;
}

/* The deflated size, or 0 if that gains nothing. */
static size_t shrink(struct journal_writer *writer, const uint8_t *payload, size_t bytes)
{
    z_stream *stream = &writer->stream;
    deflateReset(stream);
    stream->next_in = payload;
    stream->avail_in = (uInt)bytes;
    stream->next_out = writer->deflated;
    stream->avail_out = sizeof writer->deflated;
    bool fits = deflate(stream, Z_FINISH) == Z_STREAM_END;
    return fits && stream->total_out < bytes ? stream->total_out : 0;
}

int journal_writer_append(struct journal_writer *writer, struct chunk_header header,
                          const uint8_t *payload, size_t bytes)
{
    if (bytes > JOURNAL_MAX_PAYLOAD_BYTES)
        return EMSGSIZE;
    size_t deflated_bytes = writer->deflating ? shrink(writer, payload, bytes) : 0;
    const uint8_t *stored = deflated_bytes ? writer->deflated : payload;
    size_t stored_bytes = deflated_bytes ? deflated_bytes : bytes;

    header.magic = htole32(JOURNAL_MAGIC);
    header.version = htole16(JOURNAL_VERSION);
    header.flags = deflated_bytes ? CHUNK_DEFLATED : 0;
    header.stored_bytes = htole32((uint32_t)stored_bytes);
    header.raw_bytes = htole32((uint32_t)bytes);
    header.thread = htole32(header.thread);
    header.block = htole32(header.block);
    header.offset = htole32(header.offset);
    size_t unchecked = offsetof(struct chunk_header, version);
    uLong crc = crc32_z(0, (const uint8_t *)&header + unchecked, sizeof header - unchecked);
    header.crc = htole32((uint32_t)crc32_z(crc, stored, stored_bytes));

    struct iovec parts[] = {{&header, sizeof header}, {(void *)stored, stored_bytes}};
    return descriptor_write(&writer->file, parts, 2);
}

/* The application's allocator may still be locked in a fork handler, so this is never freed. It
 * stays reachable, lest the application's leak checker report it. */
static struct journal_writer *volatile disowned;

void journal_writer_disown(struct journal_writer *writer)
{
    disowned = writer;
    descriptor_close(&writer->file);
}

int journal_writer_close(struct journal_writer *writer)
{
    int error = descriptor_close(&writer->file);
    if (writer->deflating)
        deflateEnd(&writer->stream);
    free(writer);
    return error;
}
