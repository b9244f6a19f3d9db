/* Names from a trace, cut to a length that suits a sentence. They may still hold control
 * characters: each format makes them safe in its own way. */
#ifndef MPITRACE_WORDS_NAMES_H
#define MPITRACE_WORDS_NAMES_H

#include <stddef.h>

#include "analyzer/base/units.h"
#include "analyzer/model/openmp.h"

extern const char *const pause_titles[PAUSE_CAUSES];

struct words short_name(const char *name);
const char *routine_name_at(const struct result *result, uint32_t site);
struct words function_text(const char *name);
/* "libsolver.so.3.1+0x1a2b" is "libsolver+0x1a2b". */
struct words address_text(const char *address);
/* "halo.c:12"; empty without a file. */
struct words source_line_text(const char *file, uint32_t line);
/* "exchange (halo.c:12)", or the function alone. Any part may be missing. */
struct words code_text(const char *function, const char *file, uint32_t line);
/* A library's function that has no name is called after its module: "libgfortran". */
struct words library_call_text(const char *name);
/* NULL if the site's stack has none. */
const char *nearest_named_caller(const struct site *site);
/* "halo.c:12 exchange"; without a line, "exchange +0x1a2b"; empty if nothing is known. */
struct words site_text(const struct site *site);
/* The same, but "solve > libhalo+0x1a2b" if only a caller has a name, and with the site's variant:
 * "halo.c:12 exchange #2". */
struct words place_text(const struct result *result, uint32_t site);
/* "MPI_Recv at halo.c:12", "MPI_Recv in exchange" or "MPI_Recv". */
struct words call_text(const struct result *result, uint32_t site);
/* "between MPI_Bcast at io.c:7 and MPI_Recv at halo.c:12", "before ..." or "inside ...". */
struct words cause_text(const struct result *result, const struct cause *cause);
/* "OpenMP loop", and one of the result's openmp_places or nothing. */
struct words construct_text(enum openmp_kind kind);
struct words construct_place_text(const struct result *result, uint32_t place);

/* endings.c. "for rank 1 to send, tag 7", "blocked in solve (a.c:3)", or nothing. */
struct words last_state_text(const struct result *result, const struct last_call *call);

/* printable.c. Text that is safe to show in a terminal. LC_CTYPE must be UTF-8. */

/* A copy in which control characters, those that reorder text and bytes that are not UTF-8 are
 * spelled out, as \x1b or \u202e. Free it. */
char *printable(const char *text);

/* These take printable text. */
size_t columns_of(const char *text);
/* How many bytes of it fit. */
size_t bytes_within(const char *text, size_t columns);

/* stacks.c. Tells apart the sites that differ only in their callers, and fits a stack on one line.
 */

/* Fills in each site's variant and shared_callers. The longest of those that read alike is 1. */
void number_lookalikes(struct result *result);

/* "solve < ... < main (a.c:31)". What does not fit gives way to the nearest named caller, the one
 * that sets the site apart from those that read alike, and the first that has a source line. */
struct words stack_text(const struct site *site);

#endif
