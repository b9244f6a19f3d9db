#include "otf2out/common/files.h"

#include "otf2out/common/map.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* NFS asks its server about a folder whenever that is opened. */
static void refresh_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
}

void path_refresh(const char *path)
{
    char way[PATH_MAX];
    if (!*path || snprintf(way, sizeof way, "%s", path) >= (int)sizeof way)
        return;
    refresh_folder(*way == '/' ? "/" : ".");
    for (char *slash = way; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        refresh_folder(way);
        *slash = '/';
    }
    refresh_folder(way);
}

bool path_exists(const char *path)
{
    if (access(path, F_OK) == 0)
        return true;
    path_refresh(path);
    return access(path, F_OK) == 0;
}

static int make_one(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return 0;
    if (errno != EEXIST)
        return errno;
    return path_exists(path) ? 0 : errno;
}

int folders_make(const char *path)
{
    char parent[PATH_MAX];
    int error = make_one(path);
    if (error != ENOENT || !*path || !strchr(path + 1, '/'))
        return error;
    snprintf(parent, sizeof parent, "%s", path);
    error = folders_make(dirname(parent));
    return error ? error : make_one(path);
}

time_t file_system_time(const char *folder)
{
    struct stat status;
    bool stamped = utimensat(AT_FDCWD, folder, NULL, 0) == 0 && stat(folder, &status) == 0;
    return stamped ? status.st_mtime : time(NULL);
}

bool is_deleted_but_open(const char *name)
{
    return strncmp(name, ".nfs", strlen(".nfs")) == 0;
}

uint64_t unique_number(void)
{
    struct utsname here;
    struct timespec now;
    uname(&here);
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t moment = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return hash_text(hash_number(moment, (uint64_t)getpid()), here.nodename, strlen(here.nodename));
}
