/* The back end's thread-local words that must be read without a call, as in a wrapper or a signal
 * handler. A library that is loaded late may find no room for such words, so the front has them. */
#ifndef MPITRACE_FRONT_THREAD_WORDS_H
#define MPITRACE_FRONT_THREAD_WORDS_H

#include "otf2out/common/macros.h"

#include <stdbool.h>

#define THREAD_WORD(type, name)                                                                    \
    extern EXPORT _Thread_local type name __asm__("mpitrace_" #name)                               \
        __attribute__((tls_model("initial-exec")))

THREAD_WORD(struct thread *, this_thread);
THREAD_WORD(struct sampled_thread *, this_sampled_thread);
THREAD_WORD(bool, starting_background_thread); /* inside background_thread_start */

#endif
