/* A library with a parallel region, for an interpreter to load with its runtime. */
volatile int sink;

void work(void)
{
#pragma omp parallel
    sink = 1;
    sink = 0;
}
