/* Runs the user's command, and then the tools, so that a signal has the effect on them that it
 * would have without the command in between. */
#ifndef MPITRACE_COMMAND_CHILD_H
#define MPITRACE_COMMAND_CHILD_H

#include <stdbool.h>
#include <stdnoreturn.h>

struct child_end {
    int status;     /* as wait gives it */
    bool started;   /* if not, that has been explained */
    bool signalled; /* the command was sent a signal that ends programs */
};

/* Blocks all signals, for good. Children start with the signals as they were. */
void children_prepare(void);

struct child_end child_run(char **line);

/* A tool has `environment` and no input, and its output goes to standard error. */
struct child_end child_run_tool(char **line, char **environment);

/* Waits a little for the processes that a child has left behind. */
void children_await_orphans(void);

/* Replaces this process by the program in `file`, or explains why not and exits as a shell does. */
noreturn void become(const char *file, char **line);

/* Ends this process with the same exit status, or by the same signal. */
noreturn void end_like(int status);

#endif
