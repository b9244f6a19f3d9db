/* The requests in flight, by handle, and the messages that a matched probe has claimed.
 *
 * A handle is not an identity. MPI gives one handle to all requests that are complete at birth, and
 * under MPI_THREAD_MULTIPLE it may give a handle out again before the thread that completed its
 * request has told us. So each handle has a queue. Any thread; it locks only at that level. */
#ifndef MPITRACE_TRACK_REQUESTS_H
#define MPITRACE_TRACK_REQUESTS_H

#include "pmpi/record/transfer.h"

struct thread;

enum handle_kind { HANDLE_REQUEST = 1, HANDLE_MESSAGE };

struct request {
    struct request *next;
    uint64_t serial;
    const void *address; /* where the application keeps the handle */
    struct transfer transfer;
    uint64_t bytes;                  /* its part of requests_bytes */
    uint64_t id;                     /* in the trace, or 0 */
    uint64_t send_id;                /* of MPI_Isendrecv's other half */
    int32_t posted_peer, posted_tag; /* of a persistent one, whose transfer each end overwrites */
    bool persistent, active, cancelling;
    bool as_posted; /* its status says nothing reliable */
};

/* A handle as the application passed it, before MPI could change it. */
struct handle {
    enum handle_kind kind;
    uintptr_t value;
    const void *address;
    uint64_t newest; /* requests_newest() at that time */
};

uint64_t requests_next_id(void);
uint64_t requests_newest(void);

/* The most that the requests which exist, active or not, can give MPI to move. */
uint64_t requests_bytes(void);

/* Requests are filled in and read where they lie: copying one stalls the CPU for as long as the
 * rest of a wrapper takes. This one is active. Null if memory is short. */
struct request *requests_make(struct thread *thread, const struct transfer *transfer,
                              uint64_t serial);
void requests_recycle(struct thread *thread, struct request *request);

void requests_add(enum handle_kind kind, uintptr_t value, struct request *request);

/* Before several threads may be in MPI at once. */
void requests_empty_slots(void);

/* The handle's request, or null. Either way requests_unlock must follow, before any MPI call. */
struct request *requests_lock(const struct handle *handle);
void requests_unlock(const struct handle *handle);

/* The handle's request, or null. It is taken out, for the caller to recycle or add again, unless it
 * is persistent and not `freed`. */
struct request *requests_take(const struct handle *handle, bool freed);

#endif
