/* Serial stubs, as MUMPS has them: MPI's names, and no profiling interface. They show what they are
 * given, and who calls. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv)
{
    return 0;
}

int MPI_Finalize(void)
{
    return 0;
}

int MPI_Get_version(int *version, int *subversion)
{
    *version = *subversion = -1;
    return 0;
}

/* Enough integers and doubles to fill every register for arguments, and some of the stack. */
int MPI_Pcontrol(const int count, ...)
{
    Dl_info caller;
    dladdr(__builtin_return_address(0), &caller);
    printf("%s:", caller.dli_sname);
    va_list list;
    va_start(list, count);
    for (int i = 0; i < count; i++) {
        printf(" %ld", va_arg(list, long));
        printf(" %g", va_arg(list, double));
    }
    va_end(list);
    puts("");
    return count;
}
