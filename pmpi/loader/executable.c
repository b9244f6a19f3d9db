#include "pmpi/loader/executable.h"

#include "otf2out/common/macros.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
    const char *bytes;
    size_t size;
};

/* Null if it lies outside: nothing has checked the sections of a program that runs. */
static const void *part_of(struct image image, uint64_t offset, uint64_t bytes)
{
    return offset <= image.size && bytes <= image.size - offset ? image.bytes + offset : NULL;
}

static void each_function_in(struct image image, const ElfW(Shdr) * section,
                             const ElfW(Shdr) * texts,
                             void (*callback)(const struct symbol *, void *), void *context)
{
    const ElfW(Sym) *symbols = part_of(image, section->sh_offset, section->sh_size);
    const char *names = part_of(image, texts->sh_offset, texts->sh_size), *file = "";
    if (!symbols || !names || !texts->sh_size || names[texts->sh_size - 1])
        return;
    FOR_EACH (symbol, symbols, section->sh_size / sizeof *symbols) {
        const char *name = symbol->st_name < texts->sh_size ? names + symbol->st_name : "";
        int type = ELF64_ST_TYPE(symbol->st_info);
        if (type == STT_FILE)
            file = name;
        if (type == STT_FUNC && symbol->st_size && symbol->st_shndx != SHN_UNDEF)
            callback(&(struct symbol){name, ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? file : "",
                                      symbol->st_value, symbol->st_size},
                     context);
    }
}

static struct image map_executable(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct stat status;
    void *bytes = MAP_FAILED;
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (fd >= 0)
        close(fd);
    pthread_setcancelstate(cancel_state, NULL);
    return bytes == MAP_FAILED ? (struct image){0} : (struct image){bytes, (size_t)status.st_size};
}

void executable_each_function(void (*callback)(const struct symbol *, void *), void *context)
{
    PRESERVE_ERRNO();
    struct image image = map_executable();
    const ElfW(Ehdr) *header = part_of(image, 0, sizeof *header);
    const ElfW(Shdr) *sections =
        header ? part_of(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            each_function_in(image, &sections[i], &sections[sections[i].sh_link], callback,
                             context);
    if (image.bytes)
        munmap((void *)image.bytes, image.size);
}
