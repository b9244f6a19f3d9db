#include "otf2out/source/scopes.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 64 };

/* The function that holds an address, then those inlined into it. */
struct chain {
    Dwarf_Die functions[MAX_NESTING];
    int count;
};

static bool may_hold_functions(int tag, bool search_functions)
{
    if (tag == DW_TAG_namespace || tag == DW_TAG_module)
        return true;
    return search_functions && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                tag == DW_TAG_class_type || tag == DW_TAG_structure_type);
}

/* dwarf_getscopes misses functions that are described inside another but lie outside its code:
 * lambdas, OpenMP regions and Fortran's contained procedures. */
static bool descend(Dwarf_Die *scope, Dwarf_Addr address, bool search_functions, int depth,
                    struct chain *chain)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1) {
            if (is_function)
                chain->functions[chain->count++] = child;
            descend(&child, address, true, depth + 1, chain);
            return true;
        }
        if (may_hold_functions(tag, search_functions) &&
            descend(&child, address, search_functions, depth + 1, chain))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *cxx_symbol(Dwarf_Die *function)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_of(function, DW_AT_MIPS_linkage_name);
    return starts_with(symbol, "_Z") ? symbol : NULL;
}

static bool is_cxx_binding(Dwarf_Die *function)
{
    const char *symbol = cxx_symbol(function);
    return starts_with(symbol, "_ZN3MPI") || starts_with(symbol, "_ZNK3MPI");
}

static void move_to_caller(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_line *found)
{
    Dwarf_Files *files;
    found->line = (uint32_t)number_of(inlined, DW_AT_call_line);
    found->file = dwarf_getsrcfiles(unit, &files, NULL) == 0
                      ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
                      : NULL;
}

static size_t first_row_from(Dwarf_Lines *lines, size_t count, Dwarf_Addr wanted)
{
    size_t first = 0;
    while (first < count) {
        size_t middle = first + (count - first) / 2;
        Dwarf_Addr address;
        if (dwarf_lineaddr(dwarf_onesrcline(lines, middle), &address) == 0 && address < wanted)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

/* DWARF does not say where a function ends in the source, but its END statement has code. */
static bool has_later_line(Dwarf_Die *unit, Dwarf_Die *function, Dwarf_Addr call,
                           const struct source_line *found)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return true;
    size_t start = first_row_from(lines, count, call); /* the next row usually settles it */
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, (start + i) % count);
        int line;
        Dwarf_Addr address;
        bool is_end;
        if (dwarf_lineno(row, &line) != 0 || (uint32_t)line <= found->line ||
            dwarf_lineendsequence(row, &is_end) != 0 || is_end ||
            dwarf_lineaddr(row, &address) != 0 || dwarf_haspc(function, address) != 1)
            continue;
        const char *file = dwarf_linesrc(row, NULL, NULL);
        struct chain inlined = {.count = 0};
        descend(function, address, false, 0, &inlined);
        if (inlined.count == 0 && file && strcmp(file, found->file) == 0)
            return true;
    }
    return false;
}

/* It has none in a procedure that was inlined, or that has a CONTAINS part. */
static bool end_has_code(Dwarf_Die *function)
{
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            return false;
    return dwarf_tag(function) == DW_TAG_subprogram;
}

/* gfortran gives some calls the first or the last line of their procedure. */
static bool is_approximate(Dwarf_Die *unit, Dwarf_Die *function, Dwarf_Addr call,
                           const struct source_line *found)
{
    int first_line;
    return (dwarf_decl_line(function, &first_line) == 0 && (uint32_t)first_line == found->line) ||
           (end_has_code(function) && !has_later_line(unit, function, call, found));
}

struct source_line scopes_look_up(Dwarf_Die *unit, Dwarf_Addr address)
{
    struct source_line found = {.directory = text_of(unit, DW_AT_comp_dir)};
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        found.file = dwarf_linesrc(row, NULL, NULL);
        found.line = (uint32_t)line;
    }

    /* With -gsplit-dwarf the unit is a skeleton, and its functions are in a .dwo file. */
    Dwarf_Die scopes;
    uint8_t unit_type;
    if (dwarf_cu_info(unit->cu, NULL, &unit_type, NULL, &scopes, NULL, NULL, NULL) != 0 ||
        unit_type != DW_UT_skeleton || !scopes.addr)
        scopes = *unit;
    struct chain chain = {.count = 0};
    if (!descend(&scopes, address, false, 0, &chain))
        descend(&scopes, address, true, 0, &chain);
    while (chain.count > 1 && is_cxx_binding(&chain.functions[chain.count - 1]))
        move_to_caller(unit, &chain.functions[--chain.count], &found);
    if (found.line == 0)
        found.file = NULL;
    if (chain.count == 0)
        return found;

    Dwarf_Die *function = &chain.functions[chain.count - 1];
    found.function = cxx_symbol(function);
    if (!found.function) {
        found.function = text_of(function, DW_AT_name);
        found.is_as_written = found.function && !strstr(found.function, "._omp_fn.");
    }
    found.approximate = found.file &&
                        starts_with(text_of(&scopes, DW_AT_producer), "GNU Fortran") &&
                        is_approximate(unit, function, address, &found);
    return found;
}
