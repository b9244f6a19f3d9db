#include "analyzer/study.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/replay/replay.h"
#include "analyzer/summarize/summarize.h"
#include "analyzer/trace/nodes.h"
#include "analyzer/trace/timeline.h"

/* They are measured in this order, so those that take longest come first. */
enum timeline_id {
    CORRECTED,
    MEASURED,
    CAUTIOUS,
    CORRECTED_IDEAL,
    IDEAL,
    CORRECTED_IDEAL_NO_FILES,
    IDEAL_NO_FILES,
    TIMELINES
};

enum condition { IF_DISTURBED = 1 << 0, IF_FILES = 1 << 1 };

#define FIGURES(member) offsetof(struct result, member)

/* A new timeline is a rule in replay/ and an entry here. */
static const struct recipe {
    replay_rule *replay;
    enum timeline_id base;
    unsigned conditions; /* a trace that does not meet them gets the measured figures instead */
    enum depth depth;
    enum timeline_id ideal; /* the same run without one more cost: the network, then files */
    size_t figures;         /* where they go, unless only the run time is measured */
} recipes[TIMELINES] = {
    [MEASURED] = {NULL, MEASURED, 0, DEPTH_CAUSES, IDEAL, FIGURES(measured)},
    [CORRECTED] = {replay_corrected, MEASURED, IF_DISTURBED, DEPTH_CAUSES, CORRECTED_IDEAL,
                   FIGURES(corrected)},
    [CAUTIOUS] = {replay_cautious, MEASURED, IF_DISTURBED, DEPTH_WAITS, CORRECTED_IDEAL,
                  FIGURES(cautious)},
    [IDEAL] = {replay_ideal, MEASURED, 0, DEPTH_WALL, IDEAL_NO_FILES},
    [CORRECTED_IDEAL] = {replay_ideal, CORRECTED, IF_DISTURBED, DEPTH_WALL,
                         CORRECTED_IDEAL_NO_FILES},
    [IDEAL_NO_FILES] = {replay_ideal_without_files, MEASURED, IF_FILES, DEPTH_WALL},
    [CORRECTED_IDEAL_NO_FILES] = {replay_ideal_without_files, CORRECTED, IF_DISTURBED | IF_FILES,
                                  DEPTH_WALL},
};

struct study {
    struct trace *trace;
    unsigned conditions;
    bool is_predicted;
    struct typical_times *typical;
    /* MEASURED has the mended one, if there is any: others derive from that. */
    struct timeline timelines[TIMELINES];
    struct meter *meters[TIMELINES];
    struct measurement measurements[TIMELINES];
    unsigned generation; /* that is being replayed */
};

static bool is_needed(const struct study *study, enum timeline_id id)
{
    return !(recipes[id].conditions & ~study->conditions);
}

static bool is_base(enum timeline_id id)
{
    FOR_EACH (recipe, recipes, TIMELINES)
        if (recipe->base == id)
            return true;
    return false;
}

/* How many replays lead to it. One that gives only a run time has none: it is replayed when it is
 * measured, and so takes memory only briefly. */
static unsigned generation_of(enum timeline_id id)
{
    unsigned generation = 0;
    for (; id != MEASURED && recipes[id].depth > DEPTH_WALL; id = recipes[id].base)
        generation++;
    return generation;
}

static const struct timeline *timeline_of(const struct study *study, enum timeline_id id)
{
    while (id != MEASURED && !is_needed(study, id))
        id = recipes[id].base;
    return study->timelines[id].spans.count ? &study->timelines[id] : &study->trace->measured;
}

static void replay(struct study *study, enum timeline_id id)
{
    study->timelines[id] = recipes[id].replay(
        (struct replay_input){study->trace, timeline_of(study, recipes[id].base), study->typical});
}

static void replay_job(void *context, unsigned worker, uint32_t id)
{
    (void)worker;
    struct study *study = context;
    if (is_needed(study, id) && generation_of(id) == study->generation)
        replay(study, id);
}

static void begin_measuring(struct study *study, enum timeline_id id)
{
    const struct trace *trace = study->trace;
    if (!is_needed(study, id) || study->meters[id])
        return;
    if (recipes[id].depth == DEPTH_WALL)
        replay(study, id);
    bool is_brief =
        id == MEASURED && is_needed(study, CORRECTED) && trace->options->corrected_detail_only;
    bool is_as_read = id == MEASURED && !study->is_predicted;
    study->meters[id] = measure_begin(trace, is_as_read ? &trace->measured : &study->timelines[id],
                                      is_brief ? DEPTH_WAITS : recipes[id].depth);
}

static void measure(struct study *study, enum timeline_id id)
{
    if (!is_needed(study, id))
        return;
    begin_measuring(study, id);
    study->measurements[id] = measure_finish(study->meters[id]);
    if (!is_base(id))
        timeline_free(&study->timelines[id]);
}

/* An ideal timeline and its twin without files take turns in memory. */
static void measure_job(void *context, unsigned worker, uint32_t id)
{
    (void)worker;
    if (recipes[id].conditions & IF_FILES)
        return;
    measure(context, id);
    if (recipes[id].depth == DEPTH_WALL)
        measure(context, recipes[id].ideal);
}

static bool tracer_left_marks(const struct trace *trace)
{
    bool found = trace->pauses.count > 0;
    for (size_t rank = 0; rank < trace->definitions.ranks.count; rank++)
        found |= trace->definitions.ranks.at[rank].call_cost_s > 0 ||
                 trace->definitions.ranks.at[rank].sample_cost_s > 0;
    return team_max(found);
}

static void note_estimates(const struct study *study)
{
    struct tally *facts = study->trace->tallies;
    const struct timeline *first =
        &study->timelines[is_needed(study, CORRECTED) ? CORRECTED : IDEAL];
    note_problem(facts, PROBLEM_CYCLES, NONE,
                 study->timelines[MEASURED].dropped_dependencies + first->dropped_dependencies);
    struct estimates_entry *estimates = TALLY(facts, estimates, .no_key = 0);
    estimates->transfers = study->timelines[CORRECTED].estimated_transfers;
    estimates->polling_loops = study->timelines[CORRECTED].stretched_polls;
}

/* A replay runs on one thread, so a process that need not keep in step runs several. */
static unsigned side_by_side(const struct trace *trace)
{
    return team_size() == 1 ? trace->workers : 1;
}

struct study *study_traced(struct trace *trace, bool clocks_disagree)
{
    struct study *study = allocate(1, sizeof *study);
    study->trace = trace;
    study->conditions = (tracer_left_marks(trace) || clocks_disagree ? IF_DISTURBED : 0) |
                        (accesses_files(trace) ? IF_FILES : 0);
    trace_progress(trace, "correcting", 0.65);
    if (clocks_disagree)
        study->timelines[MEASURED] = replay_mended(trace);
    if (is_needed(study, CORRECTED)) {
        nodes_fetch_pauses(trace);
        study->typical = learn_typical(trace, timeline_of(study, MEASURED));
    }
    for (enum timeline_id id = 0; id < TIMELINES; id++)
        while (study->generation < generation_of(id)) {
            study->generation++;
            workers_run(side_by_side(trace), 0, TIMELINES, replay_job, study);
        }
    return study;
}

struct study *study_predicted(struct trace *trace, struct timeline timeline)
{
    struct study *study = allocate(1, sizeof *study);
    *study = (struct study){trace, accesses_files(trace) ? IF_FILES : 0, .is_predicted = true};
    study->timelines[MEASURED] = timeline;
    return study;
}

void study_measure(struct study *study)
{
    trace_progress(study->trace, "measuring", 0.8);
    /* Alone, so that the other jobs are left to run beside its second half. */
    begin_measuring(study, study->is_predicted ? MEASURED : CORRECTED);
    workers_run(side_by_side(study->trace), 0, TIMELINES, measure_job, study);
    if (!study->is_predicted)
        timeline_free(&study->timelines[MEASURED]);
    note_estimates(study);
}

static ticks run_time_of(const struct study *study, enum timeline_id id)
{
    return study->measurements[id].wall.leave - study->measurements[id].wall.enter;
}

static struct figures *figures_in(struct result *result, enum timeline_id id)
{
    return (struct figures *)((char *)result + recipes[id].figures);
}

void study_summarize(struct study *study, struct result *result)
{
    const struct trace *trace = study->trace;
    summarize_counts(trace, &study->measurements[MEASURED].tally, result);
    for (enum timeline_id id = 0; id < TIMELINES; id++) {
        if (recipes[id].depth == DEPTH_WALL || !is_needed(study, id))
            continue;
        enum timeline_id ideal = recipes[id].ideal;
        enum timeline_id no_files = study->conditions & IF_FILES ? recipes[ideal].ideal : ideal;
        struct ideal_walls walls = {run_time_of(study, ideal), run_time_of(study, no_files)};
        summarize_figures(trace, &study->measurements[id], result, figures_in(result, id));
        summarize_efficiency(trace, walls, result, figures_in(result, id));
        tally_free(&study->measurements[id].tally);
    }
    for (enum timeline_id id = 0; id < TIMELINES; id++)
        if (recipes[id].depth > DEPTH_WALL && !is_needed(study, id))
            *figures_in(result, id) = result->measured;
    if (is_needed(study, CORRECTED))
        summarize_uncertainty(trace, study->timelines[MEASURED].stretch, result);
}

const struct timeline *study_corrected(const struct study *study)
{
    return timeline_of(study, CORRECTED);
}

struct replay_input study_as_input(const struct study *study)
{
    return (struct replay_input){study->trace, study_corrected(study), study->typical};
}

const struct timeline *study_cautious(const struct study *study)
{
    return timeline_of(study, CAUTIOUS);
}

struct exhibit study_exhibit(const struct study *study)
{
    return (struct exhibit){
        timeline_of(study, CORRECTED),
        study->is_predicted ? NULL : &study->measurements[MEASURED].path,
        &study->measurements[is_needed(study, CORRECTED) ? CORRECTED : MEASURED].path,
        study->is_predicted};
}

void study_free(struct study *study)
{
    for (enum timeline_id id = 0; id < TIMELINES; id++) {
        tally_free(&study->measurements[id].tally);
        VECTOR_FREE(&study->measurements[id].path);
        timeline_free(&study->timelines[id]);
    }
    free(study->typical);
    free(study);
}
