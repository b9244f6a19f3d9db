/* One of the application's threads, as record/ sees it. Other folders keep their own state for it,
 * as data sources. Only the thread itself writes here, but for the fields marked as the drainer's.
 * Fields that others read are written with SHARE. */
#ifndef MPITRACE_RECORD_THREAD_H
#define MPITRACE_RECORD_THREAD_H

#include "pmpi/front/thread_words.h"
#include "pmpi/record/callers.h"
#include "pmpi/record/cost.h"
#include "pmpi/record/patterns.h"
#include "pmpi/record/polls.h"
#include "pmpi/record/stream.h"
#include "pmpi/record/totals.h"

#include <mpi.h>
#include <sys/types.h>

/* What becomes of a call. */
enum keep {
    KEEP_EVENTS,
    KEEP_TOTALS, /* profile mode */
    KEEP_EARLY,  /* MPI has not started, so there is no buffer yet */
    KEEP_COUNTS, /* a filter hides it, but its messages are counted */
    KEEP_NOTHING
};

enum { MAX_CALL_DEPTH = 16, MAX_AWAITED = 64 };

/* A call that is given more is no usual one, and times itself. */
enum { MAX_USUAL_REQUESTS = 4 };

/* In place of the time at which a poll began. */
enum { UNTIMED = 0 };

/* A call in progress. There are several when MPI runs a callback that calls MPI. */
struct open_call {
    uint64_t enter_ticks;
    uint32_t site;
    bool pending;                            /* to be recorded, and not yet in the stream */
    bool opened;                             /* its ITEM_OPEN is in the stream */
    const void *stack;                       /* in its wrapper's frame */
    MPI_Request given[MAX_USUAL_REQUESTS];   /* as they were before the call */
    uint64_t newest_request;                 /* at the start of an untimed poll */
    MPI_Status statuses[MAX_USUAL_REQUESTS]; /* for an application that ignores them */
    void *scratch;                           /* in place of these two, for more requests */
    size_t scratch_bytes;
};

/* What the latest call from `site` waits for, in case it never returns. */
struct awaited {
    uint32_t site, count;
    struct {
        uint32_t operation, comm;
        int32_t peer, tag; /* negative for any */
    } channels[MAX_AWAITED];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered by use, not by size */
struct thread {
    /* When to look at the recorder's state again. Any thread may set it to 0. */
    uint64_t review_ticks;
    uint32_t depth;
    struct cost cost;
    struct stream stream;
    struct poll_run polls;
    struct open_call calls[MAX_CALL_DEPTH];
    struct awaited awaited;
    struct callers callers;
    struct totals_list totals;
    struct pattern patterns[JOURNAL_PATTERNS];

    enum keep keep;
    bool hiding;         /* MPI_Pcontrol, the time window or the rank filter is in force */
    uint64_t generation; /* of the requests for a review, when `callers` was filled */
    uint64_t flushed_ticks;
    bool numbered, exited;
    uint32_t number;
    pid_t kernel_id;
    struct thread *next;

    struct block *oldest; /* the drainer's: the head of the chain of blocks */
    struct block sink;
    uint8_t sink_data[2 * ITEM_MAX_BYTES];
};

/* Safe for the drainer, and for the flusher of a trace, which alone frees its threads. */
extern HIDDEN struct thread *first_thread;
#define EACH_THREAD(thread)                                                                        \
    for (struct thread *thread /* NOLINT: a declarator */ = ACQUIRE(first_thread); thread;         \
         (thread) = ACQUIRE((thread)->next))

/* All zero, with room for the data sources, and in no list. Null if memory is short. */
struct thread *thread_allocate(void);

/* The calling thread's state, made at first use. Null when nothing is being recorded. */
struct thread *thread_attach(void);

/* Brings `keep` and `hiding` up to date, and starts the stream once the recorder runs. */
void thread_review(struct thread *thread);

/* Has every thread review its state, and forget its callers, before its next call. */
void threads_request_review(void);

/* Frees the threads that have exited and been written. Under the drainer's lock. */
void threads_reap(void);

/* The number+1 of the living thread that the kernel knows by this id, or 0. */
uint32_t thread_number_plus_1(pid_t kernel_id);

/* Calls made before MPI has started. Any thread adds. */
NOINLINE void early_calls_add(uint32_t site, uint64_t enter_ticks, uint64_t leave_ticks);
void early_calls_record(struct thread *thread);

#endif
