/* Finds one moment on two clocks from round trips, in each of which the other clock is read between
 * a question and its answer. The bound holds whatever the clocks' rates are, if they are steady.
 * For clock_offset.c. It calls no MPI. */
#ifndef MPITRACE_RUN_ROUND_TRIPS_H
#define MPITRACE_RUN_ROUND_TRIPS_H

#include <stdint.h>

enum { MOST_TRIPS = 100 };

struct round_trip {
    uint64_t asked_ticks, other_ticks, answered_ticks;
};

struct round_trips {
    unsigned count;
    struct round_trip at[MOST_TRIPS];
    /* When each trip's reading was, in own ticks after its question. */
    double earliest[MOST_TRIPS], latest[MOST_TRIPS];
};

struct common_moment {
    uint64_t own_ticks, other_ticks;
    double error_ticks; /* of the own clock */
};

/* Returns the moment that is known best so far. At most MOST_TRIPS may be added. */
struct common_moment round_trips_add(struct round_trips *trips, struct round_trip trip);

#endif
