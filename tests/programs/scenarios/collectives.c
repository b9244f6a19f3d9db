/* Every collective, in the form that the argument names. The root is rank 1 and a block is two
 * ints; in the v and w forms, rank r's block is r + 1 ints. */
#include "scenario.h"

#include <string.h>

static const int counts[] = {1, 2, 3, 4}, places[] = {0, 16, 32, 48};

static int form_is(const char *form)
{
    return strcmp(argument, form) == 0;
}

#ifdef HAVE_MPI_4
static void run_twice(MPI_Request *request)
{
    for (int i = 0; i < 2; i++) {
        MPI_Start(request);
        MPI_Wait(request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(request);
}
#define PERSISTENT(name, ...)                                                                      \
    (MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request), run_twice(&request))
#else
#define PERSISTENT(name, ...) CHECK(!"this MPI has persistent collectives")
#endif

#define RUN(name, nonblocking_name, ...)                                                           \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        if (form_is("persistent")) {                                                               \
            PERSISTENT(name, __VA_ARGS__);                                                         \
        } else if (form_is("nonblocking")) {                                                       \
            MPI_##nonblocking_name(__VA_ARGS__, &request);                                         \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                                                 \
        } else {                                                                                   \
            MPI_##name(__VA_ARGS__);                                                               \
        }                                                                                          \
    } while (0)

/* Three ranks. In Alltoallw, what goes to rank 0 is doubles. */
SCENARIO(collectives)
{
    const int own = counts[rank], owns[] = {own, own, own}, bytes[] = {0, 64, 128};
    MPI_Datatype to[] = {MPI_DOUBLE, MPI_INT, MPI_INT}, from[] = {to[rank], to[rank], to[rank]};
    RUN(Barrier, Ibarrier, WORLD);
    RUN(Bcast, Ibcast, in, 2, MPI_INT, 1, WORLD);
    RUN(Scatter, Iscatter, out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD);
    RUN(Scatterv, Iscatterv, out, counts, places, MPI_INT, in, own, MPI_INT, 1, WORLD);
    RUN(Gather, Igather, out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD);
    RUN(Gatherv, Igatherv, out, own, MPI_INT, in, counts, places, MPI_INT, 1, WORLD);
    RUN(Reduce, Ireduce, out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    RUN(Allreduce, Iallreduce, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    RUN(Allgatherv, Iallgatherv, out, own, MPI_INT, in, counts, places, MPI_INT, WORLD);
    RUN(Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    RUN(Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, owns, places, MPI_INT, WORLD);
    RUN(Alltoallw, Ialltoallw, out, counts, bytes, to, in, owns, bytes, from, WORLD);
    RUN(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    RUN(Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Scan, Iscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Exscan, Iexscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

/* Three ranks in a line, whose ends have MPI_PROC_NULL for a neighbour. */
SCENARIO(neighbours)
{
    MPI_Comm line;
    const int twos[] = {2, 2};
    const MPI_Aint bytes[] = {0, 64};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    named(line, "line");
    RUN(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, line);
    RUN(Neighbor_allgatherv, Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, places, MPI_INT,
        line);
    RUN(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, line);
    RUN(Neighbor_alltoallv, Ineighbor_alltoallv, out, twos, places, MPI_INT, in, twos, places,
        MPI_INT, line);
    RUN(Neighbor_alltoallw, Ineighbor_alltoallw, out, twos, bytes, types, in, twos, bytes, types,
        line);
    MPI_Comm_free(&line);
}

/* Rank 2 sends to the other two, and receives from nobody. */
SCENARIO(directed_neighbours)
{
    MPI_Comm star;
    const int weights[] = {1, 1};
    MPI_Dist_graph_create_adjacent(WORLD, rank != 2, (int[]){2}, weights, rank == 2 ? 2 : 0,
                                   (int[]){0, 1}, weights, MPI_INFO_NULL, 0, &star);
    MPI_Neighbor_alltoallv(out, counts, places, MPI_INT, in, &counts[rank], places, MPI_INT,
                           named(star, "star"));
    MPI_Comm_free(&star);
}

/* The figures are those of `collectives`, but what MPI ignores is null or garbage. */
SCENARIO(ignored_arguments)
{
    MPI_Datatype bad = MPI_DATATYPE_NULL;
    if (strcmp(argument, "garbage") == 0)
        memset(&bad, 0x5a, sizeof(MPI_Datatype));
    const int own = counts[rank];
    if (rank == 1) {
        MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, 77, bad, 1, WORLD);
        MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, 77, bad, 1, WORLD);
        MPI_Gather(MPI_IN_PLACE, 77, bad, in, 2, MPI_INT, 1, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, 77, bad, in, counts, places, MPI_INT, 1, WORLD);
    } else {
        MPI_Scatter(NULL, 77, bad, in, 2, MPI_INT, 1, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, bad, in, own, MPI_INT, 1, WORLD);
        MPI_Gather(out, 2, MPI_INT, NULL, 77, bad, 1, WORLD);
        MPI_Gatherv(out, own, MPI_INT, NULL, NULL, NULL, bad, 1, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, 77, bad, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, bad, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 77, bad, in, 2, MPI_INT, WORLD);
}

SCENARIO(in_place_vectors)
{
    const int twos[] = {2, 2, 2}, bytes[] = {0, 64, 128};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, twos, places, MPI_INT, WORLD);
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, twos, bytes, types, WORLD);
}

/* Rank 0 against ranks 1 to 3, of which rank 2 is the root. */
SCENARIO(intercomm_collectives)
{
    MPI_Comm inter = make_intercomm(1);
    const MPI_Datatype none = MPI_DATATYPE_NULL;
    const int root = rank == 0 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Bcast(in, 2, MPI_INT, root, inter);
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, root, inter);
    if (rank == 0) {
        MPI_Gatherv(out, 1, MPI_INT, NULL, NULL, NULL, none, root, inter);
        MPI_Scatterv(NULL, NULL, NULL, none, in, 1, MPI_INT, root, inter);
    } else if (rank == 2) {
        MPI_Gatherv(NULL, 77, none, in, counts, places, MPI_INT, root, inter);
        MPI_Scatterv(out, counts, places, MPI_INT, NULL, 77, none, root, inter);
    } else {
        MPI_Gatherv(NULL, 77, none, NULL, NULL, NULL, none, root, inter);
        MPI_Scatterv(NULL, NULL, NULL, none, NULL, 77, none, root, inter);
    }
    MPI_Allgather(out, 2, MPI_INT, in, 2, MPI_INT, inter);
    MPI_Comm_free(&inter);
}

#if MPI_VERSION >= 4
SCENARIO(large_count_collectives)
{
    const MPI_Count wide[] = {1, 2, 3}, own = wide[rank], owns[] = {own, own, own};
    const MPI_Aint at[] = {0, 16, 32};
    MPI_Bcast_c(in, 2, MPI_INT, 1, WORLD);
    MPI_Scatterv_c(out, wide, at, MPI_INT, in, own, MPI_INT, 1, WORLD);
    MPI_Gatherv_c(out, own, MPI_INT, in, wide, at, MPI_INT, 1, WORLD);
    MPI_Allgatherv_c(out, own, MPI_INT, in, wide, at, MPI_INT, WORLD);
    MPI_Alltoallv_c(out, wide, at, MPI_INT, in, owns, at, MPI_INT, WORLD);
    MPI_Reduce_scatter_c(out, in, wide, MPI_INT, MPI_SUM, WORLD);
}
#endif
