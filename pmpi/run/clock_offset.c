/* Relates each rank's clock to rank 0's, down a binomial tree: log2(ranks) steps. */
#include "pmpi/run/job.h"

#include "otf2out/common/exchange.h"
#include "pmpi/base/clock.h"
#include "pmpi/core/definitions.h"
#include "pmpi/core/process.h"
#include "pmpi/run/round_trips.h"

/* A network's delay varies, so the trips go on for as long as they narrow the offset down. */
enum { FEWEST_TRIPS = 12, FRUITLESS_TRIPS = 8 };

/* The most by which the rates of two hosts' crystals are taken to differ. */
#define DRIFT 1e-4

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

static void ask(struct relation *own, int parent_rank)
{
    struct relation parent = *own;
    exchange_receive(&parent, sizeof parent, parent_rank, job.team);
    struct round_trips trips = {0};
    struct common_moment moment = {0};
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
        double known_to = moment.error_ticks;
        moment = round_trips_add(&trips, (struct round_trip){before, answer, after});
        fruitless = moment.error_ticks < 0.9 * known_to ? 0 : fruitless + 1;
    }
    /* An offset within its own error is noise, so ranks on one counter get exactly the same. */
    if (same_clock) {
        parent.domain = own->domain;
        *own = parent;
        return;
    }
    double since_ns =
        (double)(int64_t)(moment.other_ticks - parent.own_ticks) / parent.own_ticks_per_ns;
    own->own_ticks = moment.own_ticks;
    own->root_ticks = parent.root_ticks + (uint64_t)(int64_t)(since_ns * parent.root_ticks_per_ns);
    own->root_ticks_per_ns = parent.root_ticks_per_ns;
    /* A parent on another clock than rank 0's has drifted since it was measured. */
    double drift_ns = parent.error_ns ? DRIFT * since_ns : 0;
    own->error_ns =
        parent.error_ns + (uint64_t)(drift_ns + moment.error_ticks / own->own_ticks_per_ns);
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
