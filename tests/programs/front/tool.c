/* A PMPI tool that counts calls. Like mpiP, it has Fortran routines of its own and calls MPI for
 * itself. With LIKE_DARSHAN it has C's PMPI names too, and asks dlsym for the way on. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef LIKE_DARSHAN
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, "P" #name))
#define ALSO_PMPI(name) __typeof__(name) P##name __attribute__((alias(#name)));
#else
#define NEXT(name) P##name
#define ALSO_PMPI(name)
#endif

static int barriers, sums;

int MPI_Init(int *argc, char ***argv)
{
    return NEXT(MPI_Init)(argc, argv);
}
ALSO_PMPI(MPI_Init)

int MPI_Barrier(MPI_Comm comm)
{
    int result = NEXT(MPI_Barrier)(comm);
    barriers++;
    return result;
}
ALSO_PMPI(MPI_Barrier)

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int result = NEXT(MPI_Allreduce)(in, out, count, type, op, comm);
    sums++;
    return result;
}
ALSO_PMPI(MPI_Allreduce)

int MPI_Finalize(void)
{
    NEXT(MPI_Barrier)(MPI_COMM_WORLD);
    int result = NEXT(MPI_Finalize)();
    printf("the tool saw %d and %d\n", barriers, sums);
    return result;
}
ALSO_PMPI(MPI_Finalize)

#if !defined LIKE_DARSHAN && !(MPI_ABI_VERSION > 0)
void pmpi_allreduce_(void *, void *, int *, int *, int *, int *, int *) __attribute__((weak));

/* Each of the three goes on in another way. */
void mpi_barrier_(MPI_Fint *comm, MPI_Fint *error)
{
    *error = PMPI_Barrier(MPI_Comm_f2c(*comm));
    barriers++;
}

void mpi_allreduce_(void *in, void *out, int *count, int *type, int *op, int *comm, int *error)
{
    int before = sums;
    pmpi_allreduce_(in, out, count, type, op, comm, error);
    sums = before + 1; /* some MPIs' pmpi_allreduce_ calls MPI_Allreduce */
}

void mpi_finalize_(MPI_Fint *error)
{
    *error = MPI_Finalize();
}
#endif
