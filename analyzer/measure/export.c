/* Shows the threads, with their calls, constructs, pauses and messages, to the options' sink. The
 * processes take turns, and send theirs to the leader in batches. */
#include "analyzer/base/order.h"
#include "analyzer/measure/tour.h"

enum { BATCH = 1 << 14 };

static void show(const struct sink *sink, const struct item *item)
{
    if (item->kind == ITEM_CALL)
        sink->call(sink->context, &item->call);
    else if (item->kind == ITEM_PAUSE)
        sink->pause(sink->context, &item->pause);
    else if (item->kind == ITEM_MESSAGE)
        sink->message(sink->context, &item->message);
    else if (item->kind == ITEM_BAND)
        sink->band(sink->context, &item->band);
    else if (sink->thread)
        sink->thread(sink->context, &item->thread);
}

void tour_emit(struct tour *tour, const struct item *item)
{
    if (tour->is_leader) {
        show(tour->trace->options->sink, item);
        return;
    }
    *MAIL_POST(&tour->mail, LEADER, struct item) = *item;
    if (tour->mail.outboxes[LEADER].count == BATCH)
        mail_exchange(&tour->mail);
}

/* Mending moves pauses, so this goes by where they were measured. */
static ticks paused_until(const struct trace *trace, const struct thread *thread, ticks time)
{
    size_t next = FIRST_WHERE(i, thread->first_pause, thread->end_pause,
                              trace->pauses.at[i].measured_start >= time);
    if (next == thread->first_pause)
        return 0;
    const struct pause *pause = &trace->pauses.at[next - 1];
    return pause->paused_before +
           earlier_of(pause->end - pause->start, time - pause->measured_start);
}

ticks corrected_instant(const struct tour *tour, const struct thread *thread, uint32_t call,
                        ticks time)
{
    const struct trace *trace = tour->trace;
    const struct span *spans = trace->measured.spans.at;
    if (call > thread->first_call && call < thread->end_call) {
        struct span around = time >= spans[call].enter
                                 ? spans[call]
                                 : (struct span){spans[call - 1].leave, spans[call].enter};
        if (time > around.enter && time < around.leave) {
            /* Only the time outside pauses is left in the correction. */
            ticks before = paused_until(trace, thread, around.enter);
            ticks length = around.leave - around.enter;
            ticks left = length - (paused_until(trace, thread, around.leave) - before);
            ticks passed = time - around.enter - (paused_until(trace, thread, time) - before);
            if (left > 0 && left < length)
                time = around.enter + (ticks)((double)length * (double)passed / (double)left);
        }
    }
    return time_near(&trace->measured, tour->corrected, thread, call, time);
}

static struct call_times times_of(const struct trace *trace, const struct timeline *timeline,
                                  uint32_t call, struct found_wait wait)
{
    const struct span *spans = timeline->spans.at;
    struct call_times times = {.enter_at_s = instant_of(trace, spans[call].enter),
                               .leave_at_s = instant_of(trace, spans[call].leave),
                               .time_s =
                                   seconds_of(trace, (uint64_t)time_in(trace, timeline, call)),
                               .late_rank = NONE,
                               .late_thread = NONE};
    if (wait.last != NONE) {
        struct span until = {0, spans[wait.last].enter};
        times.wait_s = seconds_of(trace, (uint64_t)time_within(trace, timeline, call, until));
        times.wait_kind = wait.last == wait.late ? wait.kind : WAIT_LATE_PARTNER;
        times.late_rank = rank_of_location(trace, origin_of(trace, timeline, wait.last).location);
    }
    return times;
}

static struct call_times construct_times_of(const struct tour *tour,
                                            const struct timeline *timeline, uint32_t first,
                                            uint32_t last)
{
    const struct trace *trace = tour->trace;
    enum openmp_kind kind = tour->event.kind;
    const struct span *spans = timeline->spans.at;
    struct span span = {spans[first].leave,
                        is_idle(trace, last) ? spans[last].leave : spans[last].enter};
    span.leave = later_of(span.enter, span.leave);
    uint32_t late = is_idle(trace, last) ? find_awaited_thread(trace, timeline, last) : NONE;
    uint32_t first_location = trace->definitions.ranks.at[tour->rank].first_location;
    bool waits = kind == OPENMP_IDLE || openmp_waits_in(kind);
    return (struct call_times){
        .enter_at_s = instant_of(trace, span.enter),
        .leave_at_s = instant_of(trace, span.leave),
        .wait_s = waits ? seconds_of(trace, (uint64_t)(span.leave - span.enter)) : 0,
        .late_thread =
            late == NONE ? NONE : origin_of(trace, timeline, late).location - first_location};
}

/* The piece of the current construct that lies between two calls or events. */
static void export_construct(struct tour *tour, uint32_t first, uint32_t last)
{
    if (tour->event.kind == OPENMP_SERIAL && is_idle(tour->trace, last))
        tour->event.kind = OPENMP_IDLE;
    if (tour->event.kind == OPENMP_SERIAL)
        return;
    struct exported_call piece = {tour->rank,
                                  tour->thread,
                                  NONE,
                                  0,
                                  construct_times_of(tour, &tour->trace->measured, first, last),
                                  construct_times_of(tour, tour->corrected, first, last),
                                  tour->event.kind,
                                  tour->event.context};
    if (piece.measured.leave_at_s > piece.measured.enter_at_s ||
        piece.corrected.leave_at_s > piece.corrected.enter_at_s)
        tour_emit(tour, &(struct item){ITEM_CALL, .call = piece});
}

static struct message_times message_times_of(const struct trace *trace,
                                             const struct timeline *timeline,
                                             const struct message *message)
{
    return (struct message_times){instant_of(trace, timeline->spans.at[message->send].enter),
                                  instant_of(trace, timeline->spans.at[message->receive].leave)};
}

static void export_messages(struct tour *tour, uint32_t call)
{
    const struct trace *trace = tour->trace;
    for (;
         tour->message < trace->messages.count && trace->messages.at[tour->message].receive <= call;
         tour->message++) {
        const struct message *message = &trace->messages.at[tour->message];
        if (message->receive < call)
            continue;
        uint32_t location = origin_of(trace, &trace->measured, message->send).location;
        uint32_t rank = rank_of_location(trace, location);
        tour_emit(tour,
                  &(struct item){
                      ITEM_MESSAGE,
                      .message = {rank, location - trace->definitions.ranks.at[rank].first_location,
                                  tour->rank, tour->thread, message->tag, message->bytes,
                                  message_times_of(trace, &trace->measured, message),
                                  message_times_of(trace, tour->corrected, message)}});
    }
}

static void export_call(struct tour *tour, uint32_t call, struct found_wait measured,
                        struct found_wait corrected)
{
    const struct trace *trace = tour->trace;
    tour_emit(tour, &(struct item){ITEM_CALL,
                                   .call = {tour->rank, tour->thread, series_of(trace, call)->site,
                                            calls_in(trace, &trace->calls.at[call]),
                                            times_of(trace, &trace->measured, call, measured),
                                            times_of(trace, tour->corrected, call, corrected),
                                            OPENMP_SERIAL, NONE}});
}

static void export_calls(struct tour *tour, const struct thread *thread)
{
    const struct trace *trace = tour->trace;
    uint32_t call = first_call_until(&trace->measured, thread, trace->from), last = 0;
    struct found_wait measured = {0}, corrected = {0};
    tour->message = FIRST_WHERE(i, 0, trace->messages.count, trace->messages.at[i].receive >= call);
    tour->event = (struct construct_event){.context = NONE, .kind = OPENMP_SERIAL};
    for (uint32_t earlier = thread->first_call; earlier < call; earlier++)
        tour->event = is_construct(trace, earlier) ? extra_of(trace, earlier).event : tour->event;
    for (; call < thread->end_call; call++) {
        if (call > thread->first_call && trace->measured.spans.at[call - 1].leave < trace->to)
            export_construct(tour, call - 1, call);
        if (call > last && trace->measured.spans.at[call].enter >= trace->to)
            return;
        if (is_construct(trace, call))
            tour->event = extra_of(trace, call).event;
        if (trace->calls.at[call].flags & CALL_MARK)
            continue;
        if (call > last) {
            for (last = call; trace->calls.at[last].flags & CALL_IN_LOOP;)
                last++;
            measured = find_wait(trace, &trace->measured, last);
            corrected = find_wait(trace, tour->corrected, last);
        }
        export_call(tour, call, measured, corrected);
        if (call == last)
            export_messages(tour, last);
    }
    /* A worker has no event after its last region, and stays idle for as long as its rank runs. */
    const struct thread *master = &trace->threads[trace->ranks[tour->rank].main_location];
    if (tour->event.kind == OPENMP_IDLE && master->first_call < master->end_call)
        export_construct(tour, call - 1, master->end_call - 1);
}

static void export_pauses(struct tour *tour, const struct thread *thread)
{
    const struct trace *trace = tour->trace;
    for (size_t i = thread->first_pause; i < thread->end_pause; i++) {
        const struct pause *pause = &trace->pauses.at[i];
        ticks start = pause->measured_start, length = pause->end - pause->start;
        if (start + length >= trace->from && start < trace->to)
            tour_emit(
                tour,
                &(struct item){
                    ITEM_PAUSE,
                    .pause = {tour->rank, tour->thread, pause->cause, instant_of(trace, start),
                              seconds_of(trace, (uint64_t)length),
                              instant_of(trace, corrected_instant(tour, thread,
                                                                  first_call_until(&trace->measured,
                                                                                   thread, start),
                                                                  start))}});
    }
}

static bool has_work_to_show(const struct trace *trace, const struct thread *thread)
{
    for (uint32_t call = thread->first_call; !thread->called_mpi && call < thread->end_call; call++)
        if (is_construct(trace, call))
            return true;
    return thread->called_mpi;
}

static void export_thread(struct tour *tour, uint32_t location)
{
    const struct trace *trace = tour->trace;
    const struct thread *thread = &trace->threads[location];
    if (!has_work_to_show(trace, thread))
        return;
    struct exported_span spans[2];
    for (int i = 0; i < 2; i++) {
        const struct timeline *timeline = i ? tour->corrected : &trace->measured;
        struct span span =
            intersection_of((struct span){timeline->spans.at[thread->first_call].enter,
                                          timeline->spans.at[thread->end_call - 1].leave},
                            window_in_time(trace, timeline, location));
        spans[i] = exported_span_of(trace, span.enter, later_of(span.enter, span.leave));
    }
    tour_emit(tour,
              &(struct item){ITEM_THREAD, .thread = {tour->rank, tour->thread, thread->called_mpi,
                                                     spans[0], spans[1]}});
    export_pauses(tour, thread);
    export_calls(tour, thread);
    if (trace->options->sink->band)
        export_bands(tour, location);
}

static void export_own_ranks(struct tour *tour)
{
    const struct trace *trace = tour->trace;
    for (tour->rank = trace->first_rank; tour->rank < trace->end_rank; tour->rank++) {
        const struct rank_def *def = &trace->definitions.ranks.at[tour->rank];
        uint32_t threads =
            trace->selected[tour->rank] ? def->end_location - def->first_location : 0;
        for (tour->thread = 0; tour->thread < threads; tour->thread++)
            export_thread(tour, def->first_location + tour->thread);
    }
}

static int compare_messages(const void *left, const void *right, void *context)
{
    const struct trace *trace = context;
    const struct message *a = left, *b = right;
    return compare_nodes(trace, a->send, b->send) ?: COMPARE(a->tag, b->tag);
}

/* Few calls receive more than one, so only those are left to a sort by comparison. */
void sort_messages(struct trace *trace)
{
    VECTOR_SORT(&trace->messages, receive, 1);
    struct message *messages = trace->messages.at;
    for (size_t first = 0, end = 0; first < trace->messages.count; first = end) {
        while (end < trace->messages.count && messages[end].receive == messages[first].receive)
            end++;
        if (end - first > 1)
            qsort_r(&messages[first], end - first, sizeof *messages, compare_messages, trace);
    }
}

void export_timelines(const struct trace *trace, struct exhibit exhibit)
{
    struct tour tour = {.trace = trace,
                        .corrected = exhibit.corrected,
                        .paths = {exhibit.measured_path, exhibit.corrected_path},
                        .is_predicted = exhibit.is_predicted,
                        .is_leader = team_self() == LEADER,
                        .mail = mail_open(sizeof(struct item))};
    for (uint32_t turn = 0; turn < team_size(); turn++) {
        if (turn == team_self())
            export_own_ranks(&tour);
        while (mail_exchange(&tour.mail))
            FOR_MAIL (struct item, item, &tour.mail)
                show(trace->options->sink, item);
    }
    mail_close(&tour.mail);
}
