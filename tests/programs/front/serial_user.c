/* For routes/late.c: a plug-in that is linked with serial.c, in a process that also has an MPI. */
#include <stdio.h>

int MPI_Get_version(int *, int *);

void step(int number)
{
    int version, subversion;
    MPI_Get_version(&version, &subversion);
    printf("version %d\n", version);
}
