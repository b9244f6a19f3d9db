/* Findings in OpenMP's regions, and between them. A cost is threads' time divided by their number,
 * so that it stands beside those of the ranks. */
#include <math.h>

#include "analyzer/findings/rules.h"
#include "analyzer/model/openmp.h"

#define WORTH_A_FINDING 0.03 /* of the run */
#define SERIAL_SHARE 0.15    /* some is in every program */
#define UNEVEN 0.15
#define MOSTLY_SHORT 0.8 /* a count, since one preemption outweighs a thousand short stretches */
#define MOSTLY_OVERHEAD 0.25
enum { MANY_STRETCHES = 100 };
enum { STRETCHES_MERGED = 10 }; /* what the advice is taken to achieve */

static struct finding finding_of(const char *kind, double cost_s)
{
    return (struct finding){.kind = kind, .cost_s = cost_s, .site = NONE, .rank = NONE};
}

static struct finding finding_at(const char *kind, double cost_s, const struct site *place)
{
    struct finding finding = finding_of(kind, cost_s);
    finding.file = place->file;
    finding.line = place->line;
    return finding;
}

static struct words where(const struct site *place)
{
    struct words text = site_text(place);
    return *text.text ? words_of("%s %s", place->file ? "at" : "in", text.text)
                      : words_of("at an unknown place");
}

/* Nested teams work side by side, so each is only a part of its rank's threads. */
static double cost_of(const struct search *search, const struct openmp_region *region,
                      double lost_s)
{
    return ratio(lost_s, fmax(region->threads,
                              ratio(search->figures->openmp->threads, search->budget.ranks)));
}

static bool is_too_short(const struct openmp_region *region)
{
    return region->threads > 1 && region->short_stretches >= MANY_STRETCHES &&
           (double)region->short_stretches >= MOSTLY_SHORT * (double)region->stretches &&
           region->overhead_s >= MOSTLY_OVERHEAD * region->thread_time_s;
}

void find_short_regions(struct search *search)
{
    const struct openmp *openmp = search->figures->openmp;
    for (size_t i = 0; openmp && i < openmp->region_count; i++) {
        const struct openmp_region *region = &openmp->regions[i];
        double cost_s = cost_of(search, region, region->overhead_s);
        if (!is_too_short(region) || !matters(search, cost_s, WORTH_A_FINDING))
            continue;
        bool by_barriers = region->stretches > 3 * region->calls;
        add_finding(search, finding_at("short_regions", cost_s, &region->place),
                    "The parallel region %s %s: %s, typically with only %s of work. %s (%s). %s",
                    where(&region->place).text,
                    by_barriers ? "has too little work between its barriers"
                                : "is too short to pay for its fork and join",
                    counted((double)(by_barriers ? region->stretches : region->calls),
                            by_barriers ? "barrier" : "call")
                        .text,
                    seconds_text(region->short_work_s / (double)region->short_stretches).text,
                    words_of("The runtime takes %s of its time",
                             percent_text(ratio(region->overhead_s, region->thread_time_s)).text)
                        .text,
                    cost_text(search, cost_s).text,
                    by_barriers ? "Merge its loops, or add nowait where the next needs no result."
                                : "Move the directive to an outer loop, merge neighbouring "
                                  "regions, or add an if clause for small sizes.");
        offer_speed_up(search, "runtime:", construct_place(&region->place), STRETCHES_MERGED);
    }
}

void find_thread_imbalance(struct search *search)
{
    static const char *const subjects[] = {"The loop", "The sections construct", "The work"};
    static const char *const remedies[] = {
        "Try schedule(dynamic) or schedule(guided), or collapse if it has few iterations.",
        "Split the longest section, or use tasks.",
        "If it is a loop, try schedule(dynamic) or schedule(guided); if it is single or master, "
        "share it out."};
    const struct openmp *openmp = search->figures->openmp;
    for (size_t i = 0; openmp && i < openmp->wait_count; i++) {
        const struct openmp_wait *wait = &openmp->waits[i];
        const struct openmp_region *region = &openmp->regions[wait->region];
        double cost_s = cost_of(search, region, wait->wait_s);
        double share = ratio(wait->wait_s, wait->thread_time_s);
        /* A thread that has lost its CPU looks like one that has more work. */
        if (wait->kind > OPENMP_BARRIER || share < UNEVEN ||
            (is_too_short(region) && wait->wait_s < region->overhead_s) ||
            cost_s <= search->found.crowded_s || !matters(search, cost_s, WORTH_A_FINDING))
            continue;
        bool whole = wait->place.line == region->place.line;
        add_finding(search, finding_at("thread_imbalance", cost_s, &wait->place),
                    "%s %s%s is unbalanced: its threads spend %s of their time waiting for the "
                    "slowest (%s). %s",
                    subjects[wait->kind],
                    wait->kind != OPENMP_BARRIER ? ""
                    : whole                      ? "of the parallel region "
                                                 : "before the barrier ",
                    where(&wait->place).text, percent_text(share).text,
                    cost_text(search, cost_s).text, remedies[wait->kind]);
        if (wait->kind != OPENMP_BARRIER)
            offer_change(search, "balance:region:", construct_place(&wait->place));
        offer_change(search, "balance:region:", construct_place(&region->place));
    }
}

void find_lock_contention(struct search *search)
{
    const struct openmp *openmp = search->figures->openmp;
    for (size_t i = 0; openmp && i < openmp->wait_count; i++) {
        const struct openmp_wait *wait = &openmp->waits[i];
        double cost_s = cost_of(search, &openmp->regions[wait->region], wait->wait_s);
        if (wait->kind < OPENMP_LOCK || !matters(search, cost_s, WORTH_A_FINDING))
            continue;
        add_finding(
            search, finding_at("thread_contention", cost_s, &wait->place),
            "Threads queue for the %s%s %s: %s, %s of their time in that region (%s). %s",
            openmp_kind_names[wait->kind], wait->kind == OPENMP_LOCK ? "" : " section",
            where(&wait->place).text, counted((double)wait->count, "wait").text,
            percent_text(ratio(wait->wait_s, wait->thread_time_s)).text,
            cost_text(search, cost_s).text,
            wait->kind == OPENMP_ORDERED
                ? "Do less inside it, or keep the results and put them in order after the loop."
                : "Do less while holding it, or give each thread its own copy and use a "
                  "reduction.");
        offer_change(search, "without:", construct_place(&wait->place));
    }
}

void find_idle_threads(struct search *search)
{
    const struct openmp *openmp = search->figures->openmp;
    if (!openmp)
        return;
    double threads = ratio(openmp->threads, search->budget.ranks);
    double cost_s = ratio(openmp->idle_in_mpi_s, threads);
    if (matters(search, cost_s, 2 * WORTH_A_FINDING)) {
        add_finding(
            search, finding_of("threads_idle_in_mpi", cost_s),
            "The other threads are idle while the master is in MPI, for %s per rank (%s of the "
            "run). "
            "Give them work that needs no result of the call, or run more ranks with "
            "fewer threads.",
            seconds_text(ratio(openmp->idle_in_mpi_s, openmp->threads - search->budget.ranks)).text,
            percent_text(ratio(cost_s, search->budget.total_s)).text);
        offer_speed_up(search, "call:", format_text("all"), threads);
    }
    cost_s = ratio(openmp->idle_serial_s, threads);
    if (matters(search, cost_s, SERIAL_SHARE)) {
        add_finding(search, finding_of("serial_code", cost_s),
                    "The other threads are idle while the master computes outside any parallel "
                    "region, for %s per rank (%s of the run). Put more of the code in regions, or "
                    "run fewer "
                    "threads.",
                    seconds_text(ratio(openmp->serial_s, search->budget.ranks)).text,
                    percent_text(ratio(cost_s, search->budget.total_s)).text);
        offer_speed_up(search, "", format_text("outside-regions"), threads);
    }
}
