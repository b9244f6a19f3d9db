#include "pmpi/command/witness.h"

#include "otf2out/common/macros.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INSIDE, OUTSIDE };

static struct witness {
    pid_t id; /* 0 if there is none */
    int socket;
} witnesses[2];

/* Whoever signals processes by the command's name or arguments means the command alone. */
static void change_name(char **argv)
{
    prctl(PR_SET_NAME, "signal-witness");
    for (; *argv; argv++)
        memset(*argv, 0, strlen(*argv));
}

static void answer_questions(int socket)
{
    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        bool got = sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
}

static void start(int which, char **argv, void (*clean_up)(void))
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t id = fork();
    if (id == 0) {
        change_name(argv);
        close(ends[0]);
        if (witnesses[INSIDE].id)
            close(witnesses[INSIDE].socket);
        answer_questions(ends[1]);
        if (which == OUTSIDE)
            clean_up();
        _exit(0);
    }
    close(ends[1]);
    if (id < 0) {
        close(ends[0]);
        return;
    }
    if (which == OUTSIDE)
        setpgid(id, id);
    witnesses[which] = (struct witness){id, ends[0]};
}

void witnesses_start(char **argv, void (*clean_up)(void))
{
    start(INSIDE, argv, clean_up);
    start(OUTSIDE, argv, clean_up);
}

void witnesses_dismiss(void)
{
    FOR_EACH (witness, witnesses, COUNT_OF(witnesses)) {
        if (!witness->id)
            continue;
        close(witness->socket);
        /* It may have been stopped with the job, and not continued. */
        if (waitpid(witness->id, NULL, WNOHANG) == 0 && kill(witness->id, SIGCONT) == 0)
            waitpid(witness->id, NULL, 0);
        witness->id = 0;
    }
}

static bool has_got(const struct witness *witness, int number)
{
    enum { PATIENCE_MS = 5000 };
    bool got = false;
    if (!witness->id)
        return false;
    while (recv(witness->socket, &got, sizeof got, MSG_DONTWAIT) > 0) /* answers that came late */
        ;
    return send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, PATIENCE_MS) > 0 &&
           recv(witness->socket, &got, sizeof got, 0) > 0 && got;
}

enum audience witnesses_ask(int signal)
{
    bool inside = has_got(&witnesses[INSIDE], signal);
    return has_got(&witnesses[OUTSIDE], signal) ? ALL_PROCESSES : inside ? OUR_GROUP : ONLY_US;
}
