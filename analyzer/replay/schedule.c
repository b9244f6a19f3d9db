#include "analyzer/replay/schedule.h"

#include "analyzer/base/mail.h"
#include "analyzer/base/spill.h"

enum { PREFETCHED_CALLS = 8, PREFETCHED_TASKS = 8 };

/* A location, or a join. Tasks are numbered from 1, so that 0 ends a list. */
struct task {
    uint32_t node;       /* the call that it is at, or the join */
    uint32_t last;       /* of the step that it is at; 0 before the step is begun */
    uint32_t dependency; /* those before this one are known */
    uint32_t next;       /* in the list of those that wait for one node */
    uint32_t end;        /* of a location's calls */
};

struct update {
    ticks time;
    struct origin origin;
    uint32_t ghost;
};

struct schedule {
    struct replay *replay;
    const struct trace *trace;
    struct span *spans; /* until a node's entry is known, `leave` is its list of tasks */
    uint32_t locations; /* the first tasks */
    VECTOR(struct task) tasks;
    id_vector ready;              /* a ring, whose size is a power of two */
    size_t next_ready, end_ready; /* these may wrap around */
    struct mail mail;
};

static inline uint32_t *ready_at(const struct schedule *schedule, size_t position)
{
    return &schedule->ready.at[position & (schedule->ready.count - 1)];
}

/* A location goes first, while its calls are in the cache. A join goes last, when it may be whole.
 */
static inline void make_ready(struct schedule *schedule, uint32_t task)
{
    *ready_at(schedule,
              task <= schedule->locations ? --schedule->next_ready : schedule->end_ready++) = task;
}

static NOINLINE void send_update(struct schedule *schedule, uint32_t node)
{
    const struct trace *trace = schedule->trace;
    struct origin origin = origin_of(trace, &schedule->replay->out, node);
    for (uint32_t i = map_index(&trace->exports, key_of(node, 0, 0)); i != NONE;
         i = trace->subscribers.at[i].next)
        *MAIL_POST(&schedule->mail, trace->subscribers.at[i].process, struct update) =
            (struct update){schedule->spans[node].enter, origin, trace->subscribers.at[i].ghost};
}

ALWAYS_INLINE void wake_tasks(struct schedule *schedule, struct span *node)
{
    for (uint32_t task = (uint32_t)node->leave; task; task = schedule->tasks.at[task].next)
        make_ready(schedule, task);
    node->leave = 0;
}

/* The node's new entry is known. */
static inline void announce(struct schedule *schedule, uint32_t node)
{
    wake_tasks(schedule, &schedule->spans[node]);
    if (schedule->trace->calls.at[node].flags & CALL_EXPORTED)
        send_update(schedule, node);
}

/* If a source of the node, from that dependency on, is not known yet, puts the task on its list and
 * returns true. */
ALWAYS_INLINE bool must_wait(struct schedule *schedule, uint32_t number, uint32_t node,
                             uint32_t from, bool is_join)
{
    const struct trace *trace = schedule->trace;
    for (uint32_t i = from, end = trace->calls.at[node + 1].first_dependency; i < end; i++) {
        const struct dependency *dependency = &trace->dependencies.at[i];
        struct span *source = &schedule->spans[dependency->source];
        if (source->enter == 0 && (is_join || replay_follows(schedule->replay, node, dependency))) {
            schedule->tasks.at[number].dependency = i;
            schedule->tasks.at[number].next = (uint32_t)source->leave;
            source->leave = number;
            return true;
        }
    }
    return false;
}

static void run_join(struct schedule *schedule, uint32_t number)
{
    uint32_t node = schedule->tasks.at[number].node, latest = NONE;
    if (must_wait(schedule, number, node, schedule->tasks.at[number].dependency, true))
        return;
    const struct trace *trace = schedule->trace;
    struct timeline *out = &schedule->replay->out;
    FOR_DEPENDENCIES (input, trace, node)
        if (latest == NONE || comes_after(trace, out, input->source, latest))
            latest = input->source;
    schedule->spans[node].enter = schedule->spans[latest].enter;
    out->origins.at[node - trace->call_count] = origin_of(trace, out, latest);
    announce(schedule, node);
}

/* The rules fill in a loop's later calls whole, so their lists are emptied first. */
static NOINLINE void settle_loop(struct schedule *schedule, struct step step)
{
    for (uint32_t call = step.first + 1; call <= step.last; call++)
        wake_tasks(schedule, &schedule->spans[call]);
    schedule->replay->settle(schedule->replay, step.location, step.first, step.last);
    for (uint32_t call = step.first + 1; call <= step.last; call++)
        if (schedule->trace->calls.at[call].flags & CALL_EXPORTED)
            send_update(schedule, call);
}

static void run_location(struct schedule *schedule, uint32_t number)
{
    struct replay *replay = schedule->replay;
    struct task *task = &schedule->tasks.at[number];
    const struct call *calls = schedule->trace->calls.at;
    uint32_t location = schedule->trace->first_location + number - 1;
    uint32_t call = task->node, last = task->last, dependency = task->dependency;
    for (uint32_t end = task->end; call < end; call = last + 1, last = 0) {
        if (last == 0) {
            struct span *span = &schedule->spans[call];
            span->enter = advanced(span[-1].leave, replay->gap(replay, location, call));
            announce(schedule, call);
            last = call;
            while ((calls[last].flags & replay->loop_mask) == CALL_IN_LOOP)
                last++;
            dependency = calls[last].first_dependency;
        }
        if (must_wait(schedule, number, last, dependency, false))
            break;
        if (last == call)
            replay->settle(replay, location, call, call);
        else
            settle_loop(schedule, (struct step){location, call, last});
    }
    task->node = call;
    task->last = last;
}

static void add_tasks(struct schedule *schedule)
{
    const struct trace *trace = schedule->trace;
    VECTOR_EXTEND(&schedule->tasks, 1);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        uint32_t first = trace->threads[location].first_call;
        *VECTOR_PUSH(&schedule->tasks) =
            (struct task){.node = first + 1, .end = trace->threads[location].end_call};
        if (first < trace->threads[location].end_call) {
            const ticks *head_starts = schedule->replay->head_starts;
            uint32_t rank = rank_of_location(trace, location);
            ticks start = advanced(schedule->replay->base->spans.at[first].enter,
                                   head_starts && rank != NONE ? head_starts[rank] : 0);
            schedule->spans[first].enter = start;
            announce(schedule, first);
            schedule->spans[first].leave = start;
        }
    }
    for (uint32_t node = trace->call_count; node < trace->measured.spans.count; node++)
        if (trace->calls.at[node].flags & CALL_JOIN)
            *VECTOR_PUSH(&schedule->tasks) =
                (struct task){.node = node, .dependency = trace->calls.at[node].first_dependency};
    size_t room = 1;
    while (room < schedule->tasks.count)
        room *= 2;
    VECTOR_EXTEND(&schedule->ready, room);
    for (uint32_t task = 1; task < schedule->tasks.count; task++)
        make_ready(schedule, task);
}

/* With thousands of locations, none of a task's calls is still in the cache when its turn comes. */
ALWAYS_INLINE void prefetch_task(const struct schedule *schedule, uint32_t number)
{
    const struct task *task = &schedule->tasks.at[number];
    for (uint32_t ahead = 0; ahead <= PREFETCHED_CALLS; ahead += 64 / sizeof(struct span)) {
        __builtin_prefetch(schedule->trace->calls.at + task->node + ahead);
        __builtin_prefetch(schedule->replay->base->spans.at + task->node + ahead);
        __builtin_prefetch(schedule->spans + task->node + ahead);
    }
    __builtin_prefetch(schedule->trace->dependencies.at + task->dependency);
    __builtin_prefetch(schedule->trace->dependencies.at + task->dependency + PREFETCHED_CALLS);
    if (schedule->replay->gap_changes) {
        __builtin_prefetch(schedule->replay->gap_changes + task->node);
        __builtin_prefetch(schedule->replay->gap_changes + task->node + PREFETCHED_CALLS);
    }
}

/* Once its calls have come, they say which series it needs. */
ALWAYS_INLINE void prefetch_series(const struct schedule *schedule, uint32_t number)
{
    const struct task *task = &schedule->tasks.at[number];
    for (uint32_t call = task->node; call < task->end && call - task->node < PREFETCHED_CALLS;
         call++) {
        const struct series *series = series_of(schedule->trace, call);
        __builtin_prefetch(&series->location);
        __builtin_prefetch(&series->class);
    }
}

static void run_ready_tasks(struct schedule *schedule)
{
    size_t fetched = schedule->next_ready - 1; /* a task that was woken takes its waker's turn */
    while (schedule->next_ready != schedule->end_ready) {
        if (schedule->end_ready - schedule->next_ready > PREFETCHED_TASKS &&
            schedule->next_ready != fetched) {
            fetched = schedule->next_ready;
            prefetch_task(schedule, *ready_at(schedule, fetched + PREFETCHED_TASKS));
            prefetch_series(schedule, *ready_at(schedule, fetched + PREFETCHED_TASKS / 2));
        }
        uint32_t task = *ready_at(schedule, schedule->next_ready++);
        if (task <= schedule->locations)
            run_location(schedule, task);
        else
            run_join(schedule, task);
    }
}

static bool exchange_updates(struct schedule *schedule)
{
    bool any = mail_exchange(&schedule->mail);
    FOR_MAIL (struct update, update, &schedule->mail) {
        uint32_t ghost = update->ghost;
        schedule->spans[ghost].enter = update->time;
        schedule->replay->out.origins.at[ghost - schedule->trace->call_count] = update->origin;
        announce(schedule, ghost);
    }
    return any;
}

static void stop_waiting(struct schedule *schedule, uint32_t number)
{
    const struct task *task = &schedule->tasks.at[number];
    struct span *source =
        &schedule->spans[schedule->trace->dependencies.at[task->dependency].source];
    uint32_t list = (uint32_t)source->leave, *link = &list;
    while (*link != number)
        link = &schedule->tasks.at[*link].next;
    *link = task->next;
    source->leave = list;
    make_ready(schedule, number);
}

/* Only wrong matches make a cycle, and one of its links must run backwards in time. Drops those
 * that the waiting locations have, or with `any` all that they wait for. Returns whether it did. */
static bool break_cycles(struct schedule *schedule, bool any)
{
    const struct trace *trace = schedule->trace;
    struct replay *replay = schedule->replay;
    const struct span *base = replay->base->spans.at;
    bool broke = false;
    for (uint32_t number = 1; number <= schedule->locations; number++) {
        uint32_t call = schedule->tasks.at[number].last, dropped = 0;
        if (call == 0)
            continue;
        FOR_DEPENDENCIES (dependency, trace, call) {
            if (schedule->spans[dependency->source].enter == 0 &&
                replay_follows(replay, call, dependency) &&
                (any || base[dependency->source].enter >= base[call].leave)) {
                VECTOR_EXTEND(&replay->dropped, trace->dependencies.count - replay->dropped.count);
                replay->dropped.at[dependency - trace->dependencies.at] = true;
                dropped++;
            }
        }
        if (dropped) {
            replay->out.dropped_dependencies += dropped;
            stop_waiting(schedule, number);
            broke = true;
        }
    }
    return team_max(broke);
}

void replay_run(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    size_t outer_nodes = trace->outer_nodes.count;
    struct span *spans = vector_staggered(&replay->out.spans.raw, trace->measured.spans.count,
                                          sizeof *spans, replay->base->spans.at);
    struct schedule schedule = {.replay = replay,
                                .trace = trace,
                                .spans = spans,
                                .locations = trace->end_location - trace->first_location,
                                .mail = mail_open(sizeof(struct update))};
    VECTOR_EXTEND(&replay->out.origins, outer_nodes);
    add_tasks(&schedule);
    do
        run_ready_tasks(&schedule);
    while (exchange_updates(&schedule) || break_cycles(&schedule, false) ||
           break_cycles(&schedule, true));
    mail_close(&schedule.mail);
    VECTOR_FREE(&schedule.ready);
    VECTOR_FREE(&schedule.tasks);
    VECTOR_FREE(&replay->dropped);
}

ticks replay_same_gap(struct replay *replay, uint32_t location, uint32_t call)
{
    (void)location;
    return replay->base->spans.at[call].enter - replay->base->spans.at[call - 1].leave;
}
