#include "analyzer/report/formats/formats.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/words/names.h"

enum { PAGE_COLUMNS = 100, GAP = 2, NARROWEST_TEXT = 6 };

/* Breaks at a space, but not between a figure and its unit. */
static size_t line_length(const char *text, size_t columns)
{
    size_t fitting = bytes_within(text, columns);
    if (!text[fitting])
        return fitting;
    for (size_t end = fitting; end > 0; end--)
        if (text[end] == ' ' && !strchr("0123456789", text[end - 1]))
            return end;
    return fitting;
}

static void write_wrapped(FILE *out, const char *label, const char *raw)
{
    char *text = printable(raw);
    int indent = (int)strlen(label);
    for (const char *line = text + strspn(text, " "); *line;
         line += strspn(line, " "), label = "") {
        size_t length = line_length(line, PAGE_COLUMNS - (size_t)indent);
        size_t shown = length;
        while (shown && line[shown - 1] == ' ')
            shown--;
        fprintf(out, "%*s%.*s\n", indent, label, (int)shown, line);
        line += length;
    }
    free(text);
}

/* A stretch of the page that shows one column, or two on alternate lines. */
struct slot {
    size_t columns[2];
    size_t width;
    bool left_aligned;
    bool elastic;
};

struct layout {
    const struct document *document;
    const struct table *table;
    struct slot *slots;
    size_t slot_count;
    size_t lines_per_row;
    size_t routine_width; /* so that the places after routines' names line up */
};

#define HEADER_ROW SIZE_MAX
#define NO_COLUMN SIZE_MAX

static char *text_at(const struct layout *layout, size_t row, size_t column)
{
    if (column == NO_COLUMN)
        return printable("");
    const struct column *about = &layout->table->columns[column];
    if (row == HEADER_ROW)
        return printable(about->title);
    struct words words =
        cell_text(layout->document, about->type, cell_at(layout->table, row, column));
    const char *space = about->type == CELL_CALL ? strchr(words.text, ' ') : NULL;
    if (space)
        words = words_of("%-*.*s%s", (int)layout->routine_width, (int)(space - words.text),
                         words.text, space);
    return printable(words.text);
}

static size_t routine_width_of(const struct layout *layout)
{
    enum { WIDEST = sizeof "MPI_Comm_split" - 1 };
    const struct table *table = layout->table;
    size_t widest = 0;
    for (size_t column = 0; column < table->column_count; column++)
        for (size_t row = 0; table->columns[column].type == CELL_CALL && row < table->row_count;
             row++) {
            struct words call = cell_text(layout->document, CELL_CALL, cell_at(table, row, column));
            size_t width = strcspn(call.text, " ");
            if (width > widest && width <= WIDEST)
                widest = width;
        }
    return widest;
}

static void assign_slots(struct layout *layout)
{
    const struct table *table = layout->table;
    for (size_t column = 0; column < table->column_count; column++) {
        const struct column *about = &table->columns[column];
        if (!column_is_for_people(table, column))
            continue;
        bool elastic = about->type == CELL_TEXT || about->type == CELL_CALL;
        if (!about->under)
            layout->slots[layout->slot_count++] =
                (struct slot){{column, NO_COLUMN}, 0, elastic || about->type == CELL_BAR, elastic};
        for (size_t i = 0; i < layout->slot_count; i++)
            if (layout->slots[i].columns[0] + 1 == about->under) {
                layout->slots[i].columns[1] = column;
                layout->lines_per_row = 2;
            }
    }
}

/* A stack has its line to itself, and runs on under the other columns. */
static bool runs_on(const struct layout *layout, size_t column)
{
    return column != NO_COLUMN && layout->table->columns[column].type == CELL_STACK;
}

static void widen_for(struct layout *layout, size_t row)
{
    FOR_EACH (slot, layout->slots, layout->slot_count)
        for (size_t line = 0; line < layout->lines_per_row; line++) {
            char *text = text_at(layout, row, slot->columns[line]);
            if (columns_of(text) > slot->width && !runs_on(layout, slot->columns[line]))
                slot->width = columns_of(text);
            free(text);
        }
}

/* Figures are never cut; the widest text gives way. */
static void fit_to_page(struct layout *layout)
{
    for (;;) {
        size_t total = 0;
        struct slot *widest = NULL;
        FOR_EACH (slot, layout->slots, layout->slot_count) {
            total += GAP + slot->width;
            if (slot->elastic && slot->width > (widest ? widest->width : NARROWEST_TEXT))
                widest = slot;
        }
        if (total <= PAGE_COLUMNS || !widest)
            return;
        widest->width--;
    }
}

/* The end of a call that tells it from others: its offset or its variant. Where the cut would take
 * the line number, that and all after it but the function. */
static struct words telling_end(const char *call, size_t cut)
{
    const char *offset = strstr(call, "+0x"), *variant = strstr(call, " #");
    const char *colon = strchr(call, ':');
    int digits = colon ? (int)strspn(colon + 1, "~0123456789") : 0;
    if (offset)
        return words_of("%s", offset);
    if (digits && (size_t)(colon - call + digits) >= cut)
        return words_of("%.*s%s", digits + 1, colon, variant ? variant : "");
    return words_of("%s", variant ? variant : "");
}

/* Frees the text. */
static char *cut_to(char *text, size_t width, bool is_call)
{
    if (columns_of(text) <= width)
        return text;
    struct words end = {""};
    /* Keeping the variant moves the cut, which may then take the line. */
    for (int round = 0; is_call && round < 2; round++) {
        struct words wanted =
            telling_end(text, bytes_within(text, width - 3 - columns_of(end.text)));
        if (2 * columns_of(wanted.text) + 3 <= width)
            end = wanted;
    }
    char *cut = format_text("%.*s...%s", (int)bytes_within(text, width - 3 - columns_of(end.text)),
                            text, end.text);
    free(text);
    return cut;
}

static void write_row(FILE *out, const struct layout *layout, size_t row)
{
    for (size_t line = 0; line < layout->lines_per_row; line++) {
        size_t spaces = 0; /* held back, so that no line ends in them */
        bool written = false;
        FOR_EACH (slot, layout->slots, layout->slot_count) {
            size_t column = slot->columns[line];
            size_t width = runs_on(layout, column) ? PAGE_COLUMNS - GAP : slot->width;
            char *text =
                cut_to(text_at(layout, row, column), width,
                       column != NO_COLUMN && layout->table->columns[column].type == CELL_CALL);
            for (size_t end = strlen(text); end && text[end - 1] == ' '; end--)
                text[end - 1] = '\0';
            size_t padding = width - columns_of(text);
            spaces += GAP + (slot->left_aligned ? 0 : padding);
            if (*text) {
                fprintf(out, "%*s%s", (int)spaces, "", text);
                spaces = 0;
                written = true;
            }
            spaces += slot->left_aligned ? padding : 0;
            free(text);
        }
        if (written)
            fputc('\n', out);
    }
}

static void write_table(FILE *out, const struct document *document, const struct table *table)
{
    struct layout layout = {document, table, allocate(table->column_count, sizeof(struct slot)),
                            .lines_per_row = 1};
    layout.routine_width = routine_width_of(&layout);
    assign_slots(&layout);
    widen_for(&layout, HEADER_ROW);
    for (size_t row = 0; row < table->row_count; row++)
        widen_for(&layout, row);
    fit_to_page(&layout);
    write_row(out, &layout, HEADER_ROW);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(out, &layout, row);
    if (table->rows_left_out)
        fprintf(out, "  ... and %s more\n", count_text((double)table->rows_left_out).text);
    free(layout.slots);
}

void write_text(FILE *out, const struct document *document)
{
    unsigned findings = 0;
    const char *indent = "";
    for (const struct element *element = document->first; element; element = element->next)
        switch (element->kind) {
        case ELEMENT_HEADING:
            fputc('\n', out);
            indent = "  ";
            findings = 0;
            /* fall through */
        case ELEMENT_TITLE:
            write_wrapped(out, "", element->text);
            break;
        case ELEMENT_SENTENCES:
        case ELEMENT_VERDICT:
            write_wrapped(out, indent, element->text);
            break;
        case ELEMENT_WARNING:
            write_wrapped(out, "Warning: ", element->text);
            break;
        case ELEMENT_FINDING:
            write_wrapped(out, words_of("  %u. ", ++findings).text, element->text);
            break;
        case ELEMENT_TABLE:
            write_table(out, document, &element->table);
            break;
        case ELEMENT_PLOT:
            write_text_plot(out, element->plot);
            break;
        case ELEMENT_PICTURE:
            break;
        }
}
