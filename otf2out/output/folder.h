/* The output directory. An archive is written in a draft folder inside it and then moved into
 * place, the anchor file last, so a conversion may be killed at any point and run again. */
#ifndef MPITRACE_OUTPUT_FOLDER_H
#define MPITRACE_OUTPUT_FOLDER_H

#include "otf2out/common/failure.h"
#include "otf2out/common/vector.h"

#include <limits.h>

/* The job's own draft: its ranks cannot agree on a name while they run. */
#define JOB_DRAFT "trace.unfinished"
#define DRAFT_ROOT "root" /* in a draft: the files that the root alone writes */

struct path {
    char text[PATH_MAX];
};

/* Empty on failure. */
struct path path_join(const char *folder, const char *name, struct failure *failure);
struct path path_of_journal(const char *directory, uint32_t rank, struct failure *failure);
/* In the journal folder. If it is left behind, it goes with the journals. */
struct path path_of_temporary(const char *directory, uint64_t number, struct failure *failure);

/* 0 if it does not exist. */
uint64_t file_bytes(const char *path);

/* With its parents. */
void folder_make(const char *path, struct failure *failure);
void folder_make_for_locations(const char *draft, struct failure *failure);

/* The ranks that have a journal in `directory`, in order. */
void folder_list_journals(const char *directory, id_vector *ranks, struct failure *failure);
/* The same for any folder of journals, which need not exist. */
void folder_list_ranks(const char *folder, id_vector *ranks, struct failure *failure);

/* Tells one published output from another: 0 for none. */
uint64_t folder_output_stamp(const char *directory);

/* Of the published output. */
uint64_t folder_output_bytes(const char *directory, bool *is_profile);

/* Clears away what killed conversions left, and makes a draft unless given null. That is safe until
 * the lock that this returns is released. */
int folder_begin_recovery(const char *directory, struct path *draft, struct failure *failure);

/* Once the journals are gone, no draft can come to anything, on whichever node it was begun. */
void folder_discard_drafts(const char *directory);

/* Replaces an earlier output. */
void folder_publish(const char *directory, const char *draft, bool profile,
                    struct failure *failure);

void folder_discard(const char *draft);

/* Moves all journals out of sight in one step. If they were deleted one by one and that were
 * interrupted, the next recovery would replace a whole archive by a part. */
void folder_retire_journals(const char *directory);
bool folder_has_journal_folder(const char *directory);

/* After that, or for a journal that was kept elsewhere. */
void folder_delete_journal(const char *directory, const char *journal_path);
/* For one process, once all have deleted theirs. */
void folder_remove_journal_folders(const char *directory);

#endif
