/* The least that any tracer can do, as a preload library: two clock readings and one record per
 * call, into memory that is never written out. */
#include "work.h"

#include <mpi.h>
#include <stdint.h>
#include <string.h>

enum { RECORDS = 1 << 21 };

static struct record {
    uint64_t enter, leave, caller, routine;
} records[RECORDS];
static uint64_t used;

__attribute__((constructor)) static void touch_records(void)
{
    memset(records, 1, sizeof records);
}

/* Exported, or the compiler would drop records that nothing reads. */
const void *floor_records(void)
{
    return records;
}

#define TIMED(name, parameters, arguments)                                                         \
    int name parameters                                                                            \
    {                                                                                              \
        uint64_t enter = ticks();                                                                  \
        int result = P##name arguments;                                                            \
        records[used++ % RECORDS] =                                                                \
            (struct record){enter, ticks(), (uintptr_t)__builtin_return_address(0), __LINE__};     \
        return result;                                                                             \
    }

TIMED(MPI_Send, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c),
      (b, n, t, p, g, c))
TIMED(MPI_Recv, (void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Status *s),
      (b, n, t, p, g, c, s))
TIMED(MPI_Isend, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r),
      (b, n, t, p, g, c, r))
TIMED(MPI_Irecv, (void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r),
      (b, n, t, p, g, c, r))
TIMED(MPI_Waitall, (int n, MPI_Request r[], MPI_Status s[]), (n, r, s))
TIMED(MPI_Testany, (int n, MPI_Request r[], int *i, int *f, MPI_Status *s), (n, r, i, f, s))
TIMED(MPI_Allreduce, (const void *b, void *d, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c),
      (b, d, n, t, o, c))
