/* What a team needs of MPI. The tools link none: each back end has this as a small library, which
 * team.c loads under a launcher. All but `start` are over MPI_COMM_WORLD. For team.c alone. */
#ifndef MPITRACE_COMMON_TEAM_MPI_H
#define MPITRACE_COMMON_TEAM_MPI_H

#include "otf2out/common/macros.h"
#include "otf2out/common/team.h"

/* One prefix may hold back ends of several releases. Raise this with any change here. */
enum { TEAM_INTERFACE = 1 };

struct team_mpi {
    unsigned interface;
    struct peers (*start)(int *argc, char ***argv);
    void (*finish)(void);
    int (*size_on_node)(void);
    void (*sum)(uint64_t *values, int count);
    void (*max)(int64_t *value);
    void (*tell_each)(const uint64_t *sent, uint64_t *received, int count);
    void (*deliver)(const struct parcel *parcels, size_t count);
};

extern EXPORT const struct team_mpi mpitrace_team_mpi;

#endif
