/* Calls serial.c twice: the first call is resolved on its way, and the second only jumps. */
#include <errno.h>
#include <stdlib.h>

int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Pcontrol(int, ...);

int main(void)
{
    errno = EDOM;
    if (MPI_Init(NULL, NULL) != 0 || errno != EDOM)
        abort();
    for (int i = 0; i < 2; i++)
        if (MPI_Pcontrol(9, 1L, 1.5, 2L, 2.5, 3L, 3.5, 4L, 4.5, 5L, 5.5, 6L, 6.5, 7L, 7.5, 8L, 8.5,
                         9L, 9.5) != 9)
            abort();
    return MPI_Finalize();
}
