/* Who waits for whom in one instance of a collective. Private to match/. */
#ifndef MPITRACE_MATCH_MEETING_H
#define MPITRACE_MATCH_MEETING_H

#include "analyzer/match/matcher.h"

struct meeting {
    struct matcher *matcher;
    uint32_t count;
    const struct operation_record **members;
    const struct operation_record **by_rank; /* NULL for a rank that is no member */
    uint32_t *nodes;                         /* scratch space, with room for all ranks and one */
    uint32_t *joins;
};

/* For a whole instance, whose members are in the communicator's order. */
void tie_members(struct meeting *meeting);
/* For one that lacks members: no wait is named, but the replay keeps the rest together. */
void tie_loosely(struct meeting *meeting);

#endif
