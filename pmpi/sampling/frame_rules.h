/* How to get from a frame to its caller's, as a module's .eh_frame says. Only the stack pointer,
 * the frame pointer and the return address are followed, which is all that compilers need. Any
 * thread, also in a signal handler. */
#ifndef MPITRACE_SAMPLING_FRAME_RULES_H
#define MPITRACE_SAMPLING_FRAME_RULES_H

#include "pmpi/sampling/memory.h"

/* How to find the frame's base: the caller's stack pointer. */
enum frame_base {
    BASE_UNKNOWN,
    BASE_NONE,         /* the outermost frame */
    BASE_FROM_SP,      /* the stack pointer plus the offset */
    BASE_FROM_FP,      /* the frame pointer plus the offset */
    BASE_STORED_AT_FP, /* the word at that address, in a frame that realigns the stack */
    BASE_IN_CONTEXT    /* the kernel's frame for a signal handler */
};

/* Where the caller's frame pointer is. */
enum saved_fp { FP_UNCHANGED, FP_AT_BASE, FP_AT_FP, FP_LOST };

/* Where the return address is. A call on aarch64 leaves it in the link register. */
enum saved_return { RETURN_IN_LINK, RETURN_AT_BASE, RETURN_NONE, RETURN_LOST };

struct frame_rule {
    int32_t base_offset, fp_offset, return_offset;
    uint8_t base, fp, return_address;
};

struct frame_rule frame_rule_at(struct memory_reader *reader, uintptr_t address);

/* 0 if it is unknown. */
uintptr_t function_start_of(struct memory_reader *reader, uintptr_t address);

#endif
