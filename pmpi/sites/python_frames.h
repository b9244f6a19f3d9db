/* Reads where a thread's Python frames stand, straight from CPython's structures. The interface
 * for that needs the interpreter's lock, allocates, and takes microseconds.
 *
 * Only the thread itself changes its frames, and not while it is in a call to MPI. What is read
 * here only identifies an instruction: the interface still says which line that is. */
#ifndef MPITRACE_SITES_PYTHON_FRAMES_H
#define MPITRACE_SITES_PYTHON_FRAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Offsets in bytes, which a release series never changes. */
struct python_layout {
    const char *series;
    uint8_t top;         /* in the thread's state */
    int8_t top_indirect; /* in what that points to, or negative if it points to the frame */
    uint8_t code, instruction, caller; /* in a frame */
    bool
        entry_frames; /* the chain has frames of the interpreter's own, which the interface skips */
};

struct python_position {
    uintptr_t code; /* 0 past the outermost frame */
    uint32_t instruction;
};

/* For what Py_GetVersion returns. Null for a release or a build whose layout we do not know. */
const struct python_layout *python_layout_of(const char *version);

static inline const void *pointer_at(const void *structure, unsigned offset)
{
    return structure ? *(const void *const *)((const char *)structure + offset) : NULL;
}

/* Frames are null past the outermost. */
static inline const void *python_top_frame(const struct python_layout *layout,
                                           const void *thread_state)
{
    const void *top = pointer_at(thread_state, layout->top);
    return layout->top_indirect < 0 ? top : pointer_at(top, (unsigned)layout->top_indirect);
}

static inline const void *python_caller(const struct python_layout *layout, const void *frame)
{
    return pointer_at(frame, layout->caller);
}

/* An index up to 3.10, and then the lower half of a pointer into the code object. */
static inline struct python_position python_position(const struct python_layout *layout,
                                                     const void *frame)
{
    struct python_position position = {(uintptr_t)pointer_at(frame, layout->code), 0};
    if (frame)
        memcpy(&position.instruction, (const char *)frame + layout->instruction,
               sizeof position.instruction);
    return position;
}

#endif
