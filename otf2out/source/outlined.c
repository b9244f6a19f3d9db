#include "otf2out/source/outlined.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 64 };

struct search {
    Dwarf_Die *unit;
    Dwarf_Addr return_address;
    const struct source_line *call;
    Dwarf_Addr argument; /* the body's address, if the compiler has noted it */
    uint32_t next_line;  /* of the first directive at or below the call's line */
};

/* The first row for an address: later ones are of the code that was scheduled there. */
static Dwarf_Line *entry_row(Dwarf_Die *unit, Dwarf_Addr entry)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        bool is_end;
        if (dwarf_lineaddr(row, &address) == 0 && address == entry &&
            dwarf_lineendsequence(row, &is_end) == 0 && !is_end)
            return row;
    }
    return NULL;
}

static struct source_line line_of_entry(Dwarf_Die *unit, Dwarf_Addr entry)
{
    Dwarf_Line *row = entry_row(unit, entry);
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_line){0};
    return (struct source_line){.file = dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line};
}

static void consider_function(struct search *search, Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    Dwarf_Addr base, entry, end;
    if (!name || !strstr(name, "._omp_fn.") || dwarf_ranges(function, 0, &base, &entry, &end) <= 0)
        return;
    struct source_line directive = line_of_entry(search->unit, entry);
    if (directive.file && strcmp(directive.file, search->call->file) == 0 &&
        directive.line >= search->call->line && directive.line < search->next_line)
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
    struct search search = {unit, address + 1, found, 0, UINT32_MAX};
    search_in(&search, unit, 0);
    struct source_line exact =
        search.argument ? line_of_entry(unit, search.argument) : (struct source_line){0};
    if (exact.file && exact.line) {
        found->file = exact.file;
        found->line = exact.line;
        found->approximate = false;
    } else if (search.next_line != UINT32_MAX) {
        /* The call has the line of the statement before it. */
        found->approximate = search.next_line != found->line;
        found->line = search.next_line;
    }
}
