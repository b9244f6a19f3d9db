/* A timeline as the selection shows it, and what the metrics share. Private to measure/. */
#ifndef MPITRACE_MEASURE_METER_H
#define MPITRACE_MEASURE_METER_H

#include "analyzer/measure/measure.h"
#include "analyzer/model/figure_set.h"
#include "analyzer/trace/timeline.h"

/* One call's wait, kept for the analyses that follow waits from rank to rank. That of a polling
 * loop is with the call that ends it. */
struct waiting {
    ticks time;         /* 0 if it did not wait */
    ticks counted;      /* what the selection counts of it */
    uint64_t inherited; /* the later waits that it caused */
    uint32_t late;      /* the node that it waited for */
    uint32_t pending;   /* waits for this call that are not traced back yet */
    uint32_t held_up;   /* 1 + the location that waited for this call, 0, or NONE for several */
    uint16_t chain;     /* the longest series of waits that hang on this one */
    uint8_t kind;
    uint8_t late_location_byte; /* its lowest, which mostly saves a look at the far-off node */
};

struct series_sums {
    uint64_t time, wait, calls, file_time;
    uint64_t empty_polls, empty_poll_time;
    uint64_t collectives, came_last;
    struct tally_hint wait_hint, waited_for_hint, last_wait_hint, needless_hint;
};

struct meter {
    const struct trace *trace;
    const struct timeline *timeline;
    enum depth depth;
    struct span *windows;            /* by location; empty for a rank that is not selected */
    struct tally *tallies;           /* by worker */
    VECTOR(struct series_sums) sums; /* by series */
    bool *communicates;              /* by series */
    VECTOR(struct waiting) waits;    /* by call, or empty */
};

/* The window is given in measured time, and holds the same events on every timeline. */
struct span window_in_time(const struct trace *trace, const struct timeline *timeline,
                           uint32_t location);
/* From the rank's return from MPI_Init to its entry of MPI_Finalize, or as near as it has. */
struct span run_of_rank(const struct trace *trace, const struct timeline *timeline, uint32_t rank);

/* Whether the selection counts the call. */
static inline bool is_counted(const struct trace *trace, uint32_t rank, uint32_t call)
{
    ticks enter = trace->measured.spans.at[call].enter;
    return trace->selected[rank] && enter >= trace->from && enter < trace->to;
}

/* stretches.c. A stretch of the application's code runs from one call that communicates to the
 * next. Searches for its ends give up after this many MPI calls, which keeps the analysis linear.
 */
enum { STRETCH_REACH = 256 };
/* The site of the last call before this one that communicates, or NONE. */
uint32_t previous_site_of(const struct meter *meter, uint32_t call);
/* The first call after this one that communicates, or NONE. */
uint32_t next_call_of(const struct meter *meter, uint32_t call);

static inline bool communicates(const struct meter *meter, uint32_t call)
{
    const struct call *entry = &meter->trace->calls.at[call];
    return meter->communicates[entry->series] && !(entry->flags & CALL_EMPTY_POLL);
}

/* The process that holds a call, or NONE if this one does. */
static inline uint32_t other_process_of(const struct trace *trace, struct origin origin)
{
    if (origin.location >= trace->first_location && origin.location < trace->end_location)
        return NONE;
    return process_of_rank(trace, rank_of_location(trace, origin.location));
}

static inline struct span intersection_of(struct span a, struct span b)
{
    return (struct span){later_of(a.enter, b.enter), earlier_of(a.leave, b.leave)};
}

/* A call may wait for one node, and then be held further by another. */
struct found_wait {
    uint32_t first; /* the call, or the start of the polling loop that it ends */
    uint32_t late;  /* NONE if there is no wait of any kind but WAIT_LATE_PARTNER */
    enum wait_kind kind;
    uint32_t last; /* the node that ended all its waiting, or NONE */
};

struct found_wait find_wait(const struct trace *trace, const struct timeline *timeline,
                            uint32_t call);
/* The node of another thread that ended a mark's idle time, or NONE. */
uint32_t find_awaited_thread(const struct trace *trace, const struct timeline *timeline,
                             uint32_t mark);

/* One location's calls, which are measured from last to first. */
struct pass {
    struct meter *meter;
    struct tally *tally;
    uint32_t location;
    uint32_t rank;
    struct span window;
    ticks oldest_pending; /* the earliest send among the messages that later calls receive */
};

/* Merges a count, bytes or ticks into a figure of a set, as its field says. */
static inline void note_figure(struct pass *pass, const struct field *field, uint32_t subject,
                               uint64_t value)
{
    struct tally_key key = KEY_OF(set_figure, .subject = subject, .rank = pass->rank);
    key.topic = field->source.topic;
    struct set_figure_entry *entry = tally_at(pass->tally, key);
    entry->sum += value;
    note_peak(&entry->largest, (int64_t)value, 0);
}

void measure_rank(void *meter, unsigned worker, uint32_t rank); /* times.c */
void measure_threads(const struct meter *meter, struct tally *tally, uint32_t rank);
/* waits.c. Returns the wait that it counted, of the call or of the loop that the call ends. */
ticks measure_wait(struct pass *pass, uint32_t call);
void measure_collective(struct pass *pass, uint32_t call);     /* collectives.c */
void measure_intervals(struct meter *meter, struct span wall); /* intervals.c; collective */
void measure_causes(struct meter *meter);                      /* causes.c */
leg_vector measure_critical_path(struct meter *meter);         /* path.c; uses up the waits */

/* imbalance.c. What a team's threads do from one barrier to the next, and why some of them wait
 * there. For threads.c, on any worker. */

/* The longest time that a thread spent in one construct of some sort. */
struct longest_visit {
    ticks time;
    uint32_t context;
    enum openmp_kind kind;
};

/* One thread's stretch. */
struct thread_stretch {
    uint32_t region, barrier; /* contexts */
    ticks length;
    ticks mpi, locks; /* the parts of it that no other schedule would shorten */
    struct longest_visit loop, lock;
};

struct team_stretch {
    struct thread_stretch slowest;
    ticks length, mpi, locks; /* of all its threads */
    uint32_t threads;
};

void add_to_team(struct team_stretch *team, const struct thread_stretch *own);
/* Returns how long the threads waited at the barrier for one that was in MPI. */
uint64_t tally_imbalance(const struct trace *trace, struct tally *tally,
                         const struct team_stretch *team);

/* lead_up.c. What a location did in the stretch that leads up to one of its calls. Private to
 * measure/. */

/* A lead-up holds this many calls at most, which keeps the analysis linear. */
enum { LEAD_UP_REACH = 256, LEAD_UP_PARTS = 8 };

/* Time that was not waiting: in a site's calls, or in the stretch of code before them. */
struct part {
    uint32_t site;
    uint32_t previous_site; /* where the stretch begins, or NONE */
    bool in_call;
    ticks time;
};

struct lead_up {
    ticks start;
    ticks waited;
    uint32_t part_count;
    struct part parts[LEAD_UP_PARTS]; /* the largest */
};

struct earlier_wait {
    uint32_t call;
    ticks time; /* within the lead-up */
    ticks end;
};

/* Latest first. */
struct earlier_waits {
    uint32_t count;
    struct earlier_wait at[LEAD_UP_REACH];
};

/* Back to where the location was last in step with the partner, because one waited for the other.
 */
void lead_up_since_contact(const struct meter *meter, uint32_t call, uint32_t partner,
                           struct lead_up *lead_up);
/* Back to a given time. */
void lead_up_since(const struct meter *meter, uint32_t call, ticks start, struct lead_up *lead_up,
                   struct earlier_waits *waits);
/* The part of `late` that exceeds its like in `early` most; `fallback` if none does. */
struct part largest_excess(const struct lead_up *late, const struct lead_up *early,
                           struct part fallback);

#endif
