#include "pmpi/sites/coarrays.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The runtime is one object file, so its functions lie together: the public ones are known by
 * their prefix, and the static ones by the file symbol before them. */
static void widen_to_runtime(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                             struct code_range *range)
{
    Elf_Data *symbols = elf_getdata(section, NULL);
    bool in_runtime_file = false;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (name && type == STT_FILE)
            in_runtime_file = starts_with(name, "mpi_caf.");
        /* A function's cold part is placed elsewhere, with the user's code in between. */
        if (!name || type != STT_FUNC || !symbol.st_size || strstr(name, ".cold"))
            continue;
        bool is_static = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        if (!starts_with(name, "_gfortran_caf_") && !(is_static && in_runtime_file))
            continue;
        if (!range->end || symbol.st_value < range->start)
            range->start = symbol.st_value;
        if (symbol.st_value + symbol.st_size > range->end)
            range->end = symbol.st_value + symbol.st_size;
    }
}

struct code_range coarray_runtime_in(const struct module *executable)
{
    struct code_range range = {0};
    /* Spares all other programs the reading of their symbols. */
    if (!dlsym(RTLD_DEFAULT, "_gfortran_set_args") || elf_version(EV_CURRENT) == EV_NONE)
        return range;
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return range;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            widen_to_runtime(elf, section, &header, &range);
    elf_end(elf);
    close(fd);
    return (struct code_range){range.start + executable->bias, range.end + executable->bias};
}
