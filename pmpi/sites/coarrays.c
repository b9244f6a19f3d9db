/* Finds OpenCoarrays' runtime inside the executable, where `caf` links it, so that its calls can
 * be charged to the user's line. */
#include "pmpi/sites/coarrays.h"

#include "pmpi/loader/executable.h"

#include <dlfcn.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The runtime is one object file, so its functions lie together: the public ones are known by
 * their prefix, and the static ones by their file. */
static void widen_to_runtime(const struct symbol *symbol, void *context)
{
    struct code_range *range = context;
    /* A function's cold part is placed elsewhere, with the user's code in between. */
    if (strstr(symbol->name, ".cold") ||
        !(starts_with(symbol->name, "_gfortran_caf_") || starts_with(symbol->file, "mpi_caf.")))
        return;
    if (!range->end || symbol->offset < range->start)
        range->start = symbol->offset;
    if (symbol->offset + symbol->bytes > range->end)
        range->end = symbol->offset + symbol->bytes;
}

struct code_range coarray_runtime_in(const struct module *executable)
{
    struct code_range range = {0};
    /* Spares all other programs the reading of their symbols. */
    if (!dlsym(RTLD_DEFAULT, "_gfortran_set_args"))
        return range;
    executable_each_function(widen_to_runtime, &range);
    return (struct code_range){range.start + executable->bias, range.end + executable->bias};
}
