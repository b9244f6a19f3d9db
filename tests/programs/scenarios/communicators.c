/* The ways to make a communicator. */
#include "scenario.h"

#include <limits.h>
#include <unistd.h>

/* Names it, passes a message round it or across it, and meets on it. */
static void use(MPI_Comm comm, const char *name)
{
    int own, count, inter;
    if (comm == MPI_COMM_NULL)
        return;
    PMPI_Comm_rank(comm, &own);
    PMPI_Comm_size(comm, &count);
    PMPI_Comm_test_inter(comm, &inter);
    MPI_Sendrecv(out, 1 + own, MPI_INT, inter ? own : (own + 1) % count, 0, in, 9, MPI_INT,
                 MPI_ANY_SOURCE, 0, named(comm, name), MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
}

static void use_and_free(MPI_Comm comm, const char *name)
{
    use(comm, name);
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
}

static MPI_Group pair_of(MPI_Comm comm, int first, int second)
{
    MPI_Group all, pair;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 2, (int[]){first, second}, &pair);
    MPI_Group_free(&all);
    return pair;
}

/* Four ranks. Most communicators take the handle of the one freed before. */
SCENARIO(constructors)
{
    MPI_Comm comm, parent;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    use_and_free(comm, "dup");
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &comm);
    use_and_free(comm, "split");
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comm);
    use_and_free(comm, "dup_with_info");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm);
    use_and_free(comm, "split_type");
    MPI_Comm_create(WORLD, pair_of(WORLD, rank % 2 + 2, rank % 2), &comm);
    use_and_free(comm, "create");
    for (int i = 0; rank % 2 && i < 2; i++) {
        MPI_Comm_create_group(WORLD, pair_of(WORLD, 3, 1), 5, &comm);
        use_and_free(comm, "create_group");
    }
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(comm, "idup");
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    use_and_free(comm, "dup_of_self");

    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &parent);
    MPI_Cart_sub(parent, (int[]){1, 0}, &comm);
    use_and_free(comm, "cart_sub");
    use_and_free(parent, "cart");
    MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &comm);
    use_and_free(comm, "graph");
    const int one = 1, next = (rank + 1) % size;
    MPI_Dist_graph_create(WORLD, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0, &comm);
    use_and_free(comm, "dist_graph");
}

SCENARIO(intercomms)
{
    MPI_Comm comm, inter = make_intercomm(0);
    use(inter, "inter");
    use_and_free(make_intercomm(0), "inter_again");
    MPI_Comm_dup(inter, &comm);
    use_and_free(comm, "inter_dup");
    /* With more than one colour, MPICH hangs even untraced. */
    MPI_Comm_split(inter, 0, 0, &comm);
    use_and_free(comm, "inter_split");
    MPI_Comm_create(inter, pair_of(inter, 0, 1), &comm);
    use_and_free(comm, "inter_create");
    MPI_Intercomm_merge(inter, rank % 2 == 0, &comm);
    use_and_free(comm, "merged");
    MPI_Comm_free(&inter);
}

/* Two ranks start duplicates in opposite orders, and rank 1 only once rank 0 has moved on: a
 * tracer that communicates in MPI_Comm_idup hangs. */
SCENARIO(crossed_idups)
{
    MPI_Comm parents[2] = {WORLD}, copies[2];
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &parents[1]);
    if (rank == 1)
        MPI_Recv(in, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_idup(parents[rank], &copies[rank], &requests[0]);
    MPI_Comm_idup(parents[!rank], &copies[!rank], &requests[1]);
    if (rank == 0)
        MPI_Ssend(out, 0, MPI_INT, 1, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    use_and_free(copies[0], "first");
    use_and_free(copies[1], "second");
    MPI_Comm_free(&parents[1]);
}

SCENARIO(freed_while_pending)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0)
        MPI_Isend(out, 3, MPI_INT, 1, 3, named(comm, "freed"), &request);
    else
        MPI_Irecv(in + 9, 9, MPI_INT, 0, 3, named(comm, "freed"), &request);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(comm, "next");
}

/* MPICH has room for about 2,000 at a time. */
SCENARIO(many_communicators)
{
    enum { LIVE = 1000, ROUNDS = 5 };
    static MPI_Comm comms[LIVE];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LIVE; i++)
            MPI_Comm_dup(WORLD, &comms[i]);
        for (int i = 0; i < LIVE; i++) {
            MPI_Barrier(comms[i]);
            MPI_Comm_free(&comms[i]);
        }
    }
}

/* One rank starts another job, and sends it three ints. */
SCENARIO(spawn)
{
    MPI_Comm other, merged;
    MPI_Comm_get_parent(&other);
    const int child = other != MPI_COMM_NULL;
    if (child) {
        MPI_Recv(in, 9, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    } else {
        char program[PATH_MAX] = "";
        CHECK(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        MPI_Send(out, 3, MPI_INT, 0, 0, other);
    }
    MPI_Intercomm_merge(other, child, &merged);
    MPI_Barrier(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&other);
}

#ifdef HAVE_MPI_4
BARE_SCENARIO(sessions)
{
    MPI_Session session;
    MPI_Group all;
    MPI_Comm comm, copy;
    MPI_Request request;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "tests", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_idup_with_info(comm, MPI_INFO_NULL, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(copy, "idup_with_info");
    use_and_free(comm, "from_group");
    MPI_Group_free(&all);
    MPI_Session_finalize(&session);
}
#endif
