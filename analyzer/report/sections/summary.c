/* The first screen: what ran, where its time went, whose fault that is and what to do. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/findings/culprit.h"
#include "analyzer/findings/trust.h"
#include "analyzer/model/endings.h"
#include "analyzer/report/sections/sections.h"

static struct words start_text(const struct page *page)
{
    double start_s = page->result->run.start_unix_s;
    struct words date = {""};
    struct tm parts;
    if (start_s > 0 && page->view->unix_time)
        return words_of(", started %.6f", start_s);
    if (start_s > 0 && start_s < 1e11 && localtime_r(&(time_t){(time_t)start_s}, &parts))
        strftime(date.text, sizeof date.text, ", %Y-%m-%d %H:%M %Z", &parts);
    return date;
}

static void add_selection(const struct page *page)
{
    const struct run *run = &page->result->run;
    if (run->selected_ranks < run->ranks)
        SAY(page, "Only %s of them %s counted.", count_text(run->selected_ranks).text,
            run->selected_ranks == 1 ? "is" : "are");
    if (run->from_s > 0 || run->to_s > 0)
        SAY(page, "Only the time%s from %s to %s after the first event is counted.",
            page->view->loop_only ? " loop" : "", seconds_text(run->from_s).text,
            seconds_text(run->to_s > 0 ? fmin(run->to_s, run->length_s) : run->length_s).text);
}

static bool shows_flush_skew_only(const struct view *view)
{
    return view->report_count == 1 && view->reports[0]->add == add_flush_skew;
}

static void add_trust(const struct page *page)
{
    const struct result *result = page->result;
    if (!result->has.events)
        SAY(page, "This is a profile: totals as measured, without waits.");
    if (result->what_if) {
        char *text = prediction_text(result);
        document_add(page->document, ELEMENT_VERDICT, "%s", text);
        free(text);
        return;
    }
    if (!result->has.corrected || shows_flush_skew_only(page->view))
        return;
    struct trust trust = trust_in(result);
    if (page->view->measured)
        SAY(page, "Figures are as measured, with the tracer's pauses and cost (corrected: %s).",
            seconds_text(run_time_s(result, &result->corrected)).text);
    else
        SAY(page,
            "Figures are corrected: the tracer's pauses and cost are taken out (measured: %s).",
            seconds_text(run_time_s(result, &result->measured)).text);
    document_add(page->document, ELEMENT_VERDICT, "%s%s%s", trust.verdict.text,
                 *trust.advice.text ? " " : "", trust.advice.text)
        ->doubtful = trust.level != TRUST_BOTH;
}

/* Some tracers leave MPI_Init and MPI_Finalize out, and then nothing tells how a run ended. */
static bool has_startup(const struct result *result)
{
    for (size_t i = 0; i < result->routine_count; i++)
        if (result->routines[i].class == ROUTINE_STARTUP)
            return true;
    return false;
}

/* "ocean + atmosphere: ", or nothing if the input names no program. The caller frees it. */
static char *programs_text(const struct run *run)
{
    char *text = NULL;
    for (size_t i = 0; i < run->program_count; i++) {
        size_t first = 0;
        while (strcmp(run->programs[first].name, run->programs[i].name) != 0)
            first++;
        if (first == i)
            append_text(&text, " + ", "%s", short_name(basename(run->programs[i].name)).text);
    }
    if (!text && run->program && *basename(run->program))
        append_text(&text, "", "%s", short_name(basename(run->program)).text);
    append_text(&text, "", "%s", text ? ": " : "");
    return text;
}

static void add_programs(const struct page *page)
{
    enum { MOST_NAMED = 8 };
    const struct run *run = &page->result->run;
    char *text = NULL;
    for (size_t i = 0; i < run->program_count && i < MOST_NAMED; i++) {
        const struct program *program = &run->programs[i];
        struct words ranks = program->ranks == 1
                                 ? words_of("rank %u", program->first_rank)
                                 : words_of("ranks %u-%u", program->first_rank,
                                            program->first_rank + program->ranks - 1);
        append_text(&text, ", ", "%s on %s", short_name(basename(program->name)).text, ranks.text);
    }
    if (run->program_count > 1)
        SAY(page, "The job ran %s%s.", text, run->program_count > MOST_NAMED ? ", and so on" : "");
    free(text);
}

void add_title(const struct page *page)
{
    const struct result *result = page->result;
    const struct run *run = &result->run;
    char *name = programs_text(run);
    if (!run->ranks) {
        document_add(page->document, ELEMENT_TITLE, "%sno MPI in this trace (%s on %s over %s)",
                     name, counted((double)run->events, "event").text,
                     counted((double)run->locations, "location").text,
                     seconds_text(run->length_s).text);
    } else if (page->figures->openmp && !result->routine_count) {
        document_add(
            page->document, ELEMENT_TITLE,
            "%s%s without MPI, %s from the first parallel region to the last%s", name,
            counted(page->figures->openmp->threads, "thread").text,
            seconds_text(run->windowed ? run->length_s : page->figures->openmp->wall_s).text,
            start_text(page).text);
        add_selection(page);
        add_trust(page);
    } else {
        bool windowed = page->result->run.from_s > 0 || page->result->run.to_s > 0;
        document_add(page->document, ELEMENT_TITLE, "%s%s%s%s, %s %s%s", name,
                     counted(run->ranks, "rank").text, result->node_count ? " on " : "",
                     result->node_count ? counted((double)result->node_count, "node").text : "",
                     seconds_text(page->figures->wall_s).text,
                     result->what_if        ? "predicted"
                     : windowed             ? "selected"
                     : run->complete        ? "from MPI_Init to MPI_Finalize"
                     : !has_startup(result) ? "recorded"
                                            : "recorded of an incomplete run",
                     start_text(page).text);
        add_selection(page);
        add_programs(page);
        add_trust(page);
    }
    for (size_t i = 0; i < result->warning_count; i++)
        document_add(page->document, ELEMENT_WARNING, "%s.", result->warnings[i]);
    free(name);
}

/* "mostly in MPI_Recv": the routine with the most waiting, or with the most other time. */
static struct cell main_routine(const struct page *page, bool waiting, double all_s)
{
    const char *name = NULL;
    double most_s = 0;
    for (size_t i = 0; i < page->result->routine_count; i++) {
        const struct routine_time *time = &page->figures->routines[i];
        double time_s = waiting ? time->wait_s : time->time_s - time->wait_s;
        if (time_s > most_s && !starts_or_ends_mpi(&page->result->routines[i])) {
            most_s = time_s;
            name = page->result->routines[i].name;
        }
    }
    if (!name || all_s <= 0)
        return TEXT(NULL);
    return document_text(page->document,
                         words_of("%s of it in %s", percent_text(fmin(1, most_s / all_s)).text,
                                  short_name(name).text)
                             .text);
}

/* The time in calls that had not returned when the trace ended. */
static double stuck_s(const struct page *page)
{
    const struct result *result = page->result;
    double sum_s = 0, to_s = page->result->run.to_s > 0 ? page->result->run.to_s : INFINITY;
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (call->unfinished && call->site != NONE && result->ranks[call->rank].selected &&
            !starts_or_ends_mpi(&result->routines[result->sites[call->site].routine]))
            sum_s += fmax(0, fmin(call->last_seen_at_s, to_s) -
                                 fmax(call->entered_at_s, page->result->run.from_s));
    return sum_s;
}

bool is_mostly_stuck(const struct page *page)
{
    return stuck_s(page) > 0.5 * page->budget.total_s;
}

static void add_budget(const struct page *page)
{
    static const struct column columns[] = {
        COLUMN(TEXT, "", "part"), COLUMN(SECONDS, "", "time_s"), COLUMN(SHARE, "", "share"),
        COLUMN(BAR, "", NULL),    COLUMN(TEXT, "", NULL),        {0}};
    const struct budget *budget = &page->budget;
    bool waits = page->result->has.messages, lost = page->result->run.events_lost;
    double rest_s = fmax(0, budget->mpi_s - budget->wait_s);
    double unfinished_s = fmin(stuck_s(page), rest_s), busy_s = rest_s - unfinished_s;
    const struct {
        bool shown;
        const char *name;
        double time_s;
        struct cell note;
    } parts[] = {
        {true, "Computing", budget->useful_s, TEXT("all time outside MPI")},
        {waits, "Waiting in MPI", budget->wait_s, main_routine(page, true, budget->wait_s)},
        {true, waits ? "Working in MPI" : "In MPI", busy_s,
         unfinished_s > 0 ? TEXT(NULL) : main_routine(page, false, busy_s)},
        {unfinished_s > 0, "Stuck in MPI", unfinished_s, TEXT("in calls that never returned")},
        {budget->idle_s >= 0.0005 * budget->total_s, lost ? "Not recorded" : "Idle", budget->idle_s,
         TEXT(lost ? "before a rank's first event or after its last"
                   : "ranks that began late or ended early")}};
    struct table *table = document_add_table(page->document, "summary", columns);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].shown)
            ADD_ROW(table, TEXT(parts[i].name), NUMBER(parts[i].time_s),
                    share_of_run(page, parts[i].time_s), share_of_run(page, parts[i].time_s),
                    parts[i].note);
        if (i == 0)
            add_parts_of_computing(page, table);
    }
    say_how_it_was_sampled(page);
}

/* Where a rank was while the others waited for it. `largest` is its largest cause. */
static struct words fault_text(const struct page *page, const struct cause *largest)
{
    const struct figures *figures = page->figures;
    if (waiting_for_preempted(figures, largest->rank) >
        0.5 * figures->ranks[largest->rank].root_cause_s)
        return words_of("while it was preempted");
    struct culprit culprit = culprit_on_rank(figures, largest->rank);
    return culprit.function ? words_of("in %s", culprit_text(culprit).text)
                            : cause_text(page->result, largest);
}

static void add_blame(const struct page *page)
{
    const struct figures *figures = page->figures;
    if (!figures->has_causes || !figures->cause_count ||
        page->budget.wait_s + page->budget.idle_s < 0.01 * page->budget.total_s)
        return;
    if (page->findings->waits_are_for_cpus) {
        SAY(page, "Whose fault: waiting for CPUs may explain most of the waiting.");
        return;
    }
    const struct cause *cause = figures->causes;
    uint32_t ranks = page->result->run.ranks;
    uint32_t rank = LARGEST_BY(figures->ranks, ranks, root_cause_s);
    double all_s = 0;
    for (uint32_t i = 0; i < ranks; i++)
        all_s += figures->ranks[i].root_cause_s;
    while (cause->rank != rank && cause + 1 < figures->causes + figures->cause_count)
        cause++;
    if (may_be_hidden_wait(page->result, cause))
        return;
    double share = ratio(figures->ranks[rank].root_cause_s, all_s);
    SAY(page, "Whose fault: %s %u causes %s of the waiting, most %s.",
        share >= fmax(0.1, 1.4 / ranks) ? "rank" : "no one rank's; rank", rank,
        percent_text(share).text, fault_text(page, cause).text);
}

void add_summary(const struct page *page)
{
    const struct budget *budget = &page->budget;
    const struct efficiency *efficiency = &page->figures->efficiency;
    HEADING(page, "Where the time goes, summed over ranks");
    add_budget(page);
    if (budget->startup_s > 0 || budget->shutdown_s > 0)
        SAY(page,
            "Not counted here: start-up (MPI_Init) %s and shutdown (MPI_Finalize) %s per rank.",
            seconds_text(ratio(budget->startup_s, budget->ranks)).text,
            seconds_text(ratio(budget->shutdown_s, budget->ranks)).text);
    if (is_mostly_stuck(page))
        return;
    if (page->figures->has_efficiency)
        SAY(page, "Parallel efficiency %s = load balance %s x serialisation %s x transfer %s%s.",
            percent_text(efficiency->parallel).text, percent_text(efficiency->load_balance).text,
            percent_text(efficiency->serialisation).text, percent_text(efficiency->transfer).text,
            efficiency->file_io < 0.995
                ? words_of(" x file I/O %s", percent_text(efficiency->file_io).text).text
                : "");
    say_what_recurs(page);
    add_blame(page);
}

static void name_dominant_function(const struct page *page)
{
    const struct result *result = page->result->loop_alone ?: page->result;
    const struct figures *figures = figures_of(result, page->view->measured);
    double total_s = budget_of(result, figures).total_s;
    const struct function_time *dominant = dominant_function(result, figures, total_s);
    if (dominant)
        SAY(page, "To go faster, speed up %s, which takes %s of the time%s.",
            culprit_text(culprit_of(dominant)).text,
            percent_text(ratio(dominant->main_thread_s, total_s)).text,
            result == page->result ? "" : " loop");
}

void add_findings(const struct page *page)
{
    const struct column columns[] = {DECLARED(finding, kind),    DECLARED(finding, cost_s),
                                     DECLARED(finding, site),    DECLARED(finding, rank),
                                     DECLARED(finding, text),    DECLARED(finding, gain_s),
                                     DECLARED(finding, what_if), {0}};
    const struct findings *findings = page->findings;
    HEADING(page, "Findings");
    struct table *table = add_table(page, "findings", columns);
    FOR_EACH (finding, findings->items, findings->count) {
        struct element *element = add_finding_text(page->document, page->result, finding);
        element->instance = finding->worst;
        element->change = finding->what_if;
        if (strcmp(finding->kind, "deadlock") == 0 || strcmp(finding->kind, "crash") == 0)
            element->ended_rank = finding->rank + 1;
        table_add_row(table, NULL, 0);
        FILL_ROW(page, table, finding, finding);
    }
    const struct budget *budget = &page->budget;
    if (!findings->count && is_any_stuck(page->result))
        SAY(page, "None, but some calls never returned: Last calls says what they waited for.");
    else if (!findings->count && budget->total_s < 0.25 * (budget->startup_s + budget->shutdown_s))
        SAY(page, "None, but start-up and shutdown dwarf this run: a longer one would tell more.");
    else if (!findings->count && page->result->has.messages && has_unseen_partners(page->result))
        SAY(page, "None, but the partners of some calls are not in the trace, so waiting for them "
                  "passes for transfer time.");
    else if (!findings->count && page->result->has.messages && page->result->gain_count)
        SAY(page, "None: time is lost, but the fixes that were replayed save little of it.");
    else if (!findings->count)
        SAY(page, page->result->has.messages
                      ? "None: no one problem costs enough to be worth fixing."
                      : "None, but most kinds can only be found in a trace of the messages.");
    if (!findings->count)
        name_dominant_function(page);
}

void add_efficiency(const struct page *page)
{
    static const struct column columns[] = {COLUMN(TEXT, "", "factor"),
                                            COLUMN(SHARE, "", "value"),
                                            COLUMN(BAR, "", NULL),
                                            COLUMN(TEXT, "", NULL),
                                            {0}};
    const struct efficiency *efficiency = &page->figures->efficiency;
    HEADING(page, "Efficiency");
    struct table *table = document_add_table(page->document, "efficiency", columns);
    for (const struct field *factor = FIELDS_OF(efficiency); factor->title; factor++) {
        struct cell value = NUMBER(field_number(factor, efficiency));
        struct words meaning = words_of("%c%s", tolower(*factor->meaning), factor->meaning + 1);
        ADD_ROW(table, TEXT(factor->title), value, value,
                document_text(page->document, meaning.text));
    }
    SAY(page, "On a network that takes no time, the run would take %s instead of %s.",
        seconds_text(efficiency->ideal_wall_s).text, seconds_text(page->figures->wall_s).text);
}
