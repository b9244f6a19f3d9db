/* Reads the values of settings as people type them: in any case, with or without spaces before
 * the unit, whatever the application's locale. Each returns false for a value that is not one. */
#ifndef MPITRACE_COMMON_VALUES_H
#define MPITRACE_COMMON_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies `text` without the spaces, line ends and pair of quotes around it. False if too long. */
bool value_trim(const char *text, char *trimmed, size_t capacity);
bool value_of_variable(const char *name, char *trimmed, size_t capacity);

/* The position of `text` among `words`, which are separated by '|', or -1. */
int value_word(const char *text, const char *words);

bool value_switch(const char *text, bool *on);

/* "512K", "1.5 GiB", "64mb": all in powers of 1024. */
bool value_size(const char *text, uint64_t *bytes);

/* Seconds, unless it has a unit from us to h. */
bool value_time(const char *text, double *seconds);

/* "2:10", "500ms:", ":1.5min". `to_s` is 0 for no end. */
bool value_window(const char *text, double *from_s, double *to_s);

/* Whether `rank` is in a list such as "0, 4-7". */
bool value_ranks(const char *text, int rank, bool *listed);

/* Steps through a list separated by commas or spaces; null at its end. */
const char *value_next_item(const char *text, size_t *length);

/* Whether MPITRACE_MODE asks for a trace, before or without the reading of the settings. */
bool variables_ask_for_trace(void);

#endif
