/* The summary's split of the time outside MPI, from the samples. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/findings/culprit.h"
#include "analyzer/report/sections/sections.h"
#include "analyzer/words/names.h"

#define WORTH_A_ROW 0.02 /* of the run */
enum { MAIN_FUNCTIONS = 3, FEWEST_SAMPLES = 5 };

/* Programs get the same figures from JSON, and can go on adding up the summary's rows. */
static bool is_split(const struct page *page)
{
    const struct sampled *sampled = page->figures->sampled;
    return sampled && page->view->audience != FOR_PROGRAMS &&
           is_well_sampled(page->result, sampled, page->budget.useful_s);
}

static double add_part(const struct page *page, struct table *table, const char *name,
                       double time_s, const char *note)
{
    ADD_ROW(table, document_text(page->document, words_of("  %s", name).text), NUMBER(time_s),
            share_of_run(page, time_s), share_of_run(page, time_s),
            *note ? document_text(page->document, note) : TEXT(NULL));
    return time_s;
}

static bool causes_much_waiting(const struct page *page, double wait_s)
{
    return wait_s >= 0.25 * page->budget.wait_s && wait_s >= WORTH_A_ROW * page->budget.total_s;
}

static struct words note_on_waiting(const struct page *page, double wait_s)
{
    if (!causes_much_waiting(page, wait_s))
        return (struct words){""};
    return words_of("causes %s of the waiting",
                    percent_text(fmin(1, ratio(wait_s, page->budget.wait_s))).text);
}

static struct words note_on_function(const struct page *page, const struct function_time *function)
{
    if (function->one_off_share >= MOSTLY_ONE_OFF)
        return words_of("outside the time loop");
    if (causes_much_waiting(page, function->waiting_caused_s))
        return note_on_waiting(page, function->waiting_caused_s);
    if (function->library_s > 0.5 * function->time_s)
        return words_of("%s of it in libraries",
                        percent_text(ratio(function->library_s, function->time_s)).text);
    return (struct words){""};
}

static double add_function(const struct page *page, struct table *table,
                           const struct function_time *function)
{
    add_part(page, table, function_text(function->function).text, function->main_thread_s,
             note_on_function(page, function).text);
    name_last_row(table, function->function);
    return function->main_thread_s;
}

/* The largest, and any other that the ranks wait for. Returns their time. */
static double add_main_functions(const struct page *page, struct table *table)
{
    const struct sampled *sampled = page->figures->sampled;
    size_t *order = LARGEST_FIRST(sampled->functions, sampled->function_count, main_thread_s);
    double shown_s = 0;
    for (size_t i = 0; i < sampled->function_count; i++) {
        const struct function_time *function = &sampled->functions[order[i]];
        bool is_main =
            i < MAIN_FUNCTIONS && function->main_thread_s >= WORTH_A_ROW * page->budget.total_s;
        if (function->samples >= FEWEST_SAMPLES &&
            (is_main || causes_much_waiting(page, function->waiting_caused_s)))
            shown_s += add_function(page, table, function);
    }
    free(order);
    return shown_s;
}

static struct words note_on_blocking(const struct sampled *sampled)
{
    const struct blocked_place *place = sampled->blocked_places;
    if (!sampled->blocked_place_count || !place->function ||
        place->time_s < 0.5 * sampled->blocked.time_s)
        return words_of("asleep, or waiting for a file");
    return words_of("mostly in %s", function_text(place->function).text);
}

void add_parts_of_computing(const struct page *page, struct table *table)
{
    if (!is_split(page))
        return;
    const struct sampled *sampled = page->figures->sampled;
    struct words caused = note_on_waiting(page, sampled->preempted.waiting_caused_s);
    const struct {
        const char *name;
        double time_s;
        struct words note;
    } parts[] = {{"blocked", sampled->blocked.time_s, note_on_blocking(sampled)},
                 {"preempted", sampled->preempted.time_s,
                  *caused.text ? caused : words_of("waiting for a CPU")},
                 {"in OpenMP", sampled->openmp_s, {"its runtime, or waiting for threads"}},
                 {"unrecorded", sampled->unrecorded_s, {"the tracer, or hidden MPI calls"}},
                 {"not sampled", sampled->not_sampled_s, {""}}};
    double least_s = WORTH_A_ROW * page->budget.total_s;
    double shown_s = add_main_functions(page, table);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].time_s >= least_s)
            shown_s += add_part(page, table, parts[i].name, parts[i].time_s, parts[i].note.text);
    if (shown_s > 0 && page->budget.useful_s - shown_s >= least_s)
        add_part(page, table, "the rest", page->budget.useful_s - shown_s, "");
}

static struct words method_text(const char *method)
{
    static const char *const methods[][2] = {{"perf", "perf events"},
                                             {"timer", "a timer"},
                                             {"perf and timer", "perf events and a timer"}};
    for (size_t i = 0; method && i < COUNT_OF(methods); i++)
        if (strcmp(method, methods[i][0]) == 0)
            return words_of("%s", methods[i][1]);
    return short_name(method ? method : "the tracer");
}

void say_how_it_was_sampled(const struct page *page)
{
    const struct sampled *sampled = page->figures->sampled;
    const struct sampling *sampling = &page->result->sampling;
    if (!sampled)
        return;
    struct words samples =
        words_of("%s by %s", counted(samples_in_functions(sampled), "sample").text,
                 method_text(sampling->method).text);
    double off_s = 0;
    for (size_t i = 0; i < sampled->function_count; i++)
        off_s = fmax(off_s, sampled->functions[i].uncertainty_s);
    if (!is_well_sampled(page->result, sampled, page->budget.useful_s))
        SAY(page, "Computing is too short to be split into functions (%s).", samples.text);
    else if (samples_in_functions(sampled) < FEWEST_SAMPLES)
        SAY(page, "Computing has too few samples to name its functions (%s).", samples.text);
    else if (off_s > 0)
        SAY(page, "Computing is split from %s; a function may be off by %s.", samples.text,
            seconds_text(off_s).text);
    else
        SAY(page, "Computing is split from %s.", samples.text);
}
