#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/trust.h"
#include "analyzer/report/sections/diff_side.h"
#include "analyzer/report/sections/sections.h"
#include "analyzer/words/names.h"
#include "otf2out/common/vector.h"

enum { BEFORE, AFTER, DIFF_ROWS = 12 };

static const char *const whens[] = {"before", "after"};

/* A routine, site or subject of one run. Lines and addresses move when code is edited, so sites are
 * told apart only by routine, function and file name. */
struct entry {
    const char *names[3];
    int side;
    struct amount amount;
    const char *whole; /* if the first name is shortened */
};
typedef VECTOR(struct entry) entry_vector;

static int by_names(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = 0;
    for (int i = 0; i < 3 && !order; i++)
        order = strcmp(a->names[i] ? a->names[i] : "", b->names[i] ? b->names[i] : "");
    return order;
}

static struct table *add_changes(struct document *document, const char *key, const char *title,
                                 const char *name_key, bool counts)
{
    bool sites = strcmp(key, "call_sites") == 0;
    return document_add_table(
        document, key,
        (struct column[]){
            COLUMN(TEXT, title, name_key, .sort = SORT_NAME),
            COLUMN(TEXT, "Function", sites ? "function" : NULL),
            COLUMN(TEXT, "", sites ? "file" : NULL),
            COLUMN(SECONDS, "Before", "before_s"),
            COLUMN(SECONDS, "After", "after_s"),
            COLUMN(SECONDS, "Change", "change_s", .sort = SORT_TIME),
            COLUMN(SECONDS, "+/-", NULL),
            COLUMN(CHANGE, "", NULL),
            COLUMN(COUNT, sites ? NULL : "Calls before", counts ? "before_calls" : NULL),
            COLUMN(COUNT, sites ? NULL : "after", counts ? "after_calls" : NULL,
                   .sort = SORT_CALLS),
            COLUMN(SECONDS, NULL, "uncertainty_s"),
            COLUMN(COUNT, NULL, "beyond_uncertainty"),
            COLUMN(SECONDS, NULL, "corrected_change_s"),
            {0}});
}

static void add_change(struct table *table, const char *const names[3], struct amount before,
                       struct amount after)
{
    double change_s = after.time_s - before.time_s;
    double off_s = before.uncertainty_s + after.uncertainty_s;
    bool is_real = fabs(change_s) > off_s;
    ADD_ROW(table, TEXT(names[0]), TEXT(names[1]), TEXT(names[2]), NUMBER(before.time_s),
            NUMBER(after.time_s), NUMBER(change_s), NUMBER_IF(off_s > 0, off_s),
            NUMBER_IF(before.time_s > 0 && (is_real || off_s == 0), change_s / before.time_s),
            NUMBER(before.calls), NUMBER(after.calls), NUMBER(off_s), NUMBER(is_real),
            NUMBER(after.corrected_s - before.corrected_s));
}

static void arrange(struct document *document, struct table *table)
{
    table_arrange(document, table, SORT_TIME,
                  document->view->audience == FOR_TERMINAL ? DIFF_ROWS : SIZE_MAX);
}

static struct entry entry_of(const struct side sides[2], int side, size_t index, bool sites)
{
    const struct result *result = sides[side].result;
    if (!sites)
        return (struct entry){
            {result->routines[index].name}, side, .amount = amount_of_routine(&sides[side], index)};
    const struct site *site = &result->sites[index];
    return (struct entry){{result->routines[site->routine].name, site->function,
                           site->file ? basename(site->file) : NULL},
                          side,
                          .amount = amount_of_site(&sides[side], index)};
}

/* Sets the entries of the same names against each other, and frees them. */
static struct largest_changes add_entries(struct document *document, struct table *table,
                                          entry_vector *entries)
{
    struct largest_changes largest = {0};
    const struct entry *end = entries->at + entries->count;
    VECTOR_QSORT(entries, by_names);
    for (const struct entry *first = entries->at, *next = first; first < end; first = next) {
        struct amount sums[2] = {0};
        for (; next < end && by_names(first, next) == 0; next++) {
            struct amount *sum = &sums[next->side], more = next->amount;
            *sum =
                (struct amount){sum->time_s + more.time_s, sum->corrected_s + more.corrected_s,
                                sum->uncertainty_s + more.uncertainty_s, sum->calls + more.calls};
        }
        if (isnan(first->amount.calls))
            sums[BEFORE].calls = sums[AFTER].calls = NAN;
        add_change(table, first->names, sums[BEFORE], sums[AFTER]);
        name_last_row(table, first->whole);
        note_change(&largest, first->names[0], sums[BEFORE], sums[AFTER]);
    }
    arrange(document, table);
    VECTOR_FREE(entries);
    return largest;
}

static struct largest_changes add_calls(struct document *document, const struct side sides[2],
                                        bool sites)
{
    entry_vector entries = {0};
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct result *result = sides[side].result;
        for (size_t i = 0; i < (sites ? result->site_count : result->routine_count); i++)
            if (document->view->audience == FOR_PROGRAMS ||
                !starts_or_ends_mpi(&result->routines[sites ? result->sites[i].routine : i]))
                *VECTOR_PUSH(&entries) = entry_of(sides, side, i, sites);
    }
    document_add(document, ELEMENT_HEADING, sites ? "Call sites, by function" : "Routines");
    struct table *table = sites ? add_changes(document, "call_sites", "Routine", "routine", true)
                                : add_changes(document, "routines", "Routine", "name", true);
    return add_entries(document, table, &entries);
}

/* By name alone: the program may have been built under another, and code moves between files. */
static void list_functions(struct document *document, const struct side sides[2], int side,
                           entry_vector *entries)
{
    const struct result *result = sides[side].result;
    const struct sampled *shown = figures_of(result, sides[side].measured)->sampled;
    const struct sampled *corrected = figures_of(result, false)->sampled;
    double *corrected_s = allocate(result->function_count, sizeof *corrected_s);
    for (size_t i = 0; i < corrected->function_count; i++)
        corrected_s[corrected->functions[i].index] = corrected->functions[i].time_s;
    for (const struct function_time *function = shown->functions;
         function < shown->functions + shown->function_count; function++) {
        const char *name =
            document->view->audience == FOR_PROGRAMS
                ? function->function
                : document_text(document, function_text(function->function).text).text;
        if (function->time_s > 0)
            *VECTOR_PUSH(entries) =
                (struct entry){{name},
                               side,
                               amount_of_function(function, corrected_s[function->index]),
                               function->function};
    }
    free(corrected_s);
    if (!sides[BEFORE].result->sampling.sees_off_cpu || !sides[AFTER].result->sampling.sees_off_cpu)
        return;
    for (int blocked = 0; blocked <= 1; blocked++) {
        struct amount amount = amount_off_cpu(&sides[side], blocked);
        if (amount.time_s > 0)
            *VECTOR_PUSH(entries) =
                (struct entry){{blocked ? "[blocked]" : TIME_PREEMPTED}, side, .amount = amount};
    }
}

static bool has_nameless_functions(const struct side *side)
{
    const struct sampled *sampled = side->result->measured.sampled;
    double nameless_s = 0;
    for (size_t i = 0; i < sampled->function_count; i++)
        if (!is_named(sampled->functions[i].function, ""))
            nameless_s += sampled->functions[i].time_s;
    return nameless_s > 0.05 * sampled->functions_s;
}

static struct largest_changes add_function_changes(struct document *document,
                                                   const struct side sides[2])
{
    bool before = sides[BEFORE].result->measured.sampled,
         after = sides[AFTER].result->measured.sampled;
    if (before != after)
        document_add(document, ELEMENT_SENTENCES,
                     "Functions are not compared: only the run %s was sampled.", whens[after]);
    if (!before || !after)
        return (struct largest_changes){0};
    entry_vector entries = {0};
    for (int side = BEFORE; side <= AFTER; side++)
        list_functions(document, sides, side, &entries);
    document_add(document, ELEMENT_HEADING, "Functions, by their own time outside MPI");
    struct largest_changes largest = add_entries(
        document, add_changes(document, "functions", "Function", "function", false), &entries);
    if (has_nameless_functions(&sides[BEFORE]) || has_nameless_functions(&sides[AFTER]))
        document_add(document, ELEMENT_SENTENCES,
                     "Functions without a name are matched by address, which is right only if "
                     "both runs used the same build.");
    return largest;
}

static void add_set_changes(struct document *document, const struct side sides[2],
                            const struct figure_set *set)
{
    if (!set->time || !set_is_listed(&sides[BEFORE].result->measured, set) ||
        !set_is_listed(&sides[AFTER].result->measured, set))
        return;
    entry_vector entries = {0};
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct result *result = sides[side].result;
        for (size_t i = 0; i < result->measured.sets[set->number].count; i++) {
            const void *subject = subject_in(&result->measured, set, i);
            struct amount amount = amount_of_subject(&sides[side], set, i);
            if (amount.time_s > 0 || amount.corrected_s > 0)
                *VECTOR_PUSH(&entries) = (struct entry){
                    {field_text(result, set->fields, subject)}, side, .amount = amount};
        }
    }
    document_add(document, ELEMENT_HEADING, "%s", set->heading);
    struct table *table =
        add_changes(document, set->key, set->fields->title, set->fields->key, false);
    add_entries(document, table, &entries);
}

static void add_efficiency_change(struct document *document, const struct side sides[2])
{
    double parallel[2], off = 0;
    for (int i = BEFORE; i <= AFTER; i++) {
        const struct result *result = sides[i].result;
        const struct figures *figures = figures_of(result, sides[i].measured);
        if (!figures->has_efficiency)
            return;
        double corrected = result->corrected.efficiency.parallel;
        parallel[i] = figures->efficiency.parallel;
        off += fabs(parallel[i] - corrected) +
               fabs(result->cautious.efficiency.parallel - corrected) + sides[i].cpu_loss;
    }
    document_add(
        document, ELEMENT_SENTENCES, "Parallel efficiency went from %s to %s%s.",
        percent_text(parallel[BEFORE]).text, percent_text(parallel[AFTER]).text,
        fabs(parallel[AFTER] - parallel[BEFORE]) < off ? ", which is within its uncertainty" : "");
}

static void add_totals(struct document *document, const struct side sides[2], bool waits)
{
    static const char *const names[TOTALS][2] = {
        [TOTAL_WALL] = {"Run time", "wall"},       [TOTAL_USEFUL] = {"Computing", "useful"},
        [TOTAL_MPI] = {"In MPI", "mpi"},           [TOTAL_WAIT] = {"  of it waiting", "wait"},
        [TOTAL_STARTUP] = {"Start-up", "startup"}, [TOTAL_SHUTDOWN] = {"Shutdown", "shutdown"}};
    struct amount before[TOTALS], after[TOTALS];
    amounts_of_totals(&sides[BEFORE], before);
    amounts_of_totals(&sides[AFTER], after);
    document_add(document, ELEMENT_HEADING, "Totals, summed over ranks apart from the run time");
    struct table *table = add_changes(document, "run", "", "name", false);
    bool unsure = false;
    for (int i = 0; i < TOTALS; i++) {
        if (i == TOTAL_WAIT && !waits)
            continue;
        add_change(table, (const char *[3]){names[i][document->view->audience == FOR_PROGRAMS]},
                   before[i], after[i]);
        unsure |= before[i].uncertainty_s + after[i].uncertainty_s > 0;
    }
    bool crowded = fmax(sides[BEFORE].cpu_loss, sides[AFTER].cpu_loss) > TRUST_TOLERANCE;
    if (unsure)
        document_add(document, ELEMENT_SENTENCES,
                     "A change within its +/- may not be real, and is given no percentage.%s",
                     fabs(after[TOTAL_WALL].time_s - before[TOTAL_WALL].time_s) >
                             before[TOTAL_WALL].uncertainty_s + after[TOTAL_WALL].uncertainty_s
                         ? ""
                     : crowded
                         ? " These runs do not show which is the faster when each thread has a CPU."
                         : " These runs do not show which is the faster.");
    add_efficiency_change(document, sides);
}

static void add_wait_changes(struct document *document, const struct side sides[2])
{
    document_add(document, ELEMENT_HEADING, "Waits");
    struct table *table = add_changes(document, "waits", "Wait", "kind", true);
    bool keyed = document->view->audience == FOR_PROGRAMS;
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        struct amount before = amount_of_wait(&sides[BEFORE], kind);
        struct amount after = amount_of_wait(&sides[AFTER], kind);
        const char *name = keyed ? wait_kinds[kind].key : wait_kinds[kind].title;
        if (before.time_s > 0 || after.time_s > 0)
            add_change(table, (const char *[3]){name}, before, after);
    }
    arrange(document, table);
}

static void add_findings_of(struct document *document, const struct side *side, const char *when)
{
    const struct result *result = side->result;
    struct findings findings = find_problems(result, figures_of(result, side->measured));
    document_add(document, ELEMENT_HEADING, "Findings %s%s", when,
                 findings.count || !result->has.messages ? "" : ": none");
    for (size_t i = 0; i < findings.count; i++)
        add_finding_text(document, result, &findings.items[i]);
    if (!result->has.messages)
        document_add(document, ELEMENT_SENTENCES, "%s, so most kinds cannot be looked for.",
                     result->has.events ? "The trace has no messages" : "This is a profile");
    findings_free(&findings);
}

static void say_which_figures(struct document *document, const struct side sides[2])
{
    static const char corrected[] = "corrected: the tracer's pauses and cost are taken out";
    if (sides[BEFORE].measured == sides[AFTER].measured)
        document_add(document, ELEMENT_SENTENCES, "Figures are %s.",
                     sides[BEFORE].measured ? "as measured" : corrected);
    else
        document_add(document, ELEMENT_SENTENCES,
                     "The trace's figures are %s. The profile's keep its own small cost, which "
                     "counts as uncertainty.",
                     corrected);
}

static void add_verdicts(struct document *document, const struct side sides[2])
{
    for (int i = BEFORE; i <= AFTER; i++) {
        const char *when = i == BEFORE ? "Before" : "After";
        if (!sides[i].result->has.events)
            document_add(document, ELEMENT_SENTENCES, "%s: A profile has no verdict.", when);
        if (!sides[i].result->has.corrected)
            continue;
        struct trust trust = trust_in(sides[i].result);
        document_add(document, ELEMENT_VERDICT, "%s: %s%s%s", when, trust.verdict.text,
                     *trust.advice.text ? " " : "", trust.advice.text)
            ->doubtful = trust.level != TRUST_BOTH;
    }
}

static void list_verdicts(struct document *document, const struct side sides[2])
{
    static const struct column columns[] = {
        COLUMN(TEXT, NULL, "run"),         COLUMN(TEXT, NULL, "level"),
        COLUMN(SHARE, NULL, "distortion"), COLUMN(SHARE, NULL, "uncertainty"),
        COLUMN(SHARE, NULL, "cpu_loss"),   COLUMN(TEXT, NULL, "text"),
        COLUMN(TEXT, NULL, "advice"),      {0}};
    struct table *table = document_add_table(document, "verdicts", columns);
    for (int i = BEFORE; i <= AFTER; i++) {
        if (!sides[i].result->has.corrected)
            continue;
        struct trust trust = trust_in(sides[i].result);
        ADD_ROW(table, TEXT(whens[i]), TEXT(trust.key), NUMBER(trust.distortion),
                NUMBER(trust.uncertainty), NUMBER(sides[i].cpu_loss),
                document_text(document, trust.verdict.text),
                document_text(document, trust.advice.text));
    }
}

static void add_warnings(struct document *document, const struct side sides[2])
{
    for (int i = BEFORE; i <= AFTER; i++) {
        for (size_t j = 0; j < sides[i].result->warning_count; j++)
            document_add(document, ELEMENT_WARNING, "%s: %s.", whens[i],
                         sides[i].result->warnings[j]);
        if (sides[i].cpu_loss > TRUST_TOLERANCE)
            document_add(document, ELEMENT_WARNING,
                         "%s: about %s of the run was lost waiting for CPUs, which counts as "
                         "uncertainty. Compare runs in which each thread has a CPU of its own.",
                         whens[i], percent_text(sides[i].cpu_loss).text);
    }
    const struct result *a = sides[BEFORE].result, *b = sides[AFTER].result;
    if (a->run.ranks != b->run.ranks)
        document_add(document, ELEMENT_WARNING,
                     "the numbers of ranks differ, so the sums compare cost and not speed.");
    if (!a->run.openmp_stand_in != !b->run.openmp_stand_in)
        document_add(document, ELEMENT_WARNING,
                     "only one run had a preloaded OpenMP runtime, which may explain any change.");
    if (!sides[BEFORE].measured && !sides[AFTER].measured &&
        a->flush.call_cost_known != b->flush.call_cost_known)
        document_add(document, ELEMENT_WARNING,
                     "the tracer's cost per call is taken out only of the run %s; the other trace "
                     "does not give it.",
                     whens[b->flush.call_cost_known]);
}

struct document compose_diff(struct result *const results[2], const char *const paths[2],
                             const struct view *view)
{
    struct document document = document_new(results[AFTER], view);
    struct side sides[2];
    for (int i = BEFORE; i <= AFTER; i++) {
        sides[i] = side_of(results[i], results[!i], view->measured);
        document_add(&document, ELEMENT_TITLE, "%s %s, %s, %s",
                     i == BEFORE ? "Before:" : "After: ", paths[i],
                     counted(results[i]->run.ranks, "rank").text,
                     seconds_text(figures_of(results[i], view->measured)->wall_s).text);
    }
    struct element *lead = document_add(&document, ELEMENT_SENTENCES, "%s", "");
    lead->leads = true;
    say_which_figures(&document, sides);
    add_verdicts(&document, sides);
    add_warnings(&document, sides);

    bool waits = results[BEFORE]->has.messages && results[AFTER]->has.messages;
    add_totals(&document, sides, waits);
    struct largest_changes functions = add_function_changes(&document, sides);
    struct largest_changes routines = add_calls(&document, sides, false);
    lead->text = result_adopt(document.memory, what_changed(sides, &functions, &routines));
    if (results[BEFORE]->has.call_sites && results[AFTER]->has.call_sites)
        add_calls(&document, sides, true);
    if (waits)
        add_wait_changes(&document, sides);
    for (const struct figure_set *const *set = figure_sets; *set; set++)
        add_set_changes(&document, sides, *set);
    for (int i = BEFORE; i <= AFTER; i++)
        add_findings_of(&document, &sides[i], whens[i]);
    list_verdicts(&document, sides);
    return document;
}

void add_gate(struct document *document, const struct gate *gate)
{
    static const struct column columns[] = {COLUMN(TEXT, NULL, "outcome"),
                                            COLUMN(SHARE, NULL, "limit"),
                                            COLUMN(SHARE, NULL, "change"),
                                            COLUMN(TEXT, NULL, "text"),
                                            {0}};
    static const char *const outcomes[] = {
        [GATE_PASSED] = "passed", [GATE_UNDECIDED] = "undecided", [GATE_FAILED] = "failed"};
    document_add(document, ELEMENT_HEADING, "Check: %s", outcomes[gate->outcome]);
    document_add(document, ELEMENT_VERDICT, "%s", gate->text.text)->doubtful =
        gate->outcome != GATE_PASSED;
    ADD_ROW(document_add_table(document, "fail_above", columns), TEXT(outcomes[gate->outcome]),
            NUMBER(gate->limit), NUMBER(gate->change), document_text(document, gate->text.text));
}
