/* Measures what the tracer adds to a call, for the analyzer to take out again. */
#include "pmpi/intercept/hooks.h"

#include "pmpi/core/definitions.h"
#include "pmpi/intercept/completion.h"
#include "pmpi/intercept/fortran.h"
#include "pmpi/intercept/p2p.h"

#include <stdlib.h>

enum { BATCHES = 31, CALLS = CALIBRATED_CALLS };

/* What a round measures, each over CALLS calls. */
enum figure {
    USUAL,
    USUAL_INSIDE,
    TIMED,
    TIMED_SHOWN,
    FORTRAN,
    POLL,
    POLL_INSIDE,
    UNTIMED_POLL,
    FIGURES
};

struct bench {
    struct thread *thread; /* a stand-in, which the drainer never sees */
    uint8_t items[CALLS * 3 * ITEM_MAX_BYTES];
    uint64_t ticks[FIGURES][BATCHES];
};

/* MPI_Send's wrapper without the send. Every other call has a message to record. */
ALWAYS_INLINE void send_nothing(struct call *call, int number)
{
    struct message_arguments arguments = {.count = 1,
                                          .type = MPI_BYTE,
                                          .peer = number % 2 ? 0 : MPI_PROC_NULL,
                                          .comm = MPI_COMM_WORLD};
    send_before(call, &arguments);
    call_enter(call);
    call_end(call);
    send_after(call, &arguments, MPI_SUCCESS);
    call_finish(call);
}

/* Each returns the part of its time that the call shows. */
static NOINLINE HOT uint64_t usual_call(const void *site, int number)
{
    struct call call;
    char frame;
    if (!call_begin_if_usual(&call, ROUTINE_MPI_Send, site, &frame))
        return 0;
    send_nothing(&call, number);
    return call.leave_ticks - call.enter_ticks;
}

static NOINLINE HOT uint64_t timed_call(const void *site, int number)
{
    struct call call;
    if (!call_prepare(&call, ROUTINE_MPI_Send, site, true))
        return 0;
    send_nothing(&call, number);
    /* Nothing is calibrated yet, so all that the stopwatch showed after the call is owed. */
    return call.cost_ticks + call.thread->cost.owed_ticks;
}

static NOINLINE uint64_t fortran_entry(const void *site, int number)
{
    (void)number;
    struct fortran_call call;
    fortran_note(&call, ROUTINE_MPI_Send, site);
    this_thread->callers.fortran.recorded = true;
    fortran_leave(&call);
    return 0;
}

/* MPI_Test's wrapper without the test, from a site of its own. */
ALWAYS_INLINE struct completion_arguments test_nothing(struct call *call)
{
    static MPI_Request request;
    static int flag;
    struct completion_arguments arguments = {
        .requests = &request, .flag = &flag, .status = MPI_STATUS_IGNORE, .polls = true};
    completion_before(call, &arguments);
    __asm__ volatile("" : : "r"(&request), "r"(&flag) : "memory");
    return arguments;
}

static const void *poll_site(const void *site)
{
    return (const uint32_t *)site + 1;
}

static NOINLINE HOT uint64_t timed_poll(const void *site, int number)
{
    (void)number;
    struct call call;
    char frame;
    if (!call_begin_if_usual(&call, ROUTINE_MPI_Test, poll_site(site), &frame))
        return 0;
    struct completion_arguments arguments = test_nothing(&call);
    call_end(&call);
    completion_after(&call, &arguments, MPI_SUCCESS);
    call_finish(&call);
    return call.leave_ticks - call.enter_ticks;
}

static NOINLINE HOT uint64_t untimed_poll(const void *site, int number)
{
    (void)number;
    struct call call;
    char frame;
    struct poll *poll = call_untimed_poll(ROUTINE_MPI_Test, poll_site(site));
    if (!poll)
        return 0;
    call_begin_untimed(&call, ROUTINE_MPI_Test, poll, &frame);
    struct completion_arguments arguments = test_nothing(&call);
    return completion_is_empty(&arguments, MPI_SUCCESS) && call_count_untimed(&call);
}

static uint64_t run_batch(struct bench *bench, uint64_t (*make_call)(const void *, int),
                          uint64_t *shown_ticks)
{
    struct thread *thread = bench->thread;
    thread->cost = (struct cost){.usual_calls_left = CALLS};
    thread->stream = (struct stream){bench->items, bench->items + sizeof bench->items,
                                     &thread->sink, now_ticks(), 0};
    uint64_t start_ticks = now_ticks(), shown = 0;
    for (int i = 0; i < CALLS; i++)
        shown += make_call(bench, i);
    if (shown_ticks)
        *shown_ticks = shown;
    return now_ticks() - start_ticks;
}

static uint64_t ticks_per_call(uint64_t ticks, uint64_t less_ticks)
{
    return ticks > less_ticks ? (ticks - less_ticks + CALLS / 2) / CALLS : 0;
}

static uint64_t ps_per_call(uint64_t ticks)
{
    return (uint64_t)(1e3 * (double)ticks / rank_clock.ticks_per_ns / CALLS);
}

void calibrate_call_cost(void)
{
    struct bench *bench = malloc(sizeof *bench);
    struct thread *thread = bench ? thread_allocate() : NULL, *real = this_thread;
    if (!thread) {
        free(bench);
        return;
    }
    bench->thread = thread;
    thread->review_ticks = UINT64_MAX;
    thread->keep = KEEP_EVENTS;
    thread->sink.data = bench->items;
    *callers_recent(&thread->callers, bench) =
        (struct recent_caller){bench, ROUTINE_MPI_Send, ROUTINE_MPI_Send, {.keep = KEEP_EVENTS}};
    *callers_recent(&thread->callers, poll_site(bench)) = (struct recent_caller){
        poll_site(bench), ROUTINE_MPI_Test, ROUTINE_MPI_Test, {.keep = KEEP_EVENTS}};
    this_thread = thread;
    for (int i = 0; i < BATCHES; i++) {
        bench->ticks[USUAL][i] = run_batch(bench, usual_call, &bench->ticks[USUAL_INSIDE][i]);
        bench->ticks[TIMED][i] = run_batch(bench, timed_call, &bench->ticks[TIMED_SHOWN][i]);
        bench->ticks[FORTRAN][i] = run_batch(bench, fortran_entry, NULL);
        bench->ticks[POLL][i] = run_batch(bench, timed_poll, &bench->ticks[POLL_INSIDE][i]);
        thread->polls.sites[0].untimed_until = UINT64_MAX;
        bench->ticks[UNTIMED_POLL][i] = run_batch(bench, untimed_poll, NULL);
        thread->polls = (struct poll_run){0};
    }
    this_thread = real;
    uint64_t median[FIGURES];
    for (int figure = 0; figure < FIGURES; figure++) {
        qsort(bench->ticks[figure], BATCHES, sizeof(uint64_t), ascending_numbers);
        median[figure] = bench->ticks[figure][BATCHES / 2];
    }
    free(thread);
    free(bench);
    /* Beside an untimed poll, even the batch's own reading of the clock counts. */
    uint64_t reading_ticks = median[POLL_INSIDE] / CALLS;
    median[UNTIMED_POLL] -= median[UNTIMED_POLL] >= reading_ticks ? reading_ticks : 0;
    calibrated_cost = (struct calibrated_cost){
        .usual_ticks = ticks_per_call(median[USUAL], 0),
        .outside_ticks = ticks_per_call(median[USUAL], median[USUAL_INSIDE]),
        .timed_ticks = ticks_per_call(median[TIMED_SHOWN], 0),
        .unseen_ticks = ticks_per_call(median[TIMED], median[TIMED_SHOWN]),
        .charged_ticks = ticks_per_call(median[TIMED], median[USUAL] + 2 * median[POLL_INSIDE]),
        .fortran_ticks = ticks_per_call(median[FORTRAN], 0),
        .polls = {median[POLL], median[POLL_INSIDE], median[UNTIMED_POLL]}};
    DEFINE(DEFINE_CALL_COST, ps_per_call(median[USUAL]), ps_per_call(median[USUAL_INSIDE]), 1);
}
