#include "otf2out/output/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define HOLDER_LINK ".locked-by"

enum { PATIENCE_MS = 10000, STEP_MS = 5 };

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool wait_a_little(int *waited_ms)
{
    nanosleep(&(struct timespec){.tv_nsec = STEP_MS * 1000000L}, NULL);
    return (*waited_ms += STEP_MS) < PATIENCE_MS;
}

enum named { NAMES_NONE, NAMES_THIS_HOST, NAMES_ANOTHER };

static enum named read_link(int folder)
{
    struct utsname here;
    char host[sizeof here.nodename] = "";
    uname(&here);
    if (readlinkat(folder, HOLDER_LINK, host, sizeof host - 1) < 0)
        return NAMES_NONE;
    return strcmp(host, here.nodename) == 0 ? NAMES_THIS_HOST : NAMES_ANOTHER;
}

int folder_lock(const char *folder)
{
    struct utsname here;
    uname(&here);
    int lock = open_folder(folder), waited_ms = 0, refused;
    if (lock < 0)
        return lock;
    while ((refused = flock(lock, LOCK_EX | LOCK_NB)) && errno == EWOULDBLOCK &&
           wait_a_little(&waited_ms))
        ;
    while (symlinkat(here.nodename, lock, HOLDER_LINK) != 0 && errno == EEXIST) {
        /* Opened anew, since another node may have changed the link. */
        int fresh = open_folder(folder);
        bool left_behind = !refused && read_link(fresh) == NAMES_THIS_HOST;
        close(fresh);
        if (left_behind)
            break;
        if (!wait_a_little(&waited_ms) && unlinkat(lock, HOLDER_LINK, 0) != 0)
            break;
    }
    return lock;
}

void folder_unlock(int lock)
{
    if (lock < 0)
        return;
    if (read_link(lock) == NAMES_THIS_HOST)
        unlinkat(lock, HOLDER_LINK, 0);
    close(lock);
}

enum holder folder_holder(const char *folder)
{
    int lock = open_folder(folder);
    if (lock < 0)
        return HOLDER_UNKNOWN;
    enum holder holder = read_link(lock) == NAMES_ANOTHER ? HOLDER_UNKNOWN : HOLDER_GONE;
    if (flock(lock, LOCK_EX | LOCK_NB) != 0)
        holder = errno == EWOULDBLOCK ? HOLDER_ALIVE : HOLDER_UNKNOWN;
    close(lock);
    return holder;
}
