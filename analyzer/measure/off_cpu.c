/* A record of time off the CPU gives its amount exactly, but its place only within a spread, which
 * may hold many calls. The time goes to the code and the calls there, by how much of each is not
 * explained by other samples. The stack of blocked time also tells whether it was in MPI, in a
 * parallel region, or idle. */
#include <math.h>
#include <string.h>

#include "analyzer/measure/samples.h"

/* A record becomes about this many pieces at most. */
enum { MOST_PIECES = 16 };
/* Even code that seems to have run all the time may have been held up briefly. */
#define LEAST_UNEXPLAINED 0.01

enum surroundings {
    ALONE = 1 << 0,
    IN_TEAM = 1 << 1,
    IDLE = 1 << 2,
    ANY_CODE = ALONE | IN_TEAM | IDLE
};

struct search {
    const struct spreading *spreading;
    const struct sample *record;
    unsigned in_code; /* the surroundings in which it may lie */
    bool in_calls;
    double total; /* of the chances in the whole spread; 0 while that is being found */
    double chances, placed;
    struct sample piece; /* at the last place that had a chance */
};

static double unexplained_share(const struct pool *pool)
{
    return pool->time ? fmax(LEAST_UNEXPLAINED, 1 - (double)pool->explained / (double)pool->time)
                      : 1;
}

static void add_piece(struct search *search)
{
    search->piece.weight = ticks_within_range((double)search->record->weight *
                                              (search->chances - search->placed) / search->total);
    search->placed = search->chances;
    if (search->piece.weight)
        *VECTOR_PUSH(search->spreading->placed) = search->piece;
}

static void consider(struct search *search, uint32_t call, uint8_t flags, struct span span,
                     double chance)
{
    if (chance <= 0)
        return;
    search->chances += chance;
    search->piece.call = call;
    search->piece.flags = flags;
    search->piece.time = span.enter + (span.leave - span.enter) / 2;
    if (search->total > 0 && search->chances - search->placed >= search->total / MOST_PIECES)
        add_piece(search);
}

static void go_through(struct search *search, struct span part)
{
    const struct spreading *spreading = search->spreading;
    const struct trace *trace = spreading->trace;
    const struct thread *thread = &trace->threads[spreading->location];
    const struct sampled_thread *sampled = &trace->sampled[spreading->location];
    const struct timeline *measured = &trace->measured;
    const struct span *spans = measured->spans.at;
    search->chances = search->placed = 0;
    uint32_t call = first_call_until(measured, thread, part.enter);
    for (call += call == thread->first_call;
         call < thread->end_call && spans[call - 1].leave < part.leave; call++) {
        uint32_t number = call - thread->first_call;
        const struct call *entry = &trace->calls.at[call];
        struct span before = {spans[call - 1].leave, spans[call].enter};
        const struct pool *pool = &sampled->pools.at[sampled->pool_of_call.at[number]];
        if (search->in_code & (pool->in_team ? IN_TEAM : ALONE))
            consider(search, number, 0, intersection_of(before, part),
                     (double)code_before(trace, measured, call, part) * unexplained_share(pool));
        double inside = (double)time_within(trace, measured, call, part);
        if (is_idle(trace, call) && (search->in_code & IDLE))
            consider(search, number, 0, intersection_of(spans[call], part), inside);
        else if (!(entry->flags & CALL_MARK) && search->in_calls)
            consider(search, number, SAMPLE_IN_CALL | SAMPLE_IN_MPI,
                     intersection_of(spans[call], part),
                     inside * unexplained_share(
                                  &spreading->calls[entry->series - thread->first_series]));
    }
}

/* Real records hardly overlap. Cutting the long ones that do keeps the analysis linear. */
static struct span spread_of(struct spreading *spreading, const struct sample *record)
{
    struct span spread = {record->time - later_of(1, later_of(record->spread, record->weight)),
                          record->time};
    const struct thread *thread = &spreading->trace->threads[spreading->location];
    if ((record->flags & SAMPLE_OF_OTHER_THREAD) ||
        first_call_until(&spreading->trace->measured, thread, spread.enter) + MOST_PIECES >
            thread->first_call + record->call)
        return spread;
    ticks *ends = spreading->recent_ends[record->activity == ACTIVITY_PREEMPTED];
    size_t count = COUNT_OF(*spreading->recent_ends);
    spread.enter = later_of(spread.enter, earlier_of(ends[0], record->time - 1));
    memmove(ends, ends + 1, (count - 1) * sizeof *ends);
    ends[count - 1] = record->time;
    return spread;
}

/* Of a blocked thread. A team's code has OpenMP's runtime among its callers. */
static unsigned surroundings_of(const struct trace *trace, uint32_t stack)
{
    const struct stack_frame *frame = frame_at(trace, stack);
    if (frame->runs_for != CODE_OF_APPLICATION)
        return frame->runs_for == CODE_OF_OPENMP ? IDLE : ANY_CODE;
    for (; stack != NONE; stack = frame_at(trace, stack)->caller)
        if (trace->definitions.functions.at[frame_at(trace, stack)->function].owner ==
            CODE_OF_OPENMP)
            return IN_TEAM;
    return frame->is_partial ? ALONE | IN_TEAM : ALONE;
}

void spread_off_cpu(struct spreading *spreading, const struct sample *record)
{
    const struct trace *trace = spreading->trace;
    struct span spread = spread_of(spreading, record);
    struct span counted = intersection_of(spread, spreading->bounds);
    if (counted.enter >= counted.leave)
        return;
    struct search search = {.spreading = spreading, .record = record, .piece = *record};
    if ((record->flags & SAMPLE_OF_OTHER_THREAD) ||
        !trace->sampled[spreading->location].pool_of_call.count) {
        search.total = (double)(spread.leave - spread.enter);
        consider(&search, 0, SAMPLE_OF_OTHER_THREAD, counted,
                 (double)(counted.leave - counted.enter));
        add_piece(&search);
        return;
    }
    /* Preempted time has the stack of a later moment. */
    enum code_owner owner = record->activity == ACTIVITY_BLOCKED
                                ? frame_at(trace, record->stack)->runs_for
                                : CODE_OF_NOBODY;
    search.in_code = owner == CODE_OF_MPI ? 0 : ANY_CODE;
    if (search.in_code && record->activity == ACTIVITY_BLOCKED && trace->definitions.has_openmp)
        search.in_code = surroundings_of(trace, record->stack);
    search.in_calls = owner == CODE_OF_MPI || owner == CODE_OF_NOBODY;
    go_through(&search, spread);
    if (search.chances <= 0) {
        search.in_code = ANY_CODE;
        search.in_calls = true;
        go_through(&search, spread);
    }
    search.total = search.chances;
    if (search.total <= 0)
        return;
    go_through(&search, counted);
    add_piece(&search);
}
