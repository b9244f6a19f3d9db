/* A job's profile as two tables, each with the longest time first. */
#ifndef MPITRACE_PROFILE_TABLE_H
#define MPITRACE_PROFILE_TABLE_H

#include "otf2out/profile/profile.h"

struct profile_row {
    uint32_t region;           /* its entry */
    const struct place *place; /* of a call site, if known */
    uint64_t totals[SITE_TOTALS];
    uint64_t *ns_by_rank; /* of a routine */
};

typedef VECTOR(struct profile_row) profile_rows;

struct profile_table {
    const struct job *job;
    profile_rows routines, sites;
    double wall_s, span_s;
};

void profile_table_fill(struct profile_table *table, const struct job *job,
                        const struct places *places);
void profile_table_free(struct profile_table *table);

void profile_summarise(const struct profile_table *table, char *text, size_t capacity);

#endif
