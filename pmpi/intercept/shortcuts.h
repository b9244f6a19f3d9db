/* A usual call that has the same arguments as the last one from its site needs no hooks: its
 * pattern keeps the transfer that they worked out. For the wrappers of single transfers, which are:
 *
 *     call_begin_if_usual(...);
 *     if (shortcut_take(..., x_signature(...))) {
 *         PMPI_X(...);
 *         shortcut_end(...);
 *     } else ...
 */
#ifndef MPITRACE_INTERCEPT_SHORTCUTS_H
#define MPITRACE_INTERCEPT_SHORTCUTS_H

#include "pmpi/intercept/hooks.h"

/* For an after hook that has recorded `transfer`, which must follow from `signature` alone. Of a
 * blocking receive, the size may differ next time. */
void shortcut_offer(const struct call *call, struct signature signature,
                    const struct transfer *transfer);

/* In place of the before hook. False with nothing done. */
bool shortcut_take(struct call *call, struct signature signature);

/* In place of call_end and all after it. `status` is a blocking receive's. */
void shortcut_end(struct call *call, struct signature signature, const MPI_Status *status,
                  const MPI_Request *request, int result);

#endif
