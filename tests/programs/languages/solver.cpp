#define OMPI_SKIP_MPICXX 1
#include <mpi.h>

namespace physics
{
template <typename T> struct Solver {
    __attribute__((noinline)) int step(T)
    {
        return MPI_Barrier(MPI_COMM_WORLD) + 1; /* [step] */
    }
};
} // namespace physics

int main()
{
    MPI_Init(nullptr, nullptr);
    const int steps = physics::Solver<double>().step(1.0);
    return MPI_Finalize() + steps - 1;
}
