/* Reads the chunks of a journal that may be growing, torn or damaged. */
#ifndef MPITRACE_JOURNAL_READER_H
#define MPITRACE_JOURNAL_READER_H

#include "otf2out/common/descriptor.h"
#include "otf2out/common/failure.h"
#include "otf2out/common/vector.h"
#include "otf2out/format/journal.h"
#include "otf2out/journal/cursor.h"

#include <sys/stat.h>
#include <time.h>

/* A live rank writes every second; the rest is for writes that its node holds back. */
enum { SILENCE_OF_THE_DEAD_S = 120 };

/* The bit in the mode of a copy that was made while its rank was still writing. */
#define JOURNAL_SNAPSHOT_MODE S_ISVTX

/* Where a payload lies. A zeroed one is ready. */
struct chunk_storage {
    byte_vector stored, inflated;
};

struct journal_reader {
    struct failure *failure;
    char *path;
    struct descriptor file;
    uint64_t position; /* of the next chunk */
    uint64_t size;     /* UINT64_MAX while the journal may grow */
    uint32_t damages;  /* stretches passed over so far */
    uint64_t damaged_bytes;
    uint64_t torn_bytes; /* of a last chunk that was not written to its end */
    struct chunk_storage storage;
};

struct chunk {
    struct chunk_header header; /* in this machine's byte order */
    uint64_t position;
    struct cursor payload; /* valid until the next read */
};

void journal_reader_open(struct journal_reader *reader, const char *path, struct failure *failure);

/* Ignores what is appended from now on. Before this, reading waits at a bad chunk. */
void journal_reader_freeze(struct journal_reader *reader);

/* Fewer bytes than asked for only at the end, or on failure. */
size_t journal_reader_bytes(struct journal_reader *reader, uint64_t position, void *into,
                            size_t bytes);

/* The next sound chunk. False if there is none, or on failure. */
bool journal_reader_next(struct journal_reader *reader, struct chunk *chunk);

/* A chunk that journal_reader_next has returned before. */
bool journal_reader_again(struct journal_reader *reader, uint64_t position, struct chunk *chunk);

/* The same into the caller's storage, so that the payload that was read last stays valid. */
bool journal_reader_aside(struct journal_reader *reader, uint64_t position, struct chunk *chunk,
                          struct chunk_storage *storage);
void chunk_storage_free(struct chunk_storage *storage);

/* What the writer's lock says. */
enum journal_use { JOURNAL_LOCKED, JOURNAL_UNLOCKED, JOURNAL_WITHOUT_LOCKS };
enum journal_use journal_reader_probe(struct journal_reader *reader);

/* The same, but gives a dying rank time. `waited_ms` adds up over the journals of one job. */
enum journal_use journal_reader_await_end(struct journal_reader *reader, unsigned *waited_ms);

/* Whether its rank ran on this host. */
bool journal_reader_was_written_here(struct journal_reader *reader);

/* Whether the rank may have been writing at that probe: 0, RUNNING_SURELY or RUNNING_PERHAPS.
 * `now` is by the file system's clock. */
int journal_reader_running(struct journal_reader *reader, enum journal_use probed, bool has_ending,
                           time_t now);

void journal_reader_close(struct journal_reader *reader);

#endif
