/* Point-to-point: sends and receives in all their forms, and probes. */
#ifndef MPITRACE_INTERCEPT_P2P_H
#define MPITRACE_INTERCEPT_P2P_H

#include "pmpi/intercept/hooks.h"

struct message_arguments {
    MPI_Count count;
    MPI_Datatype type;
    int peer, tag;
    MPI_Comm comm;
    MPI_Status *status;
    MPI_Request *request;
    bool persistent;
    struct object on;
    int partitions;          /* of a partitioned one, */
    enum transfer_kind kind; /* which sends or receives */
    int *flag;
    MPI_Message *message;
    struct handle claimed;
};

void send_before(struct call *call, struct message_arguments *arguments);
void send_after(struct call *call, struct message_arguments *arguments, int result);
struct signature send_signature(const struct message_arguments *arguments, bool starts);
void receive_before(struct call *call, struct message_arguments *arguments);
void receive_after(struct call *call, struct message_arguments *arguments, int result);
struct signature receive_signature(const struct message_arguments *arguments, bool starts);

void partitioned_done(struct call *call, struct message_arguments *arguments);

struct exchange_arguments {
    MPI_Count send_count;
    MPI_Datatype send_type;
    int destination, send_tag;
    MPI_Count count; /* these two are absent from the forms that replace */
    MPI_Datatype type;
    int source, tag;
    MPI_Comm comm;
    MPI_Status *status;
    MPI_Request *request;
    bool replaces;
    struct object on;
};

void exchange_before(struct call *call, struct exchange_arguments *arguments);
void exchange_after(struct call *call, struct exchange_arguments *arguments, int result);

void probe_before(struct call *call, struct message_arguments *arguments);
bool probe_is_empty(const struct message_arguments *arguments, int result);
void probe_done(struct call *call, struct message_arguments *arguments);

void matched_receive_before(struct call *call, struct message_arguments *arguments);
void matched_receive_after(struct call *call, struct message_arguments *arguments, int result);

#endif
