/* One-sided communication on two ranks. Rank 0 is the origin. */
#include "scenario.h"

static MPI_Win make_window(void)
{
    MPI_Win window;
    int *base;
    MPI_Win_allocate(4096, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_set_name(window, "halo");
    return window;
}

SCENARIO(window_fence)
{
    MPI_Win window = make_window();
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Get(in, 2, MPI_INT, 1, 10, 2, MPI_INT, window);
        MPI_Accumulate(out, 3, MPI_INT, 1, 20, 3, MPI_INT, MPI_SUM, window);
        MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

SCENARIO(window_locks)
{
    MPI_Win window = make_window();
    MPI_Request request;
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Get_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, 1, 0, 2, MPI_INT, MPI_SUM, window);
        MPI_Get_accumulate(NULL, 77, MPI_DATATYPE_NULL, in + 10, 3, MPI_INT, 1, 10, 3, MPI_INT,
                           MPI_NO_OP, window);
        MPI_Win_flush(1, window);
        MPI_Fetch_and_op(out, in + 20, MPI_INT, 1, 20, MPI_SUM, window);
        MPI_Compare_and_swap(out, out + 1, in + 30, MPI_INT, 1, 30, window);
        MPI_Win_unlock(1, window);
        MPI_Win_lock_all(0, window);
        MPI_Rput(out, 5, MPI_INT, 1, 0, 5, MPI_INT, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Rget(in, 6, MPI_INT, 1, 10, 6, MPI_INT, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock_all(window);
    }
    MPI_Win_free(&window);
}

SCENARIO(window_groups)
{
    MPI_Win window = make_window();
    MPI_Group all, other;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_excl(all, 1, &rank, &other);
    if (rank == 0) {
        MPI_Win_start(other, 0, window);
        MPI_Group_free(&other);
        MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
    } else {
        MPI_Win_post(other, 0, window);
        MPI_Group_free(&other);
        MPI_Win_wait(window);
    }
    MPI_Win_free(&window);
}

SCENARIO(window_kinds)
{
    MPI_Win window;
    int *base;
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_free(&window);
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_free(&window);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_free(&window);
}
