/* Regions with no statement between them, whose forks GCC gives one line. */
#include <omp.h>

double a[64], b[64];

void __attribute__((noinline)) step(double *x, int n)
{
#pragma omp parallel /* [first] */
    {
#pragma omp task
        x[omp_get_thread_num()] += 1;
    }
#pragma omp parallel for /* [second] */
    for (int i = 0; i < n; i++)
        x[i] *= 2;
#pragma omp parallel for /* [third] */
    for (int i = 0; i < 64; i++)
        a[i] *= 3;
    a[0] = 0;
}

int main(int argc, char **argv)
{
    for (int k = 0; k < argc + 2; k++) {
#pragma omp parallel for /* [fourth] */
        for (int i = 0; i < 64; i++)
            a[i] += b[i];
#pragma omp parallel for /* [fifth] */
        for (int i = 0; i < 64; i++)
            b[i] += a[i];
        step(a, argc + 9);
    }
    return !argv;
}
