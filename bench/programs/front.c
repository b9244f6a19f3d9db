/* Times a traced call through the front's stub, and straight to the back end's wrapper, in batches
 * that take turns. With an argument it ends at once, which leaves the time of its start. */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 2001, CALLS = 2000 };

typedef __typeof__(MPI_Send) send_function;

static __attribute__((noinline)) double ns_per_call(send_function *send)
{
    double start = now();
    for (int i = 0; i < CALLS; i++)
        send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    return 1e9 * (now() - start) / CALLS;
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static double median(double *values)
{
    qsort(values, BATCHES, sizeof *values, ascending);
    return values[BATCHES / 2];
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    MPI_Init(&argc, &argv);
    Dl_info mpi;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Send"), &mpi);
    send_function *stub = dlsym(RTLD_DEFAULT, "MPI_Send");
    send_function *wrapper = dlsym(dlopen(mpi.dli_fname, RTLD_LAZY), "MPI_Send");
    if (stub == wrapper)
        abort();
    static double through[BATCHES], straight[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        through[i] = ns_per_call(stub);
        straight[i] = ns_per_call(wrapper);
    }
    printf("through_ns=%.2f straight_ns=%.2f\n", median(through), median(straight));
    return MPI_Finalize();
}
