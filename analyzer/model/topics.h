/* What the stages tally for the leader. Entries are sorted by their keys, in the order given here.
 * Where threads or processes tally the same keys, the sums add up and the higher peak stays. */
#ifndef MPITRACE_MODEL_TOPICS_H
#define MPITRACE_MODEL_TOPICS_H

#include "analyzer/base/tally.h"

typedef uint64_t tick_sum;

/* The time loop's first quarter, its middle and its last quarter, and all that is outside it. */
enum era { ERA_EARLY, ERA_MIDDLE, ERA_LATE, ERA_ONE_OFF, ERAS };

/* Declares struct NAME_entry. A key has 32 bits and a sum 64. A topic's number is its line, which
 * is why no other file may declare one. */
// clang-format off
#define TOPIC(name, keys, sums, peak_name)                                                         \
    enum { name##_topic = __LINE__ };                                                              \
    union name##_keys {                                                                            \
        struct { uint32_t number_of_topic; keys; uint32_t zeros[TALLY_KEYS]; } named;              \
        struct tally_key stored;                                                                   \
    };                                                                                             \
    struct name##_entry {                                                                          \
        uint32_t number_of_topic;                                                                  \
        keys;                                                                                      \
        char spare_keys[sizeof(uint32_t[TALLY_KEYS]) - sizeof(struct { keys; })];                  \
        sums;                                                                                      \
        char spare_sums[sizeof(uint64_t[TALLY_SUMS]) - sizeof(struct { sums; })];                  \
        struct peak peak_name;                                                                     \
    };                                                                                             \
    _Static_assert(sizeof(struct name##_entry) == sizeof(struct tally_entry), "too many members")
#define KEYS(...) __VA_ARGS__
#define SUMS(...) __VA_ARGS__

/* Facts, which hold on any timeline. */
TOPIC(problem, KEYS(uint32_t problem, rank), SUMS(uint64_t count), no_peak);
TOPIC(rank, KEYS(uint32_t rank),
      SUMS(uint64_t events, mpi_threads, reached_finalize, local_definition_files), no_peak);
/* Only a read or a write has a file. */
TOPIC(volume, KEYS(uint32_t site, operation, rank, file, size_class),
      SUMS(uint64_t count, bytes; tick_sum file_time), no_peak);
TOPIC(messages, KEYS(uint32_t no_key),
      SUMS(uint64_t matched, unmatched_sends, unmatched_receives, hidden), no_peak);
TOPIC(mishaps, KEYS(uint32_t no_key),
      SUMS(uint64_t cancelled, incomplete_collectives, clock_violations), worst_violation);
TOPIC(pauses, KEYS(uint32_t rank, cause), SUMS(uint64_t count; tick_sum time, in_calls), longest);
TOPIC(cost, KEYS(uint32_t rank),
      SUMS(tick_sum time, in_calls, in_calls_with_partners; uint64_t uncharged_calls), no_peak);
TOPIC(estimates, KEYS(uint32_t no_key), SUMS(uint64_t transfers, polling_loops), no_peak);
TOPIC(last_call, KEYS(uint32_t rank, thread, site, unfinished),
      SUMS(tick_sum entered_at, last_seen_at), no_peak);
/* The tag of a collective is its number on the communicator. */
TOPIC(awaited, KEYS(uint32_t rank, thread, ordinal, operation, comm), SUMS(uint64_t peer, tag),
      no_peak);
/* What may go on behind a rank's last calls: receives that none of them names, and work. */
TOPIC(background, KEYS(uint32_t rank), SUMS(uint64_t receives), worked_at);
TOPIC(arrivals, KEYS(uint32_t comm, operation, rank), SUMS(uint64_t unfinished), entered);
TOPIC(new_comm, KEYS(uint32_t comm, site), SUMS(uint64_t ranks), no_peak);
TOPIC(unreceived, KEYS(uint32_t receiver, comm, sender, tag), SUMS(uint64_t count), no_peak);
TOPIC(samples, KEYS(uint32_t rank), SUMS(uint64_t count; tick_sum cost), no_peak);
TOPIC(function_samples, KEYS(uint32_t function), SUMS(uint64_t count), no_peak);
TOPIC(off_cpu_in_mpi, KEYS(uint32_t activity), SUMS(tick_sum time), no_peak);
TOPIC(last_stack, KEYS(uint32_t rank, thread, stack, activity), SUMS(tick_sum time), no_peak);
/* The whole part is signed. The phase is NONE for the whole run. */
TOPIC(counter, KEYS(uint32_t phase, counter, rank), SUMS(uint64_t whole, billionths), no_peak);
TOPIC(falling_counter, KEYS(uint32_t counter), SUMS(uint64_t no_sum), no_peak);

/* Figures of one timeline. */
TOPIC(time, KEYS(uint32_t site, comm, rank), SUMS(tick_sum time, wait, file_time; uint64_t calls),
      no_peak);
TOPIC(empty_polls, KEYS(uint32_t site, rank), SUMS(uint64_t calls; tick_sum time), no_peak);
TOPIC(wait, KEYS(uint32_t kind, site, late_site, late_rank, rank),
      SUMS(tick_sum time; uint64_t count), worst);
TOPIC(waited_for, KEYS(uint32_t kind, late_rank), SUMS(tick_sum time), no_peak);
TOPIC(wrong_order, KEYS(uint32_t rank), SUMS(tick_sum time; uint64_t count), no_peak);
TOPIC(passed_over, KEYS(uint32_t rank), SUMS(tick_sum time), no_peak);
TOPIC(came_last, KEYS(uint32_t site, comm, rank), SUMS(uint64_t collectives, came_last), no_peak);
TOPIC(collective_wait, KEYS(uint32_t site, comm, late_rank), SUMS(tick_sum time), no_peak);
/* Each bound limits the waiting that leaving the barrier out would save. */
TOPIC(needless_barrier, KEYS(uint32_t site, next_site, rank),
      SUMS(uint64_t calls; tick_sum transfer, bound_in_next, bound_in_barrier), no_peak);
TOPIC(repeated_barrier, KEYS(uint32_t site, previous_site, rank),
      SUMS(uint64_t calls; tick_sum time), no_peak);
TOPIC(share, KEYS(uint32_t rank), SUMS(tick_sum span, useful, mpi, wait), no_peak);
TOPIC(phase, KEYS(uint32_t phase, rank), SUMS(tick_sum time, mpi, wait; uint64_t calls), no_peak);
TOPIC(visits, KEYS(uint32_t phase), SUMS(uint64_t count), no_peak);
TOPIC(cause, KEYS(uint32_t rank, site, in_call, previous_site, waiting_site),
      SUMS(tick_sum direct, total), no_peak);
TOPIC(chain, KEYS(uint32_t site, rank), SUMS(tick_sum time), longest);
TOPIC(path, KEYS(uint32_t site, previous_site, rank), SUMS(tick_sum before, in_call), no_peak);

/* Over time. The interval NONE is the whole time loop, and the peak's `at` is a rank. */
TOPIC(interval, KEYS(uint32_t number), SUMS(tick_sum useful), most_useful);
TOPIC(interval_span, KEYS(uint32_t number, part), SUMS(tick_sum start, end, in_steps; uint64_t steps),
      no_peak);
TOPIC(site_era, KEYS(uint32_t site), SUMS(tick_sum time[ERAS]), no_peak);
TOPIC(function_era, KEYS(uint32_t function, rank), SUMS(tick_sum time[ERAS]), no_peak);

/* Samples. A variance is in squared ticks, and takes two sums: see add_variance. */
TOPIC(stack_time, KEYS(uint32_t stack, activity, routine, kind, rank), SUMS(tick_sum time, wait),
      no_peak);
TOPIC(function_variance, KEYS(uint32_t function), SUMS(uint64_t high, low), no_peak);
TOPIC(function_path, KEYS(uint32_t function), SUMS(tick_sum time), no_peak);
/* The two sides of a cause: the exact time of each, and its samples by their charged frame. */
TOPIC(compared, KEYS(uint32_t site, previous_site, rank), SUMS(tick_sum late, early), no_peak);
TOPIC(evidence, KEYS(uint32_t site, previous_site, rank, is_early, frame),
      SUMS(tick_sum weight; uint64_t high, low), no_peak);

/* OpenMP. Regions and places are contexts. */
TOPIC(openmp_region, KEYS(uint32_t region), SUMS(uint64_t calls; tick_sum time, thread_time),
      threads);
TOPIC(openmp_stretches, KEYS(uint32_t region),
      SUMS(uint64_t count; tick_sum thread_time, imbalance), no_peak);
TOPIC(openmp_short, KEYS(uint32_t region), SUMS(uint64_t count; tick_sum work), no_peak);
TOPIC(openmp_thread, KEYS(uint32_t region, number), SUMS(tick_sum wait, lock_wait), no_peak);
TOPIC(openmp_wait, KEYS(uint32_t region, place, kind),
      SUMS(uint64_t count; tick_sum wait, thread_time), no_peak);
TOPIC(openmp_rank, KEYS(uint32_t rank), SUMS(uint64_t threads; tick_sum useful, mpi), run);
TOPIC(openmp_serial, KEYS(uint32_t rank), SUMS(tick_sum useful, mpi, unrecorded, held_up), no_peak);

/* The last topic. Each field of a figure set has one like it, numbered from here on. */
TOPIC(set_figure, KEYS(uint32_t subject, rank), SUMS(uint64_t sum), largest);
// clang-format on
#undef TOPIC

enum stack_kind { STACK_ON_MAIN_THREAD = 1 << 0, STACK_OF_CALL_SITE = 1 << 1 };
/* In place of a frame of `evidence`. */
#define FRAME_PREEMPTED (NONE - 1)

/* Squares of ticks would overflow one sum. */
static inline void add_variance(uint64_t *high, uint64_t *low, double variance)
{
    uint64_t upper = variance < 0x1p100 ? (uint64_t)(variance * 0x1p-40) : UINT64_C(1) << 60;
    *high += upper;
    *low += variance < 0x1p100 ? (uint64_t)(variance - (double)upper * 0x1p40) : 0;
}

static inline double variance_of(uint64_t high, uint64_t low)
{
    return (double)high * 0x1p40 + (double)low;
}

enum problem {
    PROBLEM_EVENTS_MISSING,
    PROBLEM_EVENTS_CUT,
    PROBLEM_EVENTS_LOST,
    PROBLEM_LOCAL_DEFINITIONS,
    PROBLEM_NO_LOCAL_DEFINITIONS, /* only if others have them */
    PROBLEM_MISNESTED,
    PROBLEM_UNCLOSED,
    PROBLEM_UNDEFINED,
    PROBLEM_UNRESOLVED_RECEIVES,
    PROBLEM_RECORDING_OFF,
    PROBLEM_SKIPPED,
    PROBLEM_CYCLES,
    PROBLEM_UNUSED_METRICS,
    PROBLEM_UNUSED_SAMPLES,
    PROBLEM_UNUSED_THREADING,
    PROBLEM_UNUSED_TRANSFERS,
    PROBLEM_UNKNOWN_RECORDS,
    PROBLEMS
};

#endif
