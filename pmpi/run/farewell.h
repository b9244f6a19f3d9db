/* The run's last line: where its output is and what to run next, or what went wrong. */
#ifndef MPITRACE_RUN_FAREWELL_H
#define MPITRACE_RUN_FAREWELL_H

#include "otf2out/convert.h"
#include "otf2out/format/journal.h"

struct outcome {
    bool attempted, converted;
    struct conversion_result result;
    uint64_t failure; /* from farewell_pack, or 0 */
    int stranded;     /* why a node-local journal could not be moved: an errno value, or 0 */
};

/* A rank's recorder.failure as one number, whose maximum over ranks is the gravest and first. */
uint64_t farewell_pack(uint64_t failure, int rank);

void farewell(const struct outcome *outcome);
void farewell_abruptly(enum ending ending, int detail);

#endif
