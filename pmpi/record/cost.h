/* What the tracer costs a thread, beyond the constant that MPI_Init calibrates for a usual call.
 *
 * Whatever leaves the usual path runs a stopwatch, and the time goes into the stream ahead of the
 * next call. An audit sends some usual calls that way too, to see whether the constant holds. A
 * call from a known line of Python is charged what the last audit found. Only the owning thread
 * calls these. They use no floating point, and leave errno alone. */
#ifndef MPITRACE_RECORD_COST_H
#define MPITRACE_RECORD_COST_H

#include "pmpi/base/shared.h"

#include <stdbool.h>
#include <stdint.h>

struct thread;

enum { CALIBRATED_CALLS = 128 };

/* Per call. All are 0 until MPI_Init has measured them. */
struct calibrated_cost {
    uint64_t usual_ticks;   /* all that a usual call costs, */
    uint64_t outside_ticks; /* and the part before its entry and after its exit */
    uint64_t timed_ticks;   /* what the stopwatch shows for the same call, */
    uint64_t unseen_ticks;  /* and what it misses */
    uint64_t charged_ticks; /* what its path adds to a usual call when the stopwatch stands */
    uint64_t fortran_ticks; /* a Fortran entry point, which is shorter than a clock reading */
    struct { /* per CALIBRATED_CALLS empty polls, since one may be just a few ticks */
        uint64_t timed_ticks, inside_ticks, untimed_ticks;
    } polls;
};

extern HIDDEN struct calibrated_cost calibrated_cost;

struct audit {
    uint32_t interval; /* the usual calls since the last audit, for which this one stands */
    uint32_t calls, python_calls;
    uint64_t sum_ticks, dearest_ticks[2];
};

struct cost {
    uint64_t owed_ticks;      /* measured, and not yet in the stream */
    uint64_t inside_ticks;    /* the part of that inside a call that is not in the stream either */
    uint64_t started_ticks;   /* 0 while the stopwatch stands */
    int64_t usual_calls_left; /* negative during an audit */
    struct audit audit;
    uint64_t python_ticks; /* what the last audit of calls from Python found beyond the constant */
};

/* Stops the stopwatch and returns what it shows. */
static inline uint64_t cost_stop(struct cost *cost, uint64_t now)
{
    uint64_t started = cost->started_ticks;
    cost->started_ticks = 0;
    return started && now > started ? now - started : 0;
}

/* A pause has a record of its own, so the stopwatch must not show it. */
static inline void cost_leave_out(struct cost *cost, uint64_t pause_ticks)
{
    if (cost->started_ticks)
        cost->started_ticks += pause_ticks;
}

/* For time that is no part of a recorded call's own wrapper. */
void cost_charge(struct thread *thread, uint64_t ticks);

/* Charges what the stopwatch shows so far, if it runs, and returns the time. */
uint64_t cost_lap(struct thread *thread);

/* Puts what is owed in the stream. The item of a call or of a phase must follow. */
void cost_write(struct thread *thread);

/* Takes what the stopwatch showed for a call that only the audit kept from the usual path. */
void cost_audit(struct thread *thread, uint64_t ticks);

struct detour {
    struct thread *thread; /* null if there is nothing to do at its end */
};

struct detour cost_begin_detour(struct thread *thread);
void cost_end_detour(const struct detour *detour);

/* Times the rest of the enclosing scope, unless the stopwatch runs already. `thread` may be null.
 */
#define COST_DETOUR(thread)                                                                        \
    __attribute__((cleanup(cost_end_detour), unused)) struct detour detour =                       \
        cost_begin_detour(thread)

#endif
