/* Keeps those items of a stream that have the lowest scores, in their order, in bounded memory.
 * Private to sketch/. */
#ifndef MPITRACE_SKETCH_SIEVE_H
#define MPITRACE_SKETCH_SIEVE_H

#include <stddef.h>

/* An item is a struct that begins with its score, a double. */
struct sieve {
    void *items;
    size_t item_size;
    size_t count;
    size_t most;
    double limit; /* every item that scored below it is kept; INFINITY if none was dropped */
};

struct sieve sieve_new(size_t item_size, size_t most);
void sieve_offer(struct sieve *sieve, const void *item);
/* Until this is called, it may hold twice as many as it should. */
void sieve_settle(struct sieve *sieve);

#endif
