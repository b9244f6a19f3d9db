#include "analyzer/measure/meter.h"

static inline void add_part(struct lead_up *lead_up, struct part part)
{
    if (part.time <= 0)
        return;
    struct part *parts = lead_up->parts, *smallest = parts;
    for (uint32_t i = 0; i < lead_up->part_count; i++) {
        if (parts[i].site == part.site && parts[i].previous_site == part.previous_site &&
            parts[i].in_call == part.in_call) {
            parts[i].time += part.time;
            return;
        }
        if (parts[i].time < smallest->time)
            smallest = &parts[i];
    }
    if (lead_up->part_count < LEAD_UP_PARTS)
        parts[lead_up->part_count++] = part;
    else if (smallest->time < part.time)
        *smallest = part;
}

static bool was_contact(const struct meter *meter, uint32_t call, uint32_t partner)
{
    const struct waiting *wait = &meter->waits.at[call];
    if (wait->held_up == NONE || wait->held_up == partner + 1)
        return true;
    return wait->time > 0 &&
           (wait->kind == WAIT_AT_BARRIER || wait->kind == WAIT_AT_NXN ||
            wait->kind == WAIT_AT_ALLTOALLV || wait->kind == WAIT_AT_FENCE ||
            origin_of(meter->trace, meter->timeline, wait->late).location == partner);
}

/* Goes back to `start`, or to a contact with the partner unless that is NONE. */
ALWAYS_INLINE void look_back(const struct meter *meter, uint32_t call, ticks start,
                             uint32_t partner, struct lead_up *lead_up, struct earlier_waits *waits)
{
    const struct trace *trace = meter->trace;
    const struct span *spans = meter->timeline->spans.at;
    const struct series *series = series_of(trace, call);
    uint32_t first = trace->threads[series->location].first_call, reached = call;
    struct part stretch = {series->site, NONE, false, 0};
    lead_up->start = spans[call].enter;
    lead_up->waited = 0;
    lead_up->part_count = 0;
    for (uint32_t steps = 0; call-- > first && steps < LEAD_UP_REACH && lead_up->start > start;
         steps++) {
        if (trace->calls.at[call].flags & (CALL_IN_LOOP | CALL_CONSTRUCT)) {
            if (is_construct(trace, call)) { /* a part of the stretch, and no step */
                stretch.time +=
                    overlap_of(spans[call].enter, spans[call + 1].enter, start, MAX_TICKS);
                steps--;
            }
            continue;
        }
        reached = call;
        stretch.time += later_of(0, spans[call + 1].enter - later_of(spans[call].leave, start));
        lead_up->start = spans[call].leave;
        series = series_of(trace, call);
        if (communicates(meter, call)) {
            stretch.previous_site = series->site;
            add_part(lead_up, stretch);
            stretch = (struct part){series->site, NONE, false, 0};
        }
        if (series->class == ROUTINE_STARTUP)
            return;
        if (series->site == NONE)
            continue;

        const struct waiting *wait = &meter->waits.at[call];
        ticks ready =
            wait->time ? earlier_of(spans[wait->late].enter, spans[call].leave) : spans[call].enter;
        add_part(lead_up, (struct part){series->site, NONE, true,
                                        spans[call].leave - later_of(ready, start)});
        lead_up->start = ready;
        if (ready <= start || (partner != NONE && was_contact(meter, call, partner)))
            break;
        ticks waited = earlier_of(wait->time, ready - start);
        lead_up->waited += waited;
        lead_up->start -= waited;
        if (waits && waited)
            waits->at[waits->count++] = (struct earlier_wait){call, waited, ready};
    }
    if (stretch.time > 0) {
        stretch.previous_site = previous_site_of(meter, reached);
        add_part(lead_up, stretch);
    }
}

void lead_up_since_contact(const struct meter *meter, uint32_t call, uint32_t partner,
                           struct lead_up *lead_up)
{
    look_back(meter, call, 0, partner, lead_up, NULL);
}

void lead_up_since(const struct meter *meter, uint32_t call, ticks start, struct lead_up *lead_up,
                   struct earlier_waits *waits)
{
    waits->count = 0;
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
