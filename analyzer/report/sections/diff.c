#include "analyzer/report/sections/diff.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/sections/sections.h"
#include "analyzer/report/words/names.h"

enum { BEFORE, AFTER, DIFF_ROWS = 12 };

struct side {
    const struct result *result;
    const struct figures *figures;
    struct budget budget;
};

/* A routine or call site of one run. Lines and addresses move when code is edited, so sites are
 * told apart only by routine, function and file name. */
struct entry {
    const char *names[3];
    int side;
    double calls;
    double time_s;
};

static int by_names(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = 0;
    for (int i = 0; i < 3 && !order; i++)
        order = strcmp(a->names[i] ? a->names[i] : "", b->names[i] ? b->names[i] : "");
    return order;
}

static struct table *add_changes(struct document *document, const char *key, const char *title,
                                 const char *name_key)
{
    bool sites = strcmp(key, "call_sites") == 0, counts = strcmp(key, "run") != 0;
    return document_add_table(
        document, key,
        (struct column[]){
            COLUMN(TEXT, title, name_key, .sort = SORT_NAME),
            COLUMN(TEXT, "Function", sites ? "function" : NULL),
            COLUMN(TEXT, "", sites ? "file" : NULL),
            COLUMN(SECONDS, "Before", "before_s"),
            COLUMN(SECONDS, "After", "after_s"),
            COLUMN(SECONDS, "Change", "change_s", .sort = SORT_TIME),
            COLUMN(CHANGE, "", NULL),
            COLUMN(COUNT, sites ? NULL : "Calls before", counts ? "before_calls" : NULL),
            COLUMN(COUNT, sites ? NULL : "after", counts ? "after_calls" : NULL,
                   .sort = SORT_CALLS),
            {0}});
}

static void add_change(struct table *table, const char *const names[3], const double time_s[2],
                       const double calls[2])
{
    ADD_ROW(table, TEXT(names[0]), TEXT(names[1]), TEXT(names[2]), NUMBER(time_s[BEFORE]),
            NUMBER(time_s[AFTER]), NUMBER(time_s[AFTER] - time_s[BEFORE]),
            NUMBER_IF(time_s[BEFORE] > 0, time_s[AFTER] / time_s[BEFORE] - 1),
            NUMBER_IF(calls, calls[BEFORE]), NUMBER_IF(calls, calls[AFTER]));
}

static void arrange(struct document *document, struct table *table)
{
    table_arrange(document, table, SORT_TIME,
                  document->view->audience == FOR_TERMINAL ? DIFF_ROWS : SIZE_MAX);
}

static struct entry entry_of(const struct side *side, size_t index, bool sites)
{
    const struct result *result = side->result;
    if (!sites)
        return (struct entry){{result->routines[index].name},
                              .calls = (double)result->routines[index].volume.calls,
                              .time_s = side->figures->routines[index].time_s};
    const struct site *site = &result->sites[index];
    return (struct entry){{result->routines[site->routine].name, site->function,
                           site->file ? basename(site->file) : NULL},
                          .calls = (double)site->volume.calls,
                          .time_s = side->figures->sites[index].time_s};
}

static void add_calls(struct document *document, const struct side sides[2], bool sites)
{
    struct entry *entries = NULL;
    size_t count = 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct result *result = sides[side].result;
        size_t here = sites ? result->site_count : result->routine_count;
        entries = reallocate(entries, count + here, sizeof *entries);
        for (size_t i = 0; i < here; i++)
            if (document->view->audience == FOR_PROGRAMS ||
                !starts_or_ends_mpi(&result->routines[sites ? result->sites[i].routine : i])) {
                entries[count] = entry_of(&sides[side], i, sites);
                entries[count++].side = side;
            }
    }
    qsort(entries, count, sizeof *entries, by_names);
    document_add(document, BLOCK_HEADING, sites ? "Call sites, by function" : "Routines");
    struct table *table = sites ? add_changes(document, "call_sites", "Routine", "routine")
                                : add_changes(document, "routines", "Routine", "name");
    for (size_t first = 0, end = 0; first < count; first = end) {
        double time_s[2] = {0, 0}, calls[2] = {0, 0};
        for (; end < count && by_names(&entries[first], &entries[end]) == 0; end++) {
            time_s[entries[end].side] += entries[end].time_s;
            calls[entries[end].side] += entries[end].calls;
        }
        add_change(table, entries[first].names, time_s, calls);
    }
    arrange(document, table);
    free(entries);
}

static void add_totals(struct document *document, const struct side sides[2], bool waits)
{
    const struct budget *a = &sides[BEFORE].budget, *b = &sides[AFTER].budget;
    const struct {
        const char *title, *key;
        double time_s[2];
    } rows[] = {{"Run time", "wall", {sides[BEFORE].figures->wall_s, sides[AFTER].figures->wall_s}},
                {"Computing", "useful", {a->useful_s, b->useful_s}},
                {"In MPI", "mpi", {a->mpi_s, b->mpi_s}},
                {waits ? "  of it waiting" : NULL, "wait", {a->wait_s, b->wait_s}},
                {"Start-up", "startup", {a->startup_s, b->startup_s}},
                {"Shutdown", "shutdown", {a->shutdown_s, b->shutdown_s}}};
    document_add(document, BLOCK_HEADING, "Totals, summed over ranks apart from the run time");
    struct table *table = add_changes(document, "run", "", "name");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].title)
            add_change(table,
                       (const char *[3]){document->view->audience == FOR_PROGRAMS ? rows[i].key
                                                                                  : rows[i].title},
                       rows[i].time_s, NULL);
    if (sides[BEFORE].figures->has_efficiency && sides[AFTER].figures->has_efficiency)
        document_add(document, BLOCK_SENTENCES, "Parallel efficiency went from %s to %s.",
                     percent_text(sides[BEFORE].figures->efficiency.parallel).text,
                     percent_text(sides[AFTER].figures->efficiency.parallel).text);
}

static void add_wait_changes(struct document *document, const struct side sides[2])
{
    document_add(document, BLOCK_HEADING, "Waits");
    struct table *table = add_changes(document, "waits", "Wait", "kind");
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        const struct wait *a = &sides[BEFORE].figures->waits[kind];
        const struct wait *b = &sides[AFTER].figures->waits[kind];
        if (a->time_s > 0 || b->time_s > 0)
            add_change(table,
                       (const char *[3]){document->view->audience == FOR_PROGRAMS
                                             ? wait_kinds[kind].key
                                             : wait_kinds[kind].title},
                       (double[]){a->time_s, b->time_s},
                       (double[]){(double)a->count, (double)b->count});
    }
    arrange(document, table);
}

static void add_findings_of(struct document *document, const struct side *side, const char *when)
{
    struct findings findings = find_problems(side->result, side->figures);
    document_add(document, BLOCK_HEADING, "Findings %s%s", when, findings.count ? "" : ": none");
    for (size_t i = 0; i < findings.count; i++)
        document_add(document, BLOCK_FINDING, "%s", findings.items[i].text);
    findings_free(&findings);
}

struct document compose_diff(struct result *const results[2], const char *const paths[2],
                             const struct view *view)
{
    struct document document = document_new(results[AFTER], view);
    bool measured =
        view->measured || !results[BEFORE]->has.corrected || !results[AFTER]->has.corrected;
    struct side sides[2];
    for (int i = BEFORE; i <= AFTER; i++) {
        const struct figures *figures = figures_of(results[i], measured);
        sides[i] = (struct side){results[i], figures, budget_of(results[i], figures)};
        document_add(
            &document, BLOCK_TITLE, "%s %s, %s, %s", i == BEFORE ? "Before:" : "After: ", paths[i],
            counted(results[i]->run.ranks, "rank").text, seconds_text(figures->wall_s).text);
    }
    document_add(&document, BLOCK_SENTENCES, "Figures are %s.",
                 measured ? "as measured"
                          : "corrected: the tracer's pauses and cost are taken out");
    for (int i = BEFORE; i <= AFTER; i++)
        for (size_t j = 0; j < results[i]->warning_count; j++)
            document_add(&document, BLOCK_WARNING, "%s: %s.", i == BEFORE ? "before" : "after",
                         results[i]->warnings[j]);
    if (results[BEFORE]->run.ranks != results[AFTER]->run.ranks)
        document_add(&document, BLOCK_WARNING,
                     "the numbers of ranks differ, so the sums compare cost and not speed.");

    bool waits = results[BEFORE]->has.messages && results[AFTER]->has.messages;
    add_totals(&document, sides, waits);
    add_calls(&document, sides, false);
    if (results[BEFORE]->has.call_sites && results[AFTER]->has.call_sites)
        add_calls(&document, sides, true);
    if (waits)
        add_wait_changes(&document, sides);
    add_findings_of(&document, &sides[BEFORE], "before");
    add_findings_of(&document, &sides[AFTER], "after");
    return document;
}
