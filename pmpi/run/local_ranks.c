/* Looks in /proc for ranks of this job, on this node, that run without the library. It sends no
 * message, so it is safe where they would take one for their own. For the thread in MPI_Init. */
#include "pmpi/run/startup.h"

#include "otf2out/common/launcher.h"
#include "otf2out/common/map.h"
#include "pmpi/base/file.h"
#include "pmpi/sites/modules.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK "mpitrace-rank"

/* Texts are kept as hashes, since they are only compared. */
struct seen_process {
    pid_t id;
    int rank; /* -1 if it has none */
    uint64_t job, preloads;
};

struct seen_rank {
    int rank;
    pid_t with_mpi_alone;
    bool traced;
};

static char *file_of(pid_t id, const char *name, char path[static 64])
{
    snprintf(path, 64, "/proc/%ld/%s", (long)id, name);
    return path;
}

static const char *value_of(const char *assignment, const char *name)
{
    size_t length = strlen(name);
    return strncmp(assignment, name, length) == 0 && assignment[length] == '='
               ? assignment + length + 1
               : NULL;
}

static struct seen_process read_process(pid_t id)
{
    struct seen_process process = {.id = id, .rank = -1};
    const char *rank_variable = launcher_rank_variable(), *value;
    char path[64], *entry = NULL;
    FILE *file = fopen(file_of(id, "environ", path), "re");
    for (size_t capacity = 0; file && getdelim(&entry, &capacity, '\0', file) > 0;) {
        if ((value = value_of(entry, rank_variable)))
            process.rank = (int)strtol(value, NULL, 10);
        else if ((value = value_of(entry, "PMIX_NAMESPACE")))
            process.job = hash_text(0, value, strlen(value));
        else if ((value = value_of(entry, "LD_PRELOAD")))
            process.preloads = hash_text(0, value, strlen(value));
    }
    free(entry);
    if (file)
        fclose(file);
    return process;
}

static pid_t parent_of(pid_t id)
{
    char path[64], stat[256];
    read_small_file(file_of(id, "stat", path), stat, sizeof stat);
    const char *after_name = strrchr(stat, ')');
    return after_name ? (pid_t)strtol(after_name + strlen(") S "), NULL, 10) : 0;
}

/* The first ancestor that is not the rank's own wrapper script. One that is `known` to be a
 * launcher is not read again. */
static pid_t launcher_of(const struct seen_process *process, pid_t known)
{
    pid_t id = parent_of(process->id);
    while (id > 1 && id != known && read_process(id).rank == process->rank)
        id = parent_of(id);
    return id;
}

/* The inode is 0 if it is not known. The program may lie on a server, which is not to be asked
 * once for each pair of ranks. */
static struct statx program_of(pid_t id)
{
    char path[64];
    struct statx status;
    bool known =
        statx(AT_FDCWD, file_of(id, "exe", path), AT_STATX_DONT_SYNC, STATX_INO, &status) == 0;
    return known ? status : (struct statx){0};
}

static bool runs(pid_t id, const struct statx *program)
{
    struct statx theirs = program_of(id);
    return program->stx_ino && theirs.stx_ino == program->stx_ino &&
           theirs.stx_dev_major == program->stx_dev_major &&
           theirs.stx_dev_minor == program->stx_dev_minor;
}

/* Another process's symbols cannot be read, so here alone an MPI goes by its file's name. */
static bool is_mpi_library(const char *line)
{
    return fnmatch("*/libmpi?(ch)?(_*).so*", line, FNM_EXTMATCH) == 0;
}

static void read_mappings(pid_t id, const char *own_name, struct seen_rank *rank)
{
    bool has_mpi = false, has_library = false;
    char path[64], *line = NULL;
    FILE *file = fopen(file_of(id, "maps", path), "re");
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        rank->traced |= strstr(line, MARK) != NULL;
        has_library |= strstr(line, own_name) != NULL;
        has_mpi |= is_mpi_library(line);
    }
    if (has_mpi && !has_library)
        rank->with_mpi_alone = id;
    free(line);
    if (file)
        fclose(file);
}

/* False without memory. */
static bool list_ranks(const struct seen_process *own, struct map *ranks)
{
    struct module library;
    module_at((uintptr_t)list_ranks, &library);
    pid_t launcher = launcher_of(own, 0);
    struct statx program = program_of(own->id);
    bool whole = true;
    DIR *folder = launcher > 1 ? opendir("/proc") : NULL;
    for (const struct dirent *entry; folder && whole && (entry = readdir(folder));) {
        struct stat status;
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id <= 0 || fstatat(dirfd(folder), entry->d_name, &status, 0) != 0 ||
            status.st_uid != geteuid())
            continue;
        struct seen_process process = read_process(id);
        if (process.rank < 0 || process.job != own->job ||
            launcher_of(&process, launcher) != launcher)
            continue;
        struct seen_rank *rank =
            map_insert(ranks, (struct key){1, (uint64_t)process.rank}, sizeof *rank);
        if (!(whole = rank))
            continue;
        rank->rank = process.rank;
        /* The usual job needs no look at each rank's mappings. */
        rank->traced |= process.preloads == own->preloads && runs(id, &program);
        if (!rank->traced)
            read_mappings(id, basename(library.path), rank);
    }
    if (folder)
        closedir(folder);
    return whole;
}

void local_ranks_mark_own(void)
{
    int fd = memfd_create(MARK, MFD_CLOEXEC);
    if (fd < 0)
        return;
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    close(fd);
}

bool local_ranks_find_untraced(struct untraced_rank *found)
{
    if (!launcher_rank_variable())
        return false;
    struct seen_process own = read_process(getpid());
    struct map ranks = {0};
    *found = (struct untraced_rank){.rank = INT_MAX, .ours_to_report = true};
    bool listed = own.rank >= 0 && list_ranks(&own, &ranks);
    for (struct seen_rank *rank = NULL; listed && (rank = map_next(&ranks, rank));) {
        char path[64];
        if (rank->traced) {
            found->ours_to_report &= rank->rank >= own.rank;
        } else if (rank->with_mpi_alone && rank->rank < found->rank) {
            found->rank = rank->rank;
            read_small_file(file_of(rank->with_mpi_alone, "comm", path), found->program,
                            sizeof found->program);
            found->program[strcspn(found->program, "\n")] = '\0';
        }
    }
    map_free(&ranks);
    return found->rank != INT_MAX;
}
