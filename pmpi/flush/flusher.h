/* The background thread. It drains a block at a time and sleeps after each, so that a rank on the
 * same CPU is held up only briefly. It never calls MPI, and takes no signal. */
#ifndef MPITRACE_FLUSH_FLUSHER_H
#define MPITRACE_FLUSH_FLUSHER_H

#include "pmpi/flush/stolen_time.h"

#include <pthread.h>
#include <sched.h>

/* No event is older than this before it is written, while the disk keeps up. */
enum { CHECKPOINT_PERIOD_NS = 250000000 };

struct flusher {
    bool started;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t roused;
    bool resting, stopping;
    struct stolen_time stolen;
};

/* Before the recorder runs. `cpus` may be empty. Returns 0 or an errno value. */
int flusher_start(struct flusher *flusher, const cpu_set_t *cpus);

/* Cuts its rest short. Costs a system call only if it is resting. */
void flusher_wake(struct flusher *flusher);

void flusher_stop(struct flusher *flusher);

#endif
