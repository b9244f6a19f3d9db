/* The code that started the waits, and the critical path. */
#include "analyzer/report/sections/sections.h"
#include "analyzer/words/names.h"

static struct cell blamed_cell(const struct page *page, const struct cause *cause)
{
    if (cause->preempted_s > cause->function_s)
        return TEXT(TIME_PREEMPTED);
    return cause->function
               ? document_name(page->document,
                               code_text(cause->function, cause->file, cause->line).text,
                               cause->function)
               : TEXT(NULL);
}

void add_causes(const struct page *page)
{
    struct column columns[] = {DECLARED(cause, rank),
                               COLUMN(TEXT, "Code", "where"),
                               DECLARED(cause, site),
                               DECLARED(cause, direct_s),
                               DECLARED(cause, total_s),
                               COLUMN(SHARE, "Run", NULL),
                               COLUMN(TEXT, "from", NULL, .under = 2),
                               DECLARED(cause, previous_site, .under = 3),
                               COLUMN(TEXT, "More time in", "blamed"),
                               {0}};
    bool is_sampled = page->figures->sampled;
    if (!is_sampled)
        columns[COUNT_OF(columns) - 2] = (struct column){0};
    HEADING(page, "Root causes: the waiting for each, direct and with all that followed from it");
    struct table *table = add_table(page, "causes", columns);
    FOR_EACH (cause, page->figures->causes, page->figures->cause_count) {
        struct cell cells[] = {
            TEXT(cause->in_call ? "inside" : "before"), share_of_run(page, cause->total_s),
            TEXT(cause->previous_site == NONE ? NULL : "and after"), blamed_cell(page, cause)};
        table_add_row(table, cells, COUNT_OF(cells) - !is_sampled);
        FILL_ROW(page, table, cause, cause);
        table_thin(page->document, table, SORT_TIME, page->rows);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
    if (!table->row_count)
        SAY(page, "No rank waited for another.");
}

static void add_path_by_site(const struct page *page, const struct critical_path *path)
{
    const struct column columns[] = {DECLARED(path_part, site),
                                     DECLARED(path_part, before_s),
                                     DECLARED(path_part, in_call_s),
                                     COLUMN(SHARE, "Path", "share", .sort = SORT_TIME),
                                     DECLARED(path_part, previous_site, .under = 1),
                                     {0}};
    struct table *table = add_table(page, "critical_path", columns);
    FOR_EACH (part, path->parts, path->part_count) {
        ADD_ROW(table, NUMBER(ratio(part->before_s + part->in_call_s, path->length_s)));
        FILL_ROW(page, table, path_part, part);
        table_thin(page->document, table, SORT_TIME, page->rows);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
}

static void add_path_part(struct table *table, struct cell name, double time_s, double length_s)
{
    if (time_s > 0)
        ADD_ROW(table, name, NUMBER(time_s), NUMBER(ratio(time_s, length_s)),
                NUMBER(ratio(time_s, length_s)));
}

/* These two are columns of the routines' and ranks' figures, so programs find them in JSON. */
static struct table *add_breakdown(const struct page *page, const char *by, struct column name)
{
    HEADING(page, "Critical path by %s", by);
    return document_add_table(page->document, NULL,
                              (struct column[]){name,
                                                COLUMN(SECONDS, "Time", NULL, .sort = SORT_TIME),
                                                COLUMN(SHARE, "Path", NULL),
                                                COLUMN(BAR, "", NULL),
                                                {0}});
}

void add_critical_path(const struct page *page)
{
    const struct critical_path *path = &page->figures->critical_path;
    HEADING(page, "Critical path: %s, of which %s is outside MPI",
            seconds_text(path->length_s).text,
            percent_text(ratio(path->application_s, path->length_s)).text);
    add_path_by_site(page, path);

    struct table *table = add_breakdown(
        page, "routine", (struct column)COLUMN(TEXT, "Routine", NULL, .sort = SORT_NAME));
    add_path_part(table, TEXT("(computing)"), path->application_s, path->length_s);
    for (size_t i = 0; i < page->result->routine_count; i++)
        add_path_part(table, TEXT(page->result->routines[i].name), path->by_routine[i],
                      path->length_s);
    table_arrange(page->document, table, SORT_TIME, page->rows);

    table =
        add_breakdown(page, "rank", (struct column)COLUMN(NUMBER, "Rank", NULL, .sort = SORT_NAME));
    for (uint32_t rank = 0; rank < page->result->run.ranks; rank++)
        add_path_part(table, NUMBER(rank), page->figures->ranks[rank].critical_s, path->length_s);
    table_arrange(page->document, table, SORT_TIME, page->rows);
}
