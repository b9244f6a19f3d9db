/* Times OpenMP constructs that hold next to no work: regions KERNEL COUNT. Has no MPI. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local volatile int sink;

static void run(const char *kernel, int count)
{
    if (strcmp(kernel, "barrier") == 0) {
#pragma omp parallel
        for (int i = 0; i < count; i++) {
#pragma omp barrier
        }
    } else if (strcmp(kernel, "loop") == 0) {
        for (int i = 0; i < count; i++) {
#pragma omp parallel for
            for (int k = 0; k < 64; k++)
                sink = k;
        }
    } else {
        for (int i = 0; i < count; i++) {
#pragma omp parallel
            sink = i;
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int count = (int)strtol(argv[2], NULL, 10);
    run(argv[1], 1000); /* starts the threads, and the tracer */
    double start_s = omp_get_wtime();
    run(argv[1], count);
    printf("ns_each=%.1f\n", (omp_get_wtime() - start_s) * 1e9 / count);
    return 0;
}
