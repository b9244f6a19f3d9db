#include "analyzer/replay/stalls.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/trace/timeline.h"
#include "otf2out/format/archive.h"

struct stalls stalls_open(const struct trace *trace, bool halves_estimates)
{
    size_t locations = trace->definitions.locations.count;
    struct stalls stalls = {.trace = trace,
                            .halves_estimates = halves_estimates,
                            .hints = allocate(locations, sizeof(size_t))};
    for (size_t location = 0; location < locations; location++)
        stalls.hints[location] = trace->threads[location].first_pause;
    return stalls;
}

void stalls_close(struct stalls *stalls)
{
    free(stalls->hints);
    TABLE_FREE(&stalls->found);
}

/* Adds the parts of the location's pauses that lie in the stretch and end by `deadline`. */
static inline void find_pauses(struct stalls *stalls, uint32_t location, struct span stretch,
                               ticks deadline)
{
    const struct thread *thread = &stalls->trace->threads[location];
    const struct pause *pauses = stalls->trace->pauses.at;
    size_t i = stalls->hints[location];
    if ((i < thread->end_pause && pauses[i].end <= stretch.enter) ||
        (i > thread->first_pause && pauses[i - 1].end > stretch.enter))
        i = stalls->hints[location] = first_pause_after(stalls->trace, thread, stretch.enter);
    for (; i < thread->end_pause && pauses[i].start < stretch.leave && pauses[i].end <= deadline;
         i++) {
        struct span part = {later_of(pauses[i].start, stretch.enter),
                            earlier_of(pauses[i].end, stretch.leave)};
        if (stalls->halves_estimates && pauses[i].cause == PAUSE_FLUSHER_CPU)
            part.leave -= (part.leave - part.enter) / 2;
        *TABLE_PUSH(&stalls->found) = part;
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->enter > b->enter) - (a->enter < b->enter);
}

static ticks union_of_found(struct stalls *stalls)
{
    struct span *parts = stalls->found.at;
    qsort(parts, stalls->found.count, sizeof *parts, compare_starts);
    ticks total = 0, covered = 0;
    for (size_t i = 0; i < stalls->found.count; i++) {
        total += overlap_of(parts[i].enter, parts[i].leave, covered, MAX_TICKS);
        covered = later_of(covered, parts[i].leave);
    }
    stalls->found.count = 0;
    return total;
}

ticks stalled_alone(struct stalls *stalls, uint32_t location, ticks from, ticks to)
{
    find_pauses(stalls, location, (struct span){from, to}, MAX_TICKS);
    return stalls->found.count ? union_of_found(stalls) : 0;
}

ticks stalled_with_partners(struct stalls *stalls, uint32_t location, uint32_t call, ticks from,
                            ticks to)
{
    const struct trace *trace = stalls->trace;
    FOR_DEPENDENCIES (dependency, trace, call)
        find_pauses(stalls, origin_of(trace, &trace->measured, dependency->source).location,
                    (struct span){from, to}, to);
    return stalled_alone(stalls, location, from, to);
}
