#include "pmpi/loader/module.h"

#include "pmpi/base/shared.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct search {
    bool (*suits)(const struct module *, void *);
    void *context;
    struct module module;
    size_t count;
};

static int try_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    search->module = (struct module){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr,
                                     info->dlpi_phnum, search->count++};
    return search->suits(&search->module, search->context);
}

bool modules_find(bool (*suits)(const struct module *, void *), void *context, struct module *found)
{
    struct search search = {.suits = suits, .context = context};
    *found = dl_iterate_phdr(try_module, &search) ? search.module : (struct module){.path = ""};
    return found->headers;
}

struct iteration {
    void (*callback)(const struct module *, void *);
    void *context;
};

static bool pass_module(const struct module *module, void *context)
{
    const struct iteration *iteration = context;
    iteration->callback(module, iteration->context);
    return false;
}

void modules_each(void (*callback)(const struct module *, void *), void *context)
{
    modules_find(pass_module, &(struct iteration){callback, context}, &(struct module){0});
}

static const ElfW(Phdr) * segment_at(const struct module *module, unsigned type, uintptr_t address)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        if (header->p_type == type && address - module->bias - header->p_vaddr < header->p_memsz)
            return header;
    }
    return NULL;
}

bool module_contains(const struct module *module, uintptr_t address)
{
    return segment_at(module, PT_LOAD, address);
}

static bool contains(const struct module *module, void *address)
{
    return module_contains(module, *(uintptr_t *)address);
}

bool module_at(uintptr_t address, struct module *module)
{
    return modules_find(contains, &address, module);
}

void *module_handle(const struct module *module)
{
    return dlopen(*module->path ? module->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

static const ElfW(Dyn) * dynamic_section(const struct module *module)
{
    static const ElfW(Dyn) empty = {DT_NULL};
    for (size_t i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == PT_DYNAMIC)
            return (const void *)(module->bias + module->headers[i].p_vaddr);
    return &empty;
}

static uintptr_t dynamic_entry(const struct module *module, long tag)
{
    for (const ElfW(Dyn) *entry = dynamic_section(module); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc relocates these entries in place, except where the section is read-only. */
static const void *dynamic_address(const struct module *module, long tag)
{
    uintptr_t address = dynamic_entry(module, tag);
    return (const void *)(address && address < module->bias ? address + module->bias : address);
}

static void *definition_in(const struct module *module, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_address(module, DT_SYMTAB) + index;
    const char *names = dynamic_address(module, DT_STRTAB);
    bool defines = symbol->st_shndx != SHN_UNDEF && strcmp(names + symbol->st_name, name) == 0;
    return defines ? (void *)(module->bias + symbol->st_value) : NULL;
}

static void *look_up_gnu(const struct module *module, const uint32_t *hashes, const char *name)
{
    uint32_t hash = 5381, bucket_count = hashes[0], first_hashed = hashes[1];
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    const uint32_t *buckets = hashes + 4 + hashes[2] * (sizeof(ElfW(Addr)) / sizeof *hashes);
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t chained = buckets[bucket_count + index - first_hashed];
        void *found = (chained ^ hash) <= 1 ? definition_in(module, index, name) : NULL;
        if (found || chained & 1)
            return found;
    }
    return NULL;
}

static void *look_up_sysv(const struct module *module, const uint32_t *hashes, const char *name)
{
    uint32_t hash = 0, bucket_count = hashes[0];
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    void *found = NULL;
    for (uint32_t index = hashes[2 + hash % bucket_count]; index && !found;
         index = hashes[2 + bucket_count + index])
        found = definition_in(module, index, name);
    return found;
}

void *module_lookup(const struct module *module, const char *name)
{
    const uint32_t *hashes = dynamic_address(module, DT_GNU_HASH);
    if (hashes)
        return look_up_gnu(module, hashes, name);
    hashes = dynamic_address(module, DT_HASH);
    return hashes ? look_up_sysv(module, hashes, name) : NULL;
}

bool module_needs(const struct module *module, const struct module *library)
{
    uintptr_t soname = dynamic_entry(library, DT_SONAME);
    const char *name = soname ? (const char *)dynamic_address(library, DT_STRTAB) + soname
                              : basename(library->path);
    const char *names = dynamic_address(module, DT_STRTAB);
    for (const ElfW(Dyn) *entry = dynamic_section(module); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strcmp(basename(names + entry->d_un.d_val), name) == 0)
            return true;
    return false;
}

bool module_next_import(const struct module *module, struct import *import)
{
    /* With -fno-plt the slots are among the data relocations. */
    static const long lists[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (; import->left; import->left--, import->next++) {
        size_t symbol = ELF64_R_SYM(import->next->r_info);
        if (!symbol)
            continue;
        import->name = import->names + import->symbols[symbol].st_name;
        import->slot = (uintptr_t *)(module->bias + import->next++->r_offset);
        import->weak = ELF64_ST_BIND(import->symbols[symbol].st_info) == STB_WEAK;
        import->unbound = import->lists_begun == 1 &&
                          module_contains(module, PEEK(*import->slot)) &&
                          *import->slot != module->bias + import->symbols[symbol].st_value;
        import->left--;
        return true;
    }
    if (import->lists_begun == COUNT_OF(lists))
        return false;
    const long *tags = lists[import->lists_begun++];
    import->symbols = dynamic_address(module, DT_SYMTAB);
    import->names = dynamic_address(module, DT_STRTAB);
    import->next = dynamic_address(module, tags[0]);
    if (import->symbols && import->names && import->next)
        import->left = dynamic_entry(module, tags[1]) / sizeof *import->next;
    /* Those without a symbol come first, and are most of a large library's. */
    size_t relative = import->left && tags[0] == DT_RELA ? dynamic_entry(module, DT_RELACOUNT) : 0;
    if (relative) {
        import->next += relative;
        import->left -= relative;
    }
    return module_next_import(module, import);
}

bool module_imports(const struct module *module, const char *name)
{
    EACH_IMPORT (import, module)
        if (strcmp(import.name, name) == 0)
            return true;
    return false;
}

static int protection_at(const struct module *module, uintptr_t address, uintptr_t page_end)
{
    /* The linker protects whole pages only, and leaves the segment's last part of one writable. */
    const ElfW(Phdr) *relro = segment_at(module, PT_GNU_RELRO, address);
    if (relro && page_end <= module->bias + relro->p_vaddr + relro->p_memsz)
        return PROT_READ;
    const ElfW(Phdr) *segment = segment_at(module, PT_LOAD, address);
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

void module_patch(const struct module *module, uintptr_t *slot, uintptr_t target)
{
    if (*slot == target)
        return;
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)slot / page_bytes * page_bytes;
    int protection = protection_at(module, (uintptr_t)slot, page + page_bytes);
    bool sealed = !(protection & PROT_WRITE);
    if (sealed && mprotect((void *)page, page_bytes, protection | PROT_WRITE) != 0)
        return;
    SHARE(*slot, target);
    if (sealed)
        mprotect((void *)page, page_bytes, protection);
}
