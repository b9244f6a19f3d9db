/* What the files that measure with samples share. Private to measure/. */
#ifndef MPITRACE_MEASURE_SAMPLES_H
#define MPITRACE_MEASURE_SAMPLES_H

#include "analyzer/base/mail.h"
#include "analyzer/measure/meter.h"
#include "analyzer/trace/samples.h"

/* What counts of a location, whether its rank is selected or not. */
struct span sampled_bounds(const struct trace *trace, const struct timeline *timeline,
                           uint32_t location);
/* How much of a pool's measured time its samples can speak for. */
ticks covered_time(const struct sampled_thread *sampled, const struct pool *pool);

static inline bool is_main_thread(const struct trace *trace, uint32_t location)
{
    uint32_t rank = rank_of_location(trace, location);
    return rank == NONE || trace->ranks[rank].main_location == location;
}

/* Locations of no rank, such as a GPU's, count only in a trace without MPI. */
static inline bool is_selected(const struct trace *trace, uint32_t location)
{
    uint32_t rank = rank_of_location(trace, location);
    return rank == NONE ? trace->definitions.ranks.count == 0 : trace->selected[rank];
}

/* A long stay off the CPU is one record, but as sure as many samples. */
static inline double independent_share(const struct sampled_thread *sampled, ticks weight)
{
    return weight > 2 * sampled->period ? 2 * (double)sampled->period / (double)weight : 1;
}

/* off_cpu.c. Finds where the time of a record lies, and adds pieces of it to `placed`. */
struct spreading {
    const struct trace *trace;
    uint32_t location;
    struct span bounds;
    const struct pool *calls; /* by series, from the thread's first */
    sample_vector *placed;
    ticks recent_ends[2][4]; /* of blocked and of preempted records; zero at first */
};
void spread_off_cpu(struct spreading *spreading, const struct sample *record);

/* functions.c */
void measure_functions(const struct meter *meter, struct tally *tally, uint32_t location);

/* path_functions.c. The walk along the critical path notes the code that it passes. */
struct path_code *path_code_open(const struct meter *meter); /* NULL without samples */
void path_code_note(struct path_code *path, uint32_t call, ticks time);
void path_code_close(struct path_code *path);

/* excess.c. Compares the samples of a late rank with those of a rank that waited for it. */
struct lateness {
    struct part cause;
    uint32_t late_call;
    const struct lead_up *late, *early;
    struct origin waiting;
    bool early_has_samples;
    uint64_t kept;      /* the waiting that the cause answers for */
    double most_weight; /* the wait's whole cost for each tick of its own */
};
bool has_samples_since(const struct meter *meter, uint32_t call, ticks start);
struct excess {
    struct meter *meter;
    struct mail mail;
    VECTOR(struct side) sides; /* those that have samples */
};
void excess_open(struct excess *excess, struct meter *meter);
void excess_note(struct excess *excess, const struct lateness *lateness);
void excess_close(struct excess *excess); /* collective */

#endif
