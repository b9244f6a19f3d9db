#include "otf2out/output/folder.h"

#include "otf2out/common/files.h"
#include "otf2out/format/archive.h"
#include "otf2out/format/journal.h"
#include "otf2out/format/profile.h"
#include "otf2out/output/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECOVERY_DRAFT ARCHIVE_NAME ".recovering-"
#define RETIRED_JOURNALS JOURNAL_FOLDER ".converted"
#define TEMPORARY ".temporary-"
#define REPLACED "replaced" /* in a draft: the earlier archive's locations */
#define ANCHOR_NAME ARCHIVE_NAME ".otf2"
#define DEFINITIONS_NAME ARCHIVE_NAME ".def"

enum { OPEN_FOLDERS = 8 };

struct path path_join(const char *folder, const char *name, struct failure *failure)
{
    struct path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= (int)sizeof path.text) {
        errno = ENAMETOOLONG;
        fail_on_file(failure, "use", folder);
        path.text[0] = '\0';
    }
    return path;
}

/* For clearing up, where an empty path fails harmlessly. */
static struct path inside(const char *folder, const char *name)
{
    struct failure ignored = {0};
    return *folder ? path_join(folder, name, &ignored) : (struct path){""};
}

struct path path_of_journal(const char *directory, uint32_t rank, struct failure *failure)
{
    char name[64];
    snprintf(name, sizeof name, JOURNAL_FOLDER "/" JOURNAL_FILE_FORMAT, rank);
    return path_join(directory, name, failure);
}

struct path path_of_temporary(const char *directory, uint64_t number, struct failure *failure)
{
    char name[64];
    snprintf(name, sizeof name, JOURNAL_FOLDER "/" TEMPORARY "%016" PRIx64, number);
    return path_join(directory, name, failure);
}

uint64_t file_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

void folder_make(const char *path, struct failure *failure)
{
    if (!failed(failure) && (errno = folders_make(path)) != 0)
        fail_on_file(failure, "create", path);
}

void folder_make_for_locations(const char *draft, struct failure *failure)
{
    struct path locations = path_join(draft, ARCHIVE_NAME, failure);
    /* All ranks come here, and even a mkdir that fails may lock the parent on the server. */
    if (access(locations.text, F_OK) != 0)
        folder_make(locations.text, failure);
}

static bool is_journal_name(const char *name, uint32_t *rank)
{
    char expected[64];
    *rank = (uint32_t)strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    snprintf(expected, sizeof expected, JOURNAL_FILE_FORMAT, *rank);
    return strcmp(name, expected) == 0;
}

static bool is_journal(const char *name)
{
    uint32_t rank;
    return is_journal_name(name, &rank);
}

static bool is_aid_to_gathering(const char *name)
{
    return strcmp(name, ON_NODES_FILE) == 0 || strncmp(name, TEMPORARY, strlen(TEMPORARY)) == 0;
}

static bool is_location_file(const char *name)
{
    const char *suffix = name + strspn(name, "0123456789");
    return suffix != name && (strcmp(suffix, ".evt") == 0 || strcmp(suffix, ".def") == 0);
}

/* Null at the end, and then errno is 0 unless the listing broke off. */
static const char *next_name(DIR *listing)
{
    errno = 0;
    const struct dirent *entry = readdir(listing);
    return entry ? entry->d_name : NULL;
}

/* The output directory may be one of the user's, with anything in it. */
static bool holds_only(const char *folder, bool (*is_ours)(const char *name))
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT;
    const char *name;
    while ((name = next_name(listing)) &&
           (name[strspn(name, ".")] == '\0' || is_deleted_but_open(name) || is_ours(name)))
        ;
    bool all = !name && !errno;
    closedir(listing);
    return all;
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void folder_list_ranks(const char *folder, id_vector *ranks, struct failure *failure)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        if (errno != ENOENT)
            fail_on_file(failure, "read", folder);
        return;
    }
    uint32_t rank;
    for (const char *name; (name = next_name(listing));)
        if (is_journal_name(name, &rank))
            allocated(failure, VECTOR_APPEND(ranks, rank));
    if (errno)
        fail_on_file(failure, "read", folder);
    closedir(listing);
    VECTOR_QSORT(ranks, compare_ranks);
    /* NFS can list a name twice in a folder that is changing. */
    size_t kept = 0;
    for (size_t i = 0; i < ranks->count; i++)
        if (kept == 0 || ranks->at[i] != ranks->at[kept - 1])
            ranks->at[kept++] = ranks->at[i];
    ranks->count = kept;
}

void folder_list_journals(const char *directory, id_vector *ranks, struct failure *failure)
{
    struct path journals = path_join(directory, JOURNAL_FOLDER, failure);
    if (!path_exists(directory))
        fail_on_file(failure, "read", directory);
    folder_list_ranks(journals.text, ranks, failure);
}

uint64_t folder_output_stamp(const char *directory)
{
    struct path anchor = inside(directory, ANCHOR_NAME);
    struct path profile = inside(directory, PROFILE_FILE_NAME);
    struct stat status;
    path_refresh(directory);
    if (stat(anchor.text, &status) != 0 && stat(profile.text, &status) != 0)
        return 0;
    uint64_t changed_ns =
        (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    return (changed_ns ^ (uint64_t)status.st_ino << 32) | 1;
}

uint64_t folder_output_bytes(const char *directory, bool *is_profile)
{
    struct path path = inside(directory, ANCHOR_NAME);
    uint64_t bytes = file_bytes(path.text);
    *is_profile = bytes == 0;
    path = inside(directory, *is_profile ? PROFILE_FILE_NAME : DEFINITIONS_NAME);
    bytes += file_bytes(path.text);
    path = inside(directory, ARCHIVE_NAME);
    DIR *listing = opendir(path.text);
    if (!listing)
        return bytes;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            bytes += (uint64_t)status.st_size;
    closedir(listing);
    return bytes;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

/* After an error libotf2 keeps its files open, and they would keep their space on the disk. */
static int empty_and_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    bool emptied = S_ISREG(status->st_mode) && !is_deleted_but_open(path + walk->base) &&
                   truncate(path, 0) == 0;
    (void)emptied;
    return remove_entry(path, status, type, walk);
}

void folder_discard(const char *draft)
{
    /* Someone may still be reading the archive that was replaced. */
    struct path replaced = inside(draft, REPLACED);
    nftw(replaced.text, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    nftw(draft, empty_and_remove, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void delete_each(const char *folder, bool (*is_ours)(const char *name))
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const char *name; (name = next_name(listing));)
        if (is_ours(name))
            unlinkat(dirfd(listing), name, 0);
    closedir(listing);
}

static void delete_retired_journals(const char *directory)
{
    struct path retired = inside(directory, RETIRED_JOURNALS);
    delete_each(retired.text, is_journal);
    rmdir(retired.text);
}

static void discard_drafts(const char *directory, bool in_doubt_too)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const char *name; (name = next_name(listing));) {
        if (strlen(name) != strlen(RECOVERY_DRAFT "XXXXXX") ||
            strncmp(name, RECOVERY_DRAFT, strlen(RECOVERY_DRAFT)) != 0)
            continue;
        struct path draft = inside(directory, name);
        enum holder holder = folder_holder(draft.text);
        if (holder == HOLDER_GONE || (holder == HOLDER_UNKNOWN && in_doubt_too))
            folder_discard(draft.text);
    }
    closedir(listing);
}

void folder_discard_drafts(const char *directory)
{
    struct path job_draft = inside(directory, JOB_DRAFT);
    folder_discard(job_draft.text);
    discard_drafts(directory, true);
}

int folder_begin_recovery(const char *directory, struct path *draft, struct failure *failure)
{
    int directory_lock = folder_lock(directory), draft_lock = -1;
    discard_drafts(directory, false);
    if (folder_output_stamp(directory))
        delete_retired_journals(directory);
    if (draft) {
        *draft = path_join(directory, RECOVERY_DRAFT "XXXXXX", failure);
        if (mkdtemp(draft->text)) {
            draft_lock = folder_lock(draft->text);
        } else {
            fail_on_file(failure, "write to", directory);
            draft->text[0] = '\0';
        }
    }
    folder_unlock(directory_lock);
    return draft_lock;
}

static void move(const char *from_folder, const char *to_folder, const char *name,
                 struct failure *failure)
{
    struct path from = path_join(from_folder, name, failure);
    struct path to = path_join(to_folder, name, failure);
    if (!failed(failure) && rename(from.text, to.text) != 0)
        fail_on_file(failure, "write", to.text);
}

/* A convenience only: a file system may have no links, and the names may be another archive's. */
static void link_alias(const char *directory)
{
    static const char *const links[][2] = {{ARCHIVE_NAME, ARCHIVE_ALIAS},
                                           {DEFINITIONS_NAME, ARCHIVE_ALIAS ".def"},
                                           {ANCHOR_NAME, ARCHIVE_ALIAS ".otf2"}};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct path path = inside(directory, links[i][1]);
        char target[32] = "";
        if (readlink(path.text, target, sizeof target - 1) < 0 ? errno != ENOENT
                                                               : strcmp(target, links[i][0]) != 0)
            return;
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct path path = inside(directory, links[i][1]);
        if (symlink(links[i][0], path.text) != 0 && errno != EEXIST)
            return;
    }
}

void folder_publish(const char *directory, const char *draft, bool profile, struct failure *failure)
{
    struct path root = path_join(draft, DRAFT_ROOT, failure);
    if (profile) {
        move(root.text, directory, PROFILE_FILE_NAME, failure);
        return;
    }
    struct path path = path_join(root.text, ANCHOR_NAME, failure);
    if (!failed(failure) && access(path.text, F_OK) != 0)
        fail_on_file(failure, "find", path.text);
    struct path locations = path_join(directory, ARCHIVE_NAME, failure);
    errno = 0;
    if (!holds_only(locations.text, is_location_file) && allocated(failure, errno != ENOMEM))
        fail(failure, "%.400s is in the way, and is not part of an archive", locations.text);
    path = path_join(directory, ANCHOR_NAME, failure);
    if (!failed(failure) && unlink(path.text) != 0 && errno != ENOENT)
        fail_on_file(failure, "replace", path.text);
    struct path replaced = path_join(draft, REPLACED, failure);
    if (!failed(failure) && rename(locations.text, replaced.text) != 0 && errno != ENOENT)
        fail_on_file(failure, "replace", locations.text);
    move(draft, directory, ARCHIVE_NAME, failure);
    move(root.text, directory, DEFINITIONS_NAME, failure);
    if (!failed(failure))
        link_alias(directory);
    move(root.text, directory, ANCHOR_NAME, failure);
}

bool folder_has_journal_folder(const char *directory)
{
    struct path journals = inside(directory, JOURNAL_FOLDER);
    return access(journals.text, F_OK) == 0;
}

void folder_retire_journals(const char *directory)
{
    struct path journals = inside(directory, JOURNAL_FOLDER);
    struct path retired = inside(directory, RETIRED_JOURNALS);
    delete_each(journals.text, is_aid_to_gathering);
    if (rmdir(journals.text) != 0 && holds_only(journals.text, is_journal))
        (void)rename(journals.text, retired.text);
}

void folder_delete_journal(const char *directory, const char *journal_path)
{
    const char *slash = strrchr(journal_path, '/');
    struct path folder = inside(directory, RETIRED_JOURNALS);
    struct path retired = inside(folder.text, slash ? slash + 1 : journal_path);
    struct path journals = inside(directory, JOURNAL_FOLDER "/");
    bool was_among_them = strncmp(journal_path, journals.text, strlen(journals.text)) == 0;
    if (!was_among_them || unlink(retired.text) != 0)
        unlink(journal_path);
}

void folder_remove_journal_folders(const char *directory)
{
    struct path retired = inside(directory, RETIRED_JOURNALS);
    struct path journals = inside(directory, JOURNAL_FOLDER);
    /* It may hold snapshots of journals on the nodes, or one whose node did not see it move. */
    if (rmdir(retired.text) != 0)
        delete_retired_journals(directory);
    rmdir(journals.text);
}
