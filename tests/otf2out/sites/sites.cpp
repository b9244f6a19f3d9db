// Each call of mark() is labelled with the user's line.
extern "C" void mark(int label);

namespace MPI
{
struct Comm {
    __attribute__((always_inline)) void Barrier(int label) const
    {
        mark(label);
    }
};
} // namespace MPI

namespace solver
{
template <typename T> struct Grid {
    __attribute__((noinline)) T exchange(T result)
    {
        MPI::Comm().Barrier(__LINE__);
        return result;
    }
};
} // namespace solver

int main()
{
    auto later = [](int result) __attribute__((noinline))
    {
        mark(__LINE__);
        return result;
    };
    return later(solver::Grid<int>().exchange(0));
}
