/* Each part of the text is deflated alone and ends on a whole byte, so that the parts in a row are
 * one stream. Some readers would stop after the first of several. */
#include "analyzer/report/formats/gzip.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/workers.h"

enum { PARTS = 16, PART_BYTES = 1 << 19 };

struct batch {
    const struct gzip *gzip;
    struct part {
        unsigned char *deflated;
        size_t bytes;
        unsigned long checksum;
    } parts[PARTS];
};

static void put(struct gzip *gzip, const void *bytes, size_t count)
{
    if (!gzip->error && fwrite(bytes, 1, count, gzip->output.stream) < count)
        gzip->error = errno ? errno : EIO;
}

static void deflate_part(void *context, unsigned worker, uint32_t index)
{
    (void)worker;
    struct batch *batch = context;
    struct slice slice = slice_of_work(batch->gzip->earlier.length, index, PARTS);
    z_stream stream = {.next_in = (Bytef *)batch->gzip->earlier.bytes + slice.first,
                       .avail_in = (uInt)(slice.end - slice.first)};
    if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    struct part *part = &batch->parts[index];
    part->checksum = crc32(0, stream.next_in, stream.avail_in);
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + 16;
    stream.next_out = part->deflated = reallocate(NULL, stream.avail_out, 1);
    deflate(&stream, Z_SYNC_FLUSH);
    part->bytes = stream.total_out;
    deflateEnd(&stream);
}

static void *compress_earlier(void *context)
{
    struct gzip *gzip = context;
    struct batch batch = {.gzip = gzip};
    if (!gzip->error)
        workers_run(gzip->workers, 0, PARTS, deflate_part, &batch);
    for (unsigned i = 0; i < PARTS; i++) {
        struct slice slice = slice_of_work(gzip->earlier.length, i, PARTS);
        put(gzip, batch.parts[i].deflated, batch.parts[i].bytes);
        gzip->checksum = crc32_combine(gzip->checksum, batch.parts[i].checksum,
                                       (z_off_t)(slice.end - slice.first));
        free(batch.parts[i].deflated);
    }
    gzip->total_bytes += gzip->earlier.length;
    gzip->earlier.length = 0;
    return NULL;
}

static void await_compressor(struct gzip *gzip)
{
    if (gzip->has_compressor)
        pthread_join(gzip->compressor, NULL);
    gzip->has_compressor = false;
}

static void flush(struct gzip *gzip)
{
    await_compressor(gzip);
    struct gzip_text emptied = gzip->earlier;
    gzip->earlier = gzip->text;
    gzip->text = emptied;
    gzip->has_compressor =
        gzip->workers > 1 && pthread_create(&gzip->compressor, NULL, compress_earlier, gzip) == 0;
    if (!gzip->has_compressor)
        compress_earlier(gzip);
}

void gzip_open(struct gzip *gzip, const char *path, unsigned workers)
{
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 3};
    *gzip = (struct gzip){.workers = workers ? workers : workers_available(1)};
    if (!output_open(&gzip->output, path))
        gzip->error = errno;
    put(gzip, header, sizeof header);
}

void gzip_make_room(struct gzip *gzip, size_t bytes)
{
    if (gzip->text.length)
        flush(gzip);
    if (gzip->text.capacity < bytes) {
        gzip->text.capacity = bytes + (size_t)PARTS * PART_BYTES;
        gzip->text.bytes = reallocate(gzip->text.bytes, gzip->text.capacity, 1);
    }
}

bool gzip_close(struct gzip *gzip)
{
    flush(gzip);
    await_compressor(gzip);
    free(gzip->text.bytes);
    free(gzip->earlier.bytes);
    /* An empty last block, the checksum and the length. */
    unsigned char trailer[10] = {3, 0};
    for (int i = 0; i < 4; i++) {
        trailer[2 + i] = (unsigned char)(gzip->checksum >> 8 * i);
        trailer[6 + i] = (unsigned char)(gzip->total_bytes >> 8 * i);
    }
    put(gzip, trailer, sizeof trailer);
    errno = gzip->error;
    return gzip->output.stream && output_close(&gzip->output, !gzip->error);
}
