/* The threads of the application, whether they call MPI or not. The library stands in front of
 * pthread_create, because a timer needs a thread to have run code of ours. It does so in every
 * process, since a thread may be older than MPI_Init. */
#ifndef MPITRACE_SAMPLING_THREADS_H
#define MPITRACE_SAMPLING_THREADS_H

#include "pmpi/front/thread_words.h"
#include "pmpi/sampling/account.h"
#include "pmpi/sampling/perf.h"
#include "pmpi/sampling/timer.h"
#include "pmpi/sampling/yields.h"

struct sampled_thread {
    struct sampled_thread *next;
    void *(*routine)(void *);
    void *argument;
    pid_t id;
    bool found; /* in /proc: it has run no code of ours */
    bool exited;
    uint64_t born_ns; /* 0 unless it was born during the sampling */
    uint64_t exit_ns, exit_cpu_ns;
    uint32_t number_plus_1; /* in the journal */
    uintptr_t python_state;
    struct thread_timer timer;
    struct yields yields;

    /* The collector's. */
    bool attached, ignored, finished;
    struct perf_ring ring;
    struct account account;
};

extern HIDDEN struct sampled_thread *first_sampled_thread;

/* For the collector, which alone removes threads while it runs, and for the holder of the lock. */
#define EACH_SAMPLED_THREAD(thread)                                                                \
    for (struct sampled_thread *thread /* NOLINT: a declarator */ = ACQUIRE(first_sampled_thread); \
         thread; (thread) = (thread)->next)

void threads_lock(void);
void threads_unlock(void);

/* The calling thread's entry, made now if it has none. Null without memory or room. */
struct sampled_thread *threads_adopt_caller(void);

bool threads_may_get_timers(void);
bool threads_are_too_many(void);
bool has_thread_sanitizer(void);

/* The rest is for the collector. With null, no collector runs. */
void threads_report_births_to(void (*callback)(void));

/* Adds those that did not come through pthread_create. */
void threads_find_others(void);

void threads_free_finished(void);

#endif
