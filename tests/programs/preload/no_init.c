/* Ends a process that starts MPI, and says so. */
#include <stdio.h>
#include <unistd.h>

int PMPI_Init(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    puts("MPI was started");
    _exit(fflush(stdout));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    *provided = required;
    return PMPI_Init(argc, argv);
}
