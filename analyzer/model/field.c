#include <math.h>

#include "analyzer/model/openmp.h"
#include "analyzer/model/topics.h"

static const char *const link_kind_keys[] = {"send", "receive", "put", "get"};
static const char *const run_part_keys[] = {"run", "setup", "loop", "wind_down"};
static const char *const awaited_kind_keys[] = {"receiver", "sender", "collective"};

// clang-format off
#define AT(topic, member) offsetof(struct topic##_entry, member)
#define TOTAL(topic, sum) .merge = MERGE_SUM, .source = {topic##_topic, 0, AT(topic, sum), 0}
#define SUM(topic, owner, sum)                                                                     \
    .merge = MERGE_SUM, .source = {topic##_topic, AT(topic, owner), AT(topic, sum), 0}
#define MAX(topic, owner, sum)                                                                     \
    .merge = MERGE_MAX, .source = {topic##_topic, AT(topic, owner), AT(topic, sum), 0}
#define SPLIT(topic, owner, sum, key)                                                              \
    .merge = MERGE_SUM, .source = {topic##_topic, AT(topic, owner), AT(topic, sum), AT(topic, key)}

/* Inside a function, the fields can find their struct under a fixed name. */
#define STRUCT(name, where)                                                                        \
    const struct field *fields_of_##name(void)                                                     \
    {                                                                                              \
        typedef struct name owner;                                                                 \
        static const struct field fields[] = {
#define FIELD(its_unit, name, ...)                                                                 \
    {#name, UNIT_##its_unit, .offset = offsetof(owner, name), .meaning = __VA_ARGS__},
#define LIST(item, name, count, words)                                                             \
    FIELD(LIST, name, words, .item_fields = fields_of_##item, .item_bytes = sizeof(struct item),   \
          .count_offset = offsetof(owner, count))
#define PLAIN(...)
#define END_STRUCT {0}}; return fields; }
#include "analyzer/model/declarations.h"
// clang-format on

double field_number(const struct field *field, const void *owner)
{
    const void *value = field_in(field, owner);
    if (field->unit <= UNIT_ROUGH_BYTES)
        return *(const double *)value;
    if (field->unit <= UNIT_COUNT)
        return (double)*(const uint64_t *)value;
    if (field->unit == UNIT_FLAG)
        return *(const bool *)value;
    uint32_t number = *(const uint32_t *)value;
    return number == (field->unit == UNIT_LINE ? 0 : NONE) ? NAN : (double)number;
}

const char *field_text(const struct result *result, const struct field *field, const void *owner)
{
    const void *value = field_in(field, owner);
    if (field->unit == UNIT_TEXT || field->unit == UNIT_OWNED_TEXT)
        return *(const char *const *)value;
    uint32_t index = *(const uint32_t *)value;
    if (index == NONE)
        return NULL;
    return field->unit == UNIT_COMM   ? result->comms[index].name
           : field->unit == UNIT_NODE ? result->nodes[index]
                                      : field->choices[index];
}

bool field_is_supplied(const struct result *result, const struct field *field, const void *owner)
{
    if (field->needs != A_VALUE)
        return supplies(result, &result->measured, field->needs);
    return field->unit == UNIT_TEXT ? field_text(result, field, owner) != NULL
                                    : field_number(field, owner) > 0;
}

bool supplies(const struct result *result, const struct figures *figures, enum prerequisite need)
{
    const bool supplied[] = {[NOTHING] = true,
                             [EVENTS] = result->has.events,
                             [MESSAGES] = result->has.messages,
                             [CAUSES] = figures->has_causes,
                             [A_PROFILE] = !result->has.events};
    return supplied[need];
}
