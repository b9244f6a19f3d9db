/* The critical path: from the rank that ends last, backwards, and at each wait over to the rank
 * or thread that was waited for. It holds no waiting, so shortening anything on it shortens the
 * run. */
#include "analyzer/base/mail.h"
#include "analyzer/base/order.h"
#include "analyzer/measure/samples.h"

struct path_hints {
    struct tally_hint before, inside;
};

struct walk {
    struct meter *meter;
    VECTOR(struct path_hints) hints; /* by series */
    VECTOR(struct span) bounds;      /* by location: what counts of it */
    struct path_code *code;          /* NULL without samples */
    leg_vector legs;
    ticks leg_end; /* of the one being walked */
};

static inline void end_leg(struct walk *walk, uint32_t location, ticks start)
{
    if (!walk->meter->trace->options->sink)
        return;
    struct span span =
        intersection_of((struct span){start, walk->leg_end}, walk->bounds.at[location]);
    if (span.enter < span.leave)
        *VECTOR_PUSH(&walk->legs) = (struct path_leg){location, span};
    walk->leg_end = start;
}

/* Returns the time, which lies in the code before the call. */
static inline ticks pass_code(struct walk *walk, uint32_t call, ticks time)
{
    if (walk->code)
        path_code_note(walk->code, call, time);
    return time;
}

ALWAYS_INLINE void add_stretch(struct walk *walk, uint32_t series_index, uint32_t previous_site,
                               ticks time)
{
    const struct series *series = &walk->meter->trace->series.at[series_index];
    if (time > 0)
        TALLY_AGAIN(walk->meter->tallies, &walk->hints.at[series_index].before, path,
                    .site = series->site, .previous_site = previous_site, .rank = series->rank)
            ->before += (uint64_t)time;
}

static void add_call(struct walk *walk, uint32_t series_index, ticks time)
{
    const struct series *series = &walk->meter->trace->series.at[series_index];
    if (time > 0)
        TALLY_AGAIN(walk->meter->tallies, &walk->hints.at[series_index].inside, path,
                    .site = series->site, .previous_site = NONE, .rank = series->rank)
            ->in_call += (uint64_t)time;
}

/* Where the path goes on from a mark's end: at the mark's entry, or at that of the node that it
 * waited for. It crosses only once, so that not even a cycle can be walked for ever. */
static uint32_t pass_idle_time(struct meter *meter, uint32_t mark)
{
    uint32_t late = find_awaited_thread(meter->trace, meter->timeline, mark);
    if (late == NONE || meter->waits.at[mark].late)
        return mark;
    meter->waits.at[mark].late = late;
    return origin_of(meter->trace, meter->timeline, late).call;
}

/* Walks back from the entry of a call, through the threads of its rank. Returns where the path goes
 * on; its location is NONE at the start of the run. */
static struct origin walk_rank(struct walk *walk, uint32_t call)
{
    struct meter *meter = walk->meter;
    const struct trace *trace = meter->trace;
    const struct span *spans = meter->timeline->spans.at;
    uint32_t next_series = trace->calls.at[call].series;
    uint32_t location = trace->series.at[next_series].location;
    struct span bounds = walk->bounds.at[location];
    ticks stretch = 0;
    walk->leg_end = spans[call].enter;
    while (call > trace->threads[location].first_call && spans[call].enter > bounds.enter) {
        call--;
        stretch += pass_code(
            walk, call + 1,
            overlap_of(spans[call].leave, spans[call + 1].enter, bounds.enter, bounds.leave));
        if (trace->calls.at[call].flags & CALL_MARK) {
            ticks end = spans[call].leave;
            call = is_idle(trace, call) ? pass_idle_time(meter, call) : call;
            if (location != series_of(trace, call)->location)
                end_leg(walk, location, spans[call].enter);
            location = series_of(trace, call)->location;
            stretch += overlap_of(spans[call].enter, end, bounds.enter, bounds.leave);
            continue;
        }
        if (communicates(meter, call)) {
            add_stretch(walk, next_series, series_of(trace, call)->site, stretch);
            next_series = trace->calls.at[call].series;
            stretch = 0;
        }
        struct waiting *wait = &meter->waits.at[call];
        bool crosses = wait->time && spans[wait->late].enter <= spans[call].leave;
        struct span own = bounds;
        if (crosses)
            own.enter = later_of(own.enter, spans[wait->late].enter);
        ticks inside = time_within(trace, meter->timeline, call, own);
        ticks all = overlap_of(crosses ? own.enter : spans[call].enter, spans[call].leave,
                               own.enter, own.leave);
        add_call(walk, trace->calls.at[call].series, inside);
        stretch += pass_code(walk, call, later_of(0, all - inside));
        if (crosses) {
            add_stretch(walk, next_series, NONE, stretch);
            end_leg(walk, location, spans[wait->late].enter);
            wait->time = 0; /* so that not even a cycle can be walked for ever */
            return origin_of(trace, meter->timeline, wait->late);
        }
    }
    add_stretch(walk, next_series, previous_site_of(meter, call), stretch);
    end_leg(walk, location, spans[call].enter);
    return (struct origin){.location = NONE};
}

/* The call at which the path ends, in the process that has it; else NONE. */
static uint32_t find_end(const struct meter *meter)
{
    const struct trace *trace = meter->trace;
    ticks latest = 0;
    uint32_t last_rank = NONE;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        ticks end = run_of_rank(trace, meter->timeline, rank).leave;
        if (end > latest) {
            latest = end;
            last_rank = rank;
        }
    }
    bool is_latest = team_max(latest) == latest;
    if (team_min(is_latest ? last_rank : NONE) != last_rank || last_rank == NONE)
        return NONE;
    const struct own_rank *own = &trace->ranks[last_rank];
    return own->shutdown != NONE ? own->shutdown : trace->threads[own->main_location].end_call - 1;
}

static void set_bounds(struct walk *walk)
{
    const struct trace *trace = walk->meter->trace;
    const struct timeline *timeline = walk->meter->timeline;
    VECTOR_EXTEND(&walk->bounds, trace->definitions.locations.count);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct rank_def *def = &trace->definitions.ranks.at[rank];
        struct span run = run_of_rank(trace, timeline, rank);
        for (uint32_t location = def->first_location; location < def->end_location; location++)
            walk->bounds.at[location] =
                intersection_of(run, window_in_time(trace, timeline, location));
    }
}

leg_vector measure_critical_path(struct meter *meter)
{
    const struct trace *trace = meter->trace;
    struct walk walk = {.meter = meter, .code = path_code_open(meter)};
    VECTOR_EXTEND(&walk.hints, trace->series.count);
    set_bounds(&walk);
    struct mail mail = mail_open(sizeof(uint32_t));
    for (uint32_t call = find_end(meter);;) {
        while (call != NONE) {
            struct origin next = walk_rank(&walk, call);
            call = NONE;
            if (next.location == NONE)
                break;
            uint32_t process = other_process_of(trace, next);
            if (process == NONE)
                call = next.call;
            else
                *MAIL_POST(&mail, process, uint32_t) = next.call;
        }
        if (!mail_exchange(&mail))
            break;
        if (mail.inbox.count)
            call = *(const uint32_t *)mail.inbox.data;
    }
    mail_close(&mail);
    if (walk.code)
        path_code_close(walk.code);
    VECTOR_FREE(&walk.hints);
    VECTOR_FREE(&walk.bounds);
    VECTOR_SORT(&walk.legs, location, 1);
    return walk.legs;
}
