/* The quickest question need not have had the quickest answer, so trips are combined. If two
 * readings came after their questions, so does every reading between them after the line that joins
 * those questions, and likewise before the answers. Going beyond the two would take the rates. */
#include "pmpi/run/round_trips.h"

#include <math.h>
#include <stdbool.h>

static double ticks_between(uint64_t from, uint64_t to)
{
    return (double)(int64_t)(to - from);
}

/* By the lines from the newest trip back to each earlier one. False if the trips contradict. */
static bool narrow(struct round_trips *trips)
{
    const struct round_trip *newest = &trips->at[trips->count - 1];
    double question_slope = INFINITY, answer_slope = -INFINITY;
    for (unsigned i = 0; i + 1 < trips->count; i++) {
        const struct round_trip *trip = &trips->at[i];
        double back = ticks_between(trip->other_ticks, newest->other_ticks);
        if (back <= 0)
            return false;
        double asked = ticks_between(trip->asked_ticks, newest->asked_ticks);
        double answered = ticks_between(trip->asked_ticks, newest->answered_ticks);
        if (asked - question_slope * back > trips->earliest[i])
            trips->earliest[i] = asked - question_slope * back;
        if (answered - answer_slope * back < trips->latest[i])
            trips->latest[i] = answered - answer_slope * back;
        if (trips->latest[i] < trips->earliest[i])
            return false;

        double slope = asked / back;
        question_slope = slope < question_slope ? slope : question_slope;
        slope = ticks_between(trip->answered_ticks, newest->answered_ticks) / back;
        answer_slope = slope > answer_slope ? slope : answer_slope;
    }
    return true;
}

static void append(struct round_trips *trips, struct round_trip trip)
{
    trips->at[trips->count] = trip;
    trips->earliest[trips->count] = 0;
    trips->latest[trips->count++] = (double)(trip.answered_ticks - trip.asked_ticks);
}

struct common_moment round_trips_add(struct round_trips *trips, struct round_trip trip)
{
    append(trips, trip);
    if (!narrow(trips)) { /* a clock has jumped, so only the newest trip holds */
        trips->count = 0;
        append(trips, trip);
    }
    struct common_moment best = {.error_ticks = INFINITY};
    for (unsigned i = 0; i < trips->count; i++) {
        double error = (trips->latest[i] - trips->earliest[i]) / 2;
        if (error <= best.error_ticks)
            best = (struct common_moment){trips->at[i].asked_ticks +
                                              (uint64_t)(trips->earliest[i] + error),
                                          trips->at[i].other_ticks, error};
    }
    return best;
}
