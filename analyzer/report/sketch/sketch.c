/* The sink: plans a sheet for the run and for each finding's prediction, and turns what the
 * analysis shows into their pieces. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/budget.h"
#include "analyzer/findings/findings.h"
#include "analyzer/model/endings.h"
#include "analyzer/report/sketch/sheet.h"
#include "analyzer/words/names.h"

/* A prediction gets so much less room than the run itself. */
enum { PREDICTION_THRIFT = 4 };

struct drawing {
    char *change; /* NULL for the run itself */
    struct sheet *sheet;
};

struct sketch {
    struct sink sink, sink_for_predictions;
    const struct view *view;
    struct labels labels;
    VECTOR(struct drawing) drawings; /* the run comes first, and the last is being drawn */
};

static struct sheet *sheet_in_progress(const struct sketch *sketch)
{
    return sketch->drawings.at[sketch->drawings.count - 1].sheet;
}

static void add_piece(struct sheet *sheet, struct piece *piece)
{
    if (sheet->plan.axes < AXES)
        piece->times[0] = piece->times[CORRECTED_AXIS];
    sheet_add_piece(sheet, piece);
}

static struct exported_span range_of(const struct result *result, bool measured)
{
    const struct figures *figures = figures_of(result, measured);
    const struct openmp *alone = result->routine_count ? NULL : figures->openmp;
    const struct what_if *what_if = result->what_if;
    if (what_if && measured) {
        double traced_s = alone ? alone->start_at_s : what_if->traced_start_at_s;
        return (struct exported_span){traced_s, traced_s + what_if->traced_wall_s};
    }
    double start_s = alone ? alone->start_at_s : figures->start_at_s;
    return (struct exported_span){start_s, start_s + (alone ? alone->wall_s : figures->wall_s)};
}

static void choose_foci(struct sheet_plan *plan, const struct result *result,
                        const struct figures *figures)
{
    struct findings findings = find_problems(result, figures);
    for (size_t i = 0; i < findings.count && plan->focus_count + 2 < MOST_FOCI; i++) {
        const struct instance *worst = &findings.items[i].worst;
        if (worst->time_s > 0) {
            plan->foci_s[plan->focus_count++] = worst->at_s;
            plan->foci_s[plan->focus_count++] = worst->at_s + worst->time_s;
        }
    }
    findings_free(&findings);
    /* A run that hung is of interest at its end; any other is most typical in the middle. */
    struct exported_span range = plan->ranges[plan->leading_axis];
    plan->foci_s[plan->focus_count++] =
        result->last_call_count ? range.to_s : (range.from_s + range.to_s) / 2;
}

static void begin(void *context, const struct result *result)
{
    struct sketch *sketch = context;
    const struct figures *figures = figures_of(result, sketch->view->measured);
    struct sheet_plan plan = {.axes = AXES,
                              .leading_axis =
                                  sketch->view->measured ? MEASURED_AXIS : CORRECTED_AXIS,
                              .ranges = {range_of(result, true), range_of(result, false)},
                              .thrift = 1};
    choose_foci(&plan, result, figures);
    sketch->labels = labels_new(result, figures);
    *VECTOR_PUSH(&sketch->drawings) =
        (struct drawing){NULL, sheet_new(result, &sketch->labels, plan)};
}

static bool is_drawn(const struct sketch *sketch, const char *change)
{
    FOR_EACH (drawing, sketch->drawings.at + 1, sketch->drawings.count - 1)
        if (strcmp(drawing->change, change) == 0)
            return true;
    return false;
}

static bool advises(const struct finding *findings, size_t count, const char *change)
{
    FOR_EACH (finding, findings, count)
        if (finding->what_if && strcmp(finding->what_if, change) == 0)
            return true;
    return false;
}

static char **choose_changes(void *context, const struct result *result)
{
    const struct sketch *sketch = context;
    struct findings findings = find_problems(result, figures_of(result, sketch->view->measured));
    char **changes = allocate(findings.count + 1, sizeof *changes), **next = changes;
    for (size_t i = 0; i < findings.count; i++) {
        const char *change = findings.items[i].what_if;
        if (change && !is_drawn(sketch, change) && !advises(findings.items, i, change))
            *next++ = format_text("%s", change);
    }
    findings_free(&findings);
    return changes;
}

static void begin_prediction(void *context, const char *change, struct exported_span run)
{
    struct sketch *sketch = context;
    const struct result *result = sketch->labels.result;
    /* Without MPI, nothing but its length says where a run lies. */
    double start_s = result->routine_count ? run.from_s : range_of(result, false).from_s;
    struct exported_span range = {start_s, start_s + run.to_s - run.from_s};
    struct sheet_plan plan = {.axes = 1,
                              .ranges = {range},
                              .foci_s = {range.from_s, (range.from_s + range.to_s) / 2},
                              .focus_count = 2,
                              .thrift = PREDICTION_THRIFT};
    *VECTOR_PUSH(&sketch->drawings) =
        (struct drawing){format_text("%s", change), sheet_new(result, &sketch->labels, plan)};
}

static void take_thread(void *context, const struct exported_thread *thread)
{
    sheet_add_thread(sheet_in_progress(context), thread);
}

static struct piece_times times_of_span(struct exported_span span)
{
    return (struct piece_times){span, span.to_s - span.from_s, .late = NONE};
}

static void take_construct(struct sheet *sheet, const struct exported_call *call)
{
    bool waits = call->construct == OPENMP_IDLE || openmp_waits_in(call->construct);
    struct piece piece = {TRACK_OPENMP, waits ? LAYER_IDLE : LAYER_REGION,
                          .subject = pair_of(call->construct, call->place)};
    for (int axis = 0; axis < AXES; axis++) {
        const struct call_times *times = axis == MEASURED_AXIS ? &call->measured : &call->corrected;
        piece.times[axis] =
            times_of_span((struct exported_span){times->enter_at_s, times->leave_at_s});
        piece.times[axis].late = times->late_thread;
    }
    if (sheet->shows_openmp)
        add_piece(sheet, &piece);
}

static void take_call(void *context, const struct exported_call *call)
{
    struct sheet *sheet = sheet_in_progress(context);
    if (call->site == NONE) {
        take_construct(sheet, call);
        return;
    }
    const struct last_call *last = sheet->last_call;
    bool stuck = last && is_stuck(last) && call->measured.enter_at_s >= last->entered_at_s;
    struct piece piece = {TRACK_CALLS, stuck ? LAYER_STUCK : LAYER_MPI, call->site,
                          .calls = call->calls};
    for (int axis = 0; axis < AXES; axis++) {
        const struct call_times *times = axis == MEASURED_AXIS ? &call->measured : &call->corrected;
        struct exported_span span = {times->enter_at_s, times->leave_at_s};
        bool waits = times->wait_s > 0;
        piece.times[axis] = stuck ? times_of_span(span)
                                  : (struct piece_times){span, times->time_s, times->wait_s,
                                                         waits ? times->wait_kind : 0,
                                                         waits ? times->late_rank : NONE};
    }
    add_piece(sheet, &piece);
}

static void take_pause(void *context, const struct exported_pause *pause)
{
    if (sheet_in_progress(context)->plan.axes < AXES)
        return;
    struct exported_span measured = {pause->at_s, pause->at_s + pause->time_s};
    struct exported_span cut = {pause->corrected_at_s, pause->corrected_at_s};
    add_piece(sheet_in_progress(context),
              &(struct piece){TRACK_PAUSES, LAYER_PAUSE, pause->cause,
                              .times = {times_of_span(measured), times_of_span(cut)}});
}

static void take_band(void *context, const struct exported_band *band)
{
    struct sheet *sheet = sheet_in_progress(context);
    struct piece piece = {TRACK_SAMPLES, band->kind == BAND_RUNNING ? LAYERS : LAYER_OFF_CPU,
                          pair_of(band->kind, band->subject), .is_estimate = band->is_estimate,
                          .times = {times_of_span(band->measured), times_of_span(band->corrected)}};
    if (band->kind == BAND_PHASE && band->level >= PHASE_LEVELS) {
        sheet->lacks_phases = true;
        return;
    }
    if (band->kind == BAND_PHASE) {
        piece.track = TRACK_PHASES + band->level;
        piece.layer = LAYERS;
    } else if (band->kind == BAND_MEASURED_PATH || band->kind == BAND_CORRECTED_PATH) {
        piece.track =
            TRACK_PATH + (band->kind == BAND_MEASURED_PATH ? MEASURED_AXIS : CORRECTED_AXIS);
        piece.layer = LAYER_PATH;
    }
    add_piece(sheet, &piece);
}

static void take_message(void *context, const struct exported_message *message)
{
    sheet_add_message(sheet_in_progress(context), message);
}

struct sketch *sketch_new(const struct view *view)
{
    struct sketch *sketch = allocate(1, sizeof *sketch);
    sketch->sink =
        (struct sink){sketch,      begin,     take_call,      take_pause,      take_message,
                      take_thread, take_band, choose_changes, begin_prediction};
    sketch->sink_for_predictions = sketch->sink;
    sketch->sink_for_predictions.begin = NULL;
    sketch->view = view;
    return sketch;
}

const struct sink *sketch_sink(const struct sketch *sketch)
{
    return &sketch->sink;
}

const struct sink *sketch_sink_for_predictions(const struct sketch *sketch)
{
    return &sketch->sink_for_predictions;
}

/* Only now is it known which findings the page has. */
static json_t *predictions_data(const struct sketch *sketch)
{
    struct findings findings = find_problems(sketch->labels.result, sketch->labels.figures);
    json_t *list = json_array();
    FOR_EACH (drawing, sketch->drawings.at + 1, sketch->drawings.count - 1)
        if (advises(findings.items, findings.count, drawing->change)) {
            char *change = printable(drawing->change);
            json_array_append_new(
                list, json_pack("{ss so}", "change", change, "run", sheet_data(drawing->sheet)));
            free(change);
        }
    findings_free(&findings);
    return list;
}

json_t *sketch_data(struct sketch *sketch)
{
    const struct result *result = sketch->labels.result;
    json_t *run = sheet_data(sketch->drawings.at->sheet), *predictions = predictions_data(sketch);
    json_t *kinds = json_array();
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        json_array_append_new(kinds, json_string(wait_kinds[kind].title));
    return json_pack("{sI sb so sO sb so so}", "ranks", (json_int_t)result->run.ranks, "isWhatIf",
                     result->what_if != NULL, "waitKinds", kinds, "labels", sketch->labels.list,
                     "lacksLabels", sketch->labels.is_full, "run", run, "predictions", predictions);
}

void sketch_free(struct sketch *sketch)
{
    if (!sketch)
        return;
    FOR_EACH (drawing, sketch->drawings.at, sketch->drawings.count) {
        free(drawing->change);
        sheet_free(drawing->sheet);
    }
    VECTOR_FREE(&sketch->drawings);
    labels_free(&sketch->labels);
    free(sketch);
}
