/* Ends a process as it compresses its first bytes: by the signal INTERRUPT, or with 0 as the
 * analyzer does when memory runs out. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int deflate(void *stream, int flush)
{
    (void)stream, (void)flush;
    const char *text = getenv("INTERRUPT");
    int number = text ? (int)strtol(text, NULL, 10) : 0;
    if (!number)
        quick_exit(1);
    kill(getpid(), number);
    for (;;)
        pause();
}
