/* Chrome's JSON trace format. An export has millions of events, nearly all of which begin like many
 * others. So each beginning is composed once, and only the numbers are written anew. */
#include "analyzer/report/formats/perfetto.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/index.h"
#include "analyzer/model/endings.h"
#include "analyzer/report/formats/gzip.h"
#include "analyzer/report/json/json.h"
#include "analyzer/words/names.h"

/* Slices of one track must nest, so whatever may overlap a call has a track of its own. */
enum track { CALL_TRACK, PAUSE_TRACK, FUNCTION_TRACK, PATH_TRACK, FIRST_PHASE_TRACK };
/* A thread has so many ids in a row. Deeper phases are numbered after all threads. */
enum { IDS_PER_THREAD = 10, FIRST_SPARE_ID = 1000000000 };

enum slice_kind { SLICE_CALL, SLICE_WAIT, SLICE_STUCK, SLICE_CONSTRUCT, SLICE_PAUSE, SLICE_BAND };

/* What the slices that begin alike have in common. */
struct slice_key {
    enum slice_kind kind;
    uint32_t track;
    uint32_t variant; /* the kind of wait, construct or band */
    uint32_t subject; /* the site, place, cause, phase or function */
    uint32_t late;    /* the rank or thread, or NONE; of a band, whether it is an estimate */
};

struct head {
    char *text; /* an event up to its first number */
    size_t length;
};

struct perfetto {
    struct sink sink;
    const struct view *view;
    const char *path;
    unsigned workers;
    const struct result *result;
    struct gzip gzip;
    bool has_events;
    uint64_t flows;
    uint32_t next_spare_id;
    /* The thread in progress. */
    uint32_t rank, thread;
    const struct last_call *last_call;
    id_vector track_ids; /* 0 until the track has been named */
    VECTOR(struct head) heads;
    struct map head_index;
    int64_t entered_ns; /* of its last call */
};

/* Numbers and punctuation after an event's head take no more than this. */
enum { TAIL_BYTES = 400 };

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))

static inline char *put_count(char *at, uint64_t count)
{
    char digits[40], *first = digits + 20;
    for (; count >= 100; count /= 100) {
        *--first = (char)('0' + count % 100 % 10);
        *--first = (char)('0' + count % 100 / 10);
    }
    *--first = (char)('0' + count % 10);
    if (count >= 10)
        *--first = (char)('0' + count / 10);
    memcpy(at, first, 20);
    return at + (digits + 20 - first);
}

static inline char *put_microseconds(char *at, int64_t ns)
{
    if (ns < 0)
        *at++ = '-';
    uint64_t size = (uint64_t)llabs(ns), part = size % 1000;
    at = put_count(at, size / 1000);
    *at++ = '.';
    *at++ = (char)('0' + part / 100);
    *at++ = (char)('0' + part / 10 % 10);
    *at++ = (char)('0' + part % 10);
    return at;
}

static inline int64_t rounded_ns(double seconds)
{
    double within = seconds < 4e9 ? (seconds > -4e9 ? seconds : -4e9) : 4e9;
    return (int64_t)(within * 1e9 + (within < 0 ? -0.5 : 0.5));
}

/* Returns where the event goes on. It is closed with gzip_advance. */
static inline char *open_event(struct perfetto *export, const char *head, size_t length)
{
    char *at = gzip_room(&export->gzip, length + TAIL_BYTES);
    if (export->has_events)
        at = PUT(at, ",\n");
    export->has_events = true;
    return mempcpy(at, head, length);
}

/* Perfetto takes process and thread 0 for the kernel's idle task. */
static json_t *event_on(uint32_t rank, uint32_t track_id, const char *phase, const char *name)
{
    return json_pack("{ss ss sI sI}", "ph", phase, "name", name, "pid", (json_int_t)rank + 1, "tid",
                     (json_int_t)track_id);
}

static char *text_of_event(json_t *event, json_t *more)
{
    json_object_update(event, more);
    json_decref(more);
    char *text = or_give_up(json_dumps(event, JSON_COMPACT));
    json_decref(event);
    return text;
}

static void emit_metadata(struct perfetto *export, uint32_t track_id, const char *name,
                          json_t *arguments)
{
    char *text = text_of_event(event_on(export->rank, track_id, "M", name),
                               json_pack("{so}", "args", arguments));
    gzip_advance(&export->gzip, open_event(export, text, strlen(text)));
    free(text);
}

/* Perfetto orders a process's tracks by id, and calls the one with the process's own id its main
 * thread. So only thread 0's calls may have that. */
static uint32_t thread_track_id(uint32_t rank, uint32_t thread, uint32_t track)
{
    return rank + 1 + IDS_PER_THREAD * thread + track;
}

static uint32_t track_id(struct perfetto *export, uint32_t track)
{
    static const char *const suffixes[] = {"", " tracer", " functions", " critical path",
                                           " phases"};
    VECTOR_REACH(&export->track_ids, track + 1);
    uint32_t *id = &export->track_ids.at[track];
    if (*id)
        return *id;
    *id = track < IDS_PER_THREAD ? thread_track_id(export->rank, export->thread, track)
                                 : export->next_spare_id++;
    struct words name =
        track <= FIRST_PHASE_TRACK
            ? words_of("Thread %u%s", export->thread, suffixes[track])
            : words_of("Thread %u phases %u", export->thread, track - FIRST_PHASE_TRACK + 1);
    emit_metadata(export, *id, "thread_name", json_pack("{ss}", "name", name.text));
    return *id;
}

static json_t *text_if_any(struct words words)
{
    return *words.text ? json_string(words.text) : NULL;
}

static json_t *number_if_any(uint32_t number)
{
    return number == NONE ? NULL : json_integer(number);
}

static json_t *described(const char *category, const char *name, json_t *arguments)
{
    return json_pack("{ss ss so}", "name", name, "cat", category, "args", arguments);
}

static json_t *describe_band(const struct result *result, struct slice_key key)
{
    json_t *arguments = json_pack("{so*}", "estimated", key.late ? json_true() : NULL);
    if (key.variant == BAND_PHASE)
        return described("phase", result->phases[key.subject].name, arguments);
    if (key.track == PATH_TRACK)
        return described("critical_path", "critical path", arguments);
    const char *function = key.subject == NONE ? NULL : result->functions[key.subject].name;
    if (key.variant == BAND_RUNNING)
        return described("function", function, arguments);
    if (function)
        json_object_set_new(arguments, "function", json_string(function));
    return described("off_cpu", key.variant == BAND_BLOCKED ? "blocked" : "preempted", arguments);
}

static json_t *describe(const struct perfetto *export, struct slice_key key)
{
    const struct result *result = export->result;
    switch (key.kind) {
    case SLICE_CALL:
        return described("mpi", routine_name_at(result, key.subject),
                         json_pack("{so*}", "site", text_if_any(place_text(result, key.subject))));
    case SLICE_WAIT:
        return described("wait", wait_kinds[key.variant].title,
                         json_pack("{sI}", "late_rank", (json_int_t)key.late));
    case SLICE_STUCK:
        return described(
            "stuck", "stuck",
            json_pack("{so*}", "waiting", text_if_any(last_state_text(result, export->last_call))));
    case SLICE_CONSTRUCT:
        return described(
            key.variant == OPENMP_IDLE || openmp_waits_in(key.variant) ? "openmp_wait" : "openmp",
            construct_text(key.variant).text,
            json_pack("{so* so*}", "site", text_if_any(construct_place_text(result, key.subject)),
                      "late_thread", number_if_any(key.late)));
    case SLICE_PAUSE:
        return described("pause", pause_titles[key.subject], json_object());
    default:
        return describe_band(result, key);
    }
}

/* Writes a slice up to the last of the arguments that its key gives. */
static inline char *open_slice(struct perfetto *export, struct slice_key key)
{
    uint32_t *index =
        map_at(&export->head_index,
               key_of(pair_of(key.kind, key.variant), pair_of(key.track, key.subject), key.late));
    if (*index == NONE) {
        *index = (uint32_t) export->heads.count;
        char *text = text_of_event(event_on(export->rank, track_id(export, key.track), "X", ""),
                                   describe(export, key));
        *VECTOR_PUSH(&export->heads) = (struct head){text, strlen(text) - strlen("}}")};
    }
    return open_event(export, export->heads.at[*index].text, export->heads.at[*index].length);
}

static inline void close_slice(struct perfetto *export, char *at, double from_s, double to_s)
{
    at = put_microseconds(PUT(at, "},\"ts\":"), rounded_ns(from_s));
    at = put_microseconds(PUT(at, ",\"dur\":"), rounded_ns(to_s) - rounded_ns(from_s));
    gzip_advance(&export->gzip, PUT(at, "}"));
}

static void emit_slice(struct perfetto *export, struct slice_key key, double from_s, double to_s)
{
    close_slice(export, open_slice(export, key), from_s, to_s);
}

static void begin(void *context, const struct result *result)
{
    static const char head[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    struct perfetto *export = context;
    export->result = result;
    gzip_open(&export->gzip, export->path, export->workers);
    gzip_advance(&export->gzip, PUT(gzip_room(&export->gzip, sizeof head), head));
}

static void forget_thread(struct perfetto *export)
{
    FOR_EACH (head, export->heads.at, export->heads.count)
        free(head->text);
    VECTOR_FREE(&export->heads);
    VECTOR_FREE(&export->track_ids);
    map_free(&export->head_index);
}

static void take_thread(void *context, const struct exported_thread *thread)
{
    struct perfetto *export = context;
    forget_thread(export);
    export->thread = thread->thread;
    export->last_call = last_call_of(export->result, thread->rank, thread->thread);
    if (thread->rank == export->rank)
        return;
    export->rank = thread->rank;
    uint32_t id = thread_track_id(thread->rank, thread->thread, CALL_TRACK);
    emit_metadata(export, id, "process_name",
                  json_pack("{ss}", "name", words_of("Rank %u", thread->rank).text));
    emit_metadata(export, id, "process_sort_index",
                  json_pack("{sI}", "sort_index", (json_int_t)thread->rank));
}

static void take_call(void *context, const struct exported_call *call)
{
    struct perfetto *export = context;
    const struct call_times *times = export->view->measured ? &call->measured : &call->corrected;
    double from_s = times->enter_at_s, to_s = times->leave_at_s;
    if (call->site == NONE) {
        if (to_s > from_s)
            emit_slice(export,
                       (struct slice_key){SLICE_CONSTRUCT, CALL_TRACK, call->construct, call->place,
                                          times->late_thread},
                       from_s, to_s);
        return;
    }
    export->entered_ns = rounded_ns(from_s);
    char *at =
        open_slice(export, (struct slice_key){SLICE_CALL, CALL_TRACK, .subject = call->site});
    if (call->calls != 1)
        at = put_count(at[-1] == '{' ? PUT(at, "\"calls\":") : PUT(at, ",\"calls\":"), call->calls);
    close_slice(export, at, from_s, to_s);
    const struct last_call *last = export->last_call;
    if (last && is_stuck(last) && call->measured.enter_at_s >= last->entered_at_s)
        emit_slice(export, (struct slice_key){.kind = SLICE_STUCK}, from_s, to_s);
    if (times->wait_s > 0)
        emit_slice(
            export,
            (struct slice_key){SLICE_WAIT, CALL_TRACK, times->wait_kind, .late = times->late_rank},
            from_s, fmin(from_s + times->wait_s, to_s));
}

static void take_pause(void *context, const struct exported_pause *pause)
{
    struct perfetto *export = context;
    double at_s = export->view->measured ? pause->at_s : pause->corrected_at_s;
    char *at =
        open_slice(export, (struct slice_key){SLICE_PAUSE, PAUSE_TRACK, .subject = pause->cause});
    at += sprintf(at, "\"paused_s\":%.9e", fmin(pause->time_s, 4e9));
    close_slice(export, at, at_s, export->view->measured ? at_s + pause->time_s : at_s);
}

static void take_band(void *context, const struct exported_band *band)
{
    struct perfetto *export = context;
    bool measured = export->view->measured;
    struct exported_span span = measured ? band->measured : band->corrected;
    if (band->kind == (measured ? BAND_CORRECTED_PATH : BAND_MEASURED_PATH))
        return;
    uint32_t track = band->kind == BAND_PHASE           ? FIRST_PHASE_TRACK + band->level
                     : band->kind >= BAND_MEASURED_PATH ? PATH_TRACK
                                                        : FUNCTION_TRACK;
    emit_slice(export,
               (struct slice_key){SLICE_BAND, track, band->kind, band->subject, band->is_estimate},
               span.from_s, span.to_s);
}

/* Writes one end of a flow, from its process to its time. */
static inline char *put_flow_end(char *at, uint32_t rank, uint32_t thread, uint64_t id, int64_t ns)
{
    at = put_count(at, (uint64_t)rank + 1);
    at = put_count(PUT(at, ",\"tid\":"), thread_track_id(rank, thread, CALL_TRACK));
    return put_microseconds(PUT(put_count(PUT(at, ",\"id\":"), id), ",\"ts\":"), ns);
}

static void take_message(void *context, const struct exported_message *message)
{
    struct perfetto *export = context;
    const struct view *view = export->view;
    const struct run *run = &export->result->run;
    double sent_s = message->measured.sent_at_s;
    if (!export->result->ranks[message->from_rank].selected || sent_s < run->from_s ||
        (run->to_s > 0 && sent_s >= run->to_s))
        return;
    const struct message_times *times = view->measured ? &message->measured : &message->corrected;
    uint64_t id = ++export->flows;
    /* Perfetto binds each end of a flow to the slice that began last, and takes events of the same
     * time in the file's order. The sending call may come later in the file; the receiving one has
     * just been written, and may have no length. */
    int64_t sent_ns = rounded_ns(times->sent_at_s) + 1;
    int64_t received_ns = rounded_ns(times->received_at_s) - 1;
    int64_t earliest_ns = sent_ns > export->entered_ns ? sent_ns : export->entered_ns;

    char *at = PUT(open_event(export, "", 0),
                   "{\"ph\":\"s\",\"name\":\"message\",\"cat\":\"message\",\"args\":{\"tag\":");
    at = put_count(PUT(put_count(at, message->tag), ",\"bytes\":"), message->bytes);
    at = put_flow_end(PUT(at, "},\"pid\":"), message->from_rank, message->from_thread, id, sent_ns);
    at =
        PUT(at, "},\n{\"ph\":\"f\",\"name\":\"message\",\"cat\":\"message\",\"bp\":\"e\",\"pid\":");
    at = put_flow_end(at, message->to_rank, message->to_thread, id,
                      received_ns > earliest_ns ? received_ns : earliest_ns);
    gzip_advance(&export->gzip, PUT(at, "}"));
}

struct perfetto *perfetto_new(const struct view *view, const char *path, unsigned workers)
{
    struct perfetto *export = allocate(1, sizeof *export);
    *export = (struct perfetto){
        {export, begin, take_call, take_pause, take_message, take_thread, .band = take_band},
        view,
        path,
        workers,
        .next_spare_id = FIRST_SPARE_ID,
        .rank = NONE};
    return export;
}

const struct sink *perfetto_sink(const struct perfetto *export)
{
    return &export->sink;
}

bool perfetto_finish(struct perfetto *export, const struct result *result)
{
    if (!export->result)
        begin(export, result);
    forget_thread(export);
    gzip_advance(&export->gzip, PUT(gzip_room(&export->gzip, TAIL_BYTES), "]}\n"));
    return gzip_close(&export->gzip);
}
