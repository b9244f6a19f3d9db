#include "pmpi/sites/modules.h"

#include "otf2out/common/macros.h"
#include "pmpi/loader/definers.h"

#include <dlfcn.h>
#include <fnmatch.h>

enum module_role module_role(const struct module *module)
{
    static const struct {
        const char *pattern;
        enum module_role role;
    } known[] = {
        {"*/libmpi_usempi*", MODULE_BINDING},  {"*/libmpi_cxx.so*", MODULE_RUNTIME},
        {"*/libmpichcxx.so*", MODULE_RUNTIME}, {"*/libmpicxx.so*", MODULE_RUNTIME},
        {"*/libcaf_*.so*", MODULE_RUNTIME},    {"*/libopen-pal.so*", MODULE_MPI},
        {"*/libmca_common_*", MODULE_MPI},     {"*/mca_*.so", MODULE_MPI},
        {"*/mpi4py/MPI.*.so", MODULE_MPI4PY},
    };
    if (!*module->path)
        return MODULE_APPLICATION;
    if (module_is_mpi(module))
        return MODULE_MPI;
    if (module_is_ours(module) || module_is_binding(module))
        return MODULE_BINDING;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (fnmatch(known[i].pattern, module->path, 0) == 0)
            return known[i].role;
    bool wraps_mpi = module_lookup(module, "MPI_Init") || module_lookup(module, "MPI_Finalize") ||
                     module_lookup(module, "mpi_init_");
    return wraps_mpi ? MODULE_TOOL : MODULE_APPLICATION;
}

struct text module_build_id(const struct module *module)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        if (header->p_type != PT_NOTE)
            continue;
        size_t align = header->p_align == 8 ? 8 : 4;
        const char *notes = (const char *)(module->bias + header->p_vaddr);
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= header->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t value = (at + sizeof *note + note->n_namesz + align - 1) / align * align;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                memcmp(note + 1, "GNU", sizeof "GNU") == 0)
                return (struct text){notes + value, note->n_descsz};
            at = (value + note->n_descsz + align - 1) / align * align;
        }
    }
    return text_of("");
}

static bool is_spelling_of(const char *symbol, const char *routine)
{
    size_t length = strlen(routine);
    if (strncasecmp(symbol, routine, length) != 0)
        return false;
    const char *rest = symbol + length;
    return !rest[strspn(rest, "_")] || strncmp(rest, "_f08", strlen("_f08")) == 0;
}

bool tool_calls_for_itself(uintptr_t outermost, const char *routine)
{
    Dl_info found;
    struct module tool;
    if (!dladdr((void *)(outermost - 1), &found) || !found.dli_sname ||
        !module_at(outermost, &tool))
        return false;
    const char *entered = public_name(found.dli_sname);
    if (!is_mpi_name(entered) || is_spelling_of(entered, routine))
        return false;
    /* One that does a routine's work through others shows as those. */
    if (module_imports(&tool, "dlsym"))
        return true;
    EACH_IMPORT (import, &tool)
        if (import.name != public_name(import.name) && is_spelling_of(entered, import.name + 1))
            return true;
    return false;
}
