/* Relates each rank's clock to rank 0's, down a binomial tree: log2(ranks) steps. */
#include "pmpi/run/job.h"

#include "otf2out/common/exchange.h"
#include "pmpi/base/clock.h"
#include "pmpi/core/definitions.h"
#include "pmpi/core/process.h"

/* A network's delay varies, so the trips go on for as long as they narrow the offset down. */
enum { FEWEST_TRIPS = 12, FRUITLESS_TRIPS = 8, MOST_TRIPS = 100 };

/* One moment on a rank's clock and on rank 0's. */
struct relation {
    uint64_t own_ticks, root_ticks, error_ns;
    double own_ticks_per_ns, root_ticks_per_ns;
    uint64_t domain;
};

static void serve(const struct relation *own, int child)
{
    exchange_send(own, sizeof *own, child, job.team);
    for (;;) {
        uint8_t more = 0;
        exchange_receive(&more, 1, child, job.team);
        if (!more)
            break;
        exchange_send(&(uint64_t){now_ticks()}, sizeof(uint64_t), child, job.team);
    }
}

/* The parent's reading lies between a question and its answer. Each gives a bound, and the quickest
 * question need not have had the quickest answer. */
struct bounds {
    uint64_t own_ticks, parent_ticks; /* of the first trip: its start, and the parent's reading */
    double earliest, latest;          /* when that reading was, in own ticks after own_ticks */
};

/* Returns whether that was much of a gain. */
static bool narrow(struct bounds *bounds, uint64_t before, uint64_t answer, uint64_t after,
                   double own_per_parent_tick)
{
    if (!bounds->own_ticks) {
        *bounds = (struct bounds){before, answer, 0, (double)(after - before)};
        return true;
    }
    double width = bounds->latest - bounds->earliest;
    double since = (double)(int64_t)(answer - bounds->parent_ticks) * own_per_parent_tick;
    double earliest = (double)(before - bounds->own_ticks) - since;
    double latest = (double)(after - bounds->own_ticks) - since;
    bounds->earliest = earliest > bounds->earliest ? earliest : bounds->earliest;
    bounds->latest = latest < bounds->latest ? latest : bounds->latest;
    /* The clocks have drifted by more than a trip takes, so only the newest one holds. */
    if (bounds->latest < bounds->earliest)
        *bounds = (struct bounds){before, answer, 0, (double)(after - before)};
    return bounds->latest - bounds->earliest < 0.9 * width;
}

static void ask(struct relation *own, int parent_rank)
{
    struct relation parent = *own;
    exchange_receive(&parent, sizeof parent, parent_rank, job.team);
    struct bounds bounds = {0};
    bool same_clock = true;
    for (int trip = 0, fruitless = 0;; trip++) {
        /* On one counter there is nothing to refine, and each trip may cost a time slice. */
        uint8_t more = !(trip >= 2 && same_clock && parent.domain == own->domain) &&
                       (trip < FEWEST_TRIPS || fruitless < FRUITLESS_TRIPS) && trip < MOST_TRIPS;
        uint64_t before = now_ticks(), answer = 0;
        exchange_send(&more, 1, parent_rank, job.team);
        if (!more)
            break;
        exchange_receive(&answer, sizeof answer, parent_rank, job.team);
        uint64_t after = now_ticks();
        same_clock &= answer >= before && answer <= after;
        /* The first trip may have had to make the connection, and would only add drift. */
        if (trip == 1)
            bounds = (struct bounds){0};
        bool gained =
            narrow(&bounds, before, answer, after, own->own_ticks_per_ns / parent.own_ticks_per_ns);
        fruitless = gained ? 0 : fruitless + 1;
    }
    /* An offset within its own error is noise, so ranks on one counter get exactly the same. */
    if (same_clock) {
        parent.domain = own->domain;
        *own = parent;
        return;
    }
    double since_ns =
        (double)(int64_t)(bounds.parent_ticks - parent.own_ticks) / parent.own_ticks_per_ns;
    own->own_ticks = bounds.own_ticks + (uint64_t)((bounds.earliest + bounds.latest) / 2);
    own->root_ticks = parent.root_ticks + (uint64_t)(int64_t)(since_ns * parent.root_ticks_per_ns);
    own->root_ticks_per_ns = parent.root_ticks_per_ns;
    own->error_ns =
        parent.error_ns + (uint64_t)((bounds.latest - bounds.earliest) / 2 / own->own_ticks_per_ns);
}

void clock_offset_measure(void)
{
    int rank = process.rank, ranks = process.ranks;
    uint64_t now = now_ticks();
    double rate = clock_rate();
    struct relation own = {now, now, 0, rate, rate, clock_domain()};
    /* The long steps come first, so that the last ones are between neighbours on a node. */
    int step = 1;
    while (step < ranks && !(rank & step))
        step *= 2;
    if (rank > 0)
        ask(&own, rank - step);
    for (step /= 2; step > 0; step /= 2)
        if (rank + step < ranks)
            serve(&own, rank + step);
    DEFINE(DEFINE_CLOCK_OFFSET, own.own_ticks, own.root_ticks, own.error_ns,
           (uint64_t)(own.root_ticks_per_ns * 1e9));
}
