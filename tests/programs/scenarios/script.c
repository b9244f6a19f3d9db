/* Does what a file says: each line is a rank, a word and four numbers. */
#include "scenario.h"

#include <string.h>

enum { MAX_COMMS = 64, MAX_PENDING = 32, MAX_COUNT = 64 };

static MPI_Comm comms[MAX_COMMS];
static MPI_Request pending[MAX_PENDING];
static long pending_count;

static void communicate(const char *word, MPI_Comm comm, int peer, int tag, int count)
{
    const int source = peer < 0 ? MPI_ANY_SOURCE : peer, wanted = tag < 0 ? MPI_ANY_TAG : tag;
    int *own = in + MAX_COUNT * pending_count;
    MPI_Message message;
    if (strcmp(word, "Send") == 0)
        MPI_Send(out, count, MPI_INT, peer, tag, comm);
    if (strcmp(word, "Ssend") == 0)
        MPI_Ssend(out, count, MPI_INT, peer, tag, comm);
    if (strcmp(word, "Isend") == 0)
        MPI_Isend(out, count, MPI_INT, peer, tag, comm, &pending[pending_count++]);
    if (strcmp(word, "Recv") == 0)
        MPI_Recv(own, MAX_COUNT, MPI_INT, source, wanted, comm, MPI_STATUS_IGNORE);
    if (strcmp(word, "Irecv") == 0)
        MPI_Irecv(own, MAX_COUNT, MPI_INT, source, wanted, comm, &pending[pending_count++]);
    if (strcmp(word, "Mprobe") == 0) {
        MPI_Mprobe(source, wanted, comm, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(own, MAX_COUNT, MPI_INT, &message, MPI_STATUS_IGNORE);
    }
    if (strcmp(word, "Bcast") == 0)
        MPI_Bcast(own, count, MPI_INT, peer, comm);
    if (strcmp(word, "Iallreduce") == 0)
        MPI_Iallreduce(out, own, count, MPI_INT, MPI_SUM, comm, &pending[pending_count++]);
    if (strcmp(word, "Waitall") == 0) {
        MPI_Waitall((int)pending_count, pending, MPI_STATUSES_IGNORE);
        pending_count = 0;
    }
}

SCENARIO(script)
{
    FILE *file = fopen(argument, "r");
    char word[32];
    int who, comm, a, b, c;
    comms[0] = WORLD;
    CHECK(file);
    while (fscanf(file, "%d %31s %d %d %d %d", &who, word, &comm, &a, &b, &c) == 6) {
        if (who != rank)
            continue;
        if (strcmp(word, "Comm_split") == 0) {
            MPI_Comm_split(comms[comm], a, b, &comms[c]);
            snprintf(word, sizeof word, "c%d.%d", c, a);
            named(comms[c], word);
        } else {
            communicate(word, comms[comm], a, b, c);
        }
    }
    fclose(file);
}
