/* What the walk of a stack must know of the processor: where the kernel puts its registers, and
 * what .eh_frame leaves unsaid. Any thread, also in a signal handler. */
#ifndef MPITRACE_SAMPLING_PROCESSOR_H
#define MPITRACE_SAMPLING_PROCESSOR_H

#include "pmpi/sampling/frame_rules.h"

struct registers {
    uintptr_t ip, sp, fp;
    uintptr_t link; /* aarch64's link register, or 0 if it is unknown */
    bool fp_known;
};

/* What to ask of a perf event, and how many words it then gives. */
#if defined(__aarch64__)
#define PERF_REGISTER_MASK (0xfULL << 29)
enum { PERF_REGISTER_COUNT = 4 };
#else
#define PERF_REGISTER_MASK (0x7ULL << 6)
enum { PERF_REGISTER_COUNT = 3 };
#endif

struct registers registers_of_perf(const uint64_t words[PERF_REGISTER_COUNT]);

/* From a signal handler's third argument. */
struct registers registers_of_context(const void *context);

/* Replaces the registers at a handler's return by those that the signal interrupted. */
bool registers_of_signal_frame(struct memory_reader *stack, struct registers *registers);

/* The kernel does not tell a blocked thread's frame pointer. False if the stack does not either. */
bool find_frame_pointer(struct memory_reader *stack, struct memory_reader *code,
                        struct registers *registers);

/* For code that has no rules in .eh_frame, but can be recognised by its instructions. */
struct frame_rule rule_of_bare_code(struct memory_reader *code, const struct registers *registers);

/* aarch64 may sign a return address, in its upper bits. */
uintptr_t without_signature(uintptr_t return_address);

#endif
