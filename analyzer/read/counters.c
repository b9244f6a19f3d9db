/* Other tools' metrics, as far as they count something. Ours are properties of the ranks. */
#include <math.h>

#include "analyzer/read/read.h"
#include "analyzer/read/reader.h"
#include "analyzer/read/records.h"

static struct metric_value_def resolve_member(const struct records *records,
                                              const struct metric_member_record *member,
                                              struct map *known)
{
    const char *name = member ? string_of(records, member->name) : NULL;
    unsigned kind = name ? member->mode & OTF2_METRIC_VALUE_MASK : OTF2_METRIC_VALUE_ABSOLUTE;
    if (kind != OTF2_METRIC_VALUE_ACCUMULATED)
        return (struct metric_value_def){.counter = NONE};
    unsigned timing = member->mode & OTF2_METRIC_TIMING_MASK;
    return (struct metric_value_def){
        name_index(&records->definitions->counters, known, name),
        timing == OTF2_METRIC_TIMING_START || timing == OTF2_METRIC_TIMING_POINT, member->scale};
}

void resolve_metrics(struct records *records)
{
    struct definitions *definitions = records->definitions;
    if (definitions->is_ours)
        return;
    struct map members = {0}, known = {0};
    for (size_t i = records->metric_members.count; i-- > 0;)
        *map_at(&members, key_of(records->metric_members.at[i].id, 0, 0)) = (uint32_t)i;
    for (size_t i = 0; i < records->metrics.count; i++) {
        const struct metric_record *metric = &records->metrics.at[i];
        if (!define(definitions, REF_METRIC, metric->id, definitions->metrics.count))
            continue;
        *VECTOR_PUSH(&definitions->metrics) =
            (struct metric_def){definitions->metric_values.count, metric->size};
        for (uint32_t k = 0; k < metric->size; k++) {
            uint32_t member =
                map_index(&members, key_of(records->members.at[metric->first_member + k], 0, 0));
            *VECTOR_PUSH(&definitions->metric_values) = resolve_member(
                records, member == NONE ? NULL : &records->metric_members.at[member], &known);
        }
    }
    for (size_t i = 0; i < records->metric_instances.count; i++) {
        const struct link_record *instance = &records->metric_instances.at[i];
        uint32_t class = definitions_index(definitions, REF_METRIC, instance->target);
        if (class != NONE)
            define(definitions, REF_METRIC, instance->id, class);
    }
    map_free(&members);
    map_free(&known);
}

static void tally_increase(struct tally *tally, const struct increase *increase)
{
    struct counter_entry *entry = TALLY(tally, counter, .phase = increase->phase,
                                        .counter = increase->counter, .rank = increase->rank);
    double whole = floor(increase->amount);
    entry->whole += (uint64_t)(int64_t)whole;
    entry->billionths += (uint64_t)((increase->amount - whole) * 1e9 + 0.5);
}

/* The window is not known until every location has been read. */
static void keep_increase(struct reader *reader, struct increase increase)
{
    struct trace *trace = reader->trace;
    if (trace->options->from_s > 0 || trace->options->to_s > 0 || trace->options->loop_only)
        *VECTOR_PUSH(&trace->increases[reader->worker]) = increase;
    else
        tally_increase(&trace->tallies[reader->worker], &increase);
}

/* Score-P reads its counters just before it enters or leaves a region. */
static void count_in_phases(struct reader *reader, struct increase increase)
{
    const struct open_region *open = reader->regions.at;
    for (size_t i = 0; reader->definitions->phases.count && i < reader->regions.count; i++) {
        const struct region_def *region = &reader->definitions->regions.at[open[i].region];
        if (region->kind != REGION_IS_PHASE)
            continue;
        size_t outer = 0;
        while (open[outer].region != open[i].region)
            outer++;
        increase.phase = region->index;
        if (outer == i)
            keep_increase(reader, increase);
    }
}

static double difference_of(OTF2_Type type, OTF2_MetricValue value, OTF2_MetricValue before)
{
    return type == OTF2_TYPE_DOUBLE ? value.floating_point - before.floating_point
                                    : (double)(int64_t)(value.unsigned_int - before.unsigned_int);
}

static OTF2_MetricValue replace_total(struct reader *reader, OTF2_MetricRef id, uint8_t number,
                                      OTF2_MetricValue total)
{
    uint32_t *index = map_at(&reader->counters_read, key_of(id, number, 0));
    if (*index == NONE) {
        *index = (uint32_t)reader->totals_read.count;
        *VECTOR_PUSH(&reader->totals_read) = (OTF2_MetricValue){0};
    }
    OTF2_MetricValue before = reader->totals_read.at[*index];
    reader->totals_read.at[*index] = total;
    return before;
}

static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef id, uint8_t count, const OTF2_Type *types,
                                   const OTF2_MetricValue *values)
{
    struct reader *reader = data;
    const struct definitions *definitions = reader->definitions;
    if (!reader_advance(reader, time))
        return OTF2_CALLBACK_INTERRUPT;
    uint32_t index = definitions_index(definitions, REF_METRIC, id);
    struct metric_def metric =
        index == NONE ? (struct metric_def){0} : definitions->metrics.at[index];
    bool is_used = false;
    for (uint8_t i = 0; i < count && i < metric.value_count; i++) {
        const struct metric_value_def *def = &definitions->metric_values.at[metric.first_value + i];
        if (def->counter == NONE || (reader->rank == NONE && definitions->ranks.count))
            continue;
        OTF2_MetricValue before = {0};
        if (def->is_running_total)
            before = replace_total(reader, id, i, values[i]);
        struct increase increase = {reader->now,
                                    def->scale * difference_of(types[i], values[i], before),
                                    def->counter, NONE, reader->rank};
        if (!(fabs(increase.amount) < 0x1p62))
            continue;
        /* Some plug-ins declare a level as a running total. Scaling makes a real one waver. */
        if (increase.amount <
                -0.01 * def->scale * difference_of(types[i], before, (OTF2_MetricValue){0}) &&
            def->is_running_total)
            TALLY(&reader->trace->tallies[reader->worker], falling_counter,
                  .counter = def->counter);
        is_used = true;
        keep_increase(reader, increase);
        count_in_phases(reader, increase);
    }
    reader->problems[PROBLEM_UNUSED_METRICS] += !is_used;
    return OTF2_CALLBACK_SUCCESS;
}

void set_counter_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
}

void count_within_window(struct trace *trace)
{
    for (unsigned worker = 0; worker < trace->workers; worker++) {
        const struct increase *increases = trace->increases[worker].at;
        for (size_t i = 0; i < trace->increases[worker].count; i++)
            if (increases[i].time > trace->from && increases[i].time <= trace->to)
                tally_increase(&trace->tallies[worker], &increases[i]);
        VECTOR_FREE(&trace->increases[worker]);
    }
}
