/* Where each thread was when a run ended without MPI_Finalize, and what it was waiting for. */
#include "analyzer/measure/meter.h"
#include "otf2out/common/team.h"

static bool is_unfinished(const struct trace *trace, uint32_t call)
{
    return trace->calls.at[call].flags & CALL_UNFINISHED;
}

static bool has_work_between(const struct trace *trace, uint32_t first_poll, uint32_t last_poll)
{
    const struct span *spans = trace->measured.spans.at;
    ticks outside = spans[last_poll].leave - spans[first_poll].enter;
    uint64_t polls = 0;
    for (uint32_t call = first_poll; call <= last_poll; call++) {
        outside -= time_in(trace, &trace->measured, call);
        polls += calls_in(trace, &trace->calls.at[call]);
    }
    return outside > ticks_of(trace, SPIN_GAP_S * (double)polls);
}

static void note_last_call(struct trace *trace, uint32_t rank, uint32_t location, uint32_t number)
{
    const struct thread *thread = &trace->threads[location];
    const struct span *spans = trace->measured.spans.at;
    uint32_t call = thread->end_call - 1;
    while (call > thread->first_call && (trace->calls.at[call].flags & CALL_MARK))
        call--;
    /* Of calls that are nested, the innermost. */
    while (is_unfinished(trace, call) && is_unfinished(trace, call - 1))
        call--;
    struct last_call_entry *entry =
        TALLY(trace->tallies, last_call, .rank = rank, .thread = number,
              .site = series_of(trace, call)->site, .unfinished = is_unfinished(trace, call));
    /* A long run of polls is written in several parts. */
    uint32_t first = call;
    while (is_unfinished(trace, call) && (trace->calls.at[first - 1].flags & CALL_EMPTY_POLL) &&
           trace->calls.at[first - 1].series == trace->calls.at[call].series)
        first--;
    entry->entered_at = (uint64_t)spans[first].enter;
    entry->last_seen_at = (uint64_t)spans[thread->end_call - 1].leave;
    if (is_unfinished(trace, call) && has_work_between(trace, first, call))
        note_peak(&TALLY(trace->tallies, background, .rank = rank)->worked_at,
                  spans[thread->end_call - 1].leave, 0);
}

static void note_operations(struct trace *trace, uint32_t rank, bool ended_well)
{
    const struct own_rank *own = &trace->ranks[rank];
    int64_t unnamed_receives = 0;
    for (size_t i = own->first_operation; i < own->end_operation; i++) {
        const struct operation_record *operation = &trace->operations.at[i];
        enum operation_kind kind = operation->kind;
        bool awaited = kind == OP_AWAITED || (kind == OP_FINALIZE && !ended_well);
        if (kind == OP_AWAITED)
            kind = operation->detail;
        unnamed_receives += kind == OP_UNRESOLVED_RECEIVE;
        if (awaited && kind == OP_RECEIVE) {
            const struct series *series = series_of(trace, operation->post);
            unnamed_receives -= series->class == ROUTINE_COMPLETION ||
                                (series->class == ROUTINE_POLL && !(series->traits & TRAIT_PROBE));
        }
        if (kind == OP_SKIPPED_COLLECTIVES)
            kind = OP_COLLECTIVE;
        if (kind >= OP_COLLECTIVE && kind <= OP_FINALIZE && operation->lane == 0) {
            struct arrivals_entry *entry = TALLY(trace->tallies, arrivals, .comm = operation->comm,
                                                 .operation = kind, .rank = rank);
            note_peak(&entry->entered, (int64_t)operation->tag + 1, 0);
            entry->unfinished += awaited;
        }
        if (awaited && operation->comm != NONE) {
            uint32_t thread = series_of(trace, operation->post)->location -
                              trace->definitions.ranks.at[rank].first_location;
            struct awaited_entry *entry =
                TALLY(trace->tallies, awaited, .rank = rank, .thread = thread,
                      .ordinal = (uint32_t)(i - own->first_operation), .operation = kind,
                      .comm = operation->comm);
            entry->peer = operation->peer;
            entry->tag = operation->tag;
        }
    }
    if (unnamed_receives > 0)
        TALLY(trace->tallies, background, .rank = rank)->receives = (uint64_t)unnamed_receives;
}

void measure_endings(struct trace *trace)
{
    bool complete = true;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        complete &= trace->ranks[rank].shutdown != NONE;
    if (team_min(complete))
        return;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct rank_def *def = &trace->definitions.ranks.at[rank];
        uint32_t shutdown = trace->ranks[rank].shutdown;
        bool ended_well = shutdown != NONE && !is_unfinished(trace, shutdown);
        note_operations(trace, rank, ended_well);
        for (uint32_t location = def->first_location; location < def->end_location; location++) {
            const struct thread *thread = &trace->threads[location];
            bool has_events = thread->first_call < thread->end_call;
            if (!ended_well && has_events &&
                (thread->called_mpi || location == def->first_location))
                note_last_call(trace, rank, location, location - def->first_location);
        }
    }
}
