#include "analyzer/measure/meter.h"

/* In place of a part's previous site. */
#define IN_CALL (NONE - 1)

/* After so many steps, a look back may be in a loop. */
enum { LOOP_STEPS = 8 };

/* A look back adds to these twice for each call, so each part has one number as its key. */
struct parts {
    uint32_t count;
    uint64_t keys[LEAD_UP_PARTS];
    ticks times[LEAD_UP_PARTS];
};

static NOINLINE void add_new_part(struct parts *parts, uint64_t key, ticks time)
{
    uint32_t smallest = 0;
    for (uint32_t i = 1; i < parts->count; i++)
        smallest = parts->times[i] < parts->times[smallest] ? i : smallest;
    if (parts->count < LEAD_UP_PARTS)
        smallest = parts->count++;
    else if (parts->times[smallest] >= time)
        return;
    parts->keys[smallest] = key;
    parts->times[smallest] = time;
}

ALWAYS_INLINE ticks *time_of_part(struct parts *parts, uint32_t site, uint32_t previous_site)
{
    for (uint32_t i = 0; i < parts->count; i++)
        if (parts->keys[i] == pair_of(site, previous_site))
            return &parts->times[i];
    return NULL;
}

ALWAYS_INLINE void add_part(struct parts *parts, uint32_t site, uint32_t previous_site, ticks time)
{
    if (time <= 0)
        return;
    ticks *sum = time_of_part(parts, site, previous_site);
    if (sum)
        *sum += time;
    else
        add_new_part(parts, pair_of(site, previous_site), time);
}

static void list_parts(const struct parts *parts, struct lead_up *lead_up)
{
    lead_up->part_count = parts->count;
    for (uint32_t i = 0; i < parts->count; i++) {
        uint32_t previous_site = (uint32_t)parts->keys[i];
        bool in_call = previous_site == IN_CALL;
        lead_up->parts[i] = (struct part){(uint32_t)(parts->keys[i] >> 32),
                                          in_call ? NONE : previous_site, in_call, parts->times[i]};
    }
}

ALWAYS_INLINE bool was_contact(const struct meter *meter, const struct waiting *wait,
                               uint32_t partner)
{
    if (wait->held_up == NONE || wait->held_up == partner + 1)
        return true;
    /* Whether a call waited is hard to foresee, so that is asked last. */
    unsigned with_all =
        1U << WAIT_AT_BARRIER | 1U << WAIT_AT_NXN | 1U << WAIT_AT_ALLTOALLV | 1U << WAIT_AT_FENCE;
    if (with_all >> wait->kind & 1)
        return wait->time > 0;
    return wait->late_location_byte == (uint8_t)partner && wait->time > 0 &&
           origin_of(meter->trace, meter->timeline, wait->late).location == partner;
}

/* Where a look back stands: at the entry of `call`, with nothing of the stretch before it added. */
struct retreat {
    uint32_t call, steps, wait_count;
    ticks waited;
};

/* A master, or a rank that talks to all others in turn, goes back the whole reach for every wait,
 * through a loop of a few calls. This passes such calls quickly, for as long as they communicate,
 * lie after `start`, are no contact, and add only to parts that are known. */
ALWAYS_INLINE void pass_loop(const struct meter *meter, ticks start, uint32_t partner,
                             struct parts *parts, struct retreat *at, struct earlier_waits *waits)
{
    enum { KNOWN = 8 };
    struct {
        uint64_t series; /* of the call and of the next */
        ticks *stretch, *inside;
    } known[KNOWN];
    for (int i = 0; i < KNOWN; i++)
        known[i].series = UINT64_MAX;
    const struct trace *trace = meter->trace;
    const struct call *calls = trace->calls.at;
    const struct span *spans = meter->timeline->spans.at;
    const struct waiting *all_waits = meter->waits.at;
    struct retreat now = *at;
    /* A thread's first call is a mark, so this stops there. */
    for (; now.steps < LEAD_UP_REACH; now.steps++, now.call--) {
        uint32_t call = now.call - 1;
        const struct waiting *wait = &all_waits[call];
        struct span span = spans[call];
        if (calls[call].flags & (CALL_MARK | CALL_IN_LOOP | CALL_EMPTY_POLL) ||
            calls[call - 1].flags & CALL_IN_LOOP || span.enter <= start ||
            (partner != NONE && was_contact(meter, wait, partner)))
            break;
        uint64_t pair = pair_of(calls[call].series, calls[call + 1].series);
        __auto_type own = &known[calls[call].series % KNOWN];
        if (RARELY(own->series != pair)) {
            const struct series *series = series_of(trace, call);
            own->series = pair;
            own->stretch = time_of_part(parts, series_of(trace, call + 1)->site, series->site);
            own->inside = time_of_part(parts, series->site, IN_CALL);
            if (!own->stretch || !own->inside || !communicates(meter, call) ||
                series->class == ROUTINE_STARTUP)
                break;
        }
        ticks waited = wait->time;
        *own->stretch += later_of(0, spans[call + 1].enter - span.leave);
        *own->inside += later_of(0, span.leave - span.enter - waited);
        now.waited += waited;
        if (waits) {
            waits->at[now.wait_count] = (struct earlier_wait){call, waited, span.enter + waited};
            now.wait_count += waited != 0;
        }
    }
    *at = now;
}

/* Goes back to `start`, or to a contact with the partner unless that is NONE. */
ALWAYS_INLINE void look_back(const struct meter *meter, uint32_t call, ticks start,
                             uint32_t partner, struct lead_up *lead_up, struct earlier_waits *waits)
{
    const struct trace *trace = meter->trace;
    const struct call *calls = trace->calls.at;
    const struct span *spans = meter->timeline->spans.at;
    const struct series *all_series = trace->series.at, *series = series_of(trace, call);
    const struct waiting *all_waits = meter->waits.at;
    uint32_t first = trace->threads[series->location].first_call, reached = call;
    uint32_t stretch_site = series->site, wait_count = 0;
    ticks stretch = 0, since = spans[call].enter, all_waited = 0;
    struct parts parts;
    parts.count = 0;
    for (uint32_t steps = 0; call-- > first && steps < LEAD_UP_REACH && since > start; steps++) {
        struct span span = spans[call];
        uint32_t flags = calls[call].flags;
        if (RARELY(flags & (CALL_IN_LOOP | CALL_CONSTRUCT))) {
            if (flags & CALL_CONSTRUCT) { /* a part of the stretch, and no step */
                stretch += overlap_of(span.enter, spans[call + 1].enter, start, MAX_TICKS);
                steps--;
            }
            continue;
        }
        reached = call;
        stretch += later_of(0, spans[call + 1].enter - later_of(span.leave, start));
        since = span.leave;
        series = &all_series[calls[call].series];
        if (communicates(meter, call)) {
            add_part(&parts, stretch_site, series->site, stretch);
            stretch_site = series->site;
            stretch = 0;
        }
        if (RARELY(series->class == ROUTINE_STARTUP)) {
            stretch = 0;
            break;
        }
        if (RARELY(series->site == NONE))
            continue;

        /* The wait of a polling loop begins before the call. */
        const struct waiting *wait = &all_waits[call];
        since = RARELY(calls[call - 1].flags & CALL_IN_LOOP) && wait->time
                    ? earlier_of(spans[wait->late].enter, span.leave)
                    : span.enter + wait->time;
        add_part(&parts, series->site, IN_CALL, span.leave - later_of(since, start));
        if (since <= start || (partner != NONE && was_contact(meter, wait, partner)))
            break;
        ticks waited = earlier_of(wait->time, since - start);
        if (waits) {
            waits->at[wait_count] = (struct earlier_wait){call, waited, since};
            wait_count += waited != 0;
        }
        all_waited += waited;
        since -= waited;
        if (RARELY(steps % LOOP_STEPS == LOOP_STEPS - 1) && since > start &&
            communicates(meter, call)) {
            struct retreat at = {call, steps + 1, wait_count, all_waited};
            pass_loop(meter, start, partner, &parts, &at, waits);
            since = at.call < call ? spans[at.call].enter : since;
            reached = call = at.call;
            stretch_site = series_of(trace, call)->site;
            steps = at.steps - 1;
            wait_count = at.wait_count;
            all_waited = at.waited;
        }
    }
    if (stretch > 0)
        add_part(&parts, stretch_site, previous_site_of(meter, reached), stretch);
    lead_up->start = since;
    lead_up->waited = all_waited;
    list_parts(&parts, lead_up);
    if (waits)
        waits->count = wait_count;
}

void lead_up_since_contact(const struct meter *meter, uint32_t call, uint32_t partner,
                           struct lead_up *lead_up)
{
    look_back(meter, call, 0, partner, lead_up, NULL);
}

void lead_up_since(const struct meter *meter, uint32_t call, ticks start, struct lead_up *lead_up,
                   struct earlier_waits *waits)
{
    look_back(meter, call, start, NONE, lead_up, waits);
}

struct part largest_excess(const struct lead_up *late, const struct lead_up *early,
                           struct part fallback)
{
    struct part largest = fallback;
    for (uint32_t i = 0; i < late->part_count; i++) {
        struct part excess = late->parts[i];
        /* The other rank may have come to the same call by another way. */
        ticks alike = 0, same = 0;
        FOR_EACH (other, early->parts, early->part_count) {
            if (other->site != excess.site || other->in_call != excess.in_call)
                continue;
            alike += other->time;
            same += other->previous_site == excess.previous_site ? other->time : 0;
        }
        excess.time -= same ? same : alike;
        if (excess.time > largest.time)
            largest = excess;
    }
    return largest;
}
