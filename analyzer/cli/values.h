/* Options' values as people type them: in any case, and with spaces around. */
#ifndef MPITRACE_CLI_VALUES_H
#define MPITRACE_CLI_VALUES_H

#include "analyzer/analyze.h"

/* Also takes _ for -, and a plural for a singular. */
bool is_word(const char *typed, const char *word);
/* The index in a list that ends with NULL, or -1. */
int find_word(const char *typed, const char *const *words);
bool parse_count(const char *typed, size_t *count);
/* "1.5", "250ms", "2 min", "1:30". */
bool parse_seconds(const char *typed, double *seconds);
/* "0-3,8 12", added to the ranges there are. */
bool parse_ranks(const char *typed, struct rank_range **ranges, size_t *count);

#endif
