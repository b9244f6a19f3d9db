#include "analyzer/model/result.h"

#include <stdlib.h>
#include <string.h>

#include "otf2out/common/vector.h"

/* Lists by pair of ranks can outgrow the memory, so they too are vectors. */
struct allocation {
    struct allocation *next;
    struct vector bytes;
};

struct result *result_new(void)
{
    return allocate(1, sizeof(struct result));
}

void result_free(struct result *result)
{
    if (!result)
        return;
    result_free(result->loop_alone);
    while (result->allocations) {
        struct allocation *next = result->allocations->next;
        vector_free(&result->allocations->bytes);
        free(result->allocations);
        result->allocations = next;
    }
    free(result->warnings);
    free(result);
}

void *result_take(struct result *result, struct vector *items)
{
    struct allocation *allocation = allocate(1, sizeof *allocation);
    *allocation = (struct allocation){result->allocations, *items};
    result->allocations = allocation;
    *items = (struct vector){0};
    return allocation->bytes.data;
}

void *result_alloc(struct result *result, size_t count, size_t size)
{
    struct vector bytes = {0};
    vector_extend(&bytes, checked_product(count, size), 1);
    return result_take(result, &bytes);
}

const char *result_string(struct result *result, const char *text)
{
    enum { SHARED_BYTES = 1 << 14 };
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    if (size > result->free_text_bytes) {
        result->free_text_bytes = size + SHARED_BYTES;
        result->free_text = result_alloc(result, result->free_text_bytes, 1);
    }
    result->free_text_bytes -= size;
    return memcpy(result->free_text + result->free_text_bytes, text, size);
}

const char *result_adopt(struct result *result, char *text)
{
    const char *kept = result_string(result, text);
    free(text);
    return kept;
}

void result_add_warning(struct result *result, char *text)
{
    result->warnings =
        reallocate(result->warnings, result->warning_count + 1, sizeof *result->warnings);
    result->warnings[result->warning_count++] = result_adopt(result, text);
}

void result_note_stand_in(struct result *result, const char *name)
{
    result->run.openmp_stand_in = result_string(result, name);
    if (name)
        result_warn(result,
                    "code built for GCC's libgomp ran on the preloaded %s; on its own OpenMP "
                    "runtime it may be much slower or faster",
                    name);
}

bool ran_to_its_end(const struct result *result)
{
    bool tells_its_end = !result->has.events || result->run.events_lost ||
                         (result->run.ranks && result->ranks[0].ending);
    FOR_EACH (routine, result->routines, result->routine_count)
        tells_its_end |= routine->class == ROUTINE_STARTUP;
    return result->run.complete || !tells_its_end;
}
