/* Asks in every way which routines there are, and prints the answers. As a library it does so in
 * step(), for routes/late.c. No MPI has all of these. */
#include <dlfcn.h>
#include <stdio.h>

#define ROUTINES(X)                                                                                \
    X(MPI_Init)                                                                                    \
    X(MPI_Finalize) X(MPI_Isendrecv) X(MPIX_Barrier_init) X(MPI_Abi_get_version) X(mpi_barrier_)

#define DECLARE(name) extern int name(void) __attribute__((weak));
ROUTINES(DECLARE)

static void ask(const char *name, void *weak)
{
    printf("%s: weak %d", name, weak != NULL);
    void *handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_LAZY)};
    for (int i = 0; i < 3; i++) {
        void *found = dlsym(handles[i], name);
        printf(", found %d, error %d", found != NULL, dlerror() != NULL);
    }
    puts("");
}

void step(int number)
{
#define ASK(name) ask(#name, name);
    ROUTINES(ASK)
}

int main(void)
{
    step(0);
    return 0;
}
