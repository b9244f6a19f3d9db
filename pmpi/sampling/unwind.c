#include "pmpi/sampling/unwind.h"

#include "pmpi/sampling/code_map.h"

enum step { STEP_TO_CALLER, STEP_AT_END, STEP_UNKNOWN, STEP_UNREADABLE };

static bool read_word(struct unwinder *unwinder, uintptr_t address, uintptr_t *word)
{
    return memory_number(&unwinder->stack_reader, address, sizeof *word, word);
}

static enum step leave_signal_frame(struct unwinder *unwinder, struct registers *registers)
{
    bool read = registers_of_signal_frame(&unwinder->stack_reader, registers);
    registers->ip++;
    return read ? STEP_TO_CALLER : STEP_UNREADABLE;
}

static enum step step_by(struct frame_rule rule, struct unwinder *unwinder,
                         struct registers *registers)
{
    uintptr_t base = (rule.base == BASE_FROM_SP ? registers->sp : registers->fp) +
                     (uintptr_t)(intptr_t)rule.base_offset;
    if (rule.base == BASE_STORED_AT_FP && !read_word(unwinder, base, &base))
        return STEP_UNREADABLE;
    /* Only a function that was interrupted can do without a frame. */
    bool in_link = rule.return_address == RETURN_IN_LINK;
    if (in_link ? !registers->link || base < registers->sp : base <= registers->sp)
        return STEP_UNKNOWN;
    uintptr_t slot =
        (rule.fp == FP_AT_FP ? registers->fp : base) + (uintptr_t)(intptr_t)rule.fp_offset;
    /* An epilogue that has popped the frame pointer still names the place where it was. */
    if (rule.fp == FP_LOST)
        registers->fp_known = false;
    else if (rule.fp != FP_UNCHANGED && slot >= registers->sp)
        registers->fp_known = read_word(unwinder, slot, &registers->fp);
    uintptr_t address = registers->link;
    if (!in_link && !read_word(unwinder, base + (uintptr_t)(intptr_t)rule.return_offset, &address))
        return STEP_UNREADABLE;
    registers->ip = without_signature(address);
    registers->sp = base;
    registers->link = 0;
    return registers->ip ? STEP_TO_CALLER : STEP_AT_END;
}

static enum step step(struct unwinder *unwinder, struct registers *registers)
{
    struct memory_reader *code = &unwinder->other_reader;
    struct frame_rule rule = frame_rule_at(code, registers->ip - 1);
    if (rule.base == BASE_UNKNOWN)
        rule = rule_of_bare_code(code, registers);
    if (rule.base == BASE_NONE)
        return STEP_AT_END;
    if (rule.base == BASE_IN_CONTEXT)
        return leave_signal_frame(unwinder, registers);
    if (rule.base == BASE_UNKNOWN ||
        (rule.base != BASE_FROM_SP && !registers->fp_known &&
         !find_frame_pointer(&unwinder->stack_reader, code, registers)))
        return STEP_UNKNOWN;
    enum step result = step_by(rule, unwinder, registers);
    if (result == STEP_TO_CALLER && !code_map_find(registers->ip - 1) &&
        rule_of_bare_code(code, registers).base == BASE_UNKNOWN)
        return STEP_UNKNOWN;
    return result;
}

static enum step walk(struct unwinder *unwinder, struct registers registers)
{
    struct raw_stack *stack = &unwinder->stack;
    memory_read_afresh(&unwinder->other_reader);
    stack->native_count = stack->python_count = 0;
    enum step last = registers.ip++ ? STEP_TO_CALLER : STEP_UNKNOWN;
    while (last == STEP_TO_CALLER && stack->native_count < MAX_NATIVE_FRAMES) {
        stack->words[stack->native_count++] = registers.ip;
        last = step(unwinder, &registers);
    }
    stack->native_cut = last != STEP_AT_END;
    stack->python_cut = false;
    return last;
}

void unwind_in_place(struct unwinder *unwinder, struct registers registers)
{
    memory_read_afresh(&unwinder->stack_reader);
    walk(unwinder, registers);
}

bool unwind_copy(struct unwinder *unwinder, struct registers registers, const uint8_t *copy,
                 size_t bytes)
{
    memory_read_from_copy(&unwinder->stack_reader, registers.sp, copy, bytes);
    return walk(unwinder, registers) != STEP_UNREADABLE;
}
