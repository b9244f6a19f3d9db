/* This rank's part in the traced job. Only run/ writes it. */
#ifndef MPITRACE_RUN_JOB_H
#define MPITRACE_RUN_JOB_H

#include "pmpi/core/settings.h"

#include <mpi.h>

enum job_stage {
    JOB_UNSTARTED,
    JOB_TOGETHER, /* begun in MPI_Init: the ranks can send messages at both ends */
    JOB_ALONE,    /* begun with a session, where no rank need know of another, or without MPI */
    JOB_OVER
};

struct directory {
    uint64_t job;         /* tells this run's journals from another's */
    char path[PATH_MAX];  /* absolute, since the application may change its own */
    char shown[PATH_MAX]; /* as the user would name it */
};

struct job {
    enum job_stage stage;
    bool without_mpi; /* an OpenMP region began the recording */
    int sessions;     /* open ones, counting MPI_Init's */
    MPI_Comm team;    /* our own copy of MPI_COMM_WORLD */
    struct directory directory;
    bool unshared;  /* some node does not see rank 0's directory, */
    bool elsewhere; /* and this is one of them */
    char journal_path[PATH_MAX];
};

extern HIDDEN struct job job;

/* Collective over the team. Puts each rank's offset from rank 0's clock in the journal. */
void clock_offset_measure(void);

/* For rank 0: makes the directory and its journal folder, or the first free one of DIR-2, DIR-3...
 * Returns 0 or an errno value. */
int directory_claim(bool spawned);

/* For ranks that cannot send messages: each arrives at the same directory. Returns 0 or an errno
 * value. */
int directory_join(void);

/* Sets journal_path: in the directory, or on this node's own disk if the settings say so or the
 * rank is elsewhere. Makes the folders, and returns 0 or an errno value. */
int directory_place_journal(void);
bool directory_holds_journal(void);

/* For rank 0: notes in the directory where the nodes keep journals, if they do. */
void directory_note_nodes(void);

/* On a node that is elsewhere: removes the directory of that name, if this run made it. */
void directory_leave(void);

/* Its folder goes too, if that is then empty. */
void directory_remove_journal(void);

/* Counts this rank as finished, and returns whether it was the last. */
bool directory_is_last_to_finish(void);

#endif
