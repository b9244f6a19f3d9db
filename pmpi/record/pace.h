/* Chooses which of a thread's empty polls are timed, and knows how fast the others go by.
 *
 * The time between two timed polls is known, but not how much of it lay inside the polls between
 * them. Those are taken to be like the timed ones, and the rest to be the application's. Whatever
 * puts that in doubt makes the pace wary: it has every poll timed for a while. For polls.c. */
#ifndef MPITRACE_RECORD_PACE_H
#define MPITRACE_RECORD_PACE_H

#include <stdbool.h>
#include <stdint.h>

enum { FIRST_POLLS = 4 }; /* of a run, which are always timed */
enum { SUCCESS_SITES = 8 };

struct pace {
    uint64_t calls, ticks; /* the latest of a run, and the time that they took; the drainer reads */
    int64_t wary_ticks;    /* of polling that is still to be timed; below 0, what may be excused */
    int64_t wary_inside_ticks; /* the same, of time inside the polls */
    int64_t checking_ticks;    /* of polling that may yet be timed, to catch a success */
    uint64_t unchecked_ticks;  /* the lateness of the untimed successes since the last timed one */
    uint32_t random;
    /* How much later than an empty poll a timed success began, and how much longer it took. */
    struct success {
        uint32_t before_ticks, inside_ticks;
    } successes[SUCCESS_SITES];
};

/* As the recording starts. */
void pace_start(void);

void pace_begin_run(struct pace *pace);

/* The run has gone on for so many calls, of which the last was timed. */
void pace_note(struct pace *pace, uint64_t calls, uint64_t ticks);

/* From the end of one call of the run to the end of the one that is `calls` later. */
uint64_t pace_expected_ticks(const struct pace *pace, uint64_t calls);

/* Takes a timed poll's length, and returns whether it can stand for untimed ones. */
bool pace_check_poll(struct pace *pace, uint64_t inside_ticks);

/* Takes the time in which some untimed polls went by. */
void pace_check_gap(struct pace *pace, uint64_t gap_ticks);

/* Takes by how much an untimed poll that found something ended later than an empty one would have.
 * Returns the part of that which was spent in it, and not before it. */
uint64_t pace_split_success(struct pace *pace, uint32_t site, uint64_t late_ticks);

/* Takes the two parts for a timed one. */
void pace_note_success(struct pace *pace, uint32_t site, uint64_t before_ticks,
                       uint64_t inside_ticks);

/* How many polls from a site may go untimed now, after so many in this run. */
uint64_t pace_untimed_polls(struct pace *pace, uint64_t polls_so_far);

#endif
