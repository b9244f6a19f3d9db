/* One host's view of a folder, with no more than a network file system promises.
 *
 *   stingy_fs nfs|lustre SERVER_FOLDER MOUNT_POINT
 *
 * - What a name is, or that there is none, is remembered until this host opens it or its folder, or
 *   changes it. So O_APPEND writes at the end that this host knows of.
 * - nfs: a file's lock must suit the way that it was opened. lustre: it ends at this host, as a
 *   folder's does on both.
 * - A file that another host has deleted is stale. One that is open here lives on as .nfsXXXX.
 * - The server's clock is an hour behind. Inode and device numbers are this host's own.
 * - There is no d_type, hard link, fallocate, or flag of rename.
 * - If the server has a file `quota`, paths that hold its text are over it, as only `close` says.
 */
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse3/fuse.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { BEHIND_S = 3600, MOST_FILES = 4096 };

static int server;
static int lost_writes[MOST_FILES];

static struct memory {
    struct memory *next;
    int error;
    struct stat status;
    char path[];
} * memories;

static int result(long returned)
{
    return returned < 0 ? -errno : (int)returned;
}

/* Good until the second call after this one. */
static const char *on_server(const char *path)
{
    static char paths[2][PATH_MAX];
    static int turn;
    const char *hidden = strstr(path, ".fuse_hidden");
    char *own = paths[turn ^= 1];
    if (hidden)
        snprintf(own, PATH_MAX, ".%.*s.nfs%s", (int)(hidden - path), path, hidden + 12);
    else
        snprintf(own, PATH_MAX, ".%s", path);
    return own;
}

enum reach { ITSELF, WITH_CHILDREN, WITH_ALL_BELOW };

static void forget(const char *path, enum reach reach)
{
    size_t length = strcmp(path, "/") ? strlen(path) : 0;
    for (struct memory **at = &memories, *memory; (memory = *at);) {
        const char *rest = strncmp(memory->path, path, length) ? "?" : memory->path + length;
        if (!*rest || (*rest == '/' && (reach == WITH_ALL_BELOW ||
                                        (reach == WITH_CHILDREN && !strchr(rest + 1, '/'))))) {
            *at = memory->next;
            free(memory);
        } else {
            at = &memory->next;
        }
    }
}

/* A change that the server refuses teaches this host nothing. */
static int changed(const char *path, long returned)
{
    int code = result(returned);
    if (code >= 0 && path)
        forget(path, WITH_ALL_BELOW);
    return code;
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file)
{
    struct memory *memory = memories;
    while (memory && strcmp(memory->path, path) != 0)
        memory = memory->next;
    if (!memory) {
        memory = calloc(1, sizeof *memory + strlen(path) + 1);
        memcpy(memory->path, path, strlen(path) + 1);
        memory->error =
            result(fstatat(server, on_server(path), &memory->status, AT_SYMLINK_NOFOLLOW));
        memory->status.st_mtime -= BEHIND_S;
        memory->next = memories;
        memories = memory;
    }
    *status = memory->status;
    return memory->error;
}

static int open_file(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = result(openat(server, on_server(path), file->flags & ~O_APPEND, mode));
    if (fd != -EEXIST)
        forget(path, ITSELF);
    if (fd < 0)
        return fd;
    file->fh = (uint64_t)fd;
    lost_writes[fd] = 0;
    return 0;
}

static int open_existing(const char *path, struct fuse_file_info *file)
{
    return open_file(path, 0, file);
}

static int is_stale(struct fuse_file_info *file)
{
    struct stat status;
    return fstat((int)file->fh, &status) == 0 && status.st_nlink == 0;
}

static int is_over_quota(const char *path)
{
    char text[256] = "";
    int fd = openat(server, "quota", O_RDONLY);
    if (fd < 0)
        return 0;
    int over = read(fd, text, sizeof text - 1) > 0 && strstr(path, text);
    close(fd);
    return over;
}

static int read_file(const char *path, char *data, size_t bytes, off_t at,
                     struct fuse_file_info *file)
{
    return is_stale(file) ? -ESTALE : result(pread((int)file->fh, data, bytes, at));
}

static int write_file(const char *path, const char *data, size_t bytes, off_t at,
                      struct fuse_file_info *file)
{
    if (is_stale(file))
        return -ESTALE;
    /* The size is right, so only `close` can tell. */
    if ((lost_writes[file->fh] |= is_over_quota(path)))
        return changed(path, ftruncate((int)file->fh, at + (off_t)bytes) ? -1 : (long)bytes);
    return changed(path, pwrite((int)file->fh, data, bytes, at));
}

static int flush_file(const char *path, struct fuse_file_info *file)
{
    return lost_writes[file->fh] ? -EDQUOT : 0;
}

static int release_file(const char *path, struct fuse_file_info *file)
{
    return result(close((int)file->fh));
}

static int lock_file(const char *path, struct fuse_file_info *file, int operation)
{
    int mode = fcntl((int)file->fh, F_GETFL) & O_ACCMODE;
    if ((operation & LOCK_SH && mode == O_WRONLY) || (operation & LOCK_EX && mode == O_RDONLY))
        return -EBADF;
    return result(flock((int)file->fh, operation | LOCK_NB));
}

static int open_folder(const char *path, struct fuse_file_info *file)
{
    forget(path, WITH_CHILDREN);
    return result(faccessat(server, on_server(path), F_OK, 0));
}

static int list_folder(const char *path, void *names, fuse_fill_dir_t add, off_t at,
                       struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    DIR *listing = path ? fdopendir(openat(server, on_server(path), O_RDONLY)) : NULL;
    if (!listing)
        return -ESTALE;
    for (const struct dirent *entry; (entry = readdir(listing));)
        add(names, entry->d_name, NULL, 0, 0);
    return closedir(listing);
}

static int make_folder(const char *path, mode_t mode)
{
    return changed(path, mkdirat(server, on_server(path), mode));
}

static int remove_folder(const char *path)
{
    return changed(path, unlinkat(server, on_server(path), AT_REMOVEDIR));
}

static int remove_file(const char *path)
{
    if (strstr(path, "/.nfs"))
        return -EBUSY;
    return changed(path, unlinkat(server, on_server(path), 0));
}

static int move(const char *from, const char *to, unsigned flags)
{
    if (flags)
        return -EINVAL;
    return changed(from, changed(to, renameat(server, on_server(from), server, on_server(to))));
}

static int make_link(const char *target, const char *path)
{
    return changed(path, symlinkat(target, server, on_server(path)));
}

static int read_link(const char *path, char *target, size_t capacity)
{
    memset(target, 0, capacity);
    return readlinkat(server, on_server(path), target, capacity - 1) < 0 ? -errno : 0;
}

static int set_mode(const char *path, mode_t mode, struct fuse_file_info *file)
{
    return changed(path, fchmodat(server, on_server(path), mode, 0));
}

static int set_size(const char *path, off_t bytes, struct fuse_file_info *file)
{
    int fd = openat(server, on_server(path), O_WRONLY);
    int code = changed(path, fd < 0 ? -1 : ftruncate(fd, bytes));
    close(fd);
    return code;
}

static int set_times(const char *path, const struct timespec given[2], struct fuse_file_info *file)
{
    struct timespec times[] = {given[0], {given[1].tv_sec + BEHIND_S, given[1].tv_nsec}};
    return changed(path, utimensat(server, on_server(path), times, AT_SYMLINK_NOFOLLOW));
}

/* The kernel is to remember nothing, since its memory would pass with time, and tests with it. */
static void *configure(struct fuse_conn_info *connection, struct fuse_config *config)
{
    config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
    connection->want &= ~FUSE_CAP_READDIRPLUS;
    return NULL;
}

int main(int argc, char **argv)
{
    const struct fuse_operations operations = {.init = configure,
                                               .getattr = get_status,
                                               .create = open_file,
                                               .open = open_existing,
                                               .read = read_file,
                                               .write = write_file,
                                               .flush = flush_file,
                                               .release = release_file,
                                               .flock =
                                                   strcmp(argv[1], "nfs") == 0 ? lock_file : NULL,
                                               .opendir = open_folder,
                                               .readdir = list_folder,
                                               .mkdir = make_folder,
                                               .rmdir = remove_folder,
                                               .unlink = remove_file,
                                               .rename = move,
                                               .symlink = make_link,
                                               .readlink = read_link,
                                               .chmod = set_mode,
                                               .truncate = set_size,
                                               .utimens = set_times};
    server = open(argv[2], O_RDONLY | O_DIRECTORY);
    char *arguments[] = {argv[0], "-s", argv[3], NULL};
    return fuse_main(3, arguments, &operations, NULL);
}
