/* Findings about calls that need not be made: empty polls, tiny messages, a second barrier. */
#include <math.h>
#include <string.h>

#include "analyzer/findings/rules.h"

enum { TINY_BYTES = 256, FLOOD = 1000, FLOOD_PER_RANK = 100 };

void find_busy_polling(struct search *search)
{
    const struct result *result = search->result;
    for (uint32_t site = 0; site < result->site_count; site++) {
        const struct volume *volume = &result->sites[site].volume;
        const struct site_time *time = &search->figures->sites[site];
        double empty = (double)volume->empty_polls, calls = (double)volume->calls;
        double cost_s = fmax(time->empty_poll_s, time->wait_s);
        if (empty < FLOOD || empty < 0.9 * calls || !matters(search, cost_s, 0.05))
            continue;
        add_finding(search,
                    (struct finding){"busy_polling", .cost_s = cost_s, .site = site, .rank = NONE},
                    "Busy polling: %s finds nothing in %s of its %s calls (%s). Block in MPI_Wait "
                    "or MPI_Probe when there is nothing else to do, or poll less often.",
                    call_text(result, site).text, count_text(empty).text, count_text(calls).text,
                    cost_text(search, cost_s).text);
    }
}

static double messages_under(const struct volume *volume, unsigned size_class)
{
    double count = 0;
    for (unsigned i = 0; i < size_class; i++)
        count += (double)volume->sizes[i];
    return count;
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
        double here = messages_under(volume, SIZE_CLASSES);
        double tiny_here = messages_under(volume, size_class_of(TINY_BYTES));
        all += here;
        if (tiny_here < flood)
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
    if (busiest == NONE || !matters(search, cost_s, 0.1))
        return;
    /* The receiving sites, and the waits for each message, are the same problem. */
    for (uint32_t site = 0; site < result->site_count; site++)
        if (class_at(result, site) == ROUTINE_POINT_TO_POINT &&
            messages_under(&result->sites[site].volume, size_class_of(TINY_BYTES)) >= flood &&
            search->figures->sites[site].wait_s < cost_s)
            search->explained[site] = true;
    add_finding(
        search, (struct finding){"tiny_messages", .cost_s = cost_s, .site = busiest, .rank = NONE},
        "A flood of tiny messages: %s alone handles %s of under %d bytes (%s, for all such "
        "messages). Pack those for the same rank into fewer, larger ones.",
        call_text(result, busiest).text,
        count_text(messages_under(&result->sites[busiest].volume, size_class_of(TINY_BYTES))).text,
        TINY_BYTES, cost_text(search, cost_s).text);
}

void find_repeated_barriers(struct search *search)
{
    const struct result *result = search->result;
    for (uint32_t site = 0; site < result->site_count; site++) {
        const struct site_time *time = &search->figures->sites[site];
        double times = round(ratio((double)time->repeated_barriers, search->budget.ranks));
        /* Each rank counts for itself, so a low share means that others do communicate there. */
        if ((double)time->repeated_barriers < 0.6 * (double)result->sites[site].volume.calls)
            continue;
        /* The fix is to delete a line, so a habit is worth naming at a lower cost. */
        if (times < 2 || !matters(search, time->repeated_barrier_s, times < 10 ? 0.02 : 0.001))
            continue;
        add_finding(search,
                    (struct finding){"repeated_barriers", .cost_s = time->repeated_barrier_s,
                                     .site = site, .rank = NONE},
                    "Back-to-back barriers: %s directly follows %s, %s times per rank (%s). One is "
                    "enough, unless they guard a store to a window, a coarray or shared memory.",
                    call_text(result, site).text,
                    time->previous_barrier_site == site
                        ? "another from the same place"
                        : call_text(result, time->previous_barrier_site).text,
                    count_text(times).text, cost_text(search, time->repeated_barrier_s).text);
    }
}
