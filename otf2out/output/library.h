/* libotf2, made safe to call inside an application: it prints nothing, communicates with nobody,
 * holds one chunk per writer, and is not touched again after an error, when it would crash. */
#ifndef MPITRACE_OUTPUT_LIBRARY_H
#define MPITRACE_OUTPUT_LIBRARY_H

#include "otf2out/common/failure.h"
#include "otf2out/common/macros.h"

#include <otf2/otf2.h>

/* Between these two, libotf2's errors on this thread go to `failure`. They do not nest. */
void library_enter(struct failure *failure);
void library_leave(void);

/* Makes a call of libotf2, unless something has failed already. */
#define LIBRARY_CALL(failure, call)                                                                \
    (RARELY(failed(failure)) ? (void)0 : library_check(failure, call))

static inline void library_check(struct failure *failure, OTF2_ErrorCode code)
{
    if (RARELY(code != OTF2_SUCCESS))
        fail(failure, "libotf2: %s", OTF2_Error_GetDescription(code));
}

enum handle_role {
    HANDLE_EVENTS,            /* one location's .evt file, in <folder>/trace/, which must exist */
    HANDLE_LOCAL_DEFINITIONS, /* its .def file */
    HANDLE_GLOBAL             /* the anchor and the global definitions; <folder>/trace/ must not */
};

/* An OTF2 archive object of its own for each file, with the one writer that its role needs. */
struct handle {
    OTF2_Archive *archive;
    OTF2_EvtWriter *events;
    OTF2_DefWriter *local_definitions;
    OTF2_GlobalDefWriter *global_definitions;

    struct failure *failure;
    void *chunk;
    bool chunk_in_use;
    struct handle *next_abandoned;
};

/* Null on failure. An archive's definition files must all have the same `largest_list`: the most
 * members of any group or mapping table. */
struct handle *handle_open(const char *folder, enum handle_role role, OTF2_LocationRef location,
                           uint64_t largest_list, struct failure *failure);

/* Writes the file out, or abandons it after a failure. Takes null too. */
void handle_close(struct handle *handle);

#endif
