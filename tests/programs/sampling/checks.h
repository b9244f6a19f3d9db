/* For a program whose arguments name checks, all of which pass without the tracer. */
#include "spin.h"

#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

static char *guarded_stack(size_t bytes)
{
    char *memory =
        mmap(NULL, 65536 + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, 65536, PROT_NONE);
    return memory + 65536;
}

NOINLINE void spin_in_little_room(void)
{
    for (volatile int i = 0; i < 30000000; i++)
        ;
}

NOINLINE void afterwards(void)
{
    SPIN(0.1);
}

struct check {
    const char *name;
    void (*run)(void);
};
/* clang-format off */
#define NAMED(check) {#check, check}
/* clang-format on */

/* The list ends in one without a name. */
static int run_checks(int argc, char **argv, const struct check *checks)
{
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        const struct check *check = checks;
        while (check->name && strcmp(argv[i], check->name) != 0)
            check++;
        CHECK(check->name);
        check->run();
    }
    afterwards();
    return MPI_Finalize();
}
