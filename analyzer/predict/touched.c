/* The code and the calls that belong to a target, where events tell that exactly. */
#include "analyzer/base/order.h"
#include "analyzer/measure/measure.h"
#include "analyzer/predict/target.h"

struct slice calls_in_run(const struct draft *draft, uint32_t location)
{
    const struct trace *trace = draft->trace;
    const struct thread *thread = &trace->threads[location];
    uint32_t rank = rank_of_location(trace, location);
    if (rank == NONE || thread->first_call == thread->end_call)
        return (struct slice){0, 0};
    const struct own_rank *own = &trace->ranks[rank];
    struct slice calls = {thread->first_call + 1, thread->end_call};
    if (own->startup >= thread->first_call && own->startup < thread->end_call)
        calls.first = own->startup + 1;
    if (own->shutdown >= calls.first && own->shutdown < thread->end_call)
        calls.end = own->shutdown + 1;
    return calls;
}

static void touch_phase(struct draft *draft, uint32_t phase, uint32_t location, struct slice calls)
{
    bool inside = false;
    for (uint32_t call = draft->trace->threads[location].first_call; call < calls.end; call++) {
        const struct call *entry = &draft->trace->calls.at[call];
        if (inside && call >= calls.first)
            draft->touched.at[call] = drafted_code(draft, call);
        if ((entry->flags & (CALL_PHASE_BEGIN | CALL_PHASE_END)) && entry->detail == phase)
            inside = entry->flags & CALL_PHASE_BEGIN;
    }
}

/* From each of the sites' calls back to the last call that communicates. */
static void touch_stretches(struct draft *draft, const bool *sites, struct slice calls)
{
    const struct trace *trace = draft->trace;
    bool inside = false;
    for (uint32_t call = (uint32_t)calls.end; call-- > calls.first;) {
        const struct call *entry = &trace->calls.at[call];
        uint32_t site = trace->series.at[entry->series].site;
        if (site != NONE && sites[site])
            inside = true;
        else if (draft->communicates[entry->series] && !(entry->flags & CALL_EMPTY_POLL))
            inside = false;
        if (inside)
            draft->touched.at[call] = drafted_code(draft, call);
    }
}

/* The other threads of a team work for the code that their master is in. */
static void follow_master(struct draft *draft, uint32_t location, struct slice calls)
{
    const struct trace *trace = draft->trace;
    uint32_t master = trace->ranks[rank_of_location(trace, location)].main_location;
    const struct thread *thread = &trace->threads[master];
    const struct span *spans = draft->base->spans.at;
    uint32_t beside = thread->first_call + 1;
    bool inside = false;
    for (size_t call = calls.first; call < calls.end; call++) {
        for (; beside < thread->end_call && spans[beside - 1].leave <= spans[call - 1].leave;
             beside++)
            if (drafted_code(draft, beside) > 0)
                inside = draft->touched.at[beside] > 0;
        if (inside)
            draft->touched.at[call] = drafted_code(draft, (uint32_t)call);
    }
}

static bool is_worker_of_team(const struct trace *trace, uint32_t location, struct slice calls)
{
    return location != trace->ranks[rank_of_location(trace, location)].main_location &&
           is_construct(trace, (uint32_t)calls.first) && is_idle(trace, (uint32_t)calls.first);
}

/* Instrumented regions are entered in measured time, in which the tracer's pauses still lie. */
static void touch_regions(struct draft *draft, const struct target *target, uint32_t location,
                          struct slice calls)
{
    const struct trace *trace = draft->trace;
    const struct thread *thread = &trace->threads[location];
    const struct crossing *crossings = trace->crossings[location].at;
    size_t next = 0, count = trace->crossings[location].count, depth = 0;
    id_vector open = {0};
    for (size_t call = calls.first; call < calls.end; call++) {
        const struct span *span = &trace->measured.spans.at[call];
        ticks now = span[-1].leave, times[2] = {0, 0};
        ticks end = trace->calls.at[call].flags & CALL_MERGED ? span->leave : span->enter;
        for (;; next++) {
            ticks until = next < count ? earlier_of(crossings[next].time, end) : end;
            bool inside = target->kind == TARGET_OWN
                              ? open.count && target->regions[open.at[open.count - 1]]
                              : depth > 0;
            if (until > now)
                times[inside] += until - now - paused_between(trace, thread, now, until);
            now = later_of(now, until);
            if (next == count || crossings[next].time > end)
                break;
            bool belongs = target->regions[crossings[next].region];
            if (crossings[next].enters)
                *VECTOR_PUSH(&open) = crossings[next].region;
            else
                open.count--;
            depth = crossings[next].enters ? depth + belongs : depth - belongs;
        }
        draft->touched.at[call] = part_of(drafted_code(draft, (uint32_t)call),
                                          ratio((double)times[1], (double)(times[0] + times[1])));
    }
    VECTOR_FREE(&open);
}

/* Where a thread is among OpenMP's constructs. */
struct nesting {
    enum openmp_kind kind;
    uint32_t context;
    uint32_t depth;
    uint32_t target_depth; /* at which it entered the target, or 0 */
};

static void pass_construct(struct nesting *nesting, struct construct_event event,
                           const bool *contexts)
{
    if (event.edge == EDGE_BEGIN) {
        nesting->depth++;
        if (!nesting->target_depth && contexts && event.context != NONE && contexts[event.context])
            nesting->target_depth = nesting->depth;
    } else if (event.edge == EDGE_END && nesting->depth) {
        if (nesting->target_depth == nesting->depth--)
            nesting->target_depth = 0;
    }
    nesting->kind = event.kind;
    nesting->context = event.context;
}

static void touch_constructs(struct draft *draft, const struct target *target, uint32_t location,
                             struct slice calls)
{
    const struct trace *trace = draft->trace;
    struct nesting now = {.kind = OPENMP_SERIAL}, before = now;
    for (uint32_t call = trace->threads[location].first_call; call < calls.end; call++) {
        struct nesting after = now;
        if (is_construct(trace, call))
            pass_construct(&after, extra_of(trace, call).event, target->contexts);
        /* A fork has no place of its own, and goes with the region after it or before it. */
        bool inside = target->kind == TARGET_OUTSIDE_REGIONS ? now.kind == OPENMP_SERIAL
                      : target->kind == TARGET_REGION
                          ? now.target_depth && now.kind != OPENMP_FORK
                          : now.kind == OPENMP_FORK && (before.target_depth || after.target_depth);
        if (inside && call >= calls.first)
            draft->touched.at[call] = drafted_code(draft, call);
        before = now;
        now = after;
    }
}

void touch_code(struct draft *draft, const struct target *target, uint32_t location)
{
    const struct trace *trace = draft->trace;
    struct slice calls = calls_in_run(draft, location);
    if (calls.first >= calls.end)
        return;
    if (target->regions) {
        touch_regions(draft, target, location, calls);
    } else if ((target->kind == TARGET_PHASE || target->kind == TARGET_BEFORE) &&
               is_worker_of_team(trace, location, calls)) {
        follow_master(draft, location, calls);
    } else if (target->kind == TARGET_PHASE) {
        touch_phase(draft, target->index, location, calls);
    } else if (target->kind == TARGET_BEFORE) {
        touch_stretches(draft, target->sites, calls);
    } else if (target->kind == TARGET_REGION || target->kind == TARGET_RUNTIME ||
               target->kind == TARGET_OUTSIDE_REGIONS) {
        touch_constructs(draft, target, location, calls);
    } else if (target->kind != TARGET_RANK || target->index == rank_of_location(trace, location)) {
        for (size_t call = calls.first; call < calls.end; call++)
            draft->touched.at[call] = drafted_code(draft, (uint32_t)call);
    }
}

bool touch_calls(struct draft *draft, const struct target *target, uint32_t location,
                 float speed_up)
{
    const struct trace *trace = draft->trace;
    struct slice calls = calls_in_run(draft, location);
    struct nesting nesting = {.kind = OPENMP_SERIAL, .context = NONE};
    bool any = false;
    for (uint32_t call = trace->threads[location].first_call; call < calls.end; call++) {
        const struct series *series = series_of(trace, call);
        bool inside = is_all_code_and_calls(target->kind)
                          ? series->class != ROUTINE_SHUTDOWN
                          : series->site != NONE && target->sites[series->site];
        if (is_construct(trace, call) && target->contexts) {
            struct nesting before = nesting;
            pass_construct(&nesting, extra_of(trace, call).event, target->contexts);
            inside = is_idle(trace, call) &&
                     (target->kind == TARGET_RUNTIME
                          ? before.target_depth || nesting.target_depth
                          : openmp_waits_in(before.kind) && before.context != NONE &&
                                target->contexts[before.context]);
        }
        float *own = &draft->alterations.speed_ups.at[call];
        if (inside && call >= calls.first && *own >= 0)
            *own = speed_up > 0 && *own > 0 ? *own * speed_up : speed_up;
        else if (inside && speed_up == CALL_LEFT_OUT)
            *own = speed_up;
        any |= inside;
    }
    return any;
}
