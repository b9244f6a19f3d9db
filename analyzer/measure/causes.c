/* Root causes. Each wait hands its cost to the rank that was late. That rank keeps the share that
 * its own work explains, and adds the rest to the cost of its earlier waits. So the calls are gone
 * through backwards, and a wait is handed on once all that hang on it have been. */
#include <stdlib.h>

#include "analyzer/base/mail.h"
#include "analyzer/base/memory.h"
#include "analyzer/measure/samples.h"

struct notice {
    uint32_t call;     /* that was late, */
    uint32_t location; /* and who waited for it */
};

struct blame {
    uint32_t call;  /* that was late */
    uint32_t site;  /* that waited, */
    uint32_t rank;  /* and on which rank */
    uint32_t chain; /* the longest series of point-to-point waits that ends with this one, or 0 */
    struct span wait;
    uint64_t own_cost;
    uint64_t cost;          /* with the waits that it caused */
    struct lead_up lead_up; /* of the one that waited, */
    struct origin waiting;  /* and the call at which that ends; only with samples */
    bool has_samples;
};

struct cursor {
    uint32_t call; /* its wait is handed on, and those of all later calls */
    bool is_blocked;
};

struct tracing {
    struct meter *meter;
    struct cursor *cursors;         /* by location */
    struct tally_hint *cause_hints; /* by rank */
    id_vector ready;
    struct mail mail;
    struct excess excess; /* only with samples */
};

/* Under a clock violation the late call lies after the wait, and cannot be followed backwards. */
static bool can_follow(const struct meter *meter, uint32_t call)
{
    const struct span *spans = meter->timeline->spans.at;
    return spans[meter->waits.at[call].late].enter <= spans[call].leave;
}

static void take_notice(struct meter *meter, struct notice notice)
{
    struct waiting *late = &meter->waits.at[notice.call];
    late->pending++;
    late->held_up =
        !late->held_up || late->held_up == notice.location + 1 ? notice.location + 1 : NONE;
}

static void give_notices(struct meter *meter)
{
    const struct trace *trace = meter->trace;
    struct mail mail = mail_open(sizeof(struct notice));
    for (uint32_t call = 0; call < trace->call_count; call++) {
        if (meter->waits.at[call].time == 0 || !can_follow(meter, call))
            continue;
        struct origin late = origin_of(trace, meter->timeline, meter->waits.at[call].late);
        struct notice notice = {late.call, series_of(trace, call)->location};
        uint32_t process = other_process_of(trace, late);
        if (process == NONE)
            take_notice(meter, notice);
        else
            *MAIL_POST(&mail, process, struct notice) = notice;
    }
    mail_exchange(&mail);
    FOR_MAIL (struct notice, notice, &mail)
        take_notice(meter, *notice);
    mail_close(&mail);
}

static void charge(struct tracing *tracing, uint32_t rank, struct part part, uint32_t waiting_site,
                   uint64_t direct, uint64_t total)
{
    if (total == 0)
        return;
    struct cause_entry *entry =
        TALLY_AGAIN(tracing->meter->tallies, &tracing->cause_hints[rank], cause, .rank = rank,
                    .site = part.site, .in_call = part.in_call, .previous_site = part.previous_site,
                    .waiting_site = waiting_site);
    entry->direct += direct;
    entry->total += total;
}

static bool forms_chains(enum wait_kind kind)
{
    return !wait_kinds[kind].collective;
}

static void extend_chain(struct meter *meter, const struct blame *blame,
                         struct earlier_wait previous)
{
    struct waiting *wait = &meter->waits.at[previous.call];
    if (blame->chain == 0 || previous.end <= blame->wait.enter || !forms_chains(wait->kind))
        return;
    if (blame->chain > wait->chain)
        wait->chain = blame->chain < UINT16_MAX ? (uint16_t)blame->chain : UINT16_MAX;
    if (blame->chain == 1)
        TALLY(meter->tallies, chain, .site = blame->site, .rank = blame->rank)->time +=
            blame->own_cost;
}

static uint64_t share_of(uint64_t cost, double share)
{
    return share < 1 ? (uint64_t)((double)cost * share) : cost;
}

static void take_blame(struct tracing *tracing, const struct blame *blame)
{
    struct meter *meter = tracing->meter;
    const struct series *series = series_of(meter->trace, blame->call);
    struct waiting *late = &meter->waits.at[blame->call];
    struct lead_up lead_up;
    struct earlier_waits earlier;
    lead_up_since(meter, blame->call, blame->lead_up.start, &lead_up, &earlier);
    if (late->pending == 0) /* a cycle was broken, and the earlier waits are gone */
        earlier.count = 0;

    /* What the late rank did more than the other is its lateness, less what it waited more. */
    double explained = (double)later_of(lead_up.waited, blame->wait.leave - blame->wait.enter +
                                                            blame->lead_up.waited);
    uint64_t kept = blame->cost, kept_own = blame->own_cost;
    for (uint32_t i = 0; i < earlier.count; i++) {
        double share = (double)earlier.at[i].time / explained;
        uint64_t passed = share_of(blame->cost, share),
                 passed_own = share_of(blame->own_cost, share);
        passed = passed < kept ? passed : kept;
        meter->waits.at[earlier.at[i].call].inherited += passed;
        kept -= passed;
        kept_own -= passed_own < kept_own ? passed_own : kept_own;
    }
    struct part before_call = {series->site, previous_site_of(meter, blame->call), false, 0};
    struct part cause = largest_excess(&lead_up, &blame->lead_up, before_call);
    charge(tracing, series->rank, cause, blame->site, kept_own < kept ? kept_own : kept, kept);
    if (meter->trace->sampled && kept && !cause.in_call)
        excess_note(&tracing->excess,
                    &(struct lateness){cause, blame->call, &lead_up, &blame->lead_up,
                                       blame->waiting, blame->has_samples, kept,
                                       (double)blame->cost /
                                           (double)(blame->wait.leave - blame->wait.enter)});
    if (earlier.count)
        extend_chain(meter, blame, earlier.at[0]);

    struct cursor *cursor = &tracing->cursors[series->location];
    if (late->pending && --late->pending == 0 && cursor->is_blocked &&
        cursor->call == blame->call) {
        cursor->is_blocked = false;
        *VECTOR_PUSH(&tracing->ready) = series->location;
    }
}

static void hand_on(struct tracing *tracing, uint32_t call)
{
    struct meter *meter = tracing->meter;
    const struct trace *trace = meter->trace;
    const struct waiting *wait = &meter->waits.at[call];
    const struct series *series = series_of(trace, call);
    struct origin late = origin_of(trace, meter->timeline, wait->late);
    uint64_t counted = (uint64_t)wait->counted;
    if (wait->chain && counted) {
        struct chain_entry *entry =
            TALLY(meter->tallies, chain, .site = series->site, .rank = series->rank);
        entry->time += counted;
        note_peak(&entry->longest, wait->chain + 1, 0);
    }
    if (!can_follow(meter, call)) {
        charge(tracing, rank_of_location(trace, late.location),
               (struct part){late.site, NONE, false, 0}, series->site, counted,
               counted + wait->inherited);
        return;
    }

    uint32_t process = other_process_of(trace, late);
    struct blame local;
    struct blame *blame =
        process == NONE ? &local : MAIL_POST(&tracing->mail, process, struct blame);
    ticks came = meter->timeline->spans.at[wait->late].enter;
    blame->call = late.call;
    blame->site = series->site;
    blame->rank = series->rank;
    blame->chain = forms_chains(wait->kind) ? wait->chain + 1U : 0;
    blame->wait = (struct span){came - wait->time, came};
    blame->own_cost = counted;
    blame->cost = counted + wait->inherited;
    while (trace->calls.at[call - 1].flags & CALL_IN_LOOP)
        call--;
    lead_up_since_contact(meter, call, late.location, &blame->lead_up);
    if (trace->sampled) {
        blame->waiting = (struct origin){series->location, series->site, call};
        blame->has_samples = has_samples_since(meter, call, blame->lead_up.start);
    }
    if (blame == &local)
        take_blame(tracing, blame);
}

static void run_location(struct tracing *tracing, uint32_t location)
{
    const struct waiting *waits = tracing->meter->waits.at;
    struct cursor *cursor = &tracing->cursors[location];
    for (uint32_t first = tracing->meter->trace->threads[location].first_call;
         cursor->call > first;) {
        cursor->is_blocked = waits[cursor->call].pending > 0;
        if (cursor->is_blocked)
            return;
        if (waits[--cursor->call].time)
            hand_on(tracing, cursor->call);
    }
}

/* Waits can only form a cycle if they were matched wrongly, and all end at one tick. */
static bool break_cycles(struct tracing *tracing)
{
    const struct trace *trace = tracing->meter->trace;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        struct cursor *cursor = &tracing->cursors[location];
        if (cursor->is_blocked) {
            tracing->meter->waits.at[cursor->call].pending = 0;
            cursor->is_blocked = false;
            *VECTOR_PUSH(&tracing->ready) = location;
        }
    }
    return team_max(tracing->ready.count > 0);
}

static bool exchange_blame(struct tracing *tracing)
{
    bool any = mail_exchange(&tracing->mail);
    FOR_MAIL (struct blame, blame, &tracing->mail)
        take_blame(tracing, blame);
    return any;
}

void measure_causes(struct meter *meter)
{
    const struct trace *trace = meter->trace;
    give_notices(meter);
    struct tracing tracing = {
        .meter = meter,
        .cursors = allocate(trace->definitions.locations.count, sizeof(struct cursor)),
        .cause_hints = allocate(trace->definitions.ranks.count, sizeof(struct tally_hint)),
        .mail = mail_open(sizeof(struct blame))};
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        if (trace->threads[location].called_mpi) {
            tracing.cursors[location].call = trace->threads[location].end_call - 1;
            *VECTOR_PUSH(&tracing.ready) = location;
        }
    }
    if (trace->sampled)
        excess_open(&tracing.excess, meter);
    do {
        while (tracing.ready.count)
            run_location(&tracing, tracing.ready.at[--tracing.ready.count]);
    } while (exchange_blame(&tracing) || break_cycles(&tracing));
    mail_close(&tracing.mail);
    if (trace->sampled)
        excess_close(&tracing.excess);
    VECTOR_FREE(&tracing.ready);
    free(tracing.cause_hints);
    free(tracing.cursors);
}
