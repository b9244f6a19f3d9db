/* Reaches the MPI library that it is given through dlsym, as Julia and Python's ctypes do. With
 * -DP='"P"' it takes the profiling names. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#ifndef P
#define P ""
#endif

int main(int argc, char **argv)
{
    void *mpi = dlopen(argv[argc - 1], RTLD_NOW);
    ((int (*)(int *, char ***))dlsym(mpi, P "MPI_Init"))(NULL, NULL);
    /* Open MPI 4's mpirun can hang if the job is aborted while a rank is in MPI_Finalize. */
    if (strcmp(argv[1], "stay") == 0)
        sleep(60);
    return ((int (*)(void))dlsym(mpi, P "MPI_Finalize"))();
}
