#include "analyzer/report/json/json.h"

#include <stdlib.h>

#include "analyzer/findings/trust.h"

enum { SCHEMA = 1 };

static const char *const pause_keys[PAUSE_CAUSES] = {"unknown", "buffer_wait", "sync_flush",
                                                     "flusher_cpu", "bookkeeping"};

static json_t *pauses_of(const struct result *result, const struct pauses *all,
                         const struct pauses *by_cause)
{
    json_t *causes = json_object();
    for (int cause = 0; cause < PAUSE_CAUSES; cause++)
        json_object_set_new(causes, pause_keys[cause],
                            json_record(result, FIELDS_OF(pauses), &by_cause[cause]));
    return json_pack("{so so so so}", "pauses", json_count(all->count), "paused_s",
                     json_figure(all->time_s), "longest_s", json_figure(all->longest_s), "by_cause",
                     causes);
}

static json_t *verdict_of(const struct result *result)
{
    struct trust trust = trust_in(result);
    json_t *reasons = json_array();
    FOR_EACH (doubt, trust.doubts, trust.doubt_count)
        json_array_append_new(reasons,
                              json_pack("{ss ss ss}", "kind", doubt->key, "level",
                                        trust_level_key(doubt->level), "text", doubt->text.text));
    return json_pack("{ss so so ss ss so}", "level", trust.key, "distortion",
                     json_figure(trust.distortion), "uncertainty", json_figure(trust.uncertainty),
                     "text", trust.verdict.text, "advice", trust.advice.text, "reasons", reasons);
}

static json_t *flush_of(const struct result *result)
{
    const struct flush *flush = &result->flush;
    json_t *object = pauses_of(result, &flush->all, flush->by_cause);
    json_t *by_rank = json_array(), *ranks = json_array();
    FOR_EACH (rank, flush->by_rank, result->run.ranks) {
        json_t *row = pauses_of(result, &rank->all, rank->by_cause);
        json_array_append_new(ranks, json_add_fields(row, result, FIELDS_OF(rank_flush), rank));
        json_array_append_new(by_rank, json_figure(rank->all.time_s));
    }
    json_object_set_new(object, "by_rank", by_rank);
    json_object_set_new(object, "ranks", ranks);
    if (result->has.corrected)
        json_object_set_new(object, "verdict", verdict_of(result));
    return json_add_fields(object, result, FIELDS_OF(flush), flush);
}

static json_t *what_if_of(const struct result *result)
{
    json_t *changes = json_array();
    FOR_EACH (change, result->what_if->changes, result->what_if->change_count)
        json_array_append_new(changes, json_string(*change));
    return json_add_fields(json_pack("{so}", "changes", changes), result, FIELDS_OF(what_if),
                           result->what_if);
}

static void add_trace_parts(json_t *report, const struct result *result)
{
    json_t *settings = json_object();
    FOR_EACH (setting, result->settings, result->setting_count)
        json_object_set_new(settings, setting->name, json_string(setting->value));
    json_object_set_new(report, "settings", settings);
    JSON_ADD_LIST(report, "comms", result, comm, result->comms, result->comm_count);
    JSON_ADD_LIST(report, "files", result, file_io, result->files, result->file_count);

    JSON_ADD_LIST(report, "last_calls", result, last_call, result->last_calls,
                  result->last_call_count);
    json_t *cycle = json_array();
    for (size_t i = 0; i < result->deadlock_length; i++)
        json_array_append_new(cycle, json_integer(result->deadlock[i]));
    json_object_set_new(report, "deadlock", cycle);
    json_add_openmp(report, result, result->measured.openmp);
    if (result->thread_count)
        JSON_ADD_LIST(report, "threads", result, thread_usage, result->threads,
                      result->thread_count);
}

static void dump(FILE *out, json_t *value, size_t flags)
{
    json_dumpf(value, out, flags | JSON_REAL_PRECISION(16));
    json_decref(value);
}

/* Tables of pairs of ranks can have millions of rows, too many to hold as JSON values at once. */
static void dump_rows(FILE *out, const struct result *result, const char *key,
                      const struct field *fields, const void *rows, size_t count, size_t size)
{
    fprintf(out, ",\"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        dump(out, json_record(result, fields, (const char *)rows + i * size), 0);
    }
    fputs("]\n", out);
}

/* The members of the object, and after them the longest of the figures' waits by pair of ranks. */
static void dump_with_pairs(FILE *out, json_t *object, const struct result *result,
                            const struct figures *figures, size_t most_pairs)
{
    size_t kept = figures->rank_wait_count < most_pairs ? figures->rank_wait_count : most_pairs;
    struct rank_wait rest = {0};
    for (size_t i = kept; i < figures->rank_wait_count; i++) {
        rest.time_s += figures->rank_waits[i].time_s;
        rest.count += figures->rank_waits[i].count;
    }
    if (result->has.messages)
        json_object_set_new(object, "rank_waits_left_out",
                            json_pack("{so so so}", "rows",
                                      json_count(figures->rank_wait_count - kept), "time_s",
                                      json_figure(rest.time_s), "count", json_count(rest.count)));
    dump(out, object, JSON_INDENT(1) | JSON_EMBED);
    if (result->has.messages)
        dump_rows(out, result, "rank_waits", FIELDS_OF(rank_wait), figures->rank_waits, kept,
                  sizeof rest);
}

static json_t *warnings_of(const struct result *result, size_t most_pairs)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < result->warning_count; i++)
        json_array_append_new(warnings, json_pack("{ss}", "text", result->warnings[i]));
    if (result->measured.rank_wait_count > most_pairs ||
        result->corrected.rank_wait_count > most_pairs)
        json_array_append_new(
            warnings, json_pack("{ss}", "text",
                                words_of("rank_waits has only its longest %s, and "
                                         "rank_waits_left_out sums the rest; --wait-pairs all "
                                         "lists them",
                                         counted((double)most_pairs, "row").text)
                                    .text));
    return warnings;
}

void write_json(FILE *out, const struct result *result, const struct findings *findings,
                size_t most_wait_pairs)
{
    json_t *report = json_pack("{si}", "schema", SCHEMA);
    if (result->what_if)
        json_object_set_new(report, "what_if", what_if_of(result));
    json_add_figures(report, result, &result->measured);
    if (result->has.messages)
        json_object_set_new(report, "messages",
                            json_record(result, FIELDS_OF(messages), &result->messages));
    if (result->measured.sampled)
        json_object_set_new(report, "sampling",
                            json_record(result, FIELDS_OF(sampling), &result->sampling));
    if (result->has.flush && !result->what_if)
        json_object_set_new(report, "flush", flush_of(result));
    if (result->has.events) {
        add_trace_parts(report, result);
    } else {
        struct trace_size size = estimate_trace_size(result);
        json_object_set_new(report, "trace_size",
                            json_record(result, FIELDS_OF(trace_size), &size));
        free(size.exclude);
    }
    struct budget budget = budget_of(result, figures_of(result, false));
    json_t *found = JSON_RECORDS(result, FIELDS_OF(finding), findings->items, findings->count);
    json_object_set_new(report, "findings", json_add_shares(found, "cost_s", &budget));
    json_object_set_new(report, "warnings", warnings_of(result, most_wait_pairs));
    fputc('{', out);
    dump_with_pairs(out, report, result, &result->measured, most_wait_pairs);
    if (result->has.corrected) {
        json_t *corrected = json_object();
        json_add_figures(corrected, result, &result->corrected);
        json_add_openmp(corrected, result, result->corrected.openmp);
        fputs(",\"corrected\": {", out);
        dump_with_pairs(out, corrected, result, &result->corrected, most_wait_pairs);
        fputs("}\n", out);
    }
    if (result->has.events) {
        dump_rows(out, result, "matrix", FIELDS_OF(traffic), result->matrix, result->matrix_count,
                  sizeof *result->matrix);
        dump_rows(out, result, "links", FIELDS_OF(link), result->links, result->link_count,
                  sizeof *result->links);
    }
    fputs("}\n", out);
}

static json_t *rows_of(const struct table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            const struct cell *cell = cell_at(table, row, i);
            if (column->key)
                json_object_set_new(object, column->key,
                                    column->type == CELL_TEXT ? json_pack("s?", cell->text)
                                    : column->type == CELL_COUNT
                                        ? json_count((uint64_t)cell->number)
                                        : json_figure(cell->number));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

static json_t *scaled_code_of(const struct scaling *scaling, const struct scaled_code *all,
                              size_t count)
{
    json_t *rows = json_array();
    FOR_EACH (code, all, count) {
        json_t *row = json_record(scaling->largest->result, FIELDS_OF(scaled_code), code);
        json_object_set_new(row, "by_run", json_figures(code->by_run, scaling->run_count));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *scaling_of(const struct scaling *scaling)
{
    json_t *object = json_pack("{ss}", "kind", scaling->is_weak ? "weak" : "strong");
    JSON_ADD_LIST(object, "runs", scaling->largest->result, scaled_run, scaling->runs,
                  scaling->run_count);
    if (scaling->function_count)
        json_object_set_new(object, "functions",
                            scaled_code_of(scaling, scaling->functions, scaling->function_count));
    if (scaling->site_count)
        json_object_set_new(object, "call_sites",
                            scaled_code_of(scaling, scaling->sites, scaling->site_count));
    return object;
}

void write_scaling_json(FILE *out, const struct scaling *measured, const struct scaling *corrected)
{
    json_t *findings = JSON_RECORDS(corrected->largest->result, FIELDS_OF(finding),
                                    corrected->findings, corrected->finding_count);
    dump(out,
         json_pack("{si so s{so} so so}", "schema", SCHEMA, "scaling", scaling_of(measured),
                   "corrected", "scaling", scaling_of(corrected), "findings", findings, "warnings",
                   warnings_of(corrected->memory, SIZE_MAX)),
         JSON_INDENT(1));
    fputc('\n', out);
}

void write_json_tables(FILE *out, const struct document *document)
{
    json_t *report = json_pack("{si}", "schema", SCHEMA), *warnings = json_array();
    for (const struct element *element = document->first; element; element = element->next)
        if (element->kind == ELEMENT_TABLE)
            json_object_set_new(report, element->table.key, rows_of(&element->table));
        else if (element->kind == ELEMENT_WARNING)
            json_array_append_new(warnings, json_pack("{ss}", "text", element->text));
    json_object_set_new(report, "warnings", warnings);
    dump(out, report, JSON_INDENT(1));
    fputc('\n', out);
}
