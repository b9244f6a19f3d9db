#include "analyzer/measure/interval.h"

static inline void add_part(struct interval *interval, uint32_t site, bool in_call, ticks time)
{
    if (time <= 0)
        return;
    struct part *parts = interval->parts, *smallest = parts;
    for (uint32_t i = 0; i < interval->part_count; i++) {
        if (parts[i].site == site && parts[i].in_call == in_call) {
            parts[i].time += time;
            return;
        }
        if (parts[i].time < smallest->time)
            smallest = &parts[i];
    }
    if (interval->part_count < INTERVAL_PARTS)
        parts[interval->part_count++] = (struct part){site, in_call, time};
    else if (smallest->time < time)
        *smallest = (struct part){site, in_call, time};
}

static bool was_contact(const struct view *view, uint32_t call, uint32_t partner)
{
    const struct waiting *wait = &view->waits.at[call];
    if (wait->held_up == NONE || wait->held_up == partner + 1)
        return true;
    return wait->time > 0 &&
           (wait->kind == WAIT_AT_BARRIER || wait->kind == WAIT_AT_NXN ||
            wait->kind == WAIT_AT_ALLTOALLV || wait->kind == WAIT_AT_FENCE ||
            origin_of(view->trace, view->timeline, wait->late).location == partner);
}

/* Goes back to `start`, or to a contact with the partner unless that is NONE. */
ALWAYS_INLINE void look_back(const struct view *view, uint32_t call, ticks start, uint32_t partner,
                             struct interval *interval, struct earlier_waits *waits)
{
    const struct trace *trace = view->trace;
    const struct span *spans = view->timeline->spans.at;
    const struct place *place = place_of(trace, call);
    uint32_t first = trace->threads[place->location].first_call, site = place->site;
    interval->start = spans[call].enter;
    interval->waited = 0;
    interval->part_count = 0;
    for (uint32_t steps = 0; call-- > first && steps < INTERVAL_REACH && interval->start > start;
         steps++) {
        if (trace->calls.at[call].flags & CALL_IN_LOOP)
            continue;
        add_part(interval, site, false, spans[call + 1].enter - later_of(spans[call].leave, start));
        interval->start = spans[call].leave;
        place = place_of(trace, call);
        if (place->class == ROUTINE_STARTUP)
            return;
        if (place->site == NONE)
            continue;

        site = place->site;
        const struct waiting *wait = &view->waits.at[call];
        ticks ready =
            wait->time ? earlier_of(spans[wait->late].enter, spans[call].leave) : spans[call].enter;
        add_part(interval, site, true, spans[call].leave - later_of(ready, start));
        interval->start = ready;
        if (ready <= start || (partner != NONE && was_contact(view, call, partner)))
            return;
        ticks waited = earlier_of(wait->time, ready - start);
        interval->waited += waited;
        interval->start -= waited;
        if (waits && waited)
            waits->at[waits->count++] = (struct earlier_wait){call, waited, ready};
    }
}

void interval_since_contact(const struct view *view, uint32_t call, uint32_t partner,
                            struct interval *interval)
{
    look_back(view, call, 0, partner, interval, NULL);
}

void interval_since(const struct view *view, uint32_t call, ticks start, struct interval *interval,
                    struct earlier_waits *waits)
{
    waits->count = 0;
    look_back(view, call, start, NONE, interval, waits);
}

struct part largest_excess(const struct interval *late, const struct interval *early,
                           struct part fallback)
{
    struct part largest = fallback;
    for (uint32_t i = 0; i < late->part_count; i++) {
        struct part excess = late->parts[i];
        for (uint32_t k = 0; k < early->part_count; k++)
            if (early->parts[k].site == excess.site && early->parts[k].in_call == excess.in_call)
                excess.time -= early->parts[k].time;
        if (excess.time > largest.time)
            largest = excess;
    }
    return largest;
}
