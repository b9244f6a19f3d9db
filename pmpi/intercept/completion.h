/* What happens to a request once it exists: starts, waits, tests, cancellation and freeing. */
#ifndef MPITRACE_INTERCEPT_COMPLETION_H
#define MPITRACE_INTERCEPT_COMPLETION_H

#include "pmpi/intercept/hooks.h"

enum completes { COMPLETES_ONE, COMPLETES_ANY, COMPLETES_SOME, COMPLETES_ALL };

struct completion_arguments {
    int count;
    const MPI_Request *requests;
    MPI_Request handle; /* for the routine that takes it by value */
    int *index, *outcount, *indices, *flag;
    MPI_Status *status;
    enum completes completes;
    bool polls;         /* it returns at once */
    bool peeks;         /* it leaves the requests as they are */
    bool own_statuses;  /* the application ignores them */
    MPI_Request *given; /* a copy from before the call, or null if there is nothing to record */
    uint64_t newest;
};

void completion_before(struct call *call, struct completion_arguments *arguments);
bool completion_is_empty(const struct completion_arguments *arguments, int result);
int completion_amend(struct completion_arguments *arguments, int result);
void completion_after(struct call *call, struct completion_arguments *arguments, int result);

struct request_arguments {
    int count;
    MPI_Request *requests;
    MPI_Request *given; /* a copy from before the start */
    struct handle freed;
    bool complete;
};

void start_before(struct call *call, struct request_arguments *arguments);
void start_done(struct call *call, struct request_arguments *arguments);
void cancel_before(struct call *call, struct request_arguments *arguments);
void request_free_before(struct call *call, struct request_arguments *arguments);
void request_free_after(struct call *call, struct request_arguments *arguments, int result);

/* For a poll that completes nothing. */
void poll_done(struct call *call, struct completion_arguments *arguments);

#endif
