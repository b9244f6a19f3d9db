/* Ends the recording and leaves the archive, or else the journals and a line on what to do.
 *
 * The work is done in the delete callback of an attribute of MPI_COMM_SELF. Being set first, it
 * runs after the application's own callbacks, and while MPI can still communicate. */
#ifndef MPITRACE_RUN_SHUTDOWN_H
#define MPITRACE_RUN_SHUTDOWN_H

#include "otf2out/common/failure.h"
#include "otf2out/convert.h"
#include "otf2out/format/journal.h"

struct call;

void shutdown_register(void);

/* Where MPI is going to skip our callback because one of the application's has failed. */
void shutdown_after_failed_callback(void);

/* Around PMPI_Finalize. They also finish `call`, which may be null. */
void shutdown_enter(struct call *call);
void shutdown_leave(void);

/* Ends a recording that the ranks did not begin together. */
void shutdown_alone(void);

/* Saves what there is, as the process seems about to end. Recording goes on if it does not. For
 * any thread, also in a signal handler. */
void shutdown_abruptly(enum ending ending, int detail);

/* The same without a word or a wait, for a signal that the application may well survive. */
void shutdown_in_case_of(int signal);

struct outcome {
    bool attempted, converted;
    struct conversion_result result;
    uint64_t failure;        /* from failure_of_rank, or 0 */
    struct failure stranded; /* why journals are still on the nodes' own disks */
};

/* A recorder_failure and this rank as one number, whose maximum over ranks is the gravest and
 * first. 0 stays 0. */
uint64_t failure_of_rank(uint64_t failure);

void say_outcome(const struct outcome *outcome);
void say_abrupt_ending(enum ending ending, int detail);

/* As the process exits. Only the first call counts. */
void shutdown_process(void);

#endif
