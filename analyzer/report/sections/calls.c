/* Time per routine and per call site. People see start-up and shutdown in the summary instead. */
#include <limits.h>
#include <string.h>

#include "analyzer/report/sections/sections.h"

static bool is_listed(const struct page *page, const struct routine *routine)
{
    return page->view->audience == FOR_PROGRAMS || !starts_or_ends_mpi(routine);
}

void add_routines(const struct page *page)
{
    const struct column columns[] = {DECLARED(routine, name),
                                     DECLARED(volume, calls),
                                     DECLARED(routine_time, time_s),
                                     DECLARED(shares, share_of_mpi),
                                     DECLARED(shares, share_of_run),
                                     COLUMN(SHARE, "MPI", NULL),
                                     COLUMN(SHARE, "Run", NULL),
                                     DECLARED(routine_time, wait_s),
                                     DECLARED(volume, bytes),
                                     COLUMN(SECONDS, "Least", "least_s"),
                                     COLUMN(SECONDS, "Mean", "mean_s"),
                                     COLUMN(SECONDS, "Most", "most_s"),
                                     DECLARED(shares, share_of_total_mpi),
                                     DECLARED(shares, share_of_total),
                                     {0}};
    const struct result *result = page->result;
    HEADING(page, "Routines, with the least, mean and most time on a rank");
    struct table *table = add_table(page, "routines", columns);
    for (size_t i = 0; i < result->routine_count; i++) {
        const struct routine *routine = &result->routines[i];
        const struct routine_time *time = &page->figures->routines[i];
        if (!routine->volume.calls || !is_listed(page, routine))
            continue;
        double least_s = NAN, most_s = NAN;
        for (uint32_t rank = 0; rank < result->run.ranks; rank++)
            if (result->ranks[rank].selected) {
                least_s = fmin(least_s, time->by_rank[rank]);
                most_s = fmax(most_s, time->by_rank[rank]);
            }
        struct shares shares = shares_of(page->figures, &page->budget, routine, time->time_s);
        ADD_ROW(table, NUMBER(shares.share_of_total_mpi), NUMBER(shares.share_of_total),
                NUMBER(least_s), NUMBER(ratio(time->time_s, page->budget.ranks)), NUMBER(most_s));
        FILL_ROW(page, table, routine, routine);
        FILL_ROW(page, table, volume, &routine->volume);
        FILL_ROW(page, table, routine_time, time);
        FILL_ROW(page, table, shares, &shares);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
    if (!table->row_count)
        SAY(page, "None but those of start-up and shutdown.");
}

/* The longest site without a line, if such sites matter or there are no others; else NULL. */
static const struct site *longest_without_line(const struct page *page)
{
    const struct site *longest = NULL;
    double longest_s = -1, unknown_s = 0;
    bool any_line = false;
    for (size_t i = 0; i < page->result->site_count; i++) {
        const struct site *site = &page->result->sites[i];
        double time_s = page->figures->sites[i].time_s;
        any_line |= site->line > 0;
        if (site->line || !site->address ||
            starts_or_ends_mpi(&page->result->routines[site->routine]))
            continue;
        unknown_s += time_s;
        if (time_s > longest_s) {
            longest_s = time_s;
            longest = site;
        }
    }
    return !any_line || unknown_s >= 0.1 * page->budget.mpi_s ? longest : NULL;
}

static void explain_missing_lines(const struct page *page)
{
    const struct site *site = longest_without_line(page);
    if (!site)
        return;
    const char *offset = strrchr(site->address, '+');
    struct words module = short_name(
        words_of("%.*s", offset ? (int)(offset - site->address) : INT_MAX, site->address).text);
    bool named = is_named(site->function, site->address);
    /* A library keeps the names that it exports even when it is stripped. */
    if (named && !strstr(module.text, ".so"))
        SAY(page, "Build %s with -g to see source lines.", module.text);
    else
        SAY(page,
            "%s has no source lines. Install its debug symbols (a -dbgsym or -debuginfo package), "
            "or use an unstripped debug build, and trace again.%s",
            module.text,
            named || site->callers || !page->result->has.events
                ? ""
                : " MPITRACE_STACK_DEPTH=8 shows the nearest callers that have names.");
}

void add_call_sites(const struct page *page)
{
    const struct column columns[] = {COLUMN(CALL, "Call", "", .sort = SORT_NAME),
                                     DECLARED(volume, calls),
                                     DECLARED(site_time, time_s),
                                     DECLARED(shares, share_of_run),
                                     COLUMN(SHARE, "Run", NULL),
                                     DECLARED(site_time, wait_s),
                                     DECLARED(volume, bytes),
                                     COLUMN(STACK, "called from", NULL, .under = 1),
                                     DECLARED(site, callers),
                                     DECLARED(shares, share_of_total),
                                     {0}};
    const struct result *result = page->result;
    HEADING(page, "Call sites");
    struct table *table = add_table(page, "call_sites", columns);
    for (size_t i = 0; i < result->site_count; i++) {
        const struct site *site = &result->sites[i];
        const struct site_time *time = &page->figures->sites[i];
        const struct routine *routine = &result->routines[site->routine];
        struct shares shares = shares_of(page->figures, &page->budget, routine, time->time_s);
        if (!site->volume.calls || !is_listed(page, routine))
            continue;
        ADD_ROW(table, NUMBER(i), NUMBER(shares.share_of_total), NUMBER_IF(site->stack_depth, i));
        FILL_ROW(page, table, site, site);
        FILL_ROW(page, table, volume, &site->volume);
        FILL_ROW(page, table, site_time, time);
        FILL_ROW(page, table, shares, &shares);
        table_thin(page->document, table, SORT_TIME, page->rows);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
    explain_missing_lines(page);
}
