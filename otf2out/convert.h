/* From journals to an OTF2 archive, or to profile.json. The only way into the conversion, for the
 * library and for mpitrace-recover.
 *
 * Nothing here prints, exits or touches signals: it runs inside the application.
 */
#ifndef MPITRACE_OTF2OUT_CONVERT_H
#define MPITRACE_OTF2OUT_CONVERT_H

#include "otf2out/common/peers.h"
#include "otf2out/format/archive.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct conversion_result {
    bool profile;           /* the output is profile.json */
    uint64_t bytes;         /* of the whole output */
    uint32_t ranks;         /* 0 if the output was there already, and nothing was left to convert */
    uint32_t missing_ranks; /* without a journal */
    bool journals_kept;
    char error[512];    /* why it failed, in one line; the journals are then untouched */
    char losses[1024];  /* lines on missing ranks, damaged chunks and early ends, or empty */
    char summary[2048]; /* of a profile: a few lines on where the time went */
};

/* One rank's conversion. Any thread may use it, one at a time. */
struct converter;

/* Makes the folders that the ranks' converters write to. If one rank does that beforehand, the
 * others need not all try. */
void converter_prepare(const char *directory);

/* Opens a journal, which may still be growing. At most `writers` locations are converted as it
 * grows, and the others at the end. Makes no MPI call. Null if memory is short. */
struct converter *converter_open(const char *journal_path, const char *directory, unsigned writers);

/* Converts one more chunk. False if there is none yet, or after an error. Makes no MPI call. */
bool converter_step(struct converter *converter);

/* Converts the rest, writes the definitions and frees the converter. Collective over `team`, which
 * carries no other messages, or is null for a process on its own; a rank without a journal
 * passes null. Returns the same on all ranks, and fills `result` on rank 0. The anchor file appears
 * last, and only if all went well; then the journals are deleted, unless they are to be kept, or
 * one is missing or damaged. */
bool converter_finish(struct converter *converter, const char *directory, const struct peers *team,
                      bool keep_journal, struct conversion_result *result);

/* The same for all journals in `directory`, shared among any number of processes. Without
 * a team it works alone and makes no MPI call. The journals of a job that has not ended are
 * always kept. */
bool convert_directory(const char *directory, const struct peers *team, bool keep_journal,
                       struct conversion_result *result);

#endif
