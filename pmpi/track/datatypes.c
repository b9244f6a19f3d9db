#include "pmpi/track/datatypes.h"

#include "config.h"
#include "pmpi/base/clock.h"
#include "pmpi/core/data_source.h"
#include "pmpi/core/process.h"
#include "pmpi/core/recorder.h"
#include "pmpi/track/objects.h"

enum { DATATYPE_CACHE_BITS = 5 };

/* Each thread has an array of these. Only predefined types keep their size: other handles are
 * reused. */
struct cached_datatype {
    uintptr_t handle;
    int64_t size; /* negative for a derived type */
};

DATA_SOURCE(datatypes_source, .thread_bytes = sizeof(struct cached_datatype)
                                              << DATATYPE_CACHE_BITS);

/* One thread may free a type while another is still in a call that uses it. */
static pthread_mutex_t freed_types_lock = PTHREAD_MUTEX_INITIALIZER;
static struct map freed_types;

static bool is_predefined(MPI_Datatype type)
{
    int combiner = MPI_UNDEFINED;
#if MPI_VERSION >= 4
    /* The older form raises an error on a type that was made with large counts. */
    __typeof__(PMPI_Type_get_envelope_c) *get_envelope = PMPI_Type_get_envelope_c;
    MPI_Count large[4];
    if (get_envelope) { /* an older MPI of the family lacks it */
        get_envelope(type, &large[0], &large[1], &large[2], &large[3], &combiner);
        return combiner == MPI_COMBINER_NAMED;
    }
#endif
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}

struct freed_datatype {
    uint64_t size, freed_ticks;
};

static uint64_t size_of(MPI_Datatype type)
{
    MPI_Count size;
    bool known = type && type != MPI_DATATYPE_NULL && PMPI_Type_size_x(type, &size) == MPI_SUCCESS;
    return known && size > 0 ? (uint64_t)size : 0;
}

void datatype_note_freed(MPI_Datatype type)
{
    uint64_t size = size_of(type);
    pthread_mutex_lock(&freed_types_lock);
    struct freed_datatype *freed =
        recorder_insert(&freed_types, (struct key){1, (uintptr_t)type}, sizeof *freed);
    if (freed)
        *freed = (struct freed_datatype){size, now_ticks()};
    pthread_mutex_unlock(&freed_types_lock);
}

static NOINLINE uint64_t size_at_entry(struct cached_datatype *cached, MPI_Datatype type,
                                       uint64_t enter_ticks)
{
    /* Held while we ask MPI, so that the type cannot be freed meanwhile. */
    lock_if_multiple(&freed_types_lock);
    const struct freed_datatype *freed = map_find(&freed_types, (struct key){1, (uintptr_t)type});
    bool gone = freed && freed->freed_ticks >= enter_ticks;
    uint64_t size = gone ? freed->size : size_of(type);
    if (!gone && size && cached->handle != (uintptr_t)type)
        *cached =
            (struct cached_datatype){(uintptr_t)type, is_predefined(type) ? (int64_t)size : -1};
    unlock_if_multiple(&freed_types_lock);
    return size;
}

static inline struct cached_datatype *cached_datatype(const struct thread *thread, uintptr_t handle)
{
    struct cached_datatype *cache = thread_state(thread, &datatypes_source);
    return &cache[handle_hash(handle, DATATYPE_CACHE_BITS)];
}

bool datatype_is_known_predefined(const struct thread *thread, uintptr_t handle)
{
    const struct cached_datatype *cached = cached_datatype(thread, handle);
    return cached->handle == handle && cached->size >= 0;
}

uint64_t datatype_most_bytes(const struct thread *thread, MPI_Count count, MPI_Datatype type,
                             uint64_t enter_ticks)
{
    const struct cached_datatype *cached = cached_datatype(thread, (uintptr_t)type);
    if (RARELY(cached->handle == (uintptr_t)type && cached->size < 0))
        return UINT32_MAX;
    return datatype_bytes(thread, count, type, enter_ticks);
}

uint64_t datatype_bytes(const struct thread *thread, MPI_Count count, MPI_Datatype type,
                        uint64_t enter_ticks)
{
    if (count <= 0)
        return 0;
    struct cached_datatype *cached = cached_datatype(thread, (uintptr_t)type);
    if (cached->handle == (uintptr_t)type && cached->size >= 0)
        return (uint64_t)count * (uint64_t)cached->size;
    return (uint64_t)count * size_at_entry(cached, type, enter_ticks);
}

/* MPI_Get_count costs as much as the rest of a wrapper, and these fields are part of each ABI. */
uint64_t status_bytes(const MPI_Status *status)
{
#if defined(HAVE_MPI_STATUS__UCOUNT)
    return status->_ucount;
#elif defined(HAVE_MPI_STATUS_COUNT_HI_AND_CANCELLED)
    return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
#else
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
#endif
}
