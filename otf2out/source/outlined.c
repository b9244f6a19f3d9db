#include "otf2out/source/outlined.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 64, MAX_IN_A_ROW = 64, MAX_DIRECTIVES = 256 };

struct row {
    const char *file;
    uint32_t line;
    Dwarf_Addr address;
};

struct directive {
    uint32_t line;
    Dwarf_Off function; /* that it stands in, which may be another directive's body */
};

struct search {
    Dwarf_Die *unit;
    const struct source_line *call;
    struct row statement; /* before the call */
    /* The forks since that statement, of which the call is the last, with the body that each is
     * given: an address, a register that holds it, or zeros if the compiler has not noted it. */
    size_t fork_count;
    Dwarf_Addr return_addresses[MAX_IN_A_ROW];
    Dwarf_Op bodies[MAX_IN_A_ROW];
    size_t directive_count;
    struct directive directives[MAX_DIRECTIVES]; /* the first from the statement on, by line */
};

/* The first row at a function's entry, or else the last statement that begins before a call. The
 * rows after these are of code that the compiler has moved there. */
static struct row line_near(Dwarf_Die *unit, Dwarf_Addr wanted, bool is_entry)
{
    Dwarf_Lines *lines;
    Dwarf_Line *best = NULL;
    Dwarf_Addr best_address = 0;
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
            (is_entry ? address == wanted : is_statement)) {
            best = row;
            best_address = address;
        }
    }
    int line;
    const char *file = best ? dwarf_linesrc(best, NULL, NULL) : NULL;
    if (!file || dwarf_lineno(best, &line) != 0)
        return (struct row){0};
    return (struct row){file, (uint32_t)line, best_address};
}

static bool is_same_file(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static void consider_function(struct search *search, Dwarf_Die *function, Dwarf_Off around)
{
    const char *name = dwarf_diename(function);
    Dwarf_Addr base, entry, end;
    if (!name || !strstr(name, "._omp_fn.") || dwarf_ranges(function, 0, &base, &entry, &end) <= 0)
        return;
    struct row first = line_near(search->unit, entry, true);
    if (!is_same_file(first.file, search->statement.file) || first.line < search->statement.line)
        return;
    size_t at = search->directive_count;
    search->directive_count += at < MAX_DIRECTIVES;
    for (; at > 0 && search->directives[at - 1].line > first.line; at--)
        if (at < MAX_DIRECTIVES)
            search->directives[at] = search->directives[at - 1];
    if (at < MAX_DIRECTIVES)
        search->directives[at] = (struct directive){first.line, around};
}

/* The body is the first argument, which is listed first if its value is known. Before DWARF 5,
 * GCC had its own names for all this. */
static void consider_call(struct search *search, Dwarf_Die *call)
{
    bool standard = dwarf_tag(call) == DW_TAG_call_site;
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    Dwarf_Die parameter;
    Dwarf_Op *value;
    size_t length;
    if (dwarf_formaddr(dwarf_attr(call, standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
                       &address) != 0)
        return;
    for (size_t i = 0; i < search->fork_count; i++)
        if (address == search->return_addresses[i] && dwarf_child(call, &parameter) == 0 &&
            dwarf_attr(&parameter, standard ? DW_AT_call_value : DW_AT_GNU_call_site_value,
                       &attribute) &&
            dwarf_getlocation(&attribute, &value, &length) == 0 && length == 1 &&
            (value->atom == DW_OP_addr ||
             (value->atom >= DW_OP_breg0 && value->atom <= DW_OP_breg31 && !value->number)))
            search->bodies[i] = *value;
}

static void search_in(struct search *search, Dwarf_Die *scope, Dwarf_Off function, int depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            consider_function(search, &child, function);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            consider_call(search, &child);
        else
            search_in(search, &child, tag == DW_TAG_subprogram ? dwarf_dieoffset(&child) : function,
                      depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static bool is_same_body(const Dwarf_Op *a, const Dwarf_Op *b)
{
    return a == b || (a->atom && a->atom == b->atom && a->number == b->number);
}

static size_t first_fork_of_body(const struct search *search, size_t fork)
{
    size_t first = 0;
    while (!is_same_body(&search->bodies[first], &search->bodies[fork]))
        first++;
    return first;
}

/* How many other regions come between the statement and the call's. An unrolled loop repeats. */
static size_t regions_before(const struct search *search)
{
    size_t count = 0, own = first_fork_of_body(search, search->fork_count - 1);
    for (size_t fork = 0; fork < own; fork++)
        count += first_fork_of_body(search, fork) == fork;
    return count;
}

/* Directives that follow each other have no statement between them, so they are counted off. */
static uint32_t count_off(const struct search *search)
{
    const struct directive *end = search->directives + search->directive_count,
                           *chosen = search->directives;
    size_t skip = regions_before(search);
    if (is_same_file(search->call->file, search->statement.file) && !skip)
        for (const struct directive *each = chosen; each < end; each++)
            if (each->line == search->call->line)
                return each->line;
    for (const struct directive *next = chosen + 1; skip && next < end; next++)
        if (next->function == chosen->function && next->line > chosen->line) {
            chosen = next;
            skip--;
        }
    return chosen->line;
}

void outlined_find_directive(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Addr bias,
                             const struct forks *forks, struct source_line *found)
{
    if (!found->file)
        return;
    struct search search = {
        .unit = unit, .call = found, .statement = line_near(unit, address - bias, false)};
    for (size_t i = 0; i < forks->count && forks->addresses[i] < address; i++)
        if (forks->addresses[i] - bias >= search.statement.address &&
            search.fork_count < MAX_IN_A_ROW - 1)
            search.return_addresses[search.fork_count++] = forks->addresses[i] - bias + 1;
    search.return_addresses[search.fork_count++] = address - bias + 1;
    search_in(&search, unit, 0, 0);

    const Dwarf_Op *body = &search.bodies[search.fork_count - 1];
    struct row exact =
        body->atom == DW_OP_addr ? line_near(unit, body->number, true) : (struct row){0};
    if (exact.file && exact.line) {
        found->file = exact.file;
        found->line = exact.line;
        found->approximate = false;
    } else if (search.directive_count) {
        uint32_t line = count_off(&search);
        found->approximate |=
            line != found->line || !is_same_file(found->file, search.statement.file);
        found->file = search.statement.file;
        found->line = line;
    }
}
