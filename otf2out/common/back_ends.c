#include "otf2out/common/back_ends.h"

#include "otf2out/common/launcher.h"
#include "otf2out/common/macros.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* configure.ac makes the names. */
static const struct {
    const char *prefix, *title;
} families[] = {[FAMILY_OPEN_MPI] = {"openmpi-", "Open MPI"},
                [FAMILY_MPICH] = {"mpich-", "MPICH or a relative"},
                [FAMILY_STANDARD_ABI] = {"abi-", "the standard ABI"},
                [FAMILY_UNKNOWN] = {"", "an MPI"}};

const char *family_title(enum mpi_family family)
{
    return families[family].title;
}

enum mpi_family back_end_family(const char *name)
{
    enum mpi_family family = 0;
    while (strncmp(name, families[family].prefix, strlen(families[family].prefix)) != 0)
        family++;
    return family;
}

static const char *path_of(const char *folder, const char *name, const char *file,
                           char path[static PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%s/%s", folder, name, file) < PATH_MAX ? path : "/";
}

static bool is_named_by_user(const char *name)
{
    const char *value = getenv("MPITRACE_BACK_END");
    if (!value)
        return false;
    value += strspn(value, " \t\"'");
    size_t length = strcspn(value, " \t\r\n\"'");
    return length && strncasecmp(name, value, length) == 0;
}

/* A loaded module puts its MPI's launcher early in PATH. 0 if it is not there. */
static unsigned earliness_in_path(const char *folder, const char *name)
{
    char path[PATH_MAX];
    FILE *file = fopen(path_of(folder, name, LAUNCHER_FOLDER_FILE, path), "re");
    size_t wanted = file && fgets(path, sizeof path, file) ? strcspn(path, "\n") : 0;
    if (file)
        (void)fclose(file);
    const char *list = getenv("PATH");
    for (unsigned earliness = UINT8_MAX; wanted && list && *list && earliness; earliness--) {
        size_t length = strcspn(list, ":");
        if (length == wanted && strncmp(list, path, length) == 0)
            return earliness;
        list += length + (list[length] == ':');
    }
    return 0;
}

/* Each byte outweighs those that follow. */
static uint32_t merit(const char *folder, const char *name, const char *like)
{
    uint32_t alike = 0;
    while (like[alike] && like[alike] == name[alike])
        alike++;
    /* The standard ABI's libraries are started like MPICH. */
    bool suits_launcher = *like && (back_end_family(name) == FAMILY_OPEN_MPI) ==
                                       (back_end_family(like) == FAMILY_OPEN_MPI);
    return (uint32_t)is_named_by_user(name) << 24 | (uint32_t)suits_launcher << 16 | alike << 8 |
           earliness_in_path(folder, name);
}

/* FAMILY_UNKNOWN is any. Of equals, the latest version is taken. */
static bool choose(const char *folder, enum mpi_family wanted, const char *like, char *best)
{
    DIR *entries = opendir(folder);
    uint32_t best_merit = 0;
    *best = '\0';
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char path[PATH_MAX];
        const char *name = entry->d_name;
        enum mpi_family family = back_end_family(name);
        if (family == FAMILY_UNKNOWN || (wanted != FAMILY_UNKNOWN && family != wanted) ||
            access(path_of(folder, name, BACK_END_FILE, path), F_OK) != 0)
            continue;
        uint32_t its_merit = merit(folder, name, like);
        if ((COMPARE(its_merit, best_merit) ?: strverscmp(name, best)) > 0) {
            best_merit = its_merit;
            snprintf(best, NAME_MAX + 1, "%s", name);
        }
    }
    if (entries)
        closedir(entries);
    return *best;
}

bool back_end_for_mpi(const char *folder, enum mpi_family family, const char *version,
                      char name[static NAME_MAX + 1])
{
    char like[64];
    snprintf(like, sizeof like, "%s%s", families[family].prefix, version);
    return choose(folder, family, like, name);
}

bool back_end_for_launcher(const char *folder, char name[static NAME_MAX + 1])
{
    return choose(folder, FAMILY_UNKNOWN, launcher_usual_mpi(), name);
}

void *back_end_open(const char *folder, const char *name, const char *file, int flags)
{
    char path[PATH_MAX];
    return dlopen(path_of(folder, name, file, path), flags);
}
