/* A replay keeps every match of the trace. But a master that takes whichever request comes first
 * would give a faster worker more of the tasks, and all its workers would end together. */
#include <math.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/predict/target.h"

enum { FEWEST_TASKS = 3 }; /* for each worker */
#define MOST_SPEED_UP 1e3
#define SPEED_UNIT 1e6 /* speeds are summed as integers */

/* Of one rank, summed over the team. */
struct dealings {
    uint64_t asked;     /* its messages that a wildcard received, */
    uint64_t receivers; /* and the sum of the ranks that did, */
    uint64_t receivers_squared;
    uint64_t answered; /* the messages that it received */
    uint64_t met_all;  /* its collectives in which all wait for all */
};

static uint32_t sender_of(const struct trace *trace, const struct dependency *dependency)
{
    return rank_of_location(trace, origin_of(trace, &trace->measured, dependency->source).location);
}

static void count_dealings(const struct trace *trace, uint32_t location, struct dealings *dealings)
{
    const struct thread *thread = &trace->threads[location];
    uint64_t rank = rank_of_location(trace, location);
    for (uint32_t call = thread->first_call; call < thread->end_call; call++) {
        FOR_DEPENDENCIES (dependency, trace, call) {
            dealings[rank].answered += dependency->kind == WAIT_LATE_SENDER;
            dealings[rank].met_all += (dependency->flags & DEPENDENCY_ON_ALL) != 0;
            /* After a probe for any source, the receive names the one that was found. */
            if ((dependency->flags & DEPENDENCY_BY_CHANCE) &&
                sender_of(trace, dependency) != rank) {
                struct dealings *sender = &dealings[sender_of(trace, dependency)];
                sender->asked++;
                sender->receivers += rank;
                sender->receivers_squared += rank * rank;
            }
        }
    }
}

/* A worker asks one rank, again and again, gets answers, and seldom meets the other workers. */
static uint32_t master_by(const struct dealings *own)
{
    bool asks_one = own->asked * own->receivers_squared == own->receivers * own->receivers;
    return own->asked >= FEWEST_TASKS && asks_one && 2 * own->answered >= own->asked &&
                   2 * own->met_all <= own->asked
               ? (uint32_t)(own->receivers / own->asked)
               : NONE;
}

static bool has_wildcards(const struct trace *trace)
{
    uint8_t flags = 0;
    FOR_EACH (dependency, trace->dependencies.at, trace->dependencies.count)
        flags |= dependency->flags;
    return team_max(flags & DEPENDENCY_BY_CHANCE);
}

struct handout handout_find(const struct trace *trace)
{
    struct handout handout = {.has_wildcards = has_wildcards(trace)};
    if (!handout.has_wildcards)
        return handout;
    size_t ranks = trace->definitions.ranks.count;
    struct dealings *dealings = allocate(ranks, sizeof *dealings);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        count_dealings(trace, location, dealings);
    team_sum(&dealings->asked, ranks * sizeof *dealings / sizeof(uint64_t));

    uint32_t *master_of = allocate(ranks, sizeof *master_of);
    uint64_t *tasks_of_first = allocate(ranks, sizeof *tasks_of_first); /* by master */
    handout.tasks = allocate(ranks, sizeof *handout.tasks);
    bool any = false;
    for (size_t rank = 0; rank < ranks; rank++) {
        handout.tasks[rank] = dealings[rank].asked;
        uint32_t master = master_of[rank] = master_by(&dealings[rank]);
        if (master == NONE || master >= ranks || master_by(&dealings[master]) != NONE) {
            master_of[rank] = NONE;
        } else if (!tasks_of_first[master]) {
            tasks_of_first[master] = dealings[rank].asked;
        } else {
            any = true;
            handout.is_certain |= tasks_of_first[master] != dealings[rank].asked;
        }
    }
    handout.master_of = any ? master_of : NULL;
    if (!any)
        free(master_of);
    free(tasks_of_first);
    free(dealings);
    return handout;
}

static bool hears_from(const struct trace *trace, size_t call, uint32_t master)
{
    FOR_DEPENDENCIES (dependency, trace, (uint32_t)call)
        if (dependency->kind == WAIT_LATE_SENDER && sender_of(trace, dependency) == master)
            return true;
    return false;
}

/* The calls after the worker's first answer, up to its last. */
static struct slice calls_on_tasks(const struct draft *draft, uint32_t rank, uint32_t master)
{
    struct slice calls = calls_in_run(draft, draft->trace->ranks[rank].main_location);
    while (calls.first < calls.end && !hears_from(draft->trace, calls.first++, master))
        continue;
    while (calls.first < calls.end && !hears_from(draft->trace, calls.end - 1, master))
        calls.end--;
    return calls;
}

void handout_share(const struct handout *handout, struct draft *draft)
{
    const struct trace *trace = draft->trace;
    size_t ranks = trace->definitions.ranks.count;
    ticks *longer = draft->alterations.longer.at;
    uint64_t *speeds = allocate(2 * ranks, sizeof *speeds), *tasks = speeds + ranks;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        uint32_t master = handout->master_of[rank];
        if (master == NONE)
            continue;
        struct slice calls = calls_on_tasks(draft, rank, master);
        double was = 0, is = 0;
        for (size_t call = calls.first; call < calls.end; call++) {
            is += (double)drafted_code(draft, (uint32_t)call);
            longer[call] = 0;
            was += (double)drafted_code(draft, (uint32_t)call);
        }
        double speed_up = was == is ? 1 : fmin(MOST_SPEED_UP, was / is);
        speeds[master] += handout->tasks[rank] * (uint64_t)(SPEED_UNIT * speed_up + 0.5);
        tasks[master] += handout->tasks[rank];
    }
    team_sum(speeds, 2 * ranks);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        uint32_t master = handout->master_of[rank];
        if (master == NONE)
            continue;
        double scale = ratio(SPEED_UNIT * (double)tasks[master], (double)speeds[master]);
        struct slice calls = calls_on_tasks(draft, rank, master);
        for (size_t call = calls.first; call < calls.end; call++) {
            ticks code = drafted_code(draft, (uint32_t)call);
            longer[call] = ticks_within_range((double)code * scale) - code;
        }
    }
    free(speeds);
}

ticks time_passed_over(const struct trace *trace, const struct timeline *timeline)
{
    const struct span *spans = timeline->spans.at;
    ticks most = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread *thread = &trace->threads[location];
        ticks oldest_pending = MAX_TICKS, sum = 0;
        for (uint32_t call = thread->end_call; call-- > thread->first_call;) {
            uint32_t first = call;
            ticks passed_over = 0, oldest = oldest_pending;
            FOR_DEPENDENCIES (dependency, trace, call) {
                if (!(dependency->flags & DEPENDENCY_BY_CHANCE))
                    continue;
                while (trace->calls.at[first - 1].flags & CALL_IN_LOOP)
                    first--;
                ticks came = spans[dependency->source].enter;
                passed_over =
                    later_of(passed_over, came - later_of(spans[first].enter, oldest_pending));
                oldest = earlier_of(oldest, came);
            }
            sum += passed_over;
            oldest_pending = oldest;
        }
        most = later_of(most, sum);
    }
    return team_max(most);
}
