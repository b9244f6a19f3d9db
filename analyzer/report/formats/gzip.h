/* A gzipped output that is compressed by other threads while its text is written. For perfetto.c.
 */
#ifndef MPITRACE_REPORT_GZIP_H
#define MPITRACE_REPORT_GZIP_H

#include <pthread.h>

#include "analyzer/report/formats/formats.h"

struct gzip_text {
    char *bytes;
    size_t length, capacity;
};

struct gzip {
    struct gzip_text text; /* that is being written */
    unsigned workers;
    bool has_compressor;
    pthread_t compressor; /* while it runs, it alone uses the rest */
    struct gzip_text earlier;
    struct output output;
    int error; /* the errno of the first failure */
    uint64_t total_bytes;
    unsigned long checksum;
};

/* A failure shows when it is closed. A NULL path is standard output, and 0 workers are one
 * for each CPU. */
void gzip_open(struct gzip *gzip, const char *path, unsigned workers);
void gzip_make_room(struct gzip *gzip, size_t bytes);
/* Returns false with errno set. */
bool gzip_close(struct gzip *gzip);

/* Where up to so many bytes may be written. Then gzip_advance takes their end. */
static inline char *gzip_room(struct gzip *gzip, size_t bytes)
{
    if (gzip->text.capacity - gzip->text.length < bytes)
        gzip_make_room(gzip, bytes);
    return gzip->text.bytes + gzip->text.length;
}

static inline void gzip_advance(struct gzip *gzip, const char *end)
{
    gzip->text.length = (size_t)(end - gzip->text.bytes);
}

#endif
