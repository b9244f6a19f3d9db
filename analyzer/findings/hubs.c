/* One rank that all others send to or get from, one by one, where a collective would do. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"
#include "otf2out/common/vector.h"

/* The transfers of one kind at one site, if nearly all have the same rank at one end. */
struct star {
    uint32_t site;
    uint32_t hub;
    bool inward;
    bool one_sided;
    uint32_t spokes;
};

static uint32_t end_of(const struct link *link, bool destination)
{
    bool peer_is_destination = link->kind == LINK_SEND || link->kind == LINK_PUT;
    return destination == peer_is_destination ? link->peer : link->rank;
}

/* Boyer and Moore's majority vote, weighted by transfers. */
static uint32_t likeliest_hub(const struct link *links, size_t count, bool inward)
{
    uint32_t hub = NONE;
    double lead = 0;
    FOR_EACH (link, links, count) {
        lead += end_of(link, inward) == hub ? (double)link->transfers : -(double)link->transfers;
        if (lead < 0) {
            hub = end_of(link, inward);
            lead = -lead;
        }
    }
    return hub;
}

static bool is_star(const struct search *search, const struct link *links, size_t count,
                    struct star *star)
{
    double all = 0, with_hub = 0;
    star->hub = likeliest_hub(links, count, star->inward);
    FOR_EACH (link, links, count) {
        all += (double)link->transfers;
        if (end_of(link, star->inward) == star->hub) {
            with_hub += (double)link->transfers;
            star->spokes += link->rank != link->peer;
        }
    }
    return with_hub >= 0.9 * all && star->spokes >= fmax(3, 0.75 * (search->result->run.ranks - 1));
}

/* A one-sided transfer takes its time in the lock, flush or fence beside it. */
static void mark_epochs(const struct result *result, const struct site *transfer, bool *involved)
{
    for (size_t i = 0; transfer->function && i < result->site_count; i++)
        if (class_at(result, i) == ROUTINE_ONE_SIDED && result->sites[i].function &&
            strcmp(result->sites[i].function, transfer->function) == 0 &&
            fnmatch("*@(lock|flush|fence)*", routine_name_at(result, i), FNM_EXTMATCH) == 0)
            involved[i] = true;
}

static double cost_of(const struct search *search, const bool *involved)
{
    const struct figures *figures = search->figures;
    double cost_s = 0;
    for (size_t site = 0; site < search->result->site_count; site++)
        cost_s += involved[site] ? figures->sites[site].time_s : 0;
    FOR_EACH (wait, figures->site_waits, figures->site_wait_count)
        if (wait->site != NONE && wait->late_site != NONE && !involved[wait->site] &&
            involved[wait->late_site])
            cost_s += wait->time_s;
    return cost_s;
}

static void report_star(struct search *search, const struct star *star, double cost_s)
{
    static const char *const verbs[2][2] = {{"receive from", "send to"}, {"read from", "write to"}};
    add_finding(search,
                (struct finding){star->inward ? "all_to_one" : "one_to_all", .cost_s = cost_s,
                                 .site = star->site, .rank = star->hub},
                "%s ranks %s rank %u one by one, through %s (%s), which grows with the number of "
                "ranks. Unless these are independent tasks, a collective would do it in "
                "logarithmic time: try %s.",
                count_text(star->spokes).text, verbs[star->one_sided][star->inward], star->hub,
                call_text(search->result, star->site).text, cost_text(search, cost_s).text,
                star->inward      ? "MPI_Gather or MPI_Reduce"
                : star->one_sided ? "MPI_Bcast or MPI_Allreduce (co_broadcast, co_sum)"
                                  : "MPI_Bcast or MPI_Scatter");
}

static int by_shape(const void *left, const void *right)
{
    const struct star *a = left, *b = right;
    return COMPARE(a->hub, b->hub) ?: COMPARE(a->inward, b->inward) ?: COMPARE(a->one_sided, b->one_sided);
}

/* The sends and the receives of one exchange are stars of the same shape, and one finding. */
static void weigh_stars(struct search *search, const struct star *stars, size_t count)
{
    const struct result *result = search->result;
    const struct site_time *times = search->figures->sites;
    bool *involved = allocate(result->site_count, sizeof *involved);
    const struct star *dearest = stars;
    FOR_EACH (star, stars, count) {
        involved[star->site] = true;
        if (star->one_sided)
            mark_epochs(result, &result->sites[star->site], involved);
        if (times[star->site].time_s > times[dearest->site].time_s)
            dearest = star;
    }
    double cost_s = cost_of(search, involved);
    if (mpi_time_matters(search, cost_s, 0.02)) {
        report_star(search, dearest, cost_s);
        offer_speed_up(search, "call:", places_of(result, involved),
                       dearest->spokes / log2(dearest->spokes + 1));
        for (size_t site = 0; site < result->site_count; site++) {
            search->explained[site] |= involved[site];
            /* All others wait while the hub works through them. */
            if (involved[site])
                search->knock_on_s += (times[site].time_s - times[site].wait_s) * dearest->spokes;
        }
    }
    free(involved);
}

void find_hubs(struct search *search)
{
    const struct link *links = search->result->links;
    size_t link_count = search->result->link_count;
    VECTOR(struct star) stars = {0};
    for (size_t first = 0, end = 0; first < link_count; first = end) {
        while (end < link_count && links[end].site == links[first].site &&
               links[end].kind == links[first].kind)
            end++;
        for (int inward = 0; inward < 2 && links[first].site != NONE; inward++) {
            struct star star = {links[first].site, NONE, inward, links[first].kind >= LINK_PUT, 0};
            if (is_star(search, &links[first], end - first, &star))
                *VECTOR_PUSH(&stars) = star;
        }
    }
    VECTOR_QSORT(&stars, by_shape);
    for (size_t first = 0, end; first < stars.count; first = end) {
        end = FIRST_WHERE(i, first, stars.count, by_shape(&stars.at[first], &stars.at[i]) != 0);
        weigh_stars(search, &stars.at[first], end - first);
    }
    VECTOR_FREE(&stars);
}
