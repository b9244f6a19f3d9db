#include "pmpi/command/child.h"

#include "otf2out/common/macros.h"
#include "pmpi/command/base.h"
#include "pmpi/command/witness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* How long a sender may take to signal the job's processes one after another. */
static const struct timespec spread = {.tv_nsec = 100000000};

static sigset_t all_signals, original_mask;
static struct sigaction original_sigchld;

void children_prepare(void)
{
    sigfillset(&all_signals);
    sigprocmask(SIG_BLOCK, &all_signals, &original_mask);
    /* Were it ignored, the exit status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_sigchld);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static int explain_failed_exec(const char *file, int error)
{
    if (error != ENOENT)
        tell("cannot run %s: %s", file, strerror(error));
    else if (find_program(file, getenv("PATH")))
        tell("cannot run %s: its interpreter is missing", file);
    else if (find_program(file, "."))
        tell("%s: command not found; did you mean ./%s?", file, file);
    else
        tell("%s: command not found", file);
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

noreturn void become(const char *file, char **line)
{
    execvp(file, line);
    exit(explain_failed_exec(file, errno));
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void take_default_action(int number)
{
    sigset_t set = only(number);
    (void)raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool ends_programs(int number)
{
    return !is_stop(number) && number != SIGCHLD && number != SIGCONT && number != SIGWINCH &&
           number != SIGURG;
}

static void pass_on(int number, pid_t child)
{
    sigset_t set = only(number);
    nanosleep(&spread, NULL);
    /* timeout sends it twice: to us, and then to the group. */
    if (number < SIGRTMIN)
        sigtimedwait(&set, NULL, &(struct timespec){0});
    enum audience audience = witnesses_ask(number);
    if (audience == ONLY_US || (audience == OUR_GROUP && getpgid(child) != getpgrp()))
        kill(child, number);
    /* A shell gives its prompt back only when we stop too. */
    if (is_stop(number) && sigpending(&set) == 0 && !sigismember(&set, SIGCONT))
        take_default_action(number);
}

static bool has_ended(pid_t child, int *status)
{
    for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
        if (ended == child)
            return true;
    return false;
}

static void supervise(pid_t child, struct child_end *end)
{
    siginfo_t info;
    while (!has_ended(child, &end->status)) {
        int number = sigwaitinfo(&all_signals, &info);
        /* Our own is a SIGPIPE, from a message. */
        if (number < 0 || number == SIGCHLD || info.si_pid == getpid())
            continue;
        end->signalled |= ends_programs(number);
        if (info.si_pid != child)
            pass_on(number, child);
        else
            witnesses_ask(number);
    }
    /* The signal that ended the child may reach us only now, and is not meant for the next. */
    if (end->status != 0)
        nanosleep(&spread, NULL);
    for (int number; (number = sigtimedwait(&all_signals, NULL, &(struct timespec){0})) > 0;)
        end->signalled |= ends_programs(number);
}

static void enter_child(pid_t parent, char **tool_environment)
{
    /* The one signal that cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_CANNOT_RUN);
    if (tool_environment) {
        environ = tool_environment;
        dup2(STDERR_FILENO, STDOUT_FILENO);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    sigaction(SIGCHLD, &original_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

struct child_end child_run_tool(char **line, char **environment)
{
    int errors[2], error = 0;
    pid_t parent = getpid(), child = pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return (struct child_end){.status = W_EXITCODE(explain_failed_exec(*line, errno), 0)};
    if (child == 0) {
        enter_child(parent, environment);
        execvp(*line, line);
        _exit(write(errors[1], &errno, sizeof errno) > 0 ? EXIT_CANNOT_RUN : EXIT_FAILURE);
    }
    close(errors[1]);
    struct child_end end = {.started = read(errors[0], &error, sizeof error) <= 0};
    close(errors[0]);
    supervise(child, &end);
    if (!end.started)
        end.status = W_EXITCODE(explain_failed_exec(*line, error), 0);
    return end;
}

struct child_end child_run(char **line)
{
    return child_run_tool(line, NULL);
}

void children_await_orphans(void)
{
    enum { MOST_PAUSES = 50 };
    for (int pauses = 0; pauses < MOST_PAUSES;) {
        pid_t ended = waitpid(-1, NULL, WNOHANG);
        if (ended < 0)
            return;
        if (ended == 0 && ++pauses)
            nanosleep(&spread, NULL);
    }
}

noreturn void end_like(int status)
{
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));
    /* Our core would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(WTERMSIG(status), SIG_DFL);
    take_default_action(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}
