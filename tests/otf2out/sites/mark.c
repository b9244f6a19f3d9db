/* Stands in for an MPI wrapper: prints its argument and its return address within the program. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

void mark(int label)
{
    Dl_info symbol;
    struct link_map *module;
    void *address = __builtin_return_address(0);
    if (dladdr1(address, &symbol, (void **)&module, RTLD_DL_LINKMAP))
        printf("%d %zu\n", label, (size_t)address - module->l_addr);
}
