/* The fuzz target, for libFuzzer and for the seeded driver in mutate.c. */
#ifndef MPITRACE_TESTS_FUZZ_H
#define MPITRACE_TESTS_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the journal converted. Aborts if the result is not valid. */
bool fuzz_one(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
