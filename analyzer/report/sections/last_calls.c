/* Where each rank was when a run hung, crashed or was killed. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/report/sections/sections.h"

static void add_row(const struct page *page, struct table *table, const struct last_call *call)
{
    const struct rank *rank = &page->result->ranks[call->rank];
    bool says_why = rank->ending && strcmp(rank->ending, "unknown") != 0;
    ADD_ROW(table, NUMBER(call->rank), NUMBER_IF(rank->threads > 1, call->thread),
            TEXT(call->site == NONE ? "no call"
                 : call->unfinished ? "inside"
                                    : "after"),
            INDEX(call->site),
            document_text(page->document, last_state_text(page->result, call).text),
            NUMBER_IF(call->site != NONE, call->entered_at_s),
            NUMBER_IF(call->site != NONE, call->last_seen_at_s - call->entered_at_s),
            TEXT(says_why ? rank->ending : NULL));
}

void add_last_calls(const struct page *page)
{
    static const struct column columns[] = {COLUMN(NUMBER, "Rank", "rank", .sort = SORT_NAME),
                                            COLUMN(NUMBER, "Thread", "thread"),
                                            COLUMN(TEXT, "Was", "state"),
                                            COLUMN(CALL, "Call", ""),
                                            COLUMN(TEXT, "", "waiting", .under = 4),
                                            COLUMN(INSTANT, "Entered (s)", "entered_at_s"),
                                            COLUMN(SECONDS, "Since", "since_s", .sort = SORT_TIME),
                                            COLUMN(TEXT, "Ended by", "ending"),
                                            {0}};
    const struct result *result = page->result;
    /* In a large job the few ranks that matter must not be cut off: first those of a deadlock, then
     * those that others wait for but that wait for nobody. */
    enum { IN_CYCLE, OUTSIDE_MPI, OTHER, GROUPS };
    bool *in_cycle = allocate(result->run.ranks, sizeof *in_cycle);
    for (size_t i = 0; i < result->deadlock_length; i++)
        in_cycle[result->deadlock[i]] = true;
    HEADING(page, "Last calls%s", result->deadlock_length ? ", those of the deadlock first" : "");
    struct table *table = document_add_table(page->document, "last_calls", columns);
    for (int group = 0; group < GROUPS; group++)
        FOR_EACH (call, result->last_calls, result->last_call_count)
            if (group == (in_cycle[call->rank] ? IN_CYCLE : call->unfinished ? OTHER : OUTSIDE_MPI))
                add_row(page, table, call);
    table_arrange(page->document, table, SORT_USUAL, page->overview ? 2 * page->rows : page->rows);
    free(in_cycle);
    bool *named = allocate(result->comm_count, sizeof *named);
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (call->awaited_count && call->awaited->comm != NONE)
            named[call->awaited->comm] = true;
    add_comm_legend(page, named);
}
