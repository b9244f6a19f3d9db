/* Prints the id of each process that writes OTF2. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int OTF2_Archive_OpenEvtFiles(void *archive);

int OTF2_Archive_OpenEvtFiles(void *archive)
{
    printf("%d\n", getpid());
    Dl_info back_end; /* which has libotf2 to itself */
    dladdr(__builtin_return_address(0), &back_end);
    void *next =
        dlsym(RTLD_NEXT, __func__) ?: dlsym(dlopen(back_end.dli_fname, RTLD_LAZY), __func__);
    return ((int (*)(void *))next)(archive);
}
