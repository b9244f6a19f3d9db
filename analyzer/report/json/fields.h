/* Turns the model's structs into JSON objects from lists of their members, so that a key is always
 * the member's name. */
#ifndef MPITRACE_REPORT_JSON_FIELDS_H
#define MPITRACE_REPORT_JSON_FIELDS_H

#include <jansson.h>

#include "analyzer/model/result.h"

enum field_type {
    FIELD_REAL,
    FIELD_U64,
    FIELD_U32, /* NONE is null */
    FIELD_BOOL,
    FIELD_TEXT, /* NULL is null */
    FIELD_BY_RANK,
    FIELD_SIZES,
    FIELD_SITE, /* an index, written as the thing that it stands for */
    FIELD_COMM,
    FIELD_NODE,
    FIELD_CHOICE, /* an enum, written as its name */
    FIELD_WAIT_KIND,
    FIELD_INSTANCE,
    FIELD_MEMBERS /* a struct whose members join the object */
};

/* A list of fields ends with one that has no key. */
struct field {
    const char *key;
    size_t offset;
    enum field_type type;
    const struct field *members;
    const char *const *choices;
};

// clang-format off
#define FIELD_AS(kind, record, member, ...)                                                        \
    {.key = #member, .offset = offsetof(struct record, member), .type = (kind), __VA_ARGS__}
#define FIELD(record, member)                                                                      \
    FIELD_AS(_Generic(((struct record *)0)->member, double: FIELD_REAL, uint64_t: FIELD_U64,       \
                      uint32_t: FIELD_U32, bool: FIELD_BOOL, const char *: FIELD_TEXT,             \
                      double *: FIELD_BY_RANK, uint64_t *: FIELD_SIZES), record, member, )
// clang-format on

/* Makes Jansson end the program when memory runs out, so that no result needs a check. */
void json_use_checked_memory(void);

/* JSON has no infinity, and Jansson no unsigned integer: those are null and a real. */
json_t *json_figure(double value);
json_t *json_count(uint64_t value);
json_t *json_by_rank(const struct result *result, const double *values);
json_t *json_site(const struct result *result, uint32_t site);

/* Returns `object`. */
json_t *json_add_fields(json_t *object, const struct result *result, const struct field *fields,
                        const void *record);
json_t *json_record(const struct result *result, const struct field *fields, const void *record);
json_t *json_records(const struct result *result, const struct field *fields, const void *records,
                     size_t count, size_t size);
#define JSON_RECORDS(result, fields, records, count)                                               \
    json_records(result, fields, records, count, sizeof *(records))

#endif
