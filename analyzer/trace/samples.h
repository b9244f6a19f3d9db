/* Each location's samples, and the pools by which they share out its time.
 *
 * The *code before* a call or mark is the gap that leads up to it, with the application's time
 * between merged calls. Most such code is too short to get a sample. So all that lies between the
 * same two places is one *pool*, and each piece of it is taken to be like the pool's samples.
 *
 * read/ fills in the samples, and measure/pools.c the rest. After that any thread may read them.
 */
#ifndef MPITRACE_TRACE_SAMPLES_H
#define MPITRACE_TRACE_SAMPLES_H

#include "analyzer/trace/trace.h"

enum sample_flag {
    SAMPLE_IN_CALL = 1 << 0,        /* else in the code before it */
    SAMPLE_IN_MPI = 1 << 1,         /* and not between merged calls; only while pooling */
    SAMPLE_OF_OTHER_THREAD = 1 << 2 /* one that has no location */
};

struct sample {
    uint32_t call; /* counted from its thread's first; once pooled, 0 in POOL_UNTIMED */
    uint32_t stack;
    /* The frame that answers for it: the charged one or, while it waits for other threads, one of
     * theirs. Else FRAME_PREEMPTED or NONE. */
    uint32_t blamed;
    uint8_t activity;
    uint8_t flags;
    ticks time;   /* of the end, if the thread was off the CPU */
    ticks weight; /* the time that it stands for */
    ticks spread; /* off the CPU: that time lies somewhere in so many ticks */
};

/* The samples of a pool that have one stack and activity. Inside calls the pool is their series. */
struct pool_part {
    uint32_t pool;
    uint32_t activity;
    uint32_t function; /* whose own time it is, or NONE */
    uint32_t stack;
    ticks weight;
};

struct pool {
    uint32_t site, previous_site; /* of the stretch that it lies in */
    uint32_t lender;              /* whose parts share out its time: itself, or POOL_SPARSE */
    bool in_team;                 /* of several OpenMP threads */
    size_t first_part, end_part;
    ticks time;      /* as measured, within the run and the window */
    ticks explained; /* the weight of the samples whose moment is known, */
    ticks weight;    /* and of all */
    double squares;  /* of their weights */
};

/* A thread's first pools are of no code. */
enum {
    POOL_UNTIMED, /* samples of threads whose events say nothing of their work */
    POOL_SPARSE,  /* those of all short pools together, lent to the ones that got none */
    FIXED_POOLS
};

typedef VECTOR(struct sample) sample_vector;
typedef VECTOR(struct pool_part) part_vector;

struct sampled_thread {
    sample_vector samples;  /* once pooled: those in the code before calls, in order of call */
    id_vector pool_of_call; /* from its first call on; empty for a thread that is untimed */
    VECTOR(struct pool) pools;
    part_vector parts;     /* by pool, activity and function */
    part_vector mpi_parts; /* by series; their stacks are those that called MPI */
    ticks period;          /* the usual weight of a sample on a CPU */
    ticks untimed_cost;    /* of the samples in POOL_UNTIMED */
};

void samples_free(struct trace *trace);

/* The sample's frame, or one that is charged to nobody. */
const struct stack_frame *frame_at(const struct trace *trace, uint32_t stack);

/* The length of the code before a call, as far as it lies within the bounds. */
ticks code_before(const struct trace *trace, const struct timeline *timeline, uint32_t call,
                  struct span bounds);

/* The index of the thread's first sample at or after that call, counted as the samples do. */
size_t first_sample_from(const struct sampled_thread *sampled, uint32_t call);

#endif
