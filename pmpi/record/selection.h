/* Which calls the filters and MPI_Pcontrol hide. Set up before the recorder runs; any thread asks.
 */
#ifndef MPITRACE_RECORD_SELECTION_H
#define MPITRACE_RECORD_SELECTION_H

#include "pmpi/record/clock.h"
#include "pmpi/run/settings.h"

struct selection {
    const struct settings *settings;
    bool rank_hidden;
    bool paused; /* by MPI_Pcontrol */
    uint64_t from_ticks, to_ticks;
};

/* The time window counts from now. */
void selection_start(struct selection *selection, const struct settings *settings,
                     const struct clock *clock, int rank);

/* Whether calls in general are hidden at `now_ticks`, and until when that holds. */
bool selection_hides(const struct selection *selection, uint64_t now_ticks, uint64_t *until_ticks);

bool selection_hides_routine(const struct selection *selection, unsigned routine, bool hiding);

#endif
