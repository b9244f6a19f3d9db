/* Takes figures from the trace, as tallies for the leader; topics.h lists them. One code measures
 * every timeline. These are collective over the team; timelines may be measured side by side. */
#ifndef MPITRACE_MEASURE_MEASURE_H
#define MPITRACE_MEASURE_MEASURE_H

#include "analyzer/trace/trace.h"

/* time_loop.c. Looks within the window, as soon as the trace is read. */
struct loop_outline find_time_loop(const struct trace *trace);

/* Facts, which go to the trace's own tallies. These need the operations, so they precede matching,
 * and they need the pauses where they were measured. */
typedef VECTOR(struct link) link_vector;
/* The links are for the leader, in order. Those of no site come last. */
link_vector measure_volume(struct trace *trace);
void measure_pauses(struct trace *trace);
void measure_costs(struct trace *trace); /* after matching */
void measure_endings(struct trace *trace);
/* In this order, after the costs. The first adds the samples' cost to the calls. */
void measure_sample_facts(struct trace *trace);
void pool_samples(struct trace *trace);

enum depth {
    DEPTH_WALL,  /* only the run time */
    DEPTH_WAITS, /* the topic `wait` does not say who was late, but `waited_for` does */
    DEPTH_CAUSES /* and the critical path */
};

/* A part of the critical path that stays on one thread. */
struct path_leg {
    uint32_t location;
    struct span span;
};

typedef VECTOR(struct path_leg) leg_vector;

struct measurement {
    struct tally tally; /* on the leader */
    struct span wall;
    bool has_causes;
    leg_vector path; /* only for a sink: this process's legs, by location and latest first */
};

/* The first half runs on all workers, and the second, which follows the causes, on one thread. */
struct meter *measure_begin(const struct trace *trace, const struct timeline *timeline,
                            enum depth depth);
struct measurement measure_finish(struct meter *meter);

/* From the first return from MPI_Init to the last entry of MPI_Finalize, within the selection. */
struct span measure_wall(const struct trace *trace, const struct timeline *timeline);
/* By series: whether its calls end a stretch of code. Any thread may ask. Free it. */
bool *series_that_communicate(const struct trace *trace);

/* What a sink is shown beside the trace. */
struct exhibit {
    const struct timeline *corrected;
    const leg_vector *measured_path, *corrected_path; /* or NULL */
    bool is_predicted; /* the samples then no longer say where in a gap each function ran */
};

/* After matching, and before the trace is copied or exported. */
void sort_messages(struct trace *trace);
void export_timelines(const struct trace *trace, struct exhibit exhibit);

#endif
