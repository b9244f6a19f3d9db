/* A gzipped output that is compressed by several threads. For perfetto.c. */
#ifndef MPITRACE_REPORT_GZIP_H
#define MPITRACE_REPORT_GZIP_H

#include "analyzer/report/formats/formats.h"

struct gzip {
    struct output output;
    int error; /* the errno of the first failure */
    unsigned workers;
    char *text; /* that is still to be compressed */
    size_t length, capacity;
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
    if (gzip->capacity - gzip->length < bytes)
        gzip_make_room(gzip, bytes);
    return gzip->text + gzip->length;
}

static inline void gzip_advance(struct gzip *gzip, const char *end)
{
    gzip->length = (size_t)(end - gzip->text);
}

#endif
