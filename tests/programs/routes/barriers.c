/* Ten barriers and a sum. Each macro gives the program a routine of its own, as PMPI tools have. */
#include <mpi.h>
#include <stdio.h>

#ifdef OWN_INIT
int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}
#endif

#ifdef OWN_FINALIZE
int MPI_Finalize(void)
{
    return PMPI_Finalize();
}
#endif

#ifdef OWN_BARRIER
int MPI_Barrier(MPI_Comm comm)
{
    puts("own");
    return PMPI_Barrier(comm);
}
#endif

#ifdef OWN_BY_POINTER
int MPI_Comm_group(MPI_Comm comm, MPI_Group *group)
{
    int (*volatile next)(MPI_Comm, MPI_Group *) = PMPI_Comm_group;
    return next(comm, group);
}
#endif

#ifdef HIDDEN_BARRIER
#include <dlfcn.h>

int MPI_Barrier(MPI_Comm comm)
{
    return ((int (*)(MPI_Comm))dlsym(RTLD_NEXT, "PMPI_Barrier"))(comm);
}
#endif

#ifdef REPLACED_BARRIER
int MPI_Barrier(MPI_Comm comm)
{
    return PMPI_Bcast(&(int){0}, 1, MPI_INT, 0, comm);
}
#endif

#ifdef LOOKED_UP_FINALIZE
#include <dlfcn.h>
#define MPI_Finalize ((int (*)(void))dlsym(RTLD_DEFAULT, "PMPI_Finalize"))
#endif

#ifndef TOOL
int main(int argc, char **argv)
{
    int one = 1, sum;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 10; i++)
        MPI_Barrier(MPI_COMM_WORLD); /* [barrier] */
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    printf("sum %d\n", sum);
    return 0;
}
#endif
