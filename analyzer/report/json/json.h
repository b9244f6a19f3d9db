/* The JSON report: everything that is known, whatever --report, --top and --sort say. */
#ifndef MPITRACE_REPORT_JSON_H
#define MPITRACE_REPORT_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "analyzer/compare/scaling.h"
#include "analyzer/findings/budget.h"
#include "analyzer/findings/findings.h"
#include "analyzer/report/document/document.h"

/* fields.c. Turns the model's structs into JSON objects, as their fields are declared. */

/* Makes Jansson end the program when memory runs out, so that no result needs a check. */
void json_use_checked_memory(void);

/* JSON has no infinity, and Jansson no unsigned integer: those are null and a real. */
json_t *json_figure(double value);
json_t *json_count(uint64_t value);
json_t *json_figures(const double *values, size_t count); /* NULL stands for zeros */
json_t *json_site(const struct result *result, uint32_t site);

/* Where two structs share an object, the keys that every input supplies come first. */
enum which_fields { ALL_FIELDS, BASIC_FIELDS, FURTHER_FIELDS };
/* These return `object`. */
json_t *json_add_some(json_t *object, const struct result *result, const struct field *fields,
                      const void *record, enum which_fields which);
json_t *json_add_fields(json_t *object, const struct result *result, const struct field *fields,
                        const void *record);
json_t *json_record(const struct result *result, const struct field *fields, const void *record);
json_t *json_records(const struct result *result, const struct field *fields, const void *records,
                     size_t count, size_t size);
#define JSON_RECORDS(result, fields, records, count)                                               \
    json_records(result, fields, records, count, sizeof *(records))
/* Gives the object a list of `struct type` under that key. */
#define JSON_ADD_LIST(object, key, result, type, records, count)                                   \
    json_object_set_new(object, key, JSON_RECORDS(result, FIELDS_OF(type), records, count))

void write_json(FILE *out, const struct result *result, const struct findings *findings,
                size_t most_wait_pairs);
void write_scaling_json(FILE *out, const struct scaling *measured, const struct scaling *corrected);
/* A document's tables, each under its key: how --diff is written. */
void write_json_tables(FILE *out, const struct document *document);

/* figures.c. The JSON keys that exist twice: at the top as measured, and under "corrected". */
void json_add_figures(json_t *object, const struct result *result, const struct figures *figures);
void json_add_openmp(json_t *report, const struct result *result, const struct openmp *openmp);
/* Gives each row its time as a share of the budget's total. Returns `rows`. */
json_t *json_add_shares(json_t *rows, const char *time_key, const struct budget *budget);

#endif
