/* Prints a line for each round of mail between the analyzer's processes. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef uintptr_t handle; /* a pointer in one MPI, and an int in the other */
typedef int all_to_all(const void *, int, handle, void *, int, handle, handle);
all_to_all PMPI_Alltoall;

int PMPI_Alltoall(const void *sent, int count, handle type, void *received, int received_count,
                  handle received_type, handle comm)
{
    fputs("round\n", stderr);
    return ((all_to_all *)dlsym(RTLD_NEXT, __func__))(sent, count, type, received, received_count,
                                                      received_type, comm);
}
