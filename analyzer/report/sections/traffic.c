/* The data that moved: between which ranks, in what sizes, and to which files. */
#include "analyzer/report/sections/sections.h"

enum { GRID_RANKS = 8 };

void say_what_is_left_out(const struct page *page, const char *counted, bool one_sided_too)
{
    double collective_bytes = 0, one_sided_bytes = 0;
    FOR_EACH (routine, page->result->routines, page->result->routine_count) {
        if (routine->class == ROUTINE_COLLECTIVE)
            collective_bytes += (double)routine->volume.bytes;
        if (routine->class == ROUTINE_ONE_SIDED && one_sided_too)
            one_sided_bytes += (double)routine->volume.bytes;
    }
    SAY(page, "%s They leave out collectives, which sent and received %s%s.", counted,
        bytes_text(collective_bytes).text,
        one_sided_bytes > 0
            ? words_of(", and %s of one-sided transfers", bytes_text(one_sided_bytes).text).text
            : "");
}

static void add_grid(const struct page *page)
{
    const struct result *result = page->result;
    uint32_t ranks = result->run.ranks;
    struct column columns[GRID_RANKS + 2] = {COLUMN(NUMBER, "From", NULL)};
    for (uint32_t to = 0; to < ranks; to++)
        columns[1 + to] = (struct column)COLUMN(
            BYTES, document_text(page->document, words_of("to %u", to).text).text, NULL);
    struct table *table = document_add_table(page->document, NULL, columns);
    for (uint32_t from = 0; from < ranks; from++) {
        struct cell row[GRID_RANKS + 1] = {NUMBER(from)};
        for (uint32_t to = 0; to < ranks; to++)
            row[1 + to] = NUMBER(NAN);
        for (size_t i = 0; i < result->matrix_count; i++)
            if (result->matrix[i].from == from)
                row[1 + result->matrix[i].to] = NUMBER(result->matrix[i].bytes);
        table_add_row(table, row, 1 + ranks);
    }
    HEADING(page, "Busiest pairs");
}

void add_matrix(const struct page *page)
{
    const struct column columns[] = {DECLARED(traffic, from),          DECLARED(traffic, to),
                                     DECLARED(traffic, transfers),     DECLARED(traffic, bytes),
                                     COLUMN(BYTES, "Mean size", NULL), {0}};
    HEADING(page, "Communication matrix: messages and one-sided transfers");
    say_what_is_left_out(page, "These are transfers between two ranks.", false);
    document_add(page->document, ELEMENT_PICTURE, "matrix");
    if (page->view->audience == FOR_TERMINAL && page->result->run.ranks <= GRID_RANKS)
        add_grid(page);
    struct table *table = add_table(page, "matrix", columns);
    FOR_EACH (pair, page->result->matrix, page->result->matrix_count) {
        ADD_ROW(table, NUMBER(ratio((double)pair->bytes, (double)pair->transfers)));
        FILL_ROW(page, table, traffic, pair);
        table_thin(page->document, table, SORT_BYTES, page->rows);
    }
    table_arrange(page->document, table, SORT_BYTES, page->rows);
}

static void add_histogram(struct table *table, const char *name, const uint64_t *sizes, bool repeat)
{
    double all = 0;
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        all += (double)sizes[i];
    for (unsigned i = 0; i < SIZE_CLASSES; i++) {
        if (!sizes[i])
            continue;
        double least = (double)size_class_min_bytes(i), share = (double)sizes[i] / all;
        ADD_ROW(table, TEXT(name), NUMBER(least), NUMBER(i ? 2 * least : 1), NUMBER(sizes[i]),
                NUMBER(share), NUMBER(share));
        if (!repeat)
            name = "";
    }
}

void add_sizes(const struct page *page)
{
    static const struct column columns[] = {COLUMN(TEXT, "", "name"),
                                            COLUMN(BYTES, "From", "min_bytes"),
                                            COLUMN(BYTES, "Under", "under_bytes"),
                                            COLUMN(COUNT, "Count", "count"),
                                            COLUMN(SHARE, "Share", NULL),
                                            COLUMN(BAR, "", NULL),
                                            {0}};
    const struct result *result = page->result;
    bool repeat = page->view->audience == FOR_PROGRAMS;
    HEADING(page, "Sizes");
    struct table *table = document_add_table(page->document, "sizes", columns);
    add_histogram(table, "All messages", result->messages.sizes, repeat);
    FOR_EACH (routine, result->routines, result->routine_count)
        if (routine->volume.bytes)
            add_histogram(table, routine->name, routine->volume.sizes, repeat);
    if (!table->row_count)
        SAY(page, "No call moved any data.");
}

void add_io(const struct page *page)
{
    static const struct column columns[] = {COLUMN(TEXT, "File", "name", .sort = SORT_NAME),
                                            COLUMN(COUNT, "Ranks", "ranks"),
                                            COLUMN(TEXT, "", "direction"),
                                            COLUMN(COUNT, "Calls", "calls", .sort = SORT_CALLS),
                                            COLUMN(BYTES, "Bytes", "bytes", .sort = SORT_BYTES),
                                            COLUMN(SECONDS, "Time", "time_s", .sort = SORT_TIME),
                                            COLUMN(RATE, "Rate per rank", "bytes_per_s"),
                                            {0}};
    HEADING(page, "MPI-IO, as measured");
    struct table *table = document_add_table(page->document, "io", columns);
    FOR_EACH (file, page->result->files, page->result->file_count) {
        for (int write = 0; write < 2; write++) {
            uint64_t calls = write ? file->writes : file->reads;
            double bytes = (double)(write ? file->written_bytes : file->read_bytes);
            double time_s = write ? file->write_s : file->read_s;
            if (calls)
                ADD_ROW(table, TEXT(file->name), NUMBER(file->ranks),
                        TEXT(write ? "write" : "read"), NUMBER(calls), NUMBER(bytes),
                        NUMBER(time_s), NUMBER_IF(time_s > 0, bytes / time_s));
        }
    }
    table_arrange(page->document, table, SORT_TIME, page->rows);
}
