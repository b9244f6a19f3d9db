/* Findings about calls that need not be made: empty polls, tiny messages, needless barriers. */
#include <math.h>
#include <string.h>

#include "analyzer/findings/rules.h"

enum { TINY_BYTES = 256, FLOOD = 1000, FLOOD_PER_RANK = 100 };
/* A network moves about so much in the time that a message takes whatever its size. */
enum { BYTES_PER_LATENCY = 4096 };
/* What the advice is taken to achieve. */
enum { POLLS_PER_POLL_LEFT = 10, MESSAGES_PER_PACK = 10 };

static double polling_cost(const struct search *search, uint32_t site)
{
    const struct volume *volume = &search->result->sites[site].volume;
    const struct site_time *time = &search->figures->sites[site];
    return (double)volume->empty_polls >= 0.9 * (double)volume->calls
               ? fmax(time->empty_poll_s, time->wait_s)
               : 0;
}

static void weigh_polling(struct search *search, const struct spread *spread)
{
    if (spread->empty_polls < FLOOD || !mpi_time_matters(search, spread->cost_s, 0.05))
        return;
    add_finding(search, FINDING_OF("busy_polling", spread),
                "Busy polling: %s of the %s calls of %s find nothing (%s). Block in MPI_Wait "
                "or MPI_Probe when there is nothing else to do, or poll less often.",
                count_text(spread->empty_polls).text, count_text(spread->calls).text,
                spread_text(search->result, spread).text, cost_text(search, spread->cost_s).text);
    offer_speed_up(search, "call:", places_of_spread(search, spread), POLLS_PER_POLL_LEFT);
    explain_spread(search, spread);
}

void find_busy_polling(struct search *search)
{
    weigh_routines(search, polling_cost, weigh_polling);
}

static double messages_under(const struct volume *volume, unsigned size_class)
{
    double count = 0;
    for (unsigned i = 0; i < size_class; i++)
        count += (double)volume->sizes[i];
    return count;
}

/* How many tiny messages would take as long as all of these. */
static double worth_in_tiny(const struct volume *volume, double tiny_count)
{
    return messages_under(volume, SIZE_CLASSES) +
           fmax(0, (double)volume->bytes - TINY_BYTES * tiny_count) / BYTES_PER_LATENCY;
}

static bool is_mostly_tiny(const struct volume *volume)
{
    double tiny_count = messages_under(volume, size_class_of(TINY_BYTES));
    return 2 * tiny_count > worth_in_tiny(volume, tiny_count);
}

static bool is_flooded(const struct result *result, uint32_t site, double flood)
{
    const struct routine *routine = &result->routines[result->sites[site].routine];
    return messages_under(&routine->volume, size_class_of(TINY_BYTES)) >= flood;
}

static char *places_of_flood(const struct result *result, double flood, bool with_completions)
{
    bool *sites = allocate(result->site_count, sizeof *sites);
    for (uint32_t site = 0; site < result->site_count; site++) {
        const struct volume *volume = &result->sites[site].volume;
        enum routine_class class = class_at(result, site);
        sites[site] = class == ROUTINE_COMPLETION
                          ? with_completions
                          : (class == ROUTINE_POINT_TO_POINT || class == ROUTINE_ONE_SIDED) &&
                                is_flooded(result, site, flood) && is_mostly_tiny(volume);
    }
    char *places = places_of(result, sites);
    free(sites);
    return places;
}

void find_tiny_messages(struct search *search)
{
    const struct result *result = search->result;
    /* More than this per message is waiting, which a profile cannot tell from transfer. */
    double most_each_s = result->has.messages ? 10e-6 : 0.5e-6;
    double cost_s = 0, all = 0, tiny = 0, completing_s = 0, most = 0;
    double flood = fmax(FLOOD, FLOOD_PER_RANK * search->budget.ranks);
    uint32_t busiest = NONE;
    for (uint32_t site = 0; site < result->site_count; site++) {
        const struct volume *volume = &result->sites[site].volume;
        double busy_s = search->figures->sites[site].time_s - search->figures->sites[site].wait_s;
        enum routine_class class = class_at(result, site);
        if (class == ROUTINE_COMPLETION)
            completing_s += busy_s;
        if (class != ROUTINE_POINT_TO_POINT && class != ROUTINE_ONE_SIDED)
            continue;
        double tiny_here = messages_under(volume, size_class_of(TINY_BYTES));
        double here = worth_in_tiny(volume, tiny_here);
        all += here;
        if (tiny_here == 0 || !is_flooded(result, site, flood))
            continue;
        tiny += tiny_here;
        cost_s += busy_s * tiny_here / here;
        /* The line to change is the sender's. */
        double weight =
            strcasestr(routine_name_at(result, site), "recv") ? tiny_here / 2 : tiny_here;
        if (weight > most) {
            most = weight;
            busiest = site;
        }
    }
    cost_s = fmin(cost_s + completing_s * ratio(tiny, all), tiny * most_each_s);
    if (busiest == NONE || !mpi_time_matters(search, cost_s, 0.1))
        return;
    /* The receiving sites, and the waits for each message, are the same problem. */
    for (uint32_t site = 0; site < result->site_count; site++)
        if (class_at(result, site) == ROUTINE_POINT_TO_POINT &&
            messages_under(&result->sites[site].volume, size_class_of(TINY_BYTES)) > 0 &&
            is_flooded(result, site, flood) && search->figures->sites[site].wait_s < cost_s)
            search->explained[site] = true;
    /* So are the calls that complete them, unless those mostly wait. */
    for (uint32_t site = 0; tiny >= 0.9 * all && site < result->site_count; site++) {
        const struct site_time *time = &search->figures->sites[site];
        search->explained[site] |= class_at(result, site) == ROUTINE_COMPLETION &&
                                   time->wait_s < 0.5 * time->time_s &&
                                   time->time_s - time->wait_s <= cost_s;
    }
    search->explained[busiest] = true;
    add_finding(
        search, (struct finding){"tiny_messages", .cost_s = cost_s, .site = busiest, .rank = NONE},
        "A flood of tiny messages: %s alone handles %s of under %d bytes (%s, for all such "
        "messages). Pack those for the same rank into fewer, larger ones.",
        call_text(result, busiest).text,
        count_text(messages_under(&result->sites[busiest].volume, size_class_of(TINY_BYTES))).text,
        TINY_BYTES, cost_text(search, cost_s).text);
    offer_speed_up(search, "call:", places_of_flood(result, flood, tiny >= 0.9 * all),
                   MESSAGES_PER_PACK);
}

/* Each rank counts for itself, so a low share means that others do communicate there. */
static bool is_habit(const struct search *search, uint32_t site, uint64_t calls, double share)
{
    return (double)calls >= share * (double)search->result->sites[site].volume.calls;
}

static double repeat_cost(const struct search *search, uint32_t site)
{
    const struct site_time *time = &search->figures->sites[site];
    return is_habit(search, site, time->repeated_barriers, 0.6) ? time->repeated_barrier_s : 0;
}

static void weigh_repeats(struct search *search, const struct spread *spread)
{
    const struct result *result = search->result;
    double repeats = 0, calls = 0;
    for (uint32_t site = 0; site < result->site_count; site++)
        if (repeat_cost(search, site) > 0) {
            repeats += (double)search->figures->sites[site].repeated_barriers;
            calls += (double)result->sites[site].volume.calls;
        }
    double times = round(ratio(repeats, search->budget.ranks));
    /* The fix is to delete a line, so a habit is worth naming at a lower cost. */
    if (times < 2 || !mpi_time_matters(search, spread->cost_s, times < 10 ? 0.02 : 0.001))
        return;
    uint32_t previous = search->figures->sites[spread->site].previous_barrier_site;
    add_finding(search, FINDING_OF("repeated_barriers", spread),
                "Back-to-back barriers: %s directly %s %s, %s times per rank (%s). One is "
                "enough, unless they guard a store to a window, a coarray or shared memory.",
                spread_text(result, spread).text,
                spread->site_count > 1 ? "follow others, such as" : "follows",
                previous == spread->site ? "another from the same place"
                                         : call_text(result, previous).text,
                count_text(times).text, cost_text(search, spread->cost_s).text);
    /* A place may also make the barrier that is repeated, which stays. */
    if (repeats < calls)
        offer_speed_up(search, "call:", places_of_spread(search, spread),
                       calls / (calls - repeats));
    else
        offer_change(search, "without:", places_of_spread(search, spread));
    explain_spread(search, spread);
}

void find_repeated_barriers(struct search *search)
{
    weigh_routines(search, repeat_cost, weigh_repeats);
}

static double needless_barrier_cost(const struct search *search, uint32_t site)
{
    const struct site_time *time = &search->figures->sites[site];
    return !search->explained[site] && is_habit(search, site, time->needless_barriers, 0.5)
               ? time->needless_barrier_s
               : 0;
}

static void weigh_needless_barriers(struct search *search, const struct spread *spread)
{
    const struct result *result = search->result;
    if (!mpi_time_matters(search, spread->cost_s, 0.05))
        return;
    const struct site_time *time = &search->figures->sites[spread->site];
    uint32_t next = time->next_collective_site;
    double share =
        ratio((double)time->needless_barriers, (double)result->sites[spread->site].volume.calls);
    add_finding(search, FINDING_OF("needless_barriers", spread),
                "Needless barriers: after %s, the next call that communicates synchronises the "
                "same ranks anyway, %s of the time; "
                "above all it is %s. Leave the barriers out (%s), unless they guard a file, a "
                "window or shared memory.",
                spread_text(result, spread).text, percent_text(share).text,
                next == spread->site ? "the same barrier again" : call_text(result, next).text,
                cost_text(search, spread->cost_s).text);
    offer_change(search, "without:", places_of_spread(search, spread));
    search->knock_on_s += fmax(0, spread->cost_s - spread->time_s);
    /* Most waiting for a rank with more work would only move to the next collective. */
    double uneven_s = (1 - search->figures->efficiency.load_balance) * search->budget.total_s;
    if (spread->cost_s > 0.5 * uneven_s)
        explain_spread(search, spread);
}

void find_needless_barriers(struct search *search)
{
    if (search->figures->has_efficiency)
        weigh_routines(search, needless_barrier_cost, weigh_needless_barriers);
}
