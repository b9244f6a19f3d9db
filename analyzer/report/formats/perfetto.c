#include "analyzer/report/formats/formats.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "analyzer/report/json/json.h"
#include "analyzer/words/names.h"

/* Pauses overlap calls, which slices of one track must not, so each thread has two tracks. */
enum { CALL_TRACK, PAUSE_TRACK, TRACKS };

static int put(const char *bytes, size_t size, void *context)
{
    struct perfetto *export = context;
    if (!export->error && size && !gzwrite(export->stream, bytes, (unsigned)size))
        export->error = errno ? errno : EIO;
    return export->error ? -1 : 0;
}

static void emit(struct perfetto *export, json_t *event, json_t *more)
{
    json_object_update(event, more);
    json_decref(more);
    if (export->events++)
        put(",\n", 2, export);
    json_dump_callback(event, put, export, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static void begin(void *context, const struct result *result)
{
    static const char head[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    struct perfetto *export = context;
    export->result = result;
    if (!output_open(&export->output, export->path) ||
        !(export->stream = gzdopen(dup(fileno(export->output.stream)), "wb1")))
        export->error = errno;
    put(head, sizeof head - 1, export);
}

static double whole_ns(double seconds)
{
    return round(seconds * 1e9);
}

/* Perfetto takes process and thread 0 for the kernel's idle task. */
static json_t *event_on(uint32_t rank, uint32_t track, const char *phase, const char *name)
{
    return json_pack("{ss ss sI sI}", "ph", phase, "name", name, "pid", (json_int_t)rank + 1, "tid",
                     (json_int_t)track + 1);
}

static uint32_t name_track(struct perfetto *export, uint32_t rank, uint32_t thread, uint32_t kind)
{
    uint32_t track = thread * TRACKS + kind;
    if (rank != export->rank) {
        emit(export, event_on(rank, track, "M", "process_name"),
             json_pack("{s{ss}}", "args", "name", words_of("Rank %u", rank).text));
        emit(export, event_on(rank, track, "M", "process_sort_index"),
             json_pack("{s{sI}}", "args", "sort_index", (json_int_t)rank));
    }
    if (rank != export->rank || track != export->track)
        emit(export, event_on(rank, track, "M", "thread_name"),
             json_pack("{s{ss}}", "args", "name",
                       words_of("Thread %u%s", thread, kind == PAUSE_TRACK ? " tracer" : "").text));
    export->rank = rank;
    return export->track = track;
}

static json_t *slice(const char *category, double from_s, double to_s, json_t *arguments)
{
    return json_pack("{ss so so so*}", "cat", category, "ts", json_figure(whole_ns(from_s) / 1e3),
                     "dur", json_figure((whole_ns(to_s) - whole_ns(from_s)) / 1e3), "args",
                     arguments);
}

static void emit_construct(struct perfetto *export, const struct exported_call *piece,
                           const struct call_times *times)
{
    struct words place = construct_place_text(export->result, piece->place);
    emit(export, event_on(piece->rank, export->track, "X", construct_text(piece->construct).text),
         slice(times->wait_s > 0 ? "openmp_wait" : "openmp", times->enter_at_s, times->leave_at_s,
               json_pack("{ss* so*}", "site", *place.text ? place.text : NULL, "late_thread",
                         times->late_thread == NONE ? NULL : json_integer(times->late_thread))));
}

static void take_call(void *context, const struct exported_call *call)
{
    struct perfetto *export = context;
    if (export->error)
        return;
    const struct call_times *times = export->view->measured ? &call->measured : &call->corrected;
    uint32_t track = name_track(export, call->rank, call->thread, CALL_TRACK);
    if (call->site == NONE) {
        if (times->leave_at_s > times->enter_at_s)
            emit_construct(export, call, times);
        return;
    }
    export->entered_ns = whole_ns(times->enter_at_s);
    struct words place = place_text(export->result, call->site);
    emit(export, event_on(call->rank, track, "X", routine_name_at(export->result, call->site)),
         slice("mpi", times->enter_at_s, times->leave_at_s,
               json_pack("{ss* so*}", "site", *place.text ? place.text : NULL, "calls",
                         call->calls == 1 ? NULL : json_count(call->calls))));
    if (times->wait_s > 0)
        emit(export, event_on(call->rank, track, "X", wait_kinds[times->wait_kind].title),
             slice("wait", times->enter_at_s,
                   fmin(times->enter_at_s + times->wait_s, times->leave_at_s),
                   json_pack("{sI}", "late_rank", (json_int_t)times->late_rank)));
}

static void take_pause(void *context, const struct exported_pause *pause)
{
    struct perfetto *export = context;
    uint32_t track = name_track(export, pause->rank, pause->thread, PAUSE_TRACK);
    double at_s = export->view->measured ? pause->at_s : pause->corrected_at_s;
    emit(export, event_on(pause->rank, track, "X", pause_titles[pause->cause]),
         slice("pause", at_s, export->view->measured ? at_s + pause->time_s : at_s,
               json_pack("{so}", "paused_s", json_figure(pause->time_s))));
}

static void take_message(void *context, const struct exported_message *message)
{
    struct perfetto *export = context;
    const struct view *view = export->view;
    const struct run *run = &export->result->run;
    double sent_s = message->measured.sent_at_s;
    if (export->error || !export->result->ranks[message->from_rank].selected ||
        sent_s < run->from_s || (run->to_s > 0 && sent_s >= run->to_s))
        return;
    const struct message_times *times = view->measured ? &message->measured : &message->corrected;
    json_int_t id = (json_int_t)++ export->flows;
    /* Perfetto binds each end of a flow to the slice that began last, and takes events of the same
     * time in the file's order. The sending call may come later in the file; the receiving one has
     * just been written, and may have no length. */
    double sent_ns = whole_ns(times->sent_at_s) + 1;
    double received_ns =
        fmax(fmax(sent_ns, export->entered_ns), whole_ns(times->received_at_s) - 1);
    emit(export, event_on(message->from_rank, message->from_thread * TRACKS, "s", "message"),
         json_pack("{ss sI so s{sI so}}", "cat", "message", "id", id, "ts",
                   json_figure(sent_ns / 1e3), "args", "tag", (json_int_t)message->tag, "bytes",
                   json_count(message->bytes)));
    emit(export, event_on(message->to_rank, message->to_thread * TRACKS, "f", "message"),
         json_pack("{ss sI so ss}", "cat", "message", "id", id, "ts",
                   json_figure(received_ns / 1e3), "bp", "e"));
}

void perfetto_prepare(struct perfetto *export, const struct view *view, const char *path)
{
    *export = (struct perfetto){
        {export, begin, take_call, take_pause, take_message}, view, path, .rank = NONE};
}

bool perfetto_finish(struct perfetto *export, const struct result *result)
{
    if (!export->result)
        begin(export, result);
    put("]}\n", 3, export);
    if (export->stream && gzclose(export->stream) != Z_OK && !export->error)
        export->error = errno;
    errno = export->error;
    return export->output.stream && output_close(&export->output, !export->error);
}
