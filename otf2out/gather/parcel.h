/* One journal on its way from a node's own disk into the output directory: copied by a process that
 * sees both, or sent in MPI messages to one that sees the directory. The copy appears whole or not
 * at all, and the original goes only once the copy is on the disk. */
#ifndef MPITRACE_GATHER_PARCEL_H
#define MPITRACE_GATHER_PARCEL_H

#include "otf2out/common/failure.h"
#include "otf2out/common/peers.h"

#include <stdint.h>

enum original {
    ORIGINAL_CLOSED,  /* by this very process, so it goes */
    ORIGINAL_UNKNOWN, /* it goes if its rank has surely ended */
    ORIGINAL_STAYS
};

/* Both pass over a journal that is not there, and return whether one is now in the directory. */
bool parcel_copy(const char *path, uint32_t rank, enum original original, const char *directory,
                 struct failure *failure);
/* To rank 0 of `team`. */
bool parcel_send(const char *path, uint32_t rank, enum original original, const struct peers *team,
                 struct failure *failure);
void parcel_send_no_more(const struct peers *team);

/* Takes all that `sender` sends, even after a failure. */
void parcel_receive_all(const char *directory, int sender, const struct peers *team,
                        struct failure *failure);

#endif
