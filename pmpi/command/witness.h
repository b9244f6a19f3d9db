/* Tells whom else a signal went to. A terminal, timeout and batch systems signal many processes at
 * once, and a launcher that got a signal twice would kill its ranks without letting them clean up.
 * The kernel does not say how a signal was addressed. So two idle children collect signals, one in
 * the command's process group and one outside it. */
#ifndef MPITRACE_COMMAND_WITNESS_H
#define MPITRACE_COMMAND_WITNESS_H

enum audience { ONLY_US, OUR_GROUP, ALL_PROCESSES };

/* With all signals blocked. The one outside calls `clean_up` when they are dismissed, or when the
 * command is killed. They overwrite their copy of `argv`. */
void witnesses_start(char **argv, void (*clean_up)(void));
void witnesses_dismiss(void);

/* Of a signal that the command got a moment ago. */
enum audience witnesses_ask(int signal);

#endif
