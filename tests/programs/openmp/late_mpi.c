/* Like Python with a threaded module: runs a region, and only then loads $LIBMPI. The arguments
 * are variables to unset meanwhile, so that the launcher goes unseen. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

#define LATE(name) ((__typeof__(name) *)dlsym(RTLD_DEFAULT, #name))

int main(int argc, char **argv)
{
    const char *values[argc]; /* they stay where the process got them */
    for (int i = 1; i < argc; i++) {
        values[i] = getenv(argv[i]);
        unsetenv(argv[i]);
    }
    volatile int sink;
#pragma omp parallel
    sink = 1;
    for (int i = 1; i < argc; i++)
        if (values[i])
            setenv(argv[i], values[i], 1);
    dlopen(getenv("LIBMPI"), RTLD_NOW | RTLD_GLOBAL);
    LATE(MPI_Init)(NULL, NULL);
#pragma omp parallel
    sink = 2;
#ifdef OPEN_MPI
    LATE(MPI_Barrier)(dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world"));
#else
    LATE(MPI_Barrier)(MPI_COMM_WORLD);
#endif
    return LATE(MPI_Finalize)();
}
