/* A process's tour of its threads, which shows them to the sink. Private to measure/export*.c. */
#ifndef MPITRACE_MEASURE_TOUR_H
#define MPITRACE_MEASURE_TOUR_H

#include "analyzer/base/mail.h"
#include "analyzer/measure/meter.h"

struct item {
    enum { ITEM_THREAD, ITEM_CALL, ITEM_PAUSE, ITEM_MESSAGE, ITEM_BAND } kind;
    union {
        struct exported_thread thread;
        struct exported_call call;
        struct exported_pause pause;
        struct exported_message message;
        struct exported_band band;
    };
};

struct tour {
    const struct trace *trace;
    const struct timeline *corrected;
    const leg_vector *paths[2]; /* measured and corrected */
    bool is_predicted;
    bool is_leader;
    struct mail mail;
    uint32_t rank;
    uint32_t thread;
    size_t message;               /* the next one of the location */
    struct construct_event event; /* its latest */
};

static inline struct exported_span exported_span_of(const struct trace *trace, ticks from, ticks to)
{
    return (struct exported_span){instant_of(trace, from), instant_of(trace, to)};
}

/* export.c */
void tour_emit(struct tour *tour, const struct item *item);
/* Of a measured instant that lies in the call or in the gap before it. */
ticks corrected_instant(const struct tour *tour, const struct thread *thread, uint32_t call,
                        ticks time);

void export_bands(struct tour *tour, uint32_t location);   /* export_bands.c */
void export_samples(struct tour *tour, uint32_t location); /* export_samples.c */

#endif
