#include "analyzer/trace/trace.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/trace/samples.h"
#include "analyzer/trace/timeline.h"
#include "otf2out/common/team.h"

void trace_free(struct trace *trace)
{
    samples_free(trace);
    for (size_t i = 0; trace->crossings && i < trace->definitions.locations.count; i++)
        VECTOR_FREE(&trace->crossings[i]);
    free(trace->crossings);
    definitions_free(&trace->definitions);
    for (unsigned worker = 0; worker < trace->workers; worker++) {
        tally_free(&trace->tallies[worker]);
        if (trace->increases)
            VECTOR_FREE(&trace->increases[worker]);
    }
    free(trace->increases);
    free(trace->tallies);
    free(trace->ranks);
    free(trace->threads);
    free(trace->selected);
    VECTOR_FREE(&trace->calls);
    VECTOR_FREE(&trace->outer_nodes);
    VECTOR_FREE(&trace->extras);
    VECTOR_FREE(&trace->series);
    VECTOR_FREE(&trace->sites);
    VECTOR_FREE(&trace->pauses);
    VECTOR_FREE(&trace->operations);
    VECTOR_FREE(&trace->dependencies);
    VECTOR_FREE(&trace->messages);
    map_free(&trace->ghosts);
    map_free(&trace->exports);
    VECTOR_FREE(&trace->subscribers);
    timeline_free(&trace->measured);
}

void trace_progress(const struct trace *trace, const char *stage, double done)
{
    if (trace->options->progress && team_self() == LEADER)
        trace->options->progress(stage, done);
}

void check_fits(size_t count)
{
    if (count > 4000000000)
        give_up("one process can hold 4 billion calls, messages or dependencies; spread the "
                "analysis over more with mpirun");
}

void note_problem(struct tally *tally, enum problem problem, uint32_t rank, uint64_t count)
{
    if (count)
        TALLY(tally, problem, .problem = problem, .rank = rank)->count += count;
}
