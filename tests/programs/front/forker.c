/* Forks a child that only exits, while another thread lists the modules, as an unwinder does. */
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t listing, forked;

static int linger(struct dl_phdr_info *module, size_t bytes, void *unused)
{
    (void)module, (void)bytes, (void)unused;
    sem_post(&listing);
    sem_wait(&forked);
    return 1;
}

static void *list(void *unused)
{
    dl_iterate_phdr(linger, NULL);
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&listing, 0, 0);
    sem_init(&forked, 0, 0);
    pthread_create(&thread, NULL, list, NULL);
    sem_wait(&listing);
    if (fork() == 0) {
        alarm(20);
        exit(0);
    }
    sem_post(&forked);
    pthread_join(thread, NULL);
    int status;
    return wait(&status) < 0 || status != 0;
}
