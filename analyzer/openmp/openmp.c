#include "analyzer/openmp/openmp.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/team.h"
#include "analyzer/measure/view.h"
#include "analyzer/openmp/walk.h"

struct walking {
    const struct trace *trace;
    struct tally *tallies; /* by worker */
    uint32_t *places;
};

/* An unrolled loop forks at several addresses, which stay apart if their line is approximate. */
static uint32_t *merge_places(const struct definitions *definitions)
{
    uint32_t *places = allocate(definitions->contexts.count, sizeof *places);
    struct map known = {0};
    for (uint32_t i = 0; i < definitions->contexts.count; i++) {
        const struct context_def *context = &definitions->contexts.at[i];
        uint32_t *first =
            map_at(&known, key_of((uintptr_t)context->function,
                                  (uintptr_t)(context->file ? context->file : context->address),
                                  context->line));
        places[i] = *first = *first == NONE ? i : *first;
    }
    map_free(&known);
    return places;
}

/* Without MPI, the run is all that was recorded. */
static struct span window_of_rank(const struct trace *trace, uint32_t rank)
{
    struct span run = run_of_rank(trace, &trace->measured, rank);
    if (run.enter > run.leave)
        run = (struct span){trace->start, trace->end};
    run = intersection_of(run, (struct span){trace->from, trace->to});
    run.leave = later_of(run.enter, run.leave);
    return run;
}

static void walk_rank(void *context, unsigned worker, uint32_t rank)
{
    const struct walking *walking = context;
    const struct trace *trace = walking->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    if (!trace->selected[rank])
        return;
    struct walk walk = {.tally = &walking->tallies[worker],
                        .places = walking->places,
                        .short_stretch = ticks_of(trace, SHORT_STRETCH_S),
                        .window = window_of_rank(trace, rank)};
    struct thread_sums master = {0};
    uint64_t threads = 0, useful = 0, mpi = 0;
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        walk_begin_thread(&walk);
        read_openmp_events(trace, location, &walk);
        struct thread_sums sums = walk_end_thread(&walk);
        threads += sums.in_team;
        useful += (uint64_t)(sums.work - sums.work_mpi);
        mpi += (uint64_t)sums.work_mpi;
        if (location == trace->ranks[rank].main_location)
            master = sums;
    }
    /* Where another thread leads the teams, this one's time is no serial time of theirs. */
    if (threads && !master.in_team)
        master = (struct thread_sums){0};
    struct row *row = TALLY(walk.tally, OPENMP_ROW_RANK, rank);
    row->sum[0] = threads ? threads : 1;
    row->sum[1] = (uint64_t)(walk.window.leave - walk.window.enter);
    row->sum[2] = useful + (uint64_t)(master.serial - master.serial_mpi);
    row->sum[3] = mpi;
    row = TALLY(walk.tally, OPENMP_ROW_SERIAL, rank);
    row->sum[0] = (uint64_t)(master.serial - master.serial_mpi);
    row->sum[1] = (uint64_t)master.serial_mpi;
    walk_end_rank(&walk);
}

static double wall_s(const struct trace *trace)
{
    struct span wall = {MAX_TICKS, 0};
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        struct span run = window_of_rank(trace, rank);
        if (trace->selected[rank] && run.enter < run.leave)
            wall =
                (struct span){earlier_of(wall.enter, run.enter), later_of(wall.leave, run.leave)};
    }
    wall = (struct span){team_min(wall.enter), team_max(wall.leave)};
    return seconds_of(trace, (uint64_t)later_of(0, wall.leave - wall.enter));
}

void analyze_threads(const struct trace *trace, struct result *result)
{
    if (result)
        summarize_usage(trace, result);
    if (!trace->definitions.has_openmp)
        return;
    struct walking walking = {trace, allocate(trace->workers, sizeof(struct tally)),
                              merge_places(&trace->definitions)};
    workers_run(trace->workers, trace->first_rank, trace->end_rank, walk_rank, &walking);
    struct tally rows = tally_collect(walking.tallies, trace->workers);
    double whole_s = wall_s(trace);
    if (result)
        summarize_openmp(trace, &rows, whole_s, result);
    tally_free(&rows);
    free(walking.tallies);
    free(walking.places);
}
