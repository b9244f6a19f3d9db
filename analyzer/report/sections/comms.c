/* Who belongs to each communicator, and which line made it. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/index.h"
#include "analyzer/base/memory.h"
#include "analyzer/report/sections/sections.h"

/* Those that are `wanted`, with their time in blocking collectives. */
static struct table *list_comms(const struct page *page, const char *key, const bool *wanted)
{
    const struct column columns[] = {
        DECLARED(comm, name),
        DECLARED(comm, size),
        DECLARED(comm, members),
        DECLARED(comm, site),
        COLUMN(SECONDS, key ? "Collectives" : NULL, "collective_s", .sort = SORT_TIME),
        {0}};
    const struct result *result = page->result;
    double *time_s = allocate(result->comm_count, sizeof *time_s);
    for (size_t i = 0; i < page->figures->collective_count; i++)
        time_s[page->figures->collectives[i].comm] += page->figures->collectives[i].time_s;
    struct table *table = add_table(page, key, columns);
    for (size_t i = 0; i < result->comm_count; i++) {
        if (!wanted[i])
            continue;
        ADD_ROW(table, NUMBER(time_s[i]));
        FILL_ROW(page, table, comm, &result->comms[i]);
    }
    free(time_s);
    return table;
}

void add_comms(const struct page *page)
{
    size_t count = page->result->comm_count;
    bool *wanted = allocate(count, sizeof *wanted);
    /* The last is the analysis' own, in which MPI_Finalize is matched. */
    memset(wanted, true, count - 1);
    HEADING(page, "Communicators, with their ranks in MPI_COMM_WORLD");
    table_arrange(page->document, list_comms(page, "comms", wanted), SORT_TIME, page->rows);
    free(wanted);
}

void add_comm_legend(const struct page *page, bool *named)
{
    bool any = false;
    for (size_t i = 0; i < page->result->comm_count; i++) {
        named[i] &= strncmp(page->result->comms[i].name, "MPI_COMM_", strlen("MPI_COMM_")) != 0;
        any |= named[i];
    }
    if (any) {
        HEADING(page, "These communicators, with their ranks in MPI_COMM_WORLD");
        table_arrange(page->document, list_comms(page, NULL, named), SORT_TIME, page->rows);
    }
    free(named);
}

void add_comm_legend_for(const struct page *page, const struct table *table)
{
    const struct result *result = page->result;
    for (size_t column = 0; column < table->column_count; column++) {
        const char *key = table->columns[column].key;
        if (!key || strcmp(key, "comm") != 0 || page->view->audience == FOR_PROGRAMS)
            continue;
        bool *named = allocate(result->comm_count, sizeof *named);
        /* A cell holds the result's own string, which tells two of one name apart. */
        struct map shown = {0};
        for (size_t row = 0; row < table->row_count; row++)
            *map_at(&shown, key_of((uintptr_t)cell_at(table, row, column)->text, 0, 0)) = 0;
        for (size_t i = 0; i < result->comm_count; i++)
            named[i] = map_index(&shown, key_of((uintptr_t)result->comms[i].name, 0, 0)) != NONE;
        map_free(&shown);
        add_comm_legend(page, named);
    }
}
