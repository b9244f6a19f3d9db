/* Figures as a person reads them: three digits and a unit, in ASCII. */
#ifndef MPITRACE_BASE_UNITS_H
#define MPITRACE_BASE_UNITS_H

#include <stddef.h>

/* Returned by value, so that seconds_text(t).text can be an argument of printf. */
struct words {
    char text[320];
};

struct words words_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct words seconds_text(double seconds);            /* "12.3 ms" */
struct words bytes_text(double bytes);                /* "1.50 MiB" */
struct words count_text(double count);                /* "12,345" */
struct words share_text(double share);                /* "12.3%" */
struct words percent_text(double share);              /* "12%", for a sentence */
struct words factor_text(double factor);              /* "1.85 x" */
struct words counted(double count, const char *noun); /* "1 rank", "2 ranks" */

#endif
