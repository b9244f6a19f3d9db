/* Runs the fuzz target on seeded changes of a journal, with any compiler. Prints how many of them
 * converted.
 *
 *     mutate JOURNAL SEED ROUNDS
 */
#include "tests/otf2out/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20, LONGEST_RUN = 10 };

/* In place, so that the chunks' lengths stay right. */
static void change(uint8_t *data, size_t size, unsigned short state[3])
{
    size_t at = (size_t)nrand48(state) % (size - LONGEST_RUN);
    size_t run = 1 + (size_t)nrand48(state) % LONGEST_RUN;
    switch (nrand48(state) % 4) {
    case 0:
        data[at] ^= (uint8_t)(1 << nrand48(state) % 8);
        break;
    case 1: /* an item's kind, or an id */
        data[at] = (uint8_t)(nrand48(state) % 48);
        break;
    case 2: /* a huge number */
        memset(data + at, 0xff, run - 1);
        data[at + run - 1] = 0x7f;
        break;
    default:
        memmove(data + at, data + (size_t)nrand48(state) % (size - LONGEST_RUN), run);
    }
}

int main(int argc, char **argv)
{
    static uint8_t original[MOST_BYTES], changed[MOST_BYTES];
    FILE *file = argc == 4 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    size_t size = fread(original, 1, sizeof original, file);
    fclose(file);
    if (size <= LONGEST_RUN)
        return EXIT_FAILURE;
    unsigned short state[3] = {(unsigned short)strtoul(argv[2], NULL, 10)};
    unsigned converted = 0;
    for (unsigned long rounds = strtoul(argv[3], NULL, 10); rounds > 0; rounds--) {
        memcpy(changed, original, size);
        for (long changes = nrand48(state) % 8; changes >= 0; changes--)
            change(changed, size, state);
        converted += fuzz_one(changed, size);
    }
    printf("%u\n", converted);
    return EXIT_SUCCESS;
}
