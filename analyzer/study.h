/* The timelines of a matched trace: replays each one that the trace needs, measures it, and gives
 * the result its figures. For analyze.c, on the main thread of every process. */
#ifndef MPITRACE_STUDY_H
#define MPITRACE_STUDY_H

#include "analyzer/measure/measure.h"
#include "analyzer/replay/replay.h"

/* Makes the corrected timelines. */
struct study *study_traced(struct trace *trace, bool clocks_disagree);
/* Takes the timeline over, and gives it the place of the measured and the corrected one. */
struct study *study_predicted(struct trace *trace, struct timeline timeline);
void study_measure(struct study *study);
/* On the leader, once the result has its lists. Uses up the tallies. */
void study_summarize(struct study *study, struct result *result);
/* The measured one, if there was nothing to correct. */
const struct timeline *study_corrected(const struct study *study);
/* What a further replay starts from. */
struct replay_input study_as_input(const struct study *study);
/* Only until the study is measured. */
const struct timeline *study_cautious(const struct study *study);
/* Once it is measured. */
struct exhibit study_exhibit(const struct study *study);
void study_free(struct study *study);

#endif
