#include "analyzer/report/document/document.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/words/names.h"

struct document document_new(const struct result *result, const struct view *view)
{
    return (struct document){.result = result, .view = view, .memory = result_new()};
}

void document_free(struct document *document)
{
    result_free(document->memory);
}

static struct element *add_element(struct document *document, enum element_kind kind)
{
    struct element *element = result_alloc(document->memory, 1, sizeof *element);
    element->kind = kind;
    *(document->last ? &document->last->next : &document->first) = element;
    return document->last = element;
}

struct element *document_add(struct document *document, enum element_kind kind, const char *format,
                             ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_element(document, kind)->text =
        result_adopt(document->memory, format_text_v(format, arguments));
    va_end(arguments);
    return document->last;
}

struct table *document_add_table(struct document *document, const char *key,
                                 const struct column *columns)
{
    struct table *table = &add_element(document, ELEMENT_TABLE)->table;
    table->key = key;
    table->memory = document->memory;
    while (columns[table->column_count].title || columns[table->column_count].key)
        table->column_count++;
    table->columns = result_alloc(document->memory, table->column_count, sizeof *columns);
    memcpy(table->columns, columns, table->column_count * sizeof *columns);
    return table;
}

struct cell document_text(struct document *document, const char *text)
{
    return TEXT(result_string(document->memory, text));
}

struct cell document_name(struct document *document, const char *text, const char *whole)
{
    return (struct cell){.text = result_string(document->memory, text), .whole = whole};
}

void table_add_row(struct table *table, const struct cell *cells, size_t count)
{
    size_t columns = table->column_count;
    if (table->row_count == table->row_capacity) {
        table->row_capacity = 2 * table->row_capacity + 16;
        struct cell *more =
            result_alloc(table->memory, table->row_capacity, columns * sizeof *cells);
        if (table->row_count)
            memcpy(more, table->cells, table->row_count * columns * sizeof *cells);
        table->cells = more;
    }
    struct cell *row = &table->cells[table->row_count++ * columns];
    memset(row, 0, columns * sizeof *row);
    size_t given = 0;
    for (size_t column = 0; column < columns; column++)
        if (!table->columns[column].field && given++ < count)
            row[column] = cells[given - 1];
    assert(given == count);
}

void name_last_row(struct table *table, const char *whole)
{
    table->cells[(table->row_count - 1) * table->column_count].whole = whole;
}

struct sorting {
    const struct document *document;
    const struct table *table;
    size_t column;
};

/* Names and ranks rise; amounts fall. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorting *by = context;
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const struct cell *a = cell_at(by->table, i, by->column),
                      *b = cell_at(by->table, j, by->column);
    enum cell_type type = by->table->columns[by->column].type;
    int order = cell_is_known(type, b) - cell_is_known(type, a);
    if (!order && (type == CELL_TEXT || type == CELL_CALL))
        order = strverscmp(cell_text(by->document, type, a).text,
                           cell_text(by->document, type, b).text);
    else if (!order)
        order = COMPARE(fabs(b->number), fabs(a->number)) * (type == CELL_NUMBER ? -1 : 1);
    return order ?: COMPARE(i, j);
}

static size_t column_sorted_by(const struct table *table, enum sort_key key)
{
    for (size_t column = 0; key != SORT_USUAL && column < table->column_count; column++)
        if (table->columns[column].sort == key)
            return column;
    return SIZE_MAX;
}

static struct sorting sorting_of(const struct document *document, const struct table *table,
                                 enum sort_key usual_sort)
{
    struct sorting by = {document, table, column_sorted_by(table, document->view->sort)};
    if (by.column == SIZE_MAX)
        by.column = column_sorted_by(table, usual_sort);
    return by;
}

static bool keeps_extremes(const struct view *view)
{
    return view->audience == FOR_BROWSER && !view->top;
}

void table_arrange(const struct document *document, struct table *table, enum sort_key usual_sort,
                   size_t usual_rows)
{
    struct sorting by = sorting_of(document, table, usual_sort);
    size_t *order = allocate(table->row_count, sizeof *order);
    for (size_t row = 0; row < table->row_count; row++)
        order[row] = row;
    if (by.column != SIZE_MAX)
        qsort_r(order, table->row_count, sizeof *order, compare_rows, &by);

    size_t most = document->view->top ? document->view->top : usual_rows;
    size_t kept = most < table->row_count ? most : table->row_count;
    if (keeps_extremes(document->view) && kept < table->row_count) {
        table->unbroken_rows = kept;
        kept = keep_extreme_rows(table, order, kept);
    }
    size_t row_size = table->column_count * sizeof(struct cell);
    struct cell *cells = allocate(kept, row_size);
    for (size_t row = 0; row < kept; row++)
        memcpy(&cells[row * table->column_count], cell_at(table, order[row], 0), row_size);
    free(order);
    if (kept)
        memcpy(table->cells, cells, kept * row_size);
    free(cells);
    table->rows_left_out += table->row_count - kept;
    table->row_count = table->sorted_rows = kept;
}

void table_thin(const struct document *document, struct table *table, enum sort_key usual_sort,
                size_t usual_rows)
{
    enum { FEW_ROWS = 1024 };
    if (table->row_count <= (document->view->top ?: usual_rows))
        return;
    size_t newest = table->row_count - 1, worst = table->sorted_rows - 1;
    struct sorting by = sorting_of(document, table, usual_sort);
    if (table->sorted_rows && !keeps_extremes(document->view) &&
        (by.column == SIZE_MAX || compare_rows(&newest, &worst, &by) > 0)) {
        table->row_count--;
        table->rows_left_out++;
    } else if (table->row_count > 4 * table->sorted_rows + FEW_ROWS) {
        table_arrange(document, table, usual_sort, usual_rows);
    }
}

size_t column_with_key(const struct table *table, const char *key)
{
    for (size_t column = 0; column < table->column_count; column++)
        if (table->columns[column].key && strcmp(table->columns[column].key, key) == 0)
            return column;
    return SIZE_MAX;
}

bool cell_is_known(enum cell_type type, const struct cell *cell)
{
    return type == CELL_TEXT ? cell->text != NULL : isfinite(cell->number);
}

bool column_is_for_people(const struct table *table, size_t column)
{
    for (size_t row = 0; table->columns[column].title && row < table->row_count; row++)
        if (cell_is_known(table->columns[column].type, cell_at(table, row, column)))
            return true;
    return false;
}

double instant_s(const struct document *document, double at_s)
{
    return at_s + (document->view->unix_time ? document->result->run.start_unix_s : 0);
}

struct words cell_text(const struct document *document, enum cell_type type,
                       const struct cell *cell)
{
    if (!cell_is_known(type, cell))
        return (struct words){""};
    switch (type) {
    case CELL_TEXT:
        return short_name(cell->text);
    case CELL_NUMBER:
        return words_of("%.0f", cell->number);
    case CELL_COUNT:
        return count_text(cell->number);
    case CELL_SECONDS:
        return seconds_text(cell->number);
    case CELL_INSTANT:
        return words_of("%.6f", instant_s(document, cell->number));
    case CELL_BYTES:
        return bytes_text(cell->number);
    case CELL_RATE:
        return words_of("%s/s", bytes_text(cell->number).text);
    case CELL_SHARE:
        return share_text(cell->number);
    case CELL_FACTOR:
        return factor_text(cell->number);
    case CELL_BAR:
        return words_of("%.*s", (int)lround(20 * fmin(fmax(cell->number, 0), 1)),
                        "####################");
    case CELL_CHANGE:
        return cell->number >= 9
                   ? words_of("x%.0f", 1 + cell->number)
                   : words_of("%+.1f%%", fabs(cell->number) < 0.0005 ? 0 : 100 * cell->number);
    case CELL_STACK:
        return stack_text(&document->result->sites[(uint32_t)cell->number]);
    case CELL_CALL:
        break;
    }
    uint32_t site = (uint32_t)cell->number;
    struct words place = place_text(document->result, site);
    return words_of("%s%s%s", short_name(routine_name_at(document->result, site)).text,
                    *place.text ? " " : "", place.text);
}
