/* Reads the definitions, and then the events of this process's ranks, one location at a time on
 * each worker. All processes must call these, from the main thread. */
#ifndef MPITRACE_READ_READ_H
#define MPITRACE_READ_READ_H

#include "analyzer/trace/trace.h"

enum { MAX_LOCATIONS = 1 << 24, MAX_NESTING = 100000 };

/* Each returns NULL, or the reason to refuse the trace, for the caller to free. */
char *definitions_read(const char *path, struct definitions *definitions, bool may_call_mpi);
/* Every process gets the same answer. */
char *read_events(struct trace *trace);
/* Tallies the counters that had to wait for the window to be set. */
void count_within_window(struct trace *trace);

/* hand_over.c. Whether the calls of different processes wait for each other so often that the
 * leader would be quicker alone, and has the memory. Every process gets the same answer. */
bool is_better_alone(const struct trace *trace);
/* Gives the leader all that the others have read, and the CPUs of those on its node. Its trace is
 * then as if it had read everything; theirs can only be freed. */
void hand_over(struct trace *trace);

/* archive.c. Finds an OTF2 archive and opens it. Any thread may open a reader of its own. */

/* Each function that can refuse its input returns NULL, or the reason for the caller to free. */
char *archive_find(const char *path, struct archive *archive);

/* The first opening of an archive, which ends the program with a message if libotf2 gets lost. */
OTF2_Reader *archive_try_open(const struct archive *archive);
/* NULL if the anchor file cannot be read. libotf2's own messages are turned off. */
OTF2_Reader *archive_open(const struct archive *archive);

/* The size of the file whose name is the stem and this; 0 if there is none. libotf2 rereads a file
 * that was cut short for ever, and no file holds more records than bytes. */
uint64_t archive_file_bytes(const struct archive *archive, const char *suffix);

#endif
