/* Appends chunks to a journal file. One thread at a time. Appending allocates nothing, so it also
 * works while the process is dying. */
#ifndef MPITRACE_JOURNAL_WRITER_H
#define MPITRACE_JOURNAL_WRITER_H

#include "otf2out/format/journal.h"

#include <stdbool.h>
#include <stddef.h>

struct journal_writer;

/* Creates the file, which must not exist, and holds a flock on it until it is closed: that is how a
 * reader knows that the rank is alive. It is exclusive, since NFS gives a writer no other kind.
 * Null, with errno set, on failure. */
struct journal_writer *journal_writer_create(const char *path, bool deflate);

/* Takes kind, thread, block and offset from `header`. Returns 0 or an errno value. */
int journal_writer_append(struct journal_writer *writer, struct chunk_header header,
                          const uint8_t *payload, size_t bytes);

/* In the child of a fork: lets go of the file and does nothing else. */
void journal_writer_disown(struct journal_writer *writer);

/* Returns 0 or an errno value. */
int journal_writer_close(struct journal_writer *writer);

#endif
