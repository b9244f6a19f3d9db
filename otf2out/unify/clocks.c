/* Puts every rank's clock on the time of rank 0, with the best evidence that its journal has. */
#include "otf2out/unify/job.h"

#include "otf2out/journal/cursor.h"

static const struct clock_line same_clock = {0, 0, 1};

static long double on_line(struct clock_line line, uint64_t own_ticks)
{
    return line.global_ticks + line.slope * ((long double)own_ticks - line.own_ticks);
}

uint64_t job_global_ticks(const struct job_rank *rank, uint64_t own_ticks)
{
    long double ticks = on_line(rank->clock, own_ticks) + 0.5L;
    return ticks < 0 ? 0 : ticks < (long double)INT64_MAX ? (uint64_t)ticks : INT64_MAX;
}

static double global_ticks_per_second(const struct job *job)
{
    if (job->ranks.at[0].entry)
        return rank_ticks_per_second(&job->ranks.at[0].facts);
    for (size_t i = 0; i < job->ranks.count; i++)
        if (job->ranks.at[i].facts.last_offset.root_ticks_per_second)
            return (double)job->ranks.at[i].facts.last_offset.root_ticks_per_second;
    return rank_ticks_per_second(&job->reference->facts);
}

static bool has_two_offsets(const struct rank_facts *facts)
{
    return facts->last_offset.own_ticks > facts->first_offset.own_ticks &&
           facts->last_offset.root_ticks > facts->first_offset.root_ticks;
}

/* Higher is better. */
static int evidence(const struct rank_facts *facts)
{
    return facts->rank == 0 ? 3 : has_two_offsets(facts) ? 2 : facts->offsets > 0;
}

/* By how much NTP has found the host's own second too long or short; 0 if that is not known. It
 * steers by 500 parts in a million at most, so more than that means that the clock was set. */
static long double steering(const struct rank_facts *facts)
{
    const struct clock_sample *first = &facts->first_sample, *last = &facts->last_sample;
    long double own_ns = (long double)last->monotonic_ns - first->monotonic_ns;
    if (own_ns < 1e9L)
        return 0;
    long double ratio = ((long double)last->unix_ns - first->unix_ns) / own_ns;
    return ratio > 1 - 5e-4L && ratio < 1 + 5e-4L ? ratio : 0;
}

/* Two hosts' crystals differ by some microseconds a second. After a crash there is no second offset
 * to take that out, but the time of day knows it. */
static long double rate_ratio(const struct job *job, const struct rank_facts *facts)
{
    long double ratio = (long double)job->ticks_per_second / rank_ticks_per_second(facts);
    long double own = steering(facts), root = steering(&job->ranks.at[0].facts);
    return own > 0 && root > 0 ? ratio * own / root : ratio;
}

static struct clock_line measured_line(const struct job *job, const struct rank_facts *facts)
{
    const struct clock_offset *first = &facts->first_offset, *last = &facts->last_offset;
    if (facts->rank == 0)
        return same_clock;
    if (facts->offsets == 0) /* nobody has any, so this rank's clock serves as the global one */
        return (struct clock_line){0, 0, rate_ratio(job, facts)};
    struct clock_line line = {first->own_ticks, first->root_ticks, rate_ratio(job, facts)};
    if (has_two_offsets(facts))
        line.slope = (long double)(last->root_ticks - first->root_ticks) /
                     (long double)(last->own_ticks - first->own_ticks);
    else if (first->own_ticks == first->root_ticks) /* only one counter can agree that well */
        line.slope = 1;
    return line;
}

static struct clock_line line_by_unix_time(const struct job *job, const struct rank_facts *facts,
                                           const struct job_rank *best)
{
    struct clock_sample own = facts->first_sample, theirs = best->facts.first_sample;
    long double later_s = 1e-9L * ((long double)own.unix_ns - (long double)theirs.unix_ns);
    long double global_ticks = on_line(measured_line(job, &best->facts), theirs.ticks);
    return (struct clock_line){own.ticks, global_ticks + later_s * job->ticks_per_second,
                               rate_ratio(job, facts)};
}

static bool is_better_placed(const struct rank_facts *facts, const struct rank_facts *other)
{
    if (evidence(facts) != evidence(other))
        return evidence(facts) > evidence(other);
    return rank_clock_error_s(facts) < rank_clock_error_s(other);
}

/* Whether the rank's own measurements allow that it reads the leader's counter. */
static bool agrees_with(const struct job *job, const struct rank_facts *facts,
                        const struct rank_facts *leader)
{
    struct clock_line line = measured_line(job, leader);
    long double allowed =
        (rank_clock_error_s(facts) + rank_clock_error_s(leader) + 1e-6L) * job->ticks_per_second;
    const struct clock_offset offsets[] = {facts->first_offset, facts->last_offset};
    FOR_EACH (offset, offsets, COUNT_OF(offsets)) {
        long double apart = on_line(line, offset->own_ticks) - offset->root_ticks;
        if (apart > allowed || apart < -allowed)
            return false;
    }
    return true;
}

/* Ranks that read the same counter share one line. Each may have measured its own across the
 * network, whose error is far more than a message between them takes. Returns the best-placed rank.
 */
static const struct job_rank *draw_lines(struct job *job)
{
    struct map leaders = {0}; /* by clock domain */
    const struct job_rank *best = job->reference;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < job->ranks.count && !failed(job->failure); i++) {
            struct job_rank *rank = &job->ranks.at[i];
            const struct rank_facts *facts = &rank->facts;
            if (!rank->entry)
                continue;
            const struct job_rank **leader = (const struct job_rank **)map_insert(
                &leaders, (struct key){1, facts->clock_domain}, sizeof(void *));
            if (!allocated(job->failure, leader))
                break;
            if (pass == 0) {
                if (!*leader || is_better_placed(facts, &(*leader)->facts))
                    *leader = rank;
                if (evidence(facts) > evidence(&best->facts))
                    best = rank;
                continue;
            }
            bool is_apart = has_two_offsets(facts) && !agrees_with(job, facts, &(*leader)->facts);
            const struct job_rank *source = is_apart ? rank : *leader;
            rank->clock = source == best || evidence(&source->facts)
                              ? measured_line(job, &source->facts)
                              : line_by_unix_time(job, &source->facts, best);
        }
    }
    map_free(&leaders);
    return best;
}

/* OTF2 has no negative times, and a rank may have started before rank 0's counter did. */
static void keep_times_positive(struct job *job)
{
    long double earliest = 0;
    FOR_EACH (rank, job->ranks.at, job->ranks.count) {
        if (!rank->facts.first_ticks)
            continue;
        long double first = on_line(rank->clock, rank->facts.first_ticks);
        long double last = on_line(rank->clock, rank->facts.last_ticks);
        if (rank->clock.slope < 1e-6L || first < -(long double)TICKS_MAX / 2 || last > TICKS_MAX)
            rank->clock = same_clock; /* its measurements are nonsense */
        else if (first < earliest)
            earliest = first;
    }
    for (size_t i = 0; i < job->ranks.count; i++)
        job->ranks.at[i].clock.global_ticks += (uint64_t)(0.5L - earliest);
}

void job_align_clocks(struct job *job)
{
    job->ticks_per_second = global_ticks_per_second(job);
    const struct job_rank *best = draw_lines(job);
    keep_times_positive(job);

    uint64_t sample_ticks = job_global_ticks(best, best->facts.first_sample.ticks);
    job->first_ticks = UINT64_MAX;
    FOR_EACH (rank, job->ranks.at, job->ranks.count) {
        if (!rank->facts.first_ticks)
            continue;
        uint64_t first = job_global_ticks(rank, rank->facts.first_ticks);
        uint64_t last = job_global_ticks(rank, rank->facts.last_ticks);
        job->first_ticks = first < job->first_ticks ? first : job->first_ticks;
        job->last_ticks = last > job->last_ticks ? last : job->last_ticks;
    }
    if (job->first_ticks > job->last_ticks)
        job->first_ticks = job->last_ticks = sample_ticks;
    long double start_ns =
        best->facts.first_sample.unix_ns +
        1e9L * ((long double)job->first_ticks - sample_ticks) / job->ticks_per_second;
    job->start_unix_ns = start_ns > 0 && start_ns < TICKS_MAX ? (uint64_t)start_ns : 0;
}
