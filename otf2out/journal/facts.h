/* What one journal says about its rank as a whole. Plain data, which is sent to the root. */
#ifndef MPITRACE_JOURNAL_FACTS_H
#define MPITRACE_JOURNAL_FACTS_H

#include "otf2out/format/journal.h"

/* OTF2 holds the group of all ranks in one record of at most 16 MiB. */
enum { MAX_RANKS = 1600000 };

/* Whether a rank is still writing. Without a lock to tell, its last write is all there is. */
enum { RUNNING_SURELY = 1, RUNNING_PERHAPS = 2 };

struct clock_offset {
    uint64_t own_ticks, root_ticks, error_ns, root_ticks_per_second;
};

struct sampling_facts {
    uint64_t method; /* enum sampling_method; it stays if sampling stopped */
    uint64_t rate_hz, cost_ns, stopped;
    uint64_t samples, running_samples; /* the second of a profile only */
    uint64_t lost, late;               /* before the journal, and too late in it */
    uint64_t last_ticks;
};

/* All fields are 64 bits wide, so that there is no padding to compare or send. */
struct rank_facts {
    uint64_t rank, ranks; /* ranks is 0 until the journal has said */
    uint64_t job, profile, clock_domain;
    uint64_t samples, offsets; /* how many there were */
    struct clock_sample first_sample, last_sample;
    struct clock_offset first_offset, last_offset;
    uint64_t call_cost_ps, call_cost_inside_ps;
    uint64_t merged_cost_once;
    uint64_t calls, audited_calls; /* all, and those that audits stand for, */
    double audit_excess_ticks;     /* and what these cost beyond the constant */
    struct sampling_facts sampling;
    uint64_t ending, ending_detail;
    uint64_t first_ticks, last_ticks;    /* of all events; 0 if there are none */
    uint64_t init_ticks, finalize_ticks; /* of a profile */
    uint64_t running;                    /* the rank may still be writing */
    uint64_t damages, damaged_bytes, torn_bytes;
    uint64_t largest_list; /* of its groups and mapping tables */
    uint64_t lost;         /* events or definitions could not be used */
    uint64_t hidden;       /* communication was left out on purpose */
};

static inline double rank_ticks_per_second(const struct rank_facts *facts)
{
    const struct clock_sample *first = &facts->first_sample, *last = &facts->last_sample;
    if (last->ticks <= first->ticks || last->monotonic_ns <= first->monotonic_ns)
        return 1e9;
    double rate = 1e9 * (double)(last->ticks - first->ticks) /
                  (double)(last->monotonic_ns - first->monotonic_ns);
    return rate >= 1 && rate <= 1e15 ? rate : 1e9;
}

static inline const char *sampling_method_name(const struct sampling_facts *facts)
{
    return facts->method == SAMPLING_PERF ? "perf" : "timer";
}

static inline double rank_clock_error_s(const struct rank_facts *facts)
{
    uint64_t first = facts->first_offset.error_ns, last = facts->last_offset.error_ns;
    return 1e-9 * (double)(first > last ? first : last);
}

#endif
