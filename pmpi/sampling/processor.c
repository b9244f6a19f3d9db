#include "pmpi/sampling/processor.h"

#include "pmpi/sampling/code_map.h"

#include <signal.h>
#include <ucontext.h>

#if defined(__aarch64__)

enum { FP = 29, LINK = 30, INSTRUCTION_BYTES = 4 };

/* A signal's context has them in this order too. */
struct registers registers_of_perf(const uint64_t words[PERF_REGISTER_COUNT])
{
    return (struct registers){
        .fp = words[0], .link = words[1], .sp = words[2], .ip = words[3], .fp_known = true};
}

struct registers registers_of_context(const void *context)
{
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
    return registers_of_perf(
        (uint64_t[]){saved->regs[FP], saved->regs[LINK], saved->sp, saved->pc});
}

bool registers_of_signal_frame(struct memory_reader *stack, struct registers *registers)
{
    uintptr_t saved =
        registers->sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs[FP]);
    uint64_t words[PERF_REGISTER_COUNT];
    for (size_t i = 0; i < PERF_REGISTER_COUNT; i++)
        if (!memory_number(stack, saved + i * sizeof *words, sizeof *words, &words[i]))
            return false;
    *registers = registers_of_perf(words);
    return true;
}

/* Hardly needed: the C library's blocking functions save it, so it is known from their callers on.
 */
bool find_frame_pointer(struct memory_reader *stack, struct memory_reader *code,
                        struct registers *registers)
{
    (void)stack, (void)code, (void)registers;
    return false;
}

static bool is_instruction(struct memory_reader *code, uintptr_t address, uint32_t instruction)
{
    uint64_t found;
    return memory_number(code, address, INSTRUCTION_BYTES, &found) && found == instruction;
}

static bool returns_from_signal(struct memory_reader *code, uintptr_t address)
{
    const uint32_t mov_x8_rt_sigreturn = 0xd2801168, svc_0 = 0xd4000001;
    return is_instruction(code, address, mov_x8_rt_sigreturn) &&
           is_instruction(code, address + INSTRUCTION_BYTES, svc_0);
}

/* A linker's stub jumps on with the stack untouched, but for the one that calls the loader. */
static bool is_in_stub(struct memory_reader *code, uintptr_t address)
{
    enum { LONGEST_STUB_BYTES = 6 * INSTRUCTION_BYTES, PUSH_TO_JUMP_BYTES = 4 * INSTRUCTION_BYTES };
    const uint32_t br_x17 = 0xd61f0220, push_x16_x30 = 0xa9bf7bf0;
    for (uintptr_t jump = address; jump - address < LONGEST_STUB_BYTES; jump += INSTRUCTION_BYTES)
        if (is_instruction(code, jump, br_x17))
            return !is_instruction(code, jump - PUSH_TO_JUMP_BYTES, push_x16_x30);
    return false;
}

struct frame_rule rule_of_bare_code(struct memory_reader *code, const struct registers *registers)
{
    if (returns_from_signal(code, registers->ip))
        return (struct frame_rule){.base = BASE_IN_CONTEXT};
    if (registers->link && is_in_stub(code, registers->ip - 1))
        return (struct frame_rule){.base = BASE_FROM_SP, .return_address = RETURN_IN_LINK};
    return (struct frame_rule){.base = BASE_UNKNOWN};
}

uintptr_t without_signature(uintptr_t return_address)
{
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which a processor without signatures ignores */
    return link;
}

#else

struct registers registers_of_context(const void *context)
{
    const greg_t *saved = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return registers_of_perf(
        (uint64_t[]){(uint64_t)saved[REG_RBP], (uint64_t)saved[REG_RSP], (uint64_t)saved[REG_RIP]});
}

struct registers registers_of_perf(const uint64_t words[PERF_REGISTER_COUNT])
{
    return (struct registers){.fp = words[0], .sp = words[1], .ip = words[2], .fp_known = true};
}

bool registers_of_signal_frame(struct memory_reader *stack, struct registers *registers)
{
    enum { WORD = sizeof(greg_t) };
    uintptr_t saved = registers->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    registers->fp_known = true;
    return memory_number(stack, saved + REG_RIP * sizeof(greg_t), WORD, &registers->ip) &&
           memory_number(stack, saved + REG_RSP * sizeof(greg_t), WORD, &registers->sp) &&
           memory_number(stack, saved + REG_RBP * sizeof(greg_t), WORD, &registers->fp);
}

static bool follows_call_of(struct memory_reader *code, uintptr_t address, uintptr_t function)
{
    enum { CALL_BYTES = 5, CALL_OPCODE = 0xe8 };
    uint64_t call;
    return code_map_find(address) && memory_number(code, address - CALL_BYTES, CALL_BYTES, &call) &&
           (call & 0xff) == CALL_OPCODE &&
           address + (uintptr_t)(intptr_t)(int32_t)(call >> 8) == function;
}

/* It points just below the function's return address, and that can be recognised if the call was a
 * direct one. */
bool find_frame_pointer(struct memory_reader *stack, struct memory_reader *code,
                        struct registers *registers)
{
    enum { LARGEST_FRAME_BYTES = 32 << 10 };
    uintptr_t function = function_start_of(code, registers->ip - 1), word;
    for (uintptr_t fp = registers->sp; fp - registers->sp < LARGEST_FRAME_BYTES &&
                                       memory_number(stack, fp + sizeof fp, sizeof word, &word);
         fp += sizeof fp) {
        if (follows_call_of(code, word, function)) {
            registers->fp = fp;
            return registers->fp_known = true;
        }
    }
    return false;
}

struct frame_rule rule_of_bare_code(struct memory_reader *code, const struct registers *registers)
{
    (void)code, (void)registers;
    return (struct frame_rule){.base = BASE_UNKNOWN};
}

uintptr_t without_signature(uintptr_t return_address)
{
    return return_address;
}

#endif
