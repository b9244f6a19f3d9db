/* Loops of calls on one rank, for callgrind to count the instructions in each. */
#include <mpi.h>

enum { ROUNDS = 2000, SLOTS = 4096 };

static double out, in;

static void null_send(void)
{
    MPI_Send(&out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

/* The other end of each message goes past the tracer. */
static void pingpong(void)
{
    MPI_Request other;
    PMPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &other);
    MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    PMPI_Wait(&other, MPI_STATUS_IGNORE);
    PMPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &other);
    MPI_Recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    PMPI_Wait(&other, MPI_STATUS_IGNORE);
}

static int tag;

static void halo(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

/* No message is like the last. */
static void varied_halo(void)
{
    tag = 2 + (tag + 1) % 100;
    halo();
}

static void allreduce(void)
{
    MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static MPI_Request pending;

static void empty_poll(void)
{
    int index, flag;
    MPI_Status status;
    MPI_Testany(1, &pending, &index, &flag, &status);
}

static MPI_Op asking;

static void ask_size(void *from, void *to, int *count, MPI_Datatype *type)
{
    MPI_Type_size(*type, count);
}

static void nested(void)
{
    MPI_Reduce_local(&out, &in, 1, MPI_DOUBLE, asking);
}

static MPI_Request slots[SLOTS];

static void long_array(void)
{
    int index;
    MPI_Isend(&out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &slots[0]);
    MPI_Waitany(SLOTS, slots, &index, MPI_STATUS_IGNORE);
}

/* Callgrind counts inside this function only, and writes its counts out each time it returns. */
__attribute__((noinline)) void counted(void (*volatile step)(void))
{
    for (int i = 0; i < ROUNDS; i++)
        step();
}

int main(int argc, char **argv)
{
    void (*const steps[])(void) = {null_send, pingpong,   halo,   varied_halo,
                                   allreduce, empty_poll, nested, long_array};
    MPI_Init(&argc, &argv);
    MPI_Op_create(ask_size, 1, &asking);
    for (unsigned i = 0; i < SLOTS; i++)
        slots[i] = MPI_REQUEST_NULL;
    for (int i = 0; i < 1000; i++) /* past the first audits, which come close together */
        null_send();
    for (unsigned i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (steps[i] == empty_poll) /* no sooner, or it might share a slot with another request */
            MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &pending);
        steps[i](); /* the first call from a site looks it up */
        counted(steps[i]);
    }
    MPI_Send(&out, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
