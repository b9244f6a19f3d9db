#include "analyzer/base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analyzer/base/memory.h"

/* From this size on a vector is mapped, in whole huge pages. */
#define MAPPED_BYTES ((size_t)2 << 20)

static struct {
    size_t budget_bytes;
    atomic_size_t used_bytes;
    pthread_once_t once;
    const char *folder;
    int file;
    _Atomic uint64_t file_bytes;
} store = {.budget_bytes = SIZE_MAX, .once = PTHREAD_ONCE_INIT};

size_t vector_budget_bytes(unsigned processes_on_node)
{
    size_t machine_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t group_bytes = cgroup_memory_bytes();
    size_t bytes =
        (group_bytes < machine_bytes ? group_bytes : machine_bytes) / 4 / processes_on_node;
    struct rlimit limit;
    return getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur / 3 < bytes ? limit.rlim_cur / 3
                                                                             : bytes;
}

void vector_set_budget(unsigned processes_on_node)
{
    store.budget_bytes = vector_budget_bytes(processes_on_node);
}

static _Noreturn void no_room(int error)
{
    give_up("cannot keep temporary vectors in %s: %s; set TMPDIR to a folder with room",
            store.folder, strerror(error));
}

static void open_file(void)
{
    const char *folder = getenv("TMPDIR");
    store.folder = folder && *folder ? folder : P_tmpdir;
    char *path = format_text("%s/mpitrace-stats.XXXXXX", store.folder);
    store.file = mkostemp(path, O_CLOEXEC);
    if (store.file < 0)
        no_room(errno);
    unlink(path);
    free(path);
}

/* Otherwise a full disk would show as SIGBUS, or on NFS as pages that lose their contents. Where
 * the C library has to write the room itself, only a flush shows whether the server had it. */
static int reserve(off_t offset, off_t bytes)
{
    if (fallocate(store.file, 0, offset, bytes) == 0)
        return 0;
    int error = posix_fallocate(store.file, offset, bytes);
    return error ? error : fdatasync(store.file) == 0 ? 0 : errno;
}

static struct vector map_file(size_t bytes)
{
    pthread_once(&store.once, open_file);
    uint64_t offset = atomic_fetch_add(&store.file_bytes, bytes);
    int error = reserve((off_t)offset, (off_t)bytes);
    if (error)
        no_room(error);
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, store.file, (off_t)offset);
    if (data == MAP_FAILED)
        give_up("cannot map a temporary vector in %s: %s; set TMPDIR to a local disk", store.folder,
                strerror(errno));
    return (struct vector){.data = data, .capacity_bytes = bytes, .file_end = offset + bytes};
}

static size_t in_whole_pages(size_t bytes)
{
    return (bytes + MAPPED_BYTES - 1) / MAPPED_BYTES * MAPPED_BYTES;
}

/* Whether it begins at the start of pages that can be moved. */
static bool is_in_own_pages(const struct vector *vector)
{
    size_t bytes = vector->capacity_bytes;
    return bytes >= MAPPED_BYTES && bytes % MAPPED_BYTES == 0 && !vector->file_end;
}

/* Grows `pages`, or makes new ones if it is NULL. Returns NULL if the budget does not allow it. */
static void *map_memory(void *pages, size_t old_bytes, size_t bytes)
{
    size_t more = bytes - old_bytes;
    void *data = MAP_FAILED;
    if (atomic_fetch_add(&store.used_bytes, more) + more <= store.budget_bytes)
        data = pages
                   ? mremap(pages, old_bytes, bytes, MREMAP_MAYMOVE)
                   : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) {
        store.used_bytes -= more;
        return NULL;
    }
    madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

static bool enlarge(struct vector *vector, size_t bytes, size_t item_bytes)
{
    if (bytes < MAPPED_BYTES) {
        if (!vector_enlarge_on_heap(vector, bytes, item_bytes))
            out_of_memory();
        return true;
    }
    size_t old_bytes = vector->capacity_bytes;
    bytes = in_whole_pages(checked_product(bytes, 1));
    void *moved = is_in_own_pages(vector) ? map_memory(vector->data, old_bytes, bytes) : NULL;
    if (moved) {
        vector->data = moved;
        vector->capacity_bytes = bytes;
        return true;
    }
    struct vector grown = {.data = map_memory(NULL, 0, bytes), .capacity_bytes = bytes};
    if (!grown.data)
        grown = map_file(bytes);
    grown.count = vector->count;
    if (vector->count)
        memcpy(grown.data, vector->data, vector->count * item_bytes);
    vector_free(vector);
    *vector = grown;
    return true;
}

void vector_take(struct vector *vector, struct vector *other, size_t item_bytes)
{
    if (!vector->data) {
        *vector = *other;
        *other = (struct vector){0};
        return;
    }
    size_t used = vector->count * item_bytes, more = other->count * item_bytes;
    void *end = vector_extend(vector, other->count, item_bytes);
    if (more && used % MAPPED_BYTES == 0 && is_in_own_pages(vector) && is_in_own_pages(other)) {
        /* UCX 1.13, which MPI may bring along, hooks mremap and loses its last argument. */
        if (syscall(SYS_mremap, other->data, other->capacity_bytes, in_whole_pages(more),
                    (long)(MREMAP_MAYMOVE | MREMAP_FIXED), end) == -1)
            give_up("cannot move a vector: %s", strerror(errno));
        store.used_bytes -= other->capacity_bytes;
        *other = (struct vector){0};
    } else if (more) {
        memcpy(end, other->data, more);
    }
    vector_free(other);
}

void vector_pad(struct vector *vector, size_t item_bytes)
{
    size_t used = vector->count * item_bytes, padding = in_whole_pages(used) - used;
    if (used >= MAPPED_BYTES)
        memset(vector_extend(vector, padding / item_bytes, item_bytes), 0, padding);
}

void *vector_staggered(struct vector *vector, size_t count, size_t item_bytes, const void *other)
{
    enum { STEP_BYTES = 576, ALIASING_BYTES = 4096 };
    size_t bytes = checked_product(count, item_bytes);
    if (bytes >= MAPPED_BYTES) {
        size_t skipped = ((uintptr_t)other + STEP_BYTES) % ALIASING_BYTES;
        enlarge(vector, bytes + skipped + item_bytes, item_bytes);
        vector->data = (char *)vector->data + skipped;
        vector->capacity_bytes -= skipped;
    }
    return vector_extend(vector, count, item_bytes);
}

static void release(struct vector *vector)
{
    if (vector->capacity_bytes < MAPPED_BYTES) {
        free(vector->data);
        return;
    }
    size_t bytes = in_whole_pages(vector->capacity_bytes);
    munmap((char *)vector->data + vector->capacity_bytes - bytes, bytes);
    if (vector->file_end)
        fallocate(store.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)(vector->file_end - bytes), (off_t)bytes);
    else
        store.used_bytes -= bytes;
}

__attribute__((constructor)) static void become_the_store(void)
{
    vector_store = (struct vector_store){enlarge, release};
}
