/* The programs that generate.c pretends to have run. */
#ifndef MPITRACE_BENCH_PATTERNS_H
#define MPITRACE_BENCH_PATTERNS_H

#include <otf2/otf2.h>

#define GENERATED_ROUTINES(X)                                                                      \
    X(INIT, "MPI_Init")                                                                            \
    X(FINALIZE, "MPI_Finalize")                                                                    \
    X(SEND, "MPI_Send")                                                                            \
    X(RECV, "MPI_Recv")                                                                            \
    X(ISEND, "MPI_Isend")                                                                          \
    X(IRECV, "MPI_Irecv")                                                                          \
    X(WAITALL, "MPI_Waitall")                                                                      \
    X(ALLREDUCE, "MPI_Allreduce")                                                                  \
    X(SSEND, "MPI_Ssend")                                                                          \
    X(SENDRECV, "MPI_Sendrecv")                                                                    \
    X(ALLTOALL, "MPI_Alltoall")                                                                    \
    X(COMM_DUP, "MPI_Comm_dup")                                                                    \
    X(COMM_FREE, "MPI_Comm_free")

/* Each is also the number of a region, and of the routine's usual call site. */
#define X(routine, name) routine,
enum routine { GENERATED_ROUTINES(X) ROUTINES };
#undef X

enum attribute { CALL_SITE_ATTRIBUTE, ANY_SOURCE_ATTRIBUTE };
enum { WORLD = 0, STEP_NS = 10000 };

struct rank {
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    uint32_t self;
    uint32_t ranks;
};

struct pattern {
    const char *name;
    void (*write_step)(const struct rank *rank, uint64_t start, uint64_t step);
    bool has_local_definitions; /* which are empty */
    uint64_t ns_per_rank;       /* that a step takes beyond STEP_NS */
    /* These are numbered after the usual call sites, and after WORLD. */
    uint32_t sites_per_step, comms_per_step;
};

/* The last has no name. */
extern const struct pattern patterns[];

void enter(const struct rank *rank, uint64_t time, enum routine routine);
void leave(const struct rank *rank, uint64_t time, enum routine routine);

#endif
