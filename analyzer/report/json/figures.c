#include "analyzer/report/json/json.h"

#include <math.h>
#include <stdlib.h>

#include "analyzer/base/order.h"
#include "analyzer/model/figure_set.h"

static json_t *run_of(const struct result *result, const struct figures *figures)
{
    json_t *run = json_add_some(json_object(), result, FIELDS_OF(run), &result->run, BASIC_FIELDS);
    json_add_fields(run, result, FIELDS_OF(figures), figures);
    return json_add_some(run, result, FIELDS_OF(run), &result->run, FURTHER_FIELDS);
}

static json_t *summary_of(const struct result *result, const struct budget *budget)
{
    double total_s = budget->total_s;
    json_t *summary = json_record(result, FIELDS_OF(budget), budget);
    json_t *shares =
        json_pack("{so so so}", "useful", json_figure(ratio(budget->useful_s, total_s)), "mpi",
                  json_figure(ratio(budget->mpi_s, total_s)), "idle",
                  json_figure(ratio(budget->idle_s, total_s)));
    if (result->has.messages) {
        json_object_set_new(shares, "wait", json_figure(ratio(budget->wait_s, total_s)));
        json_object_set_new(shares, "working",
                            json_figure(ratio(fmax(0, budget->mpi_s - budget->wait_s), total_s)));
    }
    json_object_set_new(summary, "shares", shares);
    return summary;
}

static json_t *add_share(json_t *row, const char *time_key, const struct budget *budget)
{
    double time_s = json_number_value(json_object_get(row, time_key));
    json_object_set_new(row, "share_of_total", json_figure(ratio(time_s, budget->total_s)));
    return row;
}

json_t *json_add_shares(json_t *rows, const char *time_key, const struct budget *budget)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_share(json_array_get(rows, i), time_key, budget);
    return rows;
}

static json_t *routines_of(const struct result *result, const struct figures *figures,
                           const struct budget *budget)
{
    json_t *rows = json_array();
    size_t *order = LARGEST_FIRST(result->measured.routines, result->routine_count, time_s);
    for (size_t i = 0; i < result->routine_count; i++) {
        const struct routine *routine = &result->routines[order[i]];
        const struct routine_time *time = &figures->routines[order[i]];
        struct shares shares = shares_of(figures, budget, routine, time->time_s);
        json_t *row =
            json_add_some(json_object(), result, FIELDS_OF(routine), routine, BASIC_FIELDS);
        json_add_fields(row, result, FIELDS_OF(shares), &shares);
        json_add_some(row, result, FIELDS_OF(routine_time), time, BASIC_FIELDS);
        json_add_fields(row, result, FIELDS_OF(volume), &routine->volume);
        json_add_some(row, result, FIELDS_OF(routine_time), time, FURTHER_FIELDS);
        if (routine->family)
            json_add_some(row, result, FIELDS_OF(routine), routine, FURTHER_FIELDS);
        json_array_append_new(rows, row);
    }
    free(order);
    return rows;
}

static json_t *sites_of(const struct result *result, const struct figures *figures,
                        const struct budget *budget)
{
    json_t *rows = json_array();
    size_t *order = LARGEST_FIRST(result->measured.sites, result->site_count, time_s);
    for (size_t i = 0; i < result->site_count; i++) {
        const struct site_time *time = &figures->sites[order[i]];
        json_t *row = json_site(result, (uint32_t)order[i]);
        const struct routine *routine = &result->routines[result->sites[order[i]].routine];
        struct shares shares = shares_of(figures, budget, routine, time->time_s);
        json_add_some(row, result, FIELDS_OF(site_time), time, BASIC_FIELDS);
        json_object_set_new(row, "share_of_total", json_figure(shares.share_of_total));
        json_add_fields(row, result, FIELDS_OF(volume), &result->sites[order[i]].volume);
        json_add_some(row, result, FIELDS_OF(site_time), time, FURTHER_FIELDS);
        json_array_append_new(rows, row);
    }
    free(order);
    return rows;
}

static void add_waits(json_t *object, const struct result *result, const struct figures *figures,
                      const struct budget *budget)
{
    json_t *waits = json_object();
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        json_object_set_new(waits, wait_kinds[kind].key,
                            add_share(json_record(result, FIELDS_OF(wait), &figures->waits[kind]),
                                      "time_s", budget));
    json_object_set_new(object, "waits", waits);
    json_object_set_new(object, "wrong_order_s", json_figure(figures->wrong_order_s));
    json_object_set_new(object, "site_waits",
                        json_add_shares(JSON_RECORDS(result, FIELDS_OF(site_wait),
                                                     figures->site_waits, figures->site_wait_count),
                                        "time_s", budget));
    JSON_ADD_LIST(object, "collectives", result, collective, figures->collectives,
                  figures->collective_count);
}

static json_t *ranks_of(const struct result *result, const struct figures *figures)
{
    json_t *ranks = json_array();
    for (uint32_t i = 0; i < result->run.ranks; i++) {
        json_t *row = json_pack("{sI}", "rank", (json_int_t)i);
        if (result->has.events)
            json_add_fields(row, result, FIELDS_OF(rank), &result->ranks[i]);
        json_add_fields(row, result, FIELDS_OF(share), &figures->ranks[i].share);
        if (result->has.events)
            json_add_fields(row, result, FIELDS_OF(rank_time), &figures->ranks[i]);
        json_array_append_new(ranks, row);
    }
    return ranks;
}

static void add_nodes_and_phases(json_t *object, const struct result *result,
                                 const struct figures *figures)
{
    json_t *nodes = json_array(), *phases = json_array();
    for (size_t i = 0; i < result->node_count; i++) {
        json_t *row = json_pack("{ss}", "name", result->nodes[i]);
        json_add_fields(row, result, FIELDS_OF(share), &figures->nodes[i]);
        json_array_append_new(nodes, row);
    }
    for (size_t i = 0; i < result->phase_count; i++) {
        json_t *row = json_record(result, FIELDS_OF(phase), &result->phases[i]);
        json_add_fields(row, result, FIELDS_OF(phase_time), &figures->phases[i]);
        json_array_append_new(phases, row);
    }
    json_object_set_new(object, "nodes", nodes);
    json_object_set_new(object, "phases", phases);
}

static json_t *subjects_of(const struct result *result, const struct figures *figures,
                           const struct figure_set *set)
{
    json_t *rows = json_array();
    struct set_values measured = result->measured.sets[set->number];
    size_t *order = set->time ? largest_first(measured.subjects, measured.count, set->subject_bytes,
                                              set->time->offset)
                              : NULL;
    for (size_t i = 0; i < measured.count; i++) {
        const void *subject = subject_in(figures, set, order ? order[i] : i);
        if (subject_is_listed(set, subject))
            json_array_append_new(rows, json_record(result, set->fields, subject));
    }
    free(order);
    return rows;
}

static void add_sampled(json_t *object, const struct result *result, const struct sampled *sampled)
{
    json_object_set_new(object, "functions",
                        JSON_RECORDS(result, FIELDS_OF(function_time), sampled->functions,
                                     sampled->function_count));
    json_object_set_new(object, "sampled", json_record(result, FIELDS_OF(sampled), sampled));
    json_object_set_new(
        object, "call_tree",
        JSON_RECORDS(result, FIELDS_OF(call_node), sampled->call_tree, sampled->call_node_count));
    if (!result->sampling.sees_off_cpu)
        return;
    json_t *blocked = json_record(result, FIELDS_OF(off_cpu), &sampled->blocked);
    json_object_set_new(blocked, "places",
                        JSON_RECORDS(result, FIELDS_OF(blocked_place), sampled->blocked_places,
                                     sampled->blocked_place_count));
    json_object_set_new(object, "off_cpu",
                        json_pack("{so so}", "preempted",
                                  json_record(result, FIELDS_OF(off_cpu), &sampled->preempted),
                                  "blocked", blocked));
}

static void add_counter_lists(json_t *object, const struct result *result)
{
    size_t of_run = 0;
    while (of_run < result->counter_count && !result->counters[of_run].phase)
        of_run++;
    json_object_set_new(object, "counters",
                        JSON_RECORDS(result, FIELDS_OF(counter), result->counters, of_run));
    json_object_set_new(object, "phase_counters",
                        JSON_RECORDS(result, FIELDS_OF(counter), result->counters + of_run,
                                     result->counter_count - of_run));
}

void json_add_figures(json_t *object, const struct result *result, const struct figures *figures)
{
    struct budget budget = budget_of(result, figures);
    json_object_set_new(object, "run", run_of(result, figures));
    json_object_set_new(object, "summary", summary_of(result, &budget));
    json_object_set_new(object, "routines", routines_of(result, figures, &budget));
    if (result->has.call_sites)
        json_object_set_new(object, "call_sites", sites_of(result, figures, &budget));
    if (result->has.messages)
        add_waits(object, result, figures, &budget);
    if (result->run.ranks)
        json_object_set_new(object, "ranks", ranks_of(result, figures));
    if (result->run.ranks && result->has.events)
        add_nodes_and_phases(object, result, figures);
    if (figures->has_efficiency)
        json_object_set_new(object, "efficiency",
                            json_record(result, FIELDS_OF(efficiency), &figures->efficiency));
    if (figures->has_efficiency && figures->interval_count)
        JSON_ADD_LIST(object, "intervals", result, interval, figures->intervals,
                      figures->interval_count);
    if (figures->has_efficiency && figures->time_loop)
        json_object_set_new(object, "time_loop",
                            json_record(result, FIELDS_OF(time_loop), figures->time_loop));
    if (figures->has_causes) {
        JSON_ADD_LIST(object, "causes", result, cause, figures->causes, figures->cause_count);
        json_object_set_new(object, "critical_path",
                            json_record(result, FIELDS_OF(critical_path), &figures->critical_path));
    }
    if (figures->sampled)
        add_sampled(object, result, figures->sampled);
    if (result->counter_count)
        add_counter_lists(object, result);
    for (const struct figure_set *const *set = figure_sets; *set; set++)
        if (set_is_listed(figures, *set))
            json_object_set_new(object, (*set)->key, subjects_of(result, figures, *set));
}

static json_t *place_of(const struct site *place)
{
    return json_pack("{ss? ss? sb ss? so}", "function", place->function, "file", place->file,
                     "approximate_line", place->approximate_line, "address", place->address, "line",
                     place->line ? json_integer(place->line) : json_null());
}

void json_add_openmp(json_t *report, const struct result *result, const struct openmp *openmp)
{
    if (!openmp)
        return;
    json_t *regions = json_array(), *waits = json_array();
    FOR_EACH (region, openmp->regions, openmp->region_count) {
        json_t *row =
            json_add_fields(place_of(&region->place), result, FIELDS_OF(openmp_region), region);
        json_object_set_new(row, "wait_by_thread",
                            json_figures(region->wait_by_thread, region->threads));
        json_array_append_new(regions, row);
    }
    for (size_t i = 0; i < openmp->wait_count; i++)
        json_array_append_new(waits, json_add_fields(place_of(&openmp->waits[i].place), result,
                                                     FIELDS_OF(openmp_wait), &openmp->waits[i]));
    json_t *object =
        json_pack("{so so so}", "regions", regions, "waits", waits, "efficiency",
                  json_record(result, FIELDS_OF(openmp_efficiency), &openmp->efficiency));
    json_object_set_new(report, "openmp",
                        json_add_fields(object, result, FIELDS_OF(openmp), openmp));
}
