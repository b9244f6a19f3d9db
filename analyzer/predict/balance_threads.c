/* Gives every thread of an OpenMP team the mean of a construct's work, from barrier to barrier. */
#include "analyzer/predict/target.h"

/* One thread's calls in one stretch of its team. */
struct part_of_stretch {
    struct slice calls;
    uint32_t stretch;
    ticks work;
};

struct team_work {
    double work, threads;
};

typedef VECTOR(struct part_of_stretch) parts_of_stretches;

/* An event says which stretch it lies in or ends, and so speaks for the calls before it. */
static void list_parts(const struct draft *draft, uint32_t location, parts_of_stretches *parts)
{
    const struct trace *trace = draft->trace;
    struct slice calls = calls_in_run(draft, location);
    struct part_of_stretch part = {{calls.first, calls.first}, NONE, 0};
    ticks pending = 0;
    bool is_in_region = false; /* and in no construct inside it */
    for (uint32_t call = (uint32_t)calls.first; call < calls.end; call++) {
        pending = earlier_of(pending + draft->touched.at[call], MAX_TICKS);
        struct construct_event event = extra_of(trace, call).event;
        if (!is_construct(trace, call) || event.edge > EDGE_END)
            continue;
        /* A team's end has the number of the stretch with which the next region begins. */
        if (event.edge == EDGE_END && is_in_region)
            event.stretch = NONE;
        is_in_region = event.kind == OPENMP_PARALLEL;
        if (event.stretch != part.stretch) {
            if (part.stretch != NONE)
                *VECTOR_PUSH(parts) = part;
            part = (struct part_of_stretch){{part.calls.end, 0}, event.stretch, 0};
        }
        /* What precedes a thread's joining its team is no part of the team's work. */
        if (event.edge == EDGE_BEGIN && event.kind == OPENMP_PARALLEL && !part.calls.end) {
            part.calls.first = call + 1;
            pending = 0;
        }
        part.calls.end = call + 1;
        part.work = earlier_of(part.work + pending, MAX_TICKS);
        pending = 0;
    }
    if (part.stretch != NONE)
        *VECTOR_PUSH(parts) = part;
}

void balance_threads(struct draft *draft, uint32_t rank)
{
    const struct trace *trace = draft->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    parts_of_stretches parts = {0};
    for (uint32_t location = def->first_location; location < def->end_location; location++)
        list_parts(draft, location, &parts);
    VECTOR(struct team_work) sums = {0};
    VECTOR_EXTEND(&sums, trace->ranks[rank].stretches);
    FOR_EACH (part, parts.at, parts.count) {
        sums.at[part->stretch].work += (double)part->work;
        sums.at[part->stretch].threads++;
    }
    FOR_EACH (part, parts.at, parts.count)
        even_out(draft, part->calls, part->work,
                 ticks_within_range(sums.at[part->stretch].work / sums.at[part->stretch].threads));
    VECTOR_FREE(&sums);
    VECTOR_FREE(&parts);
}
