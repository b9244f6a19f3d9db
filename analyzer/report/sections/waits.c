/* Waiting: by kind, by pair of lines, by pair of ranks and by collective. */
#include "analyzer/report/sections/sections.h"

static struct cell rank_with_share(const struct page *page, uint32_t rank, double share)
{
    if (rank == NONE)
        return TEXT(NULL);
    return document_text(page->document,
                         words_of("rank %u (%s)", rank, percent_text(share).text).text);
}

static void add_message_counts(const struct page *page)
{
    const struct messages *messages = &page->result->messages;
    if (messages->matched || messages->unmatched_sends || messages->unmatched_receives)
        SAY(page, "%s matched; unmatched: %s, %s%s.",
            counted((double)messages->matched, "message").text,
            counted((double)messages->unmatched_sends, "send").text,
            counted((double)messages->unmatched_receives, "receive").text,
            messages->hidden
                ? words_of("; one end filtered out: %s", count_text((double)messages->hidden).text)
                      .text
                : "");
    if (messages->wrong_order)
        SAY(page, "%s received before an older one, which took %s of the late-sender time.",
            counted((double)messages->wrong_order, "message").text,
            seconds_text(page->figures->wrong_order_s).text);
}

void add_waits(const struct page *page)
{
    const char *at = page->view->unix_time ? "at (Unix time)" : "at (s)";
    const struct column columns[] = {COLUMN(TEXT, "Wait", "kind", .sort = SORT_NAME),
                                     DECLARED(wait, count),
                                     DECLARED(wait, time_s),
                                     COLUMN(SHARE, "Run", NULL),
                                     COLUMN(TEXT, "Waits most", NULL),
                                     COLUMN(TEXT, "Most waited for", NULL),
                                     COLUMN(NUMBER, NULL, "rank"),
                                     COLUMN(NUMBER, NULL, "late_rank"),
                                     COLUMN(SECONDS, "Longest", "longest_s"),
                                     COLUMN(INSTANT, at, "longest_at_s"),
                                     {0}};
    HEADING(page, "Waits");
    document_add(page->document, ELEMENT_PICTURE, "waiting");
    struct table *table = add_table(page, "waits", columns);
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        const struct wait *wait = &page->figures->waits[kind];
        if (wait->time_s <= 0)
            continue;
        uint32_t rank = LARGEST(wait->by_rank, page->result->run.ranks);
        uint32_t late = LARGEST(wait->caused_by_rank, page->result->run.ranks);
        ADD_ROW(table, wait_kind_cell(page, kind), share_of_run(page, wait->time_s),
                rank_with_share(page, rank, wait->by_rank[rank] / wait->time_s),
                rank_with_share(page, late, wait->caused_by_rank[late] / wait->time_s),
                NUMBER(rank), NUMBER(late), NUMBER(wait->worst.time_s), NUMBER(wait->worst.at_s));
        FILL_ROW(page, table, wait, wait);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
    add_message_counts(page);
}

static struct cell late_ranks(const struct page *page, const struct site_wait *wait)
{
    double share = ratio(wait->late_rank_s, wait->time_s);
    struct words who = wait->late_ranks == 1 ? words_of("for rank %u", wait->late_rank)
                       : share > 0.5
                           ? words_of("for rank %u (%s)", wait->late_rank, percent_text(share).text)
                           : words_of("for %s", counted(wait->late_ranks, "rank").text);
    return document_text(page->document, who.text);
}

void add_wait_sites(const struct page *page)
{
    const struct column columns[] = {DECLARED(site_wait, kind),
                                     DECLARED(site_wait, site),
                                     COLUMN(TEXT, "for whom", NULL, .under = 1),
                                     DECLARED(site_wait, late_site, .under = 2),
                                     DECLARED(site_wait, count),
                                     DECLARED(site_wait, time_s),
                                     COLUMN(SHARE, "Run", NULL),
                                     DECLARED(site_wait, waiting_ranks),
                                     DECLARED(site_wait, late_ranks),
                                     DECLARED(site_wait, late_rank),
                                     DECLARED(site_wait, late_rank_s),
                                     {0}};
    HEADING(page, "Waits by call site");
    struct table *table = add_table(page, "wait_sites", columns);
    FOR_EACH (wait, page->figures->site_waits, page->figures->site_wait_count) {
        ADD_ROW(table, late_ranks(page, wait), share_of_run(page, wait->time_s));
        FILL_ROW(page, table, site_wait, wait);
        table_thin(page->document, table, SORT_TIME, page->rows);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
}

void add_wait_ranks(const struct page *page)
{
    const struct column columns[] = {DECLARED(rank_wait, rank),
                                     DECLARED(rank_wait, late_rank),
                                     DECLARED(rank_wait, kind),
                                     DECLARED(rank_wait, count),
                                     DECLARED(rank_wait, time_s),
                                     COLUMN(SHARE, "Run", NULL),
                                     {0}};
    HEADING(page, "Waits by pair of ranks");
    struct table *table = add_table(page, "wait_ranks", columns);
    FOR_EACH (wait, page->figures->rank_waits, page->figures->rank_wait_count) {
        ADD_ROW(table, share_of_run(page, wait->time_s));
        FILL_ROW(page, table, rank_wait, wait);
        table_thin(page->document, table, SORT_TIME, page->rows);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
}

void add_collectives(const struct page *page)
{
    const struct column columns[] = {DECLARED(collective, site),
                                     DECLARED(collective, comm),
                                     DECLARED(collective, calls),
                                     DECLARED(collective, time_s),
                                     DECLARED(collective, wait_s),
                                     DECLARED(collective, transfer_s),
                                     COLUMN(TEXT, "Waited for", NULL),
                                     DECLARED(collective, last_rank),
                                     DECLARED(collective, last_count),
                                     DECLARED(collective, instances),
                                     DECLARED(collective, late_rank),
                                     DECLARED(collective, late_rank_s),
                                     {0}};
    HEADING(page, "Collectives");
    struct table *table = add_table(page, "collectives", columns);
    FOR_EACH (row, page->figures->collectives, page->figures->collective_count) {
        ADD_ROW(table, rank_with_share(page, row->late_rank, ratio(row->late_rank_s, row->wait_s)));
        FILL_ROW(page, table, collective, row);
        table_thin(page->document, table, SORT_TIME, page->rows);
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
}
