#include "pmpi/track/datatypes.h"

#include "config.h"

#include <stdbool.h>

static bool is_predefined(MPI_Datatype type)
{
    int combiner = MPI_UNDEFINED;
#if MPI_VERSION >= 4
    /* The older form raises an error on a type that was made with large counts. */
    MPI_Count integers, addresses, counts, types;
    PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
    return combiner == MPI_COMBINER_NAMED;
}

uint64_t datatype_size_slowly(struct cached_datatype *cached, MPI_Datatype type)
{
    MPI_Count size;
    if (type == MPI_DATATYPE_NULL || PMPI_Type_size_x(type, &size) != MPI_SUCCESS || size < 0)
        return 0;
    if (cached->handle != (uintptr_t)type)
        *cached = (struct cached_datatype){(uintptr_t)type, is_predefined(type) ? size : -1};
    return (uint64_t)size;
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
