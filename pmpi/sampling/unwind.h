/* Walks a stack, or a copy of one, through code without frame pointers. It takes no lock, allocates
 * nothing and cannot fault, so a signal handler may call it. */
#ifndef MPITRACE_SAMPLING_UNWIND_H
#define MPITRACE_SAMPLING_UNWIND_H

#include "pmpi/sampling/processor.h"

enum { MAX_NATIVE_FRAMES = 160, MAX_PYTHON_FRAMES = 64 };

/* Innermost first: return addresses, then a code object and an instruction for each Python frame.
 * An interrupted instruction is given as its address plus 1, like a return address. */
struct raw_stack {
    uint16_t native_count, python_count;
    bool native_cut, python_cut; /* there are more callers, which are unknown */
    uint64_t words[MAX_NATIVE_FRAMES + 2 * MAX_PYTHON_FRAMES];
};

/* Too large for a signal handler's stack. */
struct unwinder {
    struct memory_reader stack_reader, other_reader;
    struct raw_stack stack;
};

static inline size_t raw_stack_words(const struct raw_stack *stack)
{
    return stack->native_count + 2 * (size_t)stack->python_count;
}

/* Both fill `unwinder->stack`. The second returns false if the stack went on past the copy. */
void unwind_in_place(struct unwinder *unwinder, struct registers registers);
bool unwind_copy(struct unwinder *unwinder, struct registers registers, const uint8_t *copy,
                 size_t bytes);

#endif
