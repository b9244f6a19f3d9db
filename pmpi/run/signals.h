/* Saves the journal when a signal is about to end the process. Our handler runs once, puts back
 * what was there, and has the signal delivered again as it was: the application's handler, the
 * exit status and the core dump are then as without us. */
#ifndef MPITRACE_RUN_SIGNALS_H
#define MPITRACE_RUN_SIGNALS_H

#include <signal.h>

struct signals {
    struct sigaction previous[NSIG];
};

void signals_install(struct signals *signals);

/* Leaves alone a handler that the application has put in our place. */
void signals_remove(struct signals *signals);

/* For the functions that hide the handler from the application. */
void signals_handler(int number, siginfo_t *info, void *context);
int undisguised_sigaction(int number, const struct sigaction *action, struct sigaction *old);

#endif
