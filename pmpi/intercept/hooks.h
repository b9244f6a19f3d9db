/* What the families' hooks share. A hook named in routines.txt is a pair of functions, x_before and
 * x_after, either of which may be missing; their struct has a field for each role that the routine
 * names. x_done is an x_after that is called only if MPI reports success.
 *
 * A before hook may only look up what we know: MPI has not yet checked the arguments. Where what
 * it hands to MPI changes the result, x_amend returns the one that the application would have had.
 * A poll's x_is_empty says whether it found nothing, and lets it go untimed: see call.h.
 * x_signature lets a call that is like the last one go without the others: see shortcuts.h.
 */
#ifndef MPITRACE_INTERCEPT_HOOKS_H
#define MPITRACE_INTERCEPT_HOOKS_H

#include "pmpi/record/call.h"
#include "pmpi/record/transfer.h"
#include "pmpi/track/comms.h"
#include "pmpi/track/datatypes.h"
#include "pmpi/track/requests.h"

static inline struct object known_comm(const struct call *call, MPI_Comm comm)
{
    return objects_find(call->thread, OBJECT_COMM, (uintptr_t)comm);
}

/* After MPI has accepted `comm`, which `known` was looked up for. */
static inline struct object accepted_comm(struct object known, MPI_Comm comm)
{
    return RARELY(!known.known) ? comms_adopt(comm) : known;
}

/* For a call that all of `comm` must join, but that has no collective record. */
static inline void await_members(const struct call *call, struct object comm)
{
    transfer_await(call, 0,
                   &(struct transfer){.kind = comm.known ? TRANSFER_COLLECTIVE : TRANSFER_NONE,
                                      .outside = comm.outside,
                                      .object = comm.id,
                                      .peer = ANY,
                                      .tag = ANY});
}

static inline uint64_t bytes_of(const struct call *call, MPI_Count count, MPI_Datatype type)
{
    return datatype_bytes(call->thread, count, type, call->enter_ticks);
}

/* The status to hand to MPI: ours, if the application wants none. */
static inline MPI_Status *status_to_fill(struct call *call, MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? call->open->statuses : status;
}

/* A truncated message is an error, but has been taken from its channel. */
static inline bool took_place(int result)
{
    int error_class = result;
    if (RARELY(result != MPI_SUCCESS))
        PMPI_Error_class(result, &error_class);
    return error_class == MPI_SUCCESS || error_class == MPI_ERR_TRUNCATE;
}

/* `id` is what transfer_start returned. */
static inline void keep_request(const struct call *call, const struct transfer *transfer,
                                const MPI_Request *request, uint64_t serial, uint64_t id,
                                bool persistent)
{
    struct request *made = requests_make(call->thread, transfer, serial);
    if (!made)
        return;
    made->id = id;
    made->address = request;
    if (transfer->lane)
        made->as_posted = true;
    if (persistent) {
        made->persistent = true;
        made->active = false;
        made->posted_peer = transfer->peer;
        made->posted_tag = transfer->tag;
    }
    requests_add(HANDLE_REQUEST, (uintptr_t)*request, made);
}

/* Records the transfer as the arguments have it: done in this call if `request` is null, else
 * started, or set up for MPI_Start if `persistent`. */
static inline void record_transfer(struct call *call, struct transfer *transfer,
                                   const MPI_Request *request, bool persistent)
{
    if (!request) {
        transfer_done(call, transfer);
        return;
    }
    uint64_t serial = requests_next_id();
    uint64_t id = persistent ? 0 : transfer_start(call, transfer, serial);
    keep_request(call, transfer, request, serial, id, persistent);
}

/* A poll may take long whenever MPI has much to move, also for a request that it was not given. */
static inline void note_empty_poll(struct call *call)
{
    enum { MOST_BYTES = 64 << 10 };
    call->empty_poll = true;
    if (requests_bytes() > MOST_BYTES)
        call->poll_key = 0;
}

static inline void note_successful_poll(const struct call *call)
{
    struct poll_run *run = &call->thread->polls;
    if (call->poll_key && run->polling)
        polls_note_success(run, call->site, call->enter_ticks, call->leave_ticks);
}

/* An array of counts, whose width differs between a routine and its large-count form. */
struct counts {
    const void *values;
    bool large;
};

#define COUNTS(array) ((struct counts){(array), sizeof *(array) > sizeof(int)})

static inline MPI_Count count_at(struct counts counts, int index)
{
    return counts.large ? ((const MPI_Count *)counts.values)[index]
                        : ((const int *)counts.values)[index];
}

/* Once MPI_COMM_WORLD is known. Sends nothing, and puts the cost of a call in the journal. */
void calibrate_call_cost(void);

#endif
