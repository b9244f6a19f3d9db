/* The library's own threads. They are called "mpitrace", take no signal, and run on the job's spare
 * CPUs if it has any. For the thread that starts the recording. */
#ifndef MPITRACE_FLUSH_BACKGROUND_H
#define MPITRACE_FLUSH_BACKGROUND_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* If this one has been moved to spare CPUs, later ones go there too. */
void background_threads_follow(pthread_t thread);
bool has_spare_cpus(void);

/* Returns 0 or an errno value. `run` first calls background_thread_begin. */
int background_thread_start(pthread_t *thread, void *(*run)(void *));
void background_thread_begin(void);
/* One that ends before the recording does calls this last, so that its CPU time is not taken for
 * the application's. */
void background_thread_end(void);
uint64_t background_ended_cpu_ns(void);

#endif
