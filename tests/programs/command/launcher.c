/* Stands in for the launcher whose name it is given. It prints its arguments and environment, or,
 * with the argument "signals", each signal that it gets until SIGUSR2. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void show_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (int number = getpid(); number != SIGUSR2; number = sigwaitinfo(&all, NULL))
        dprintf(STDOUT_FILENO, "%d\n", number);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "signals") == 0) {
        show_signals();
        return 0;
    }
    char name[16];
    prctl(PR_GET_NAME, name);
    printf("variable process name=%s%c", name, 0);
    for (int i = 1; i < argc; i++)
        printf("argument %s%c", argv[i], 0);
    for (char **variable = environ; *variable; variable++)
        printf("variable %s%c", *variable, 0);
    return 0;
}
