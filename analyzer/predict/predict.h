/* Predicts a run with changes that nobody has made yet: those of --what-if, and those that the
 * findings advise. For analyze.c. All but watch_regions are collective over the team. */
#ifndef MPITRACE_PREDICT_PREDICT_H
#define MPITRACE_PREDICT_PREDICT_H

#include "analyzer/replay/replay.h"

/* Before the events are read: has the reader keep the regions that the options' changes may name.
 */
void watch_regions(struct trace *trace);

struct predictor *predictor_new(const struct trace *trace);
/* Once the events are read: finds the targets of the options' changes. Returns NULL, or a line that
 * says what is wrong; free it. */
char *predictor_resolve(struct predictor *predictor);
/* Once the trace is corrected. The input must outlive the predictor's use. */
void predictor_begin(struct predictor *predictor, struct replay_input corrected);
/* Learns what every prediction needs of the trace, unless that is known. Most reports need none. */
void predictor_prepare(struct predictor *predictor);
void predictor_free(struct predictor *predictor);

/* The run with the options' changes. The trace is the predictor's, and the timeline the caller's.
 */
struct prediction {
    struct trace *trace;
    struct timeline timeline;
};
struct prediction predict(struct predictor *predictor, const struct timeline *cautious);
/* On the leader, after that: gives the result its what_if. */
void predictor_summarize(const struct predictor *predictor, struct result *result);

/* The timeline with the options' changes and one more, such as a finding's what_if. False if that
 * one is not valid in this trace. Once prepared, a team of one may ask on several threads. */
bool predict_timeline(struct predictor *predictor, const char *change, struct timeline *timeline);
/* How long the selection's run is on a timeline. */
ticks run_time_on(const struct trace *trace, const struct timeline *timeline);
unsigned replays_side_by_side(const struct trace *trace);

/* gains.c. Replays what the options' advisor proposes, into the result's gains. Only the leader has
 * a result. */
void predict_gains(struct predictor *predictor, const struct trace *trace,
                   const struct timeline *reported, struct result *result);
/* Shows the options' sink the runs with the changes that it chooses. */
void export_predictions(struct predictor *predictor, const struct trace *trace,
                        const struct result *result);

#endif
