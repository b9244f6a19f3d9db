/* The calls, pauses, messages and bands themselves, for a report that draws them. They are too many
 * for the result, so they are shown to a sink one by one. result.h gives the conventions.
 *
 * The sink is called on the leader's main thread, once the result is whole. Threads come in
 * order of rank. After a thread come its pauses, then its calls, each followed by the messages that
 * it received, and then its bands, all in order of time. Only what the selection touches comes, and
 * calls are not clipped.
 */
#ifndef MPITRACE_MODEL_SINK_H
#define MPITRACE_MODEL_SINK_H

#include "analyzer/model/openmp.h"

struct exported_span {
    double from_s;
    double to_s;
};

/* One that calls MPI or takes part in OpenMP. Its spans reach from its first event to its last,
 * within the selection. */
struct exported_thread {
    uint32_t rank;
    uint32_t thread;
    bool calls_mpi;
    struct exported_span measured;
    struct exported_span corrected;
};

struct call_times {
    double enter_at_s;
    double leave_at_s;
    double time_s; /* inside MPI: less than the span where that stands for several calls */
    double wait_s; /* from the entry on; the next two are only set if it is not 0 */
    enum wait_kind wait_kind;
    uint32_t late_rank;
    uint32_t late_thread; /* for a construct, in place of those two; or NONE */
};

/* Calls of one thread never overlap: one that has others nested in it comes in pieces.
 * OpenMP's constructs come among them in the same way, with a site of NONE and no time in MPI. */
struct exported_call {
    uint32_t rank;
    uint32_t thread;
    uint32_t site;
    uint64_t calls; /* more than 1 for merged polls, 0 for a later piece */
    struct call_times measured;
    struct call_times corrected;
    enum openmp_kind construct;
    uint32_t place; /* of a construct: an index into openmp_places, or NONE */
};

struct exported_pause {
    uint32_t rank;
    uint32_t thread;
    unsigned cause; /* below PAUSE_CAUSES */
    double at_s;
    double time_s;
    double corrected_at_s; /* where it was cut out */
};

struct message_times {
    double sent_at_s;     /* the entry of the sending call */
    double received_at_s; /* the end of the call that completed the receive */
};

struct exported_message {
    uint32_t from_rank, from_thread;
    uint32_t to_rank, to_thread;
    uint32_t tag;
    uint64_t bytes;
    struct message_times measured;
    struct message_times corrected;
};

enum band_kind {
    BAND_PHASE,
    BAND_RUNNING, /* these three are from the samples, and share out the time between calls */
    BAND_BLOCKED,
    BAND_PREEMPTED,
    BAND_MEASURED_PATH, /* each timeline has its own critical path */
    BAND_CORRECTED_PATH
};

/* A part of a thread's time that is drawn along with its calls. Bands of one kind and level never
 * overlap. */
struct exported_band {
    uint32_t rank;
    uint32_t thread;
    enum band_kind kind;
    uint32_t subject; /* the phase or the function, or NONE */
    uint32_t level;   /* of a phase: the lowest that was free when it began */
    /* A function was sampled in other code between the same two calls, but not here. Time off the
     * CPU lies somewhere near. */
    bool is_estimate;
    struct exported_span measured;
    struct exported_span corrected;
};

struct sink {
    void *context;
    /* NULL if it takes only predictions. */
    void (*begin)(void *context, const struct result *result);
    void (*call)(void *context, const struct exported_call *call);
    void (*pause)(void *context, const struct exported_pause *pause);
    void (*message)(void *context, const struct exported_message *message);
    /* These may be NULL. */
    void (*thread)(void *context, const struct exported_thread *thread);
    void (*band)(void *context, const struct exported_band *band);
    /* CHANGEs whose predicted runs it wants next, up to a NULL. The caller frees them all. Each run
     * is announced, and then shown like the first, with the predicted times as the corrected. */
    char **(*choose_changes)(void *context, const struct result *result);
    void (*prediction)(void *context, const char *change, struct exported_span run);
};

#endif
