/* The live communicators, windows and files, by handle. Any thread. Each keeps copies of those
 * that it has used, so that a look-up takes no lock, and a freed object cannot vanish under a call
 * that is still using it. */
#ifndef MPITRACE_TRACK_OBJECTS_H
#define MPITRACE_TRACK_OBJECTS_H

#include "pmpi/core/data_source.h"

enum object_kind { OBJECT_COMM = 1, OBJECT_WINDOW, OBJECT_FILE, OBJECT_KINDS };

/* What never changes. A window or a file has its communicator's figures. */
struct object {
    uint32_t id; /* in the journal, unless `outside` */
    int32_t rank, size;
    int32_t peers; /* the size of the remote group, or `size` */
    bool known;
    bool inter;
    bool outside; /* it has members in another job */
};

struct neighbours;

struct object_state {
    struct object object;
    uint64_t key;       /* the same on all members */
    uint64_t serial;    /* tells it from a later object with the same handle */
    int32_t leaders[2]; /* world ranks of rank 0 in the local and the remote group */
    uint32_t comm;      /* id+1 of a file's */
    /* How many were made from this communicator. Its members count alike. */
    uint32_t children[OBJECT_KINDS], persistent_collectives;
    struct neighbours *neighbours;
    bool allocated;     /* a window whose memory is MPI's */
    uint32_t groups[2]; /* a window's last groups of MPI_Win_post and MPI_Win_start */
    struct split_access {
        uint64_t request, bytes;
        uint32_t poster_plus_1;
    } split; /* a file's split collective in progress */
};

enum { OBJECT_CACHE_BITS = 5 };

struct object_cache {
    struct cached_object {
        _Alignas(64) uintptr_t handle;
        uint64_t stamp; /* generation and kind */
        struct object object;
    } objects[1 << OBJECT_CACHE_BITS];
};

/* Spreads handles of any kind over so many bits. Their lower halves tell them apart. */
static inline size_t handle_hash(uintptr_t handle, unsigned bits)
{
    return (uint32_t)handle * 0x9e3779b9 >> (32 - bits);
}

NOINLINE void objects_fill_cache(struct cached_object *cached, enum object_kind kind,
                                 uintptr_t handle);

/* Never 0, and changes whenever a handle changes its meaning. */
static inline uint64_t objects_stamp(enum object_kind kind)
{
    extern HIDDEN uint64_t objects_generation;
    return ACQUIRE(objects_generation) * OBJECT_KINDS + kind;
}

/* Not `known` if the handle is not. */
static inline struct object objects_find(const struct thread *thread, enum object_kind kind,
                                         uintptr_t handle)
{
    extern HIDDEN struct data_source objects_source;
    struct object_cache *cache = thread_state(thread, &objects_source);
    struct cached_object *cached = &cache->objects[handle_hash(handle, OBJECT_CACHE_BITS)];
    uint64_t stamp = objects_stamp(kind);
    if (__builtin_expect(cached->handle != handle || cached->stamp != stamp, 0))
        objects_fill_cache(cached, kind, handle);
    return cached->object;
}

/* The object's state, or null. Either way objects_unlock must follow, before any MPI call. */
NOINLINE struct object_state *objects_lock(enum object_kind kind, uintptr_t handle);
NOINLINE void objects_unlock(void);

/* A copy of the state; all zero for an unknown handle. */
struct object_state objects_state(enum object_kind kind, uintptr_t handle);

uint32_t objects_next_id(enum object_kind kind);
void objects_add(enum object_kind kind, uintptr_t handle, struct object_state state);

/* Does nothing if another thread has meanwhile been given the handle for a new object. */
void objects_remove(enum object_kind kind, uintptr_t handle, uint64_t serial);

#endif
