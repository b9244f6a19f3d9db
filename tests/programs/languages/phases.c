#include <mpi.h>
#include <mpitrace.h>
#include <stddef.h>

int main(void)
{
    char reused[] = "solve";
    MPI_Init(NULL, NULL);
    mpitrace_phase_begin(reused);
    reused[0] = 'S';
    mpitrace_phase_begin("inner");
    MPI_Barrier(MPI_COMM_WORLD);
    mpitrace_phase_end("inner");
    mpitrace_phase_end("solve");
    mpitrace_phase_end("never begun");
    mpitrace_phase_begin(reused);
    MPI_Finalize();
    return 0;
}
