/* The stubs and their routes; see routes.h. The only code that depends on the processor. */

/* clang-format off */
#if defined(__x86_64__)

/* r11 holds no argument, and any call may change it. */
#define JUMP                                                                                       \
    "endbr64\n"                                                                                    \
    "leaq 1f(%rip), %r11\n"                                                                        \
    "jmp *(%r11)\n"

/* rax counts the vector registers of a variadic call, such as MPI_Pcontrol. */
#define RESOLVE                                                                                    \
    "endbr64\n"                                                                                    \
    "subq $200, %rsp\n"                                                                            \
    ".cfi_adjust_cfa_offset 200\n"                                                                 \
    ".set .Lat, 0\n"                                                                               \
    ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10\n"                                        \
    "    movq %\\register, .Lat(%rsp)\n"                                                           \
    "    .set .Lat, .Lat + 8\n"                                                                    \
    ".endr\n"                                                                                      \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"                                                             \
    "    movups %xmm\\n, 64 + 16 * \\n(%rsp)\n"                                                    \
    ".endr\n"                                                                                      \
    "movq %r11, %rdi\n"                                                                            \
    "movq 200(%rsp), %rsi\n"                                                                       \
    "movq %rsp, %rdx\n"                                                                            \
    "call route_resolve\n"                                                                         \
    "movq %rax, %r11\n"                                                                            \
    ".set .Lat, 0\n"                                                                               \
    ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10\n"                                        \
    "    movq .Lat(%rsp), %\\register\n"                                                           \
    "    .set .Lat, .Lat + 8\n"                                                                    \
    ".endr\n"                                                                                      \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"                                                             \
    "    movups 64 + 16 * \\n(%rsp), %xmm\\n\n"                                                    \
    ".endr\n"                                                                                      \
    "addq $200, %rsp\n"                                                                            \
    ".cfi_adjust_cfa_offset -200\n"                                                                \
    "jmp *%r11\n"

#elif defined(__aarch64__)

/* x16 and x17 are for this purpose. `hint 34` is a landing pad, for assemblers that lack `bti`. */
#define JUMP                                                                                       \
    "hint 34\n"                                                                                    \
    "adrp x16, 1f\n"                                                                               \
    "add x16, x16, :lo12:1f\n"                                                                     \
    "ldar x17, [x16]\n"                                                                            \
    "br x17\n"

#define EACH_ARGUMENT(pair, single)                                                                \
    pair " x0, x1, [sp, 16]\n"                                                                     \
    pair " x2, x3, [sp, 32]\n"                                                                     \
    pair " x4, x5, [sp, 48]\n"                                                                     \
    pair " x6, x7, [sp, 64]\n"                                                                     \
    single " x8, [sp, 80]\n"                                                                       \
    pair " q0, q1, [sp, 96]\n"                                                                     \
    pair " q2, q3, [sp, 128]\n"                                                                    \
    pair " q4, q5, [sp, 160]\n"                                                                    \
    pair " q6, q7, [sp, 192]\n"

#define RESOLVE                                                                                    \
    "hint 34\n"                                                                                    \
    "stp x29, x30, [sp, -224]!\n"                                                                  \
    ".cfi_def_cfa_offset 224\n"                                                                    \
    ".cfi_offset 29, -224\n"                                                                       \
    ".cfi_offset 30, -216\n"                                                                       \
    "mov x29, sp\n"                                                                                \
    EACH_ARGUMENT("stp", "str")                                                                    \
    "mov x0, x16\n"                                                                                \
    "mov x1, x30\n"                                                                                \
    "add x2, sp, 16\n"                                                                             \
    "bl route_resolve\n"                                                                           \
    "mov x17, x0\n"                                                                                \
    EACH_ARGUMENT("ldp", "ldr")                                                                    \
    "ldp x29, x30, [sp], 224\n"                                                                    \
    ".cfi_restore 29\n"                                                                            \
    ".cfi_restore 30\n"                                                                            \
    ".cfi_def_cfa_offset 0\n"                                                                      \
    "br x17\n"

#else
#error "the front has stubs for x86-64 and aarch64 only"
#endif

#define IN(section, lines) ".pushsection " section "\n" lines ".popsection\n"
#define ROUTES ".data.routes, \"aw\""
#define NAMES ".rodata.route_names, \"a\""
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

#define STUB(name) "stub " #name ", " #name "\n"
#define GROUP(label) IN(ROUTES, LABEL(label))
#define SENTINEL(name) ".weak " #name "\n" IN(".data", ".balign 8\n.quad " #name "\n")

/* A program is bound to a library's first version as it runs, but the linker passes it over. */
#define UNLINKABLE_STUB(name)                                                                      \
    "stub unlinkable_" #name ", " #name "\n"                                                       \
    ".symver unlinkable_" #name ", " #name "@MPITRACE_AT_RUN_TIME\n"

__asm__(
    ".macro stub symbol, name\n"
    ".balign 16\n"
    ".globl \\symbol\n"
    ".type \\symbol, %function\n"
    "\\symbol:\n"
    JUMP
    ".size \\symbol, . - \\symbol\n"
    IN(ROUTES, "1: .quad route_unresolved\n")
    IN(NAMES, ".long 2f - .\n")
    IN(".rodata", "2: .asciz \"\\name\"\n")
    ".endm\n"

    IN(ROUTES, ".balign 8\n")
    IN(NAMES, ".balign 4\n" LABEL(route_names))
    ".pushsection .text\n"
    ".balign 16\n"
    ".type route_unresolved, %function\n"
    LABEL(route_unresolved)
    ".cfi_startproc\n"
    RESOLVE
    ".size route_unresolved, . - route_unresolved\n"

    GROUP(route_of_dlsym)
    STUB(dlsym)
    GROUP(routes_of_libc)
    STUB(dlclose) STUB(pthread_create) STUB(sched_yield)
    STUB(sigaction) STUB(signal) STUB(__sysv_signal)
    STUB(pthread_sigmask) STUB(sigprocmask) STUB(sigaltstack)
    GROUP(route_of_openmp)
    STUB(ompt_start_tool)
    GROUP(routes_of_phases)
    STUB(mpitrace_phase_begin) STUB(mpitrace_phase_begin_)
    STUB(mpitrace_phase_end) STUB(mpitrace_phase_end_)
    GROUP(routes_of_mpi)
#include "generated/stubs.h"
    ".cfi_endproc\n"
    ".popsection\n");
/* clang-format on */
