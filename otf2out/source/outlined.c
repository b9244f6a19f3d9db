#include "otf2out/source/outlined.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 64 };

struct search {
    Dwarf_Die *unit;
    Dwarf_Addr return_address;
    const struct source_line *call;
    struct source_line statement; /* before the call */
    bool has_own_line;            /* the call's line is a directive's */
    Dwarf_Addr argument;          /* the body's address, if the compiler has noted it */
    uint32_t next_line;           /* of the first directive at or below the statement */
};

/* The first row at a function's entry, or else the last statement that begins before a call. The
 * rows after these are of code that the compiler has moved there. */
static struct source_line line_near(Dwarf_Die *unit, Dwarf_Addr wanted, bool is_entry)
{
    Dwarf_Lines *lines;
    Dwarf_Line *best = NULL;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        count = 0;
    for (size_t i = 0; i < count && !(is_entry && best); i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        bool is_end, is_statement;
        if (dwarf_lineaddr(row, &address) != 0 || address > wanted)
            break;
        if (dwarf_lineendsequence(row, &is_end) == 0 && !is_end &&
            dwarf_linebeginstatement(row, &is_statement) == 0 &&
            (is_entry ? address == wanted : is_statement))
            best = row;
    }
    int line;
    const char *file = best ? dwarf_linesrc(best, NULL, NULL) : NULL;
    if (!file || dwarf_lineno(best, &line) != 0)
        return (struct source_line){0};
    return (struct source_line){.file = file, .line = (uint32_t)line};
}

static bool in_same_file(const struct source_line *a, const struct source_line *b)
{
    return a->file && b->file && strcmp(a->file, b->file) == 0;
}

static void consider_function(struct search *search, Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    Dwarf_Addr base, entry, end;
    if (!name || !strstr(name, "._omp_fn.") || dwarf_ranges(function, 0, &base, &entry, &end) <= 0)
        return;
    struct source_line directive = line_near(search->unit, entry, true);
    if (!in_same_file(&directive, &search->statement) || directive.line < search->statement.line)
        return;
    search->has_own_line |=
        in_same_file(&directive, search->call) && directive.line == search->call->line;
    if (directive.line < search->next_line)
        search->next_line = directive.line;
}

/* The body is the first argument, which is listed first if its value is known. */
static void consider_call(struct search *search, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    Dwarf_Die parameter;
    Dwarf_Op *value;
    size_t length;
    if (dwarf_formaddr(dwarf_attr(call, DW_AT_call_return_pc, &attribute), &address) == 0 &&
        address == search->return_address && dwarf_child(call, &parameter) == 0 &&
        dwarf_attr(&parameter, DW_AT_call_value, &attribute) &&
        dwarf_getlocation(&attribute, &value, &length) == 0 && length == 1 &&
        value->atom == DW_OP_addr)
        search->argument = value->number;
}

static void search_in(struct search *search, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            consider_function(search, &child);
        if (tag == DW_TAG_call_site)
            consider_call(search, &child);
        else
            search_in(search, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

void outlined_find_directive(Dwarf_Die *unit, Dwarf_Addr address, struct source_line *found)
{
    if (!found->file)
        return;
    struct search search = {.unit = unit,
                            .return_address = address + 1,
                            .call = found,
                            .statement = line_near(unit, address, false),
                            .next_line = UINT32_MAX};
    search_in(&search, unit, 0);
    struct source_line exact =
        search.argument ? line_near(unit, search.argument, true) : (struct source_line){0};
    if (exact.file && exact.line) {
        found->file = exact.file;
        found->line = exact.line;
        found->approximate = false;
    } else if (!search.has_own_line && search.next_line != UINT32_MAX) {
        found->file = search.statement.file;
        found->line = search.next_line;
        found->approximate = true;
    }
}
