#include "pmpi/run/calibration.h"

#include "pmpi/intercept/p2p.h"

#include <stdlib.h>

enum { BATCHES = 31, CALLS = 128 };

struct batch {
    uint64_t ticks, inside_ticks;
};

static int by_ticks(const void *a, const void *b)
{
    uint64_t left = ((const struct batch *)a)->ticks, right = ((const struct batch *)b)->ticks;
    return (left > right) - (left < right);
}

/* MPI_Send's wrapper without the send. Every other call has a message to record. */
static HOT struct batch run_batch(const void *site)
{
    struct batch batch = {now_ticks(), 0};
    for (int i = 0; i < CALLS; i++) {
        struct call call;
        char frame;
        if (!call_begin_if_usual(&call, ROUTINE_MPI_Send, site, &frame))
            break;
        struct message_arguments arguments = {.count = 1,
                                              .type = MPI_BYTE,
                                              .peer = i % 2 ? 0 : MPI_PROC_NULL,
                                              .comm = MPI_COMM_WORLD};
        send_before(&call, &arguments);
        call_end(&call);
        send_after(&call, &arguments, MPI_SUCCESS);
        call_finish(&call);
        batch.inside_ticks += call.leave_ticks - call.enter_ticks;
    }
    batch.ticks = now_ticks() - batch.ticks;
    return batch;
}

static uint64_t ps_per_call(uint64_t ticks)
{
    return (uint64_t)(1e3 * (double)ticks / recorder.clock.ticks_per_ns / CALLS);
}

void calibrate_call_cost(void)
{
    /* A stand-in thread, which the drainer never sees. */
    struct bench {
        struct thread thread;
        uint8_t items[CALLS * 2 * ITEM_MAX_BYTES];
    } *bench = aligned_alloc(_Alignof(struct bench), sizeof *bench);
    if (!bench)
        return;
    struct thread *thread = &bench->thread, *real = this_thread;
    *thread = (struct thread){.review_ticks = UINT64_MAX, .keep = KEEP_EVENTS};
    thread->sink.data = bench->items;
    *callers_recent(&thread->callers, bench) =
        (struct recent_caller){bench, ROUTINE_MPI_Send, {.keep = KEEP_EVENTS}};
    struct batch batches[BATCHES];
    this_thread = thread;
    for (int i = 0; i < BATCHES; i++) {
        thread->stream = (struct stream){bench->items, bench->items + sizeof bench->items,
                                         &thread->sink, now_ticks(), 0};
        batches[i] = run_batch(bench);
    }
    this_thread = real;
    qsort(batches, BATCHES, sizeof *batches, by_ticks);
    struct batch median = batches[BATCHES / 2];
    DEFINE(DEFINE_CALL_COST, ps_per_call(median.ticks), ps_per_call(median.inside_ticks));
    free(bench);
}
